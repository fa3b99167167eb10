"""Text with commas, semicolons, tabs, bars or runs of white space between its cells."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sociallearn.data import limits
from sociallearn.data.formats.binary import refuse_binary
from sociallearn.data.formats.header import SURE, TOP_ROWS, header_row, hits
from sociallearn.data.formats.table import Table
from sociallearn.data.spec import FileSpec
from sociallearn.support.errors import InputError

_MARKS = ",;\t|"
_SPACES = " "
_TOP_BYTES = 1 << 20


def read_text(path: Path, spec: FileSpec, expected: set[str]) -> Table:
    text = _top_text(path, spec.encoding)
    if not text.strip():
        raise InputError(f"{path} has no rows.")
    mark, top = _best_mark(text, expected)
    header = header_row(top, expected)
    names = _names(top[header], top[header + 1 :])
    limits.refuse_above(limits.COLUMNS, len(names), "columns")
    parse = _parse_spaced if mark == _SPACES else _parse
    cells, skipped = parse(path, spec.encoding, mark, header + 1, len(names))
    rows = np.arange(header + 2, header + 2 + len(cells) + len(skipped))
    rows = rows[~np.isin(rows, skipped)]
    if names[1:] == top[header] and names[0] == "" and len(cells[0].unique()) < len(cells):
        blanks = cells[0].to_pandas().eq("").sum()  # of empty rows
        if len(cells[0].unique()) - bool(blanks) < len(cells) - blanks:
            raise _uneven(path, rows[0], len(names), len(names) - 1)  # no row names after all
    return Table(cells.rename_columns(names), rows, mark)


def _top_text(path: Path, encoding: str) -> str:
    try:
        decoder = codecs.getincrementaldecoder(encoding)()
    except LookupError:
        raise InputError(f"encoding = {encoding!r} is not the name of an encoding.") from None
    with pa.input_stream(str(path)) as stream:
        top = stream.read(_TOP_BYTES)
    if not codecs.lookup(encoding).name.startswith(("utf-16", "utf-32")):
        refuse_binary(path, top)
    text: str = decoder.decode(top).removeprefix("\ufeff")
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        raise InputError(f"Cannot read {path}: it is JSON. Save the trials as CSV.")
    return text


def _best_mark(text: str, expected: set[str]) -> tuple[str, list[list[str]]]:
    """The mark between cells, and the first rows as it splits them."""
    marks = [mark for mark in _MARKS if mark in text] or [","]
    tops = {mark: _top_rows(io.StringIO(text, newline=""), delimiter=mark) for mark in marks}
    for mark, top in tops.items():  # most files begin with their header, which settles it
        if top and hits(top[0], expected) >= SURE:
            return mark, top
    fits = {mark: _fit(top, expected) for mark, top in tops.items()}
    mark = max(marks, key=fits.__getitem__)
    lines = (line.replace("\t", " ").strip() for line in io.StringIO(text, newline=""))
    spaced = _top_rows(lines, delimiter=" ", skipinitialspace=True)
    named, splits, even, width = fits[mark]
    named_spaced, splits_spaced, even_spaced, width_spaced = _fit(spaced, expected)
    # Cells of other files hold spaces too, so spaces separate only where no mark does as well.
    unmarked = any(spaced) and not set(",;|") & set("".join(spaced[header_row(spaced, expected)]))
    better = named_spaced > named or not splits or (even_spaced >= even and width_spaced > width)
    tabbed = mark == "\t" and splits and named_spaced <= named
    if splits_spaced and unmarked and better and not tabbed and named_spaced >= named:
        return _SPACES, spaced
    return mark, tops[mark]


def _top_rows(lines: Iterable[str], **dialect: Any) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):  # under the wrong mark, a quotation may never end
        rows.extend(islice(csv.reader(lines, **dialect), TOP_ROWS))
    return rows


def _fit(rows: list[list[str]], expected: set[str]) -> tuple[int, bool, int, int]:
    """How well a mark splits rows: into expected names, and into equally many cells."""
    width, count = Counter([len(row) for row in rows if row] or [0]).most_common(1)[0]
    return max((hits(row, expected) for row in rows), default=0), width > 1, count, width


def _names(header: list[str], below: list[list[str]]) -> list[str]:
    """Rows that all have one cell more than the header begin with R's row names, or end blank."""
    below = [row for row in below if "".join(row).strip()]
    if not below or any(len(row) != len(header) + 1 for row in below):
        return header
    beyond = max(index for index, name in enumerate(header) if name.strip()) + 1
    return ["", *header] if any(row[beyond].strip() for row in below) else [*header, ""]


def _uneven(path: Path, row: int, cells: int, width: int, more: str = "") -> InputError:
    return InputError(f"{path}, row {row}: {cells} cells, but the header has {width}.{more}")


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
            row = uneven[0]
            begins = f" The row begins {row.text[:40]!r}."
            raise _uneven(path, row.number, row.actual_columns, width, begins) from None
        raise UnicodeError if "UTF8" in str(error) else error from None
    return pa.Table.from_batches(batches, reader.schema), blank


def _parse_spaced(
    path: Path, encoding: str, _: str, skip: int, width: int
) -> tuple[Any, list[int]]:
    """Arrow knows no runs of white space, and pandas does."""
    with pa.input_stream(str(path)) as stream:
        lines = io.TextIOWrapper(stream, encoding).read().rstrip("\x1a").split("\n")[skip:]
    limits.refuse_above(limits.ROWS + 1, len(lines), "rows")
    advice = " Between spaces, write NA for an empty cell, and put text with spaces in quotes."
    # A first row of the header's width keeps pandas from taking a longer one to have an index.
    text = io.StringIO("\n".join(["x " * width, *lines, ""]))
    try:
        frame = pd.read_csv(
            text, sep=r"\s+", header=None, dtype=object, na_filter=False, skip_blank_lines=False
        )[1:]
    except pd.errors.ParserError as error:
        if found := re.search(r"line (\d+), saw (\d+)", str(error)):
            raise _uneven(path, int(found[1]) + skip - 1, int(found[2]), width, advice) from None
        raise
    # pandas fills a short row up with blanks, which would move its cells to other columns.
    for index in np.flatnonzero(frame[width - 1].to_numpy() == ""):
        if (line := lines[index].strip()) and not line.endswith('""'):
            raise _uneven(
                path, int(index) + skip + 1, (frame.iloc[index] != "").sum(), width, advice
            )
    return pa.table({str(n): pa.array(frame[n], pa.large_string()) for n in frame}), []
