"""A file, a folder, a pattern or a DataFrame as a sheet."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from sociallearn.data import limits
from sociallearn.data.formats import folder, otree, typed
from sociallearn.data.formats.binary import FORMATS
from sociallearn.data.formats.r import read_r
from sociallearn.data.formats.table import Format, Table
from sociallearn.data.formats.text import read_text
from sociallearn.data.formats.workbook import read_workbook
from sociallearn.data.sheet import Sheet, folded
from sociallearn.data.spec import FileSpec
from sociallearn.support.errors import InputError

Source: TypeAlias = str | Path | Sequence[str | Path] | pd.DataFrame

_FORMATS: dict[str, Format] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".tab"), read_text),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".rds", ".rda", ".rdata"), read_r),
    **dict.fromkeys((".feather", ".arrow"), typed.read_feather),
    **dict.fromkeys((".sav", ".zsav"), typed.read_spss),
    ".parquet": typed.read_parquet,
    ".dta": typed.read_stata,
}


def load_sheet(
    source: Source,
    spec: FileSpec | None = None,
    expected: Collection[str] = (),
    needed: Collection[str] = (),
) -> Sheet:
    """`expected` holds likely column names, which tell the header from a title above it.

    Of several files, all must have a `needed` column if one has.
    """
    spec, likely = spec or FileSpec(), set(map(folded, (*expected, *needed)))
    if isinstance(source, pd.DataFrame):
        name, table = "The data", Table.numbered(source)
    else:
        name, paths = _paths(source)
        if paths == [Path(name)]:
            table = _read(paths[0], spec, likely)
        else:
            tables = _read_all(paths, spec, likely)
            table = folder.stacked(paths, tables, set(map(folded, needed)))
    width = len(table.names)
    table = otree.lengthened(table, name, spec.app, likely)
    sheet = Sheet.of(table.frame(), name, table.rows, table.added)
    sheet = replace(sheet, decimal=spec.decimal, semicolons=table.mark == ";", parts=table.parts)
    if table.added:  # the names of files are labels, even if they are 1.csv and 2.csv
        sheet = sheet.adding({table.added: sheet.labels(table.added, needed=False)})
    if table.mark:
        _refuse_open_quotes(sheet, table.mark, width)
    return sheet


def _paths(source: object) -> tuple[str, list[Path]]:
    """What to call the source, and its files."""
    given = list(source) if isinstance(source, list | tuple) and source else [source]
    if not all(isinstance(each, str | Path) for each in given):
        raise InputError(f"The data must be a path or a DataFrame, not {type(source).__name__}.")
    paths: list[Path] = []
    for path in (Path(str(each)).expanduser() for each in given):
        if path.is_dir():
            paths += folder.files_in(path, _FORMATS)
        elif path.is_file():
            paths.append(path)
        elif re.search(r"[*?\[]", str(path)):
            paths += folder.files_like(path)
        else:
            raise InputError(f"Cannot read {path}: there is no such file.")
    name = str(Path(str(given[0])).expanduser()) if len(given) == 1 else f"The {len(paths)} files"
    return name, list(dict.fromkeys(paths))


def _read_all(paths: Sequence[Path], spec: FileSpec, expected: set[str]) -> list[Table]:
    tables, rows = [], 0
    for path in paths:
        tables.append(_read(path, spec, expected))
        rows += len(tables[-1].rows)
        limits.refuse_above(limits.ROWS, rows, "rows")
    return tables


def _read(path: Path, spec: FileSpec, expected: set[str]) -> Table:
    try:
        return _FORMATS.get(path.suffix.lower(), read_text)(path, spec, expected)
    except (InputError, MemoryError):
        raise
    except UnicodeError:
        raise InputError(
            f"{path} is not {spec.encoding} text. {FORMATS}. Save text as UTF-8, or name its "
            'encoding in [data], such as encoding = "cp1252" or "utf-16".'
        ) from None
    except Exception as error:  # the libraries meet a damaged file with errors of every class
        cause = str(error).partition("\n")[0] or "it is damaged, or is another kind of file."
        raise InputError(f"Cannot read {path}: {cause}") from error


def _refuse_open_quotes(sheet: Sheet, mark: str, width: int) -> None:
    for name, cells in sheet.columns.items():
        if cells.dtype.kind == "O" and (lines := cells.str.contains("\n", regex=False)).any():
            swallowed = lines & (cells.str.count(re.escape(mark)) >= width - 1 - bool(sheet.parts))
            problem = "a quotation mark opens here and swallows the rows below. Remove it."
            sheet.refuse(swallowed.to_numpy(dtype=bool, na_value=False), name, problem)
