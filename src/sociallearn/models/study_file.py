"""The model that a study file states, or a named one."""

from pathlib import Path

from sociallearn.models.named import named_tables
from sociallearn.models.specification import FAMILIES, Specification
from sociallearn.support.errors import InputError, spelt
from sociallearn.support.settings import read_toml

_FAMILIES = FAMILIES.keys() - {Specification().table}  # whose table says something even if empty


def stated_model(study: str | Path | None, name: str | None) -> Specification:
    """A name goes only with a study file that describes nothing but the data."""
    tables = read_toml(study) if study else {}
    tables = {
        key: table for key, table in tables.items() if key != "data" and (table or key in _FAMILIES)
    }
    if name is None:
        return Specification.parse(tables, str(study))
    if tables:
        raise InputError(
            f"{study} has a [{next(iter(tables))}] table, so leave out {spelt('model', name)}."
        )
    return Specification.parse(named_tables(name), name)
