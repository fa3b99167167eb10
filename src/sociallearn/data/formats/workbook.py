"""Excel and OpenDocument workbooks."""

from pathlib import Path

import pandas as pd

from sociallearn.data.formats.header import TOP_ROWS, header_row, hits
from sociallearn.data.formats.table import Table
from sociallearn.data.spec import FileSpec
from sociallearn.support.errors import InputError, unknown


def read_workbook(path: Path, spec: FileSpec, expected: set[str]) -> Table:
    book = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="calamine")
    if spec.sheet is not None and spec.sheet not in book:
        raise unknown("sheet", spec.sheet, book, str(path))
    tops = {
        name: frame.head(TOP_ROWS).to_numpy().tolist()
        for name, frame in book.items()
        if not frame.empty and spec.sheet in (None, name)
    }
    if not tops:
        raise InputError(f"{path} has no rows.")
    found = {name: max(hits(row, expected) for row in top) for name, top in tops.items()}
    name, *rivals = [name for name in tops if found[name] == max(found.values())]
    if rivals:
        raise InputError(
            f"{path} has data in sheets {name!r} and {rivals[0]!r}. Name one with sheet in [data]."
        )
    header = header_row(tops[name], expected)
    frame = book[name].iloc[header + 1 :].set_axis(tops[name][header], axis=1)
    return Table.numbered(frame, header + 2)
