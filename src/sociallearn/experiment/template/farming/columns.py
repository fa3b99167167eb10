"""Fields that were added to a model after the database was made. oTree itself would fail."""

import sys

from sqlalchemy import inspect


def add_missing(metadata, connection, **_):
    """Nothing is ever dropped, so the answers to a question that was removed are kept."""
    inspector, quote = inspect(connection), connection.dialect.identifier_preparer.quote
    for table in metadata.sorted_tables:
        stored = {column["name"]: column["type"] for column in inspector.get_columns(table.name)}
        for column in table.columns:
            kind = column.type.compile(connection.dialect)
            if column.name not in stored:
                addition = f"ALTER TABLE {quote(table.name)} ADD COLUMN {quote(column.name)} {kind}"
                connection.execute(addition)
                if column.default is not None and column.default.is_scalar:
                    connection.execute(table.update().values({column: column.default.arg}))
            elif _holds(column.type) is not _holds(stored[column.name]):
                sys.exit(
                    f"The field {column.name} is now of another type than in the database "
                    f"({table.name}). Give the new field another name; the old values are kept."
                )


def _holds(kind):
    return getattr(kind, "impl", kind).python_type
