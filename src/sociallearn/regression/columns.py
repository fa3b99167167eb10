"""From a formula's terms and a table to columns of numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.expressions import columns_in, evaluate
from sociallearn.regression.formula import Term
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError, unknown

MOST_COLUMNS = 200
_WRAPPED = re.compile(r"(I|factor)\((.*)\)")


def read_factor(factor: str, table: pd.DataFrame) -> pd.Series:
    """A column, or a call such as log(x), as floats or as a categorical."""
    if factor in table:
        values = table[factor]
    elif wrapped := _WRAPPED.fullmatch(factor):
        values = evaluate(wrapped[2], table)
        values = values.astype("category") if wrapped[1] == "factor" else values
    elif factor.endswith(")"):
        values = evaluate(factor, table)
    else:
        raise unknown("column", factor, table.columns)
    return values.astype(float if pd.api.types.is_numeric_dtype(values) else "category")


def columns_inside(factor: str, table: pd.DataFrame) -> list[str]:
    """For a call such as log(x), the columns that it reads."""
    if factor in table or not factor.endswith(")"):
        return []
    wrapped = _WRAPPED.fullmatch(factor)
    return sorted(columns_in(wrapped[2] if wrapped else factor))


def is_numeric(values: pd.Series) -> bool:
    return bool(values.dtype == float)


def label(level: Any) -> str:
    if isinstance(level, float):
        return str(int(level)) if level.is_integer() else f"{level:.12g}"
    return str(level)


def levels_of(values: pd.Series) -> list[Any]:
    return list(values.drop_duplicates().sort_values())


def spread(values: Any) -> float:
    """The standard scale of a quantity: its SD, or the distance between its only two values."""
    values = np.ravel(values)
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    if ((values == low) | (values == high)).all():
        return float(high - low or abs(high) or 1.0)
    return float(values.std())


def group_levels(grouping: Term, table: pd.DataFrame) -> tuple[Ints, list[str]]:
    """Each row's level of a grouping, and the levels' labels."""
    factors = [read_factor(name, table) for name in grouping]
    codes = np.zeros(len(table), np.int64)
    for values in factors:
        level, levels = values.factorize(sort=True)
        codes = pd.factorize(codes * len(levels) + level, sort=True)[0]
    firsts = np.unique(codes, return_index=True)[1]
    rows = zip(*(values.take(firsts).tolist() for values in factors), strict=True)
    return codes, [":".join(map(label, row)) for row in rows]


@dataclass(frozen=True)
class Column:
    """A product of numeric factors (level None) and of indicators of categorical ones."""

    parts: tuple[tuple[str, str | None], ...]

    @property
    def name(self) -> str:
        names = (factor if level is None else f"{factor}[{level}]" for factor, level in self.parts)
        return ":".join(names) or "Intercept"

    def values(self, table: pd.DataFrame) -> Floats:
        result = np.ones(len(table))
        for factor, level in self.parts:
            values = read_factor(factor, table)
            if level is not None:
                values = values.isin([each for each in values.unique() if label(each) == level])
            result = result * values.to_numpy(float)
        return result


def expand(terms: Sequence[Term], table: pd.DataFrame) -> list[Column]:
    """Treatment coding as in R: a factor drops its first level if its term's rest is there."""
    spanned: set[frozenset[str]] = set()
    columns: list[Column] = []
    for term in terms:
        choices: list[list[tuple[str, str | None]]] = []
        for factor in term:
            values = read_factor(factor, table)
            if is_numeric(values):
                choices.append([(factor, None)])
                continue
            rest = frozenset(term) - {factor}
            choices.append([(factor, label(each)) for each in levels_of(values)[rest in spanned :]])
            spanned.add(rest)
        spanned.add(frozenset(term))
        if len(columns) + np.prod([float(len(each)) for each in choices]) > MOST_COLUMNS:
            name = ":".join(term)
            raise InputError(
                f"{name} makes over {MOST_COLUMNS} effects. Did you mean (1 | {name})?"
            )
        columns += map(Column, product(*choices))
    return columns


def refuse_aliases(columns: Sequence[Column], table: pd.DataFrame) -> None:
    """Refuse a column that is a weighted sum of earlier ones."""
    if len(columns) < 2:
        return
    matrix = np.column_stack([column.values(table) for column in columns])
    if not columns[0].parts:  # so that a year, say, is not taken for a constant
        matrix[:, 1:] -= matrix[:, 1:].mean(axis=0)
    matrix /= np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)
    triangle = np.zeros((len(columns), len(columns)))
    triangle[: len(matrix)] = np.linalg.qr(matrix, mode="r")
    for place in np.flatnonzero(np.abs(triangle.diagonal()) < 1e-8).tolist():
        weights = np.linalg.solve(triangle[:place, :place], triangle[:place, place])
        twins = [columns[other].name for other in np.flatnonzero(np.abs(weights) > 1e-6).tolist()]
        raise InputError(
            f"{columns[place].name} cannot be told apart from "
            f"{' and '.join(twins) or 'a constant'} in these data. Remove one of them."
        )
