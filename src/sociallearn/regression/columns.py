"""From a formula's terms to the columns of its design matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sociallearn.regression.covariates import Covariates, label
from sociallearn.regression.formula import Term
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError

MOST_COLUMNS = 200


class Part(NamedTuple):
    """A numeric factor (level None), or the indicator of one level of a category."""

    factor: str
    level: str | None
    mean: float  # stands in where the factor has no value, as lag(x) has none on a first trial

    def values(self, rows: pd.DataFrame) -> Floats:
        values = rows[self.factor]
        if self.level is None:
            numbers = values.to_numpy(float)
            return np.where(np.isnan(numbers), self.mean, numbers)
        return np.asarray(
            np.append(values.cat.categories == self.level, self.mean)[values.array.codes]
        )


@dataclass(frozen=True)
class Column:
    """The product of its parts. The intercept has none."""

    parts: tuple[Part, ...]

    @property
    def name(self) -> str:
        names = (
            factor if level is None else f"{factor}[{level}]" for factor, level, _ in self.parts
        )
        return ":".join(names) or "Intercept"

    def values(self, rows: pd.DataFrame) -> Floats:
        """`rows` come from `Covariates`."""
        result = np.ones(len(rows))
        for part in self.parts:
            result *= part.values(rows)
        return result


@dataclass(frozen=True)
class CentredColumn:
    """A column less its regression on the columns before it."""

    weights: tuple[tuple[Column, float], ...]

    def values(self, rows: pd.DataFrame) -> Floats:
        return np.asarray(sum(weight * column.values(rows) for column, weight in self.weights))


def design_matrix(columns: Sequence[Column], rows: pd.DataFrame) -> Floats:
    return np.reshape([each.values(rows) for each in columns], (len(columns), len(rows))).T


def spread(values: Any) -> float:
    """The standard scale of a quantity: its SD, or the distance between its only two values."""
    values = np.ravel(values)
    low, high = (values.min(), values.max()) if len(values) else (0.0, 0.0)
    if ((values == low) | (values == high)).all():
        return float(high - low or abs(high) or 1.0)
    return float(values.std())


def group_levels(grouping: Term, rows: pd.DataFrame) -> tuple[Ints, list[str]]:
    """Each row's level of a grouping, and the levels' labels."""
    factors = [rows[name] for name in grouping]
    codes = np.zeros(len(rows), np.int64)
    for values in factors:
        level, levels = values.factorize(sort=True)
        codes = pd.factorize(codes * len(levels) + level, sort=True)[0]
    firsts = np.unique(codes, return_index=True)[1]
    cells = zip(*(values.take(firsts).tolist() for values in factors), strict=True)
    return codes, [":".join(map(label, cell)) for cell in cells]


def share_a_level(
    columns: Sequence[Column | CentredColumn], rows: pd.DataFrame, level: Ints
) -> Bools:
    """For each pair of columns, whether some level of a grouping has rows on which each is not
    0."""
    acts = np.array([np.bincount(level, each.values(rows) != 0) > 0 for each in columns], float)
    return np.asarray(acts @ acts.T > 0)


def expand(terms: Sequence[Term], covariates: Covariates) -> list[Column]:
    """Treatment coding as in R, but never with more columns than the terms have freedom.

    A term has a column for each combination of its categories' levels. One is left out if earlier
    terms already hold the interaction of the factors that are not at their reference level.
    """
    spanned: list[tuple[set[str], set[str]]] = []  # each term's numbers and categories
    columns: list[Column] = []
    for term in terms:
        choices = [_parts(factor, covariates) for factor in term]
        references = {each[0] for each in choices if each[0].level is not None}
        categories = {part.factor for part in references}
        earlier = [own for numbers, own in spanned if numbers == set(term) - categories]
        new = (
            Column(cell)
            for cell in product(*choices)
            if not any(
                {part.factor for part in set(cell) - references} & categories <= each
                for each in earlier
            )
        )
        columns += islice(new, MOST_COLUMNS + 1)
        spanned.append((set(term) - categories, categories))
        if len(columns) > MOST_COLUMNS:
            name = ":".join(term)
            raise InputError(
                f"{name} makes over {MOST_COLUMNS} effects. Did you mean (1 | {name})?"
            )
    return columns


def _parts(factor: str, covariates: Covariates) -> list[Part]:
    variable = covariates.variables[factor]
    if variable.levels is None:
        return [Part(factor, None, variable.mean)]
    shares = covariates.rows[factor].value_counts(True)
    return [Part(factor, level, shares[level]) for level in variable.levels]


def refuse_aliases(columns: Sequence[Column], rows: pd.DataFrame) -> None:
    """Refuse a column that is a weighted sum of earlier ones."""
    if len(columns) < 2:
        return
    matrix = design_matrix(columns, rows)
    if not columns[0].parts:  # so that a year, say, is not taken for a constant
        matrix[:, 1:] -= matrix[:, 1:].mean(axis=0)
    matrix /= np.maximum(np.linalg.norm(matrix, axis=0), 1e-300)
    triangle = np.zeros((len(columns), len(columns)))
    triangle[: len(matrix)] = np.linalg.qr(matrix, mode="r")
    for place in np.flatnonzero(np.abs(triangle.diagonal()) < 1e-10).tolist():
        weights = np.linalg.solve(triangle[:place, :place], triangle[:place, place])
        twins = [columns[other].name for other in np.flatnonzero(np.abs(weights) > 1e-6).tolist()]
        raise InputError(
            f"{columns[place].name} cannot be told apart from "
            f"{' and '.join(twins) or 'a constant'} in these data. Remove one of them."
        )
