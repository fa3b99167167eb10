"""Many files as one table, in which each file's name becomes a column."""

import glob
import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from sociallearn.data.cells import tidy_names
from sociallearn.data.formats.table import Table
from sociallearn.data.sheet import folded
from sociallearn.data.wording import listed
from sociallearn.support.errors import InputError

COLUMN = "file"
_PACKED = re.compile(r"(?i)\.(gz|bz2|zst|lz4)$")
_NO_DATA = re.compile(r"(?i)\.|~\$|read_?me|licen[cs]e")


def ending(path: Path) -> str:
    return Path(_PACKED.sub("", path.name)).suffix.lower()


def files_in(folder: Path, endings: Collection[str]) -> list[Path]:
    """The tables of a folder. Logs, notes and hidden files are passed over."""
    paths = [path for path in _data_files(list(folder.iterdir())) if ending(path) in endings]
    kinds = [kind for kind, _ in Counter(map(ending, paths)).most_common()]
    if not kinds:
        raise InputError(
            f"The folder {folder} holds no table. For other endings, or files in folders of their "
            f'own, give a pattern such as "{folder / "*" / "*.csv"}".'
        )
    if len(kinds) > 1:
        raise InputError(
            f"The folder {folder} holds {listed(kinds)} files. Say which to read with a pattern, "
            f'such as "{folder / ("*" + kinds[0])}".'
        )
    return paths


def files_like(pattern: Path) -> list[Path]:
    found = glob.glob(str(pattern), recursive=True)  # noqa: PTH207 (Path.glob needs a root)
    if not (paths := _data_files(list(map(Path, found)))):
        raise InputError(f"Cannot read {pattern}: no file has such a name.")
    return paths


def _data_files(paths: Sequence[Path]) -> list[Path]:
    """In the order in which people count, with 2 before 10."""

    def place(path: Path) -> list[str | int]:
        parts = re.split(r"([0-9]+)", str(path))
        return [*(int(part) if n % 2 else part for n, part in enumerate(parts)), -1, str(path)]

    chosen = [path for path in paths if path.is_file() and not _NO_DATA.match(path.name)]
    return sorted(chosen, key=place)


def stacked(paths: Sequence[Path], tables: Sequence[Table], needed: set[str]) -> Table:
    """Columns are matched by name. One that the study names must be in every file with rows."""
    root = os.path.commonpath([path.absolute().parent for path in paths])
    places = [path.absolute().relative_to(root).as_posix() for path in paths]
    labels = [re.sub(r"\.[^./]*$", "", _PACKED.sub("", place)) for place in places]
    labels = labels if len(set(labels)) == len(labels) else places
    filled = [index for index, table in enumerate(tables) if len(table.rows)] or [0]
    headers = _headers([paths[index] for index in filled], [tables[index] for index in filled])
    everywhere = {
        name: index for index, names in zip(filled, headers, strict=True) for name in names
    }
    for name, holder in everywhere.items():
        for index, names in zip(filled, headers, strict=True) if folded(name) in needed else ():
            if name not in names:
                raise InputError(
                    f"{paths[index]} has no column {name!r}, which {places[holder]} has. "
                    "Correct it, or give a pattern that leaves it out."
                )
    column = COLUMN
    while column in map(folded, everywhere):
        column += "_name"
    pieces = [(tables[index], names) for index, names in zip(filled, headers, strict=True)]
    which = np.repeat(filled, [len(table.rows) for table, _ in pieces])
    if all(isinstance(table.cells, pa.Table) for table, _ in pieces):
        renamed = [table.cells.rename_columns(names) for table, names in pieces]
        cells = pa.concat_tables(renamed, promote_options="default")
        cells = cells.append_column(column, pa.array(labels, pa.large_string()).take(which))
    else:
        frames = [table.frame().set_axis(names, axis=1) for table, names in pieces]
        cells = pd.concat(frames, ignore_index=True).assign(**{column: np.array(labels)[which]})
    offsets = np.cumsum([0, *(table.rows.max(initial=0) for table in tables)]).tolist()
    rows = np.concatenate([tables[index].rows + offsets[index] for index in filled])
    marks = {table.mark for table in tables}
    parts = tuple(zip(offsets, places, strict=False))
    return Table(cells, rows, ";" if ";" in marks else max(marks), parts, column)


def _headers(paths: Sequence[Path], tables: Sequence[Table]) -> list[list[str]]:
    """Each table's names, spelled as in the first file that has them."""
    spelling: dict[str, str] = {}
    known: dict[tuple[str, ...], list[str]] = {}
    for path, table in zip(paths, tables, strict=True):
        if (written := tuple(table.names)) in known:
            continue
        # Blanks of several lengths keep columns without a name apart until the sheet trims them.
        names = [name or " " * (n + 1) for n, name in enumerate(tidy_names(written))]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"{path} has two columns called {repeated[0]!r}. Rename one.")
        alike = Counter(map(folded, names))
        known[written] = [
            spelling.setdefault(key, name) if (key := folded(name)) and alike[key] == 1 else name
            for name in names
        ]
    return [known[tuple(table.names)] for table in tables]
