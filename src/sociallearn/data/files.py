"""CSV, TSV, Excel and Parquet files as sheets."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError

from sociallearn.data import limits
from sociallearn.data.cells import TEXT
from sociallearn.data.sheet import Sheet, folded
from sociallearn.data.spec import FileSpec
from sociallearn.support.errors import InputError, unknown

Source: TypeAlias = str | Path | pd.DataFrame

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_FORMATS = "Give a CSV, TSV, Excel or Parquet file"
_TOP_ROWS = 60
_TOP_BYTES = 1 << 20


def load_sheet(
    source: Source, spec: FileSpec | None = None, expected: Collection[str] = ()
) -> Sheet:
    """`expected` holds likely column names, which tell the header from a title above it."""
    spec = spec or FileSpec()
    if isinstance(source, pd.DataFrame):
        return replace(Sheet.of(source), decimal=spec.decimal)
    if not isinstance(source, str | Path):
        raise InputError(f"The data must be a path or a DataFrame, not {type(source).__name__}.")
    path, names = Path(source), {folded(name) for name in expected}
    if not path.is_file():
        raise InputError(f"Cannot read {path}: there is no such file.")
    if path.suffix.lower() in (".zip", ".rds", ".rdata", ".sav", ".dta", ".mat"):
        raise InputError(f"Cannot read {path}, a {path.suffix} file. {_FORMATS}.")
    try:
        if path.suffix.lower() == ".parquet":
            sheet = _parquet(path)
        elif path.suffix.lower() in _WORKBOOKS:
            sheet = _workbook(path, spec.sheet, names)
        else:
            sheet = _delimited(path, spec.encoding, names)
    except UnicodeError:
        raise InputError(
            f"{path} is not {spec.encoding} text. {_FORMATS}. Save text as UTF-8, or name its "
            'encoding in [data], such as encoding = "cp1252" or "utf-16".'
        ) from None
    except (OSError, csv.Error, pa.ArrowException, CalamineError) as error:
        raise InputError(f"Cannot read {path}: {str(error).splitlines()[0]}") from None
    return replace(sheet, decimal=spec.decimal)


def _parquet(path: Path) -> Sheet:
    limits.refuse_above(limits.ROWS, pyarrow.parquet.read_metadata(path).num_rows, "rows")
    return Sheet.of(pd.read_parquet(path), str(path))


def _workbook(path: Path, chosen: str | None, expected: set[str]) -> Sheet:
    book = pd.read_excel(path, None, header=None, dtype=str, na_filter=False, engine="calamine")
    if chosen is not None and chosen not in book:
        raise unknown("sheet", chosen, book, str(path))
    tops = {
        name: frame.head(_TOP_ROWS).to_numpy().tolist()
        for name, frame in book.items()
        if not frame.empty and chosen in (None, name)
    }
    if not tops:
        raise InputError(f"{path} has no rows.")
    hits = {name: max(_hits(row, expected) for row in top) for name, top in tops.items()}
    name, *rivals = [name for name in tops if hits[name] == max(hits.values())]
    if rivals:
        raise InputError(
            f"{path} has data in sheets {name!r} and {rivals[0]!r}. Name one with sheet in [data]."
        )
    header = _header(tops[name], expected)
    frame = book[name].iloc[header + 1 :].set_axis(tops[name][header], axis=1)
    return Sheet.of(frame, str(path), np.arange(len(frame)) + header + 2)


def _delimited(path: Path, encoding: str, expected: set[str]) -> Sheet:
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise InputError(f"encoding = {encoding!r} is not the name of an encoding.") from None
    with pa.input_stream(str(path)) as stream:
        text = decoder.decode(stream.read(_TOP_BYTES)).removeprefix("\ufeff")
    tops = {mark: _top_rows(text, mark) for mark in ",;\t|"}
    if not any(tops[","]):
        raise InputError(f"{path} has no rows.")
    mark = max(tops, key=lambda mark: _fit(tops[mark], expected))
    header = _header(tops[mark], expected)
    names = tops[mark][header]
    limits.refuse_above(limits.COLUMNS, len(names), "columns")
    table, skipped = _parse(path, encoding, mark, header + 1, len(names))
    rows = np.arange(header + 2, header + 2 + len(table) + len(skipped))
    frame = table.to_pandas(types_mapper=lambda _: TEXT).set_axis(names, axis=1)
    sheet = Sheet.of(frame, str(path), rows[~np.isin(rows, skipped)])
    for name, cells in sheet.columns.items():
        if (lines := cells.str.contains("\n", regex=False, na=False)).any():
            swallowed = lines & (cells.str.count(re.escape(mark)) >= len(names) - 1)
            problem = "a quotation mark opens here and swallows the rows below. Remove it."
            sheet.refuse(swallowed.to_numpy(dtype=bool, na_value=False), name, problem)
    return replace(sheet, semicolons=mark == ";")


def _parse(path: Path, encoding: str, mark: str, skip: int, width: int) -> tuple[Any, list[int]]:
    """Every cell as text, and the numbers of the blank rows that were passed over."""
    blank: list[int] = []
    uneven: list[Any] = []

    def on_uneven(row: Any) -> str:
        if row.text.strip(f" \t\x1a{mark}"):
            uneven.append(row)
            return "error"
        blank.append(row.number)
        return "skip"

    names = [str(index) for index in range(width)]
    batches, count = [], 0
    try:
        with pyarrow.csv.open_csv(
            str(path),
            pyarrow.csv.ReadOptions(
                use_threads=False, skip_rows_after_names=skip, column_names=names, encoding=encoding
            ),
            pyarrow.csv.ParseOptions(
                delimiter=mark,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_uneven,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        ) as reader:
            for batch in reader:
                batches.append(batch)
                count += len(batch)
                limits.refuse_above(limits.ROWS, count, "rows")
    except pa.ArrowInvalid as error:
        if uneven:
            raise InputError(
                f"{path}, row {uneven[0].number}: {uneven[0].actual_columns} cells, but the header "
                f"has {width}. The row begins {uneven[0].text[:40]!r}."
            ) from None
        raise UnicodeError if "UTF8" in str(error) else error from None
    return pa.Table.from_batches(batches, reader.schema), blank


def _top_rows(text: str, mark: str) -> list[list[str]]:
    rows = []
    try:
        for row in csv.reader(io.StringIO(text, newline=""), delimiter=mark):
            rows.append(row)
            if len(rows) == _TOP_ROWS:
                break
    except csv.Error:  # under the wrong mark, a quotation may never end
        pass
    return rows


def _hits(row: Sequence[str], expected: set[str]) -> int:
    return len({folded(cell) for cell in row} & expected)


def _fit(rows: list[list[str]], expected: set[str]) -> tuple[int, bool, int, int]:
    """How well a mark splits rows: into expected names, and into equally many cells."""
    width, count = Counter([len(row) for row in rows if row] or [0]).most_common(1)[0]
    return max((_hits(row, expected) for row in rows), default=0), width > 1, count, width


def _header(rows: list[list[str]], expected: set[str]) -> int:
    """The first row that is nearly as full as any, unless a row holds several expected names."""
    hits = [_hits(row, expected) for row in rows]
    if max(hits) >= 3:
        return next(index for index, count in enumerate(hits) if count >= 3)
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    enough = min(0.7 * max(filled), max(max(filled) - 1, 2))  # row names have no heading
    return next(index for index, count in enumerate(filled) if count >= enough)
