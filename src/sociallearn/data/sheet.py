"""A table as the user gave it, which knows the row and column of everything wrong with it."""

import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd

from sociallearn.data import limits
from sociallearn.data.cells import (
    TEXT,
    BadCell,
    from_codes,
    tidy,
    tidy_names,
    to_labels,
    to_numbers,
)
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class Sheet:
    columns: Mapping[str, pd.Series]
    rows: Ints  # as a spreadsheet numbers them; from 1 in a DataFrame or Parquet file
    name: str
    decimal: str | None = None
    semicolons: bool = False
    # Rows from several files or rounds are numbered on: the last number before each, and its name.
    parts: tuple[tuple[int, str], ...] = ()

    @classmethod
    def of(
        cls, frame: pd.DataFrame, name: str = "The data", rows: Ints | None = None, added: str = ""
    ) -> Self:
        """Tidy `frame`, leaving out its empty rows, and columns with neither a name nor a value.

        A row is empty if only the `added` column has a value in it.
        """
        limits.refuse_above(limits.ROWS, len(frame), "rows")
        limits.refuse_above(limits.COLUMNS, frame.shape[1], "columns")
        named_index = [each for each in frame.index.names if each and each not in frame]
        frame = (frame.reset_index(named_index) if named_index else frame).reset_index(drop=True)
        names = tidy_names(frame.columns)
        if repeated := [each for each, count in Counter(names).items() if each and count > 1]:
            raise InputError(f"{name} has two columns called {repeated[0]!r}. Rename one.")
        columns, filled = {}, np.zeros(len(frame), dtype=bool)
        for index, each in enumerate(names):
            cells = tidy(frame.iloc[:, index])
            if each and each != added and not filled.all():
                filled |= cells.notna().to_numpy()
            if each or cells.notna().any():
                columns[each or f"(column {index + 1})"] = cells
        if not filled.any():
            raise InputError(f"{name} has no rows.")
        sheet = cls(columns, np.arange(1, len(frame) + 1) if rows is None else rows, name)
        return sheet.take(np.flatnonzero(filled))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> pd.Series:
        if column not in self.columns:
            raise unknown("column", column, self.columns, self.name)
        return self.columns[column]

    def take(self, index: Ints) -> Self:
        if np.array_equal(index, np.arange(len(self))):
            return self
        columns = {
            name: pd.Series(cells.array.take(index), copy=False)
            for name, cells in self.columns.items()
        }
        return replace(self, columns=columns, rows=self.rows[index])

    def only(self, *columns: str) -> Self:
        return replace(self, columns={name: self[name] for name in columns})

    def adding(self, columns: Mapping[str, Any]) -> Self:
        added = {name: pd.Series(cells) for name, cells in columns.items()}
        return replace(self, columns={**self.columns, **added})

    def spelled_as(self, words: Iterable[str]) -> Self:
        """Rename each column that is one of `words` but for letter case, spaces and underscores."""
        wanted = set(words)
        spelling = {folded(word): word for word in sorted(wanted - set(self.columns))}
        alike = Counter(folded(name) for name in self.columns)
        columns = {}
        for name, cells in self.columns.items():
            settled = name in wanted or alike[folded(name)] > 1
            columns[name if settled else spelling.get(folded(name), name)] = cells
        return replace(self, columns=columns)

    def place(self, index: int | np.integer) -> str:
        return place_of(int(self.rows[index]), self.parts)

    def error(self, index: int, column: str, problem: str) -> InputError:
        return InputError(f"{self.name}, {self.place(index)}, column {column!r}: {problem}")

    def refuse(self, wrong: Bools, column: str, problem: str) -> None:
        """Raise for the `wrong` row that is first in the file. `{}` stands for its cell."""
        if wrong.any():
            index = int(np.flatnonzero(wrong)[np.argmin(self.rows[wrong])])
            cell = self.columns[column].iloc[index] if column in self.columns else ""
            raise self.error(index, column, problem.replace("{}", f"{str(cell)!r:.60}"))

    def parsed(self, column: str) -> tuple[Floats, BadCell | None]:
        return to_numbers(self[column], self.decimal, self.semicolons)

    def numbers(self, column: str, needed: Bools | bool = True) -> Floats:
        """The column as finite numbers, NaN where blank. A `needed` row may not be blank."""
        values, bad = self.parsed(column)
        if bad:
            raise self.error(bad.row, column, bad.problem)
        self.refuse(np.isinf(values), column, "{} is not a finite number.")
        self.refuse(np.isnan(values) & needed, column, "a number is needed, but it is empty or NA.")
        return values

    def numbers_on(self, rows: Bools, column: str, needed: bool = True) -> Floats:
        """The column's numbers on `rows`, and 0 elsewhere, whatever is written there."""
        values = np.zeros(len(self))
        values[rows] = self.only(column).take(np.flatnonzero(rows)).numbers(column, needed)
        return values

    def labels(self, column: str, needed: Bools | bool = True) -> pd.Categorical:
        labels = to_labels(self[column])
        self.refuse(labels.isna() & needed, column, "a label is needed, but it is empty or NA.")
        return labels

    def key(self, columns: Sequence[str]) -> pd.Categorical:
        """One label for each combination of the columns' labels."""
        if not columns:
            return from_codes(np.zeros(len(self), dtype=np.int8), ["all"])
        key = self.labels(columns[0])
        for column in columns[1:]:
            part = self.labels(column)
            size = len(part.categories)
            codes, pairs = pd.factorize(key.codes.astype(np.int64) * size + part.codes, sort=True)
            first = key.categories[pairs // size]
            if column == columns[1]:
                first = first.str.replace("/", r"\/")
            key = from_codes(
                codes, first + "/" + part.categories[pairs % size].str.replace("/", r"\/")
            )
        return key

    def typed(self, column: str) -> tuple[pd.Series, str | None]:
        """Numbers if most cells are, else categories; and why any cell was left missing.

        One mistyped age must not turn ages into categories, so it becomes a missing value,
        which stops any formula that uses the column.
        """
        cells = self[column]
        if cells.dtype.kind in "iuf":
            return cells, None
        if cells.dtype == TEXT or cells.dtype.kind == "b":
            values, bad = self.parsed(column)
            if not bad:
                whole = (np.abs(values) < 2**53).all() and (values == np.round(values)).all()
                return pd.Series(values.astype(np.int64) if whole else values), None
            if "thousands" in bad.problem or 2 * np.isfinite(values).sum() > cells.count():
                return pd.Series(values), str(self.error(bad.row, column, bad.problem))
        return pd.Series(to_labels(cells, keep_order=True)), None


@lru_cache(1 << 14)
def folded(name: str) -> str:
    return "_".join(unicodedata.normalize("NFC", name).casefold().split())


def place_of(row: int, parts: Sequence[Sequence[Any]]) -> str:
    """Where the user finds a row."""
    if not parts:
        return f"row {row}"
    before, name = parts[bisect_left(parts, row, key=lambda part: part[0]) - 1]
    return f"row {row - before} of {name}"
