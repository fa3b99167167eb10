"""The centred, scaled design matrix, on which default priors are placed.

A linear predictor is split as in an analysis of variance: into its mean, a main effect of each
covariate, and their interactions. On the standard scale each of these is Normal(0, 1): a slope for
one SD, or the difference between any two levels. That is a prior on the predictions, so it is the
same for every spelling of a model, whatever its reference levels and its covariates' zeros.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from sociallearn.regression.columns import Column, Part, design_matrix, spread
from sociallearn.regression.covariates import Covariates
from sociallearn.support.arrays import Floats

_NEGLIGIBLE = 1e-12  # of a column's size


class Standardised(NamedTuple):
    """`mixing` @ coefficients are independent, with SDs `scale` and means `level` × the origin.

    `mixing` is upper triangular with 1s on its diagonal. For an intercept and a slope, its first
    row gives the predictor at the covariate's mean.
    """

    mixing: Floats
    scale: Floats
    level: Floats


def standardise(columns: Sequence[Column], covariates: Covariates) -> Standardised:
    q, r = np.linalg.qr(_coordinates(columns, covariates))
    r[np.abs(r) < _NEGLIGIBLE * np.linalg.norm(r, axis=0)] = 0
    diagonal, level = r.diagonal(), np.where(np.abs(q[0]) < _NEGLIGIBLE, 0, q[0])
    with np.errstate(divide="ignore", invalid="ignore"):  # aliases are refused elsewhere
        return Standardised(r / diagonal[:, None], 1 / np.abs(diagonal), level / diagonal)


def as_written(columns: Sequence[Column], covariates: Covariates) -> Standardised:
    """Scaled but not centred, for terms whose meaning depends on where their covariates are 0."""
    scale = [
        1 / math.prod(_spread(part, covariates) for part in each.parts if part.level is None)
        for each in columns
    ]
    return Standardised(np.eye(len(columns)), np.array(scale), np.zeros(len(columns)))


def _coordinates(columns: Sequence[Column], covariates: Covariates) -> Floats:
    """How much of each standard component, the mean first, each column holds."""
    rows: dict[tuple[tuple[int, int], ...], int] = {(): 0}
    entries = []
    bases = [_basis(family, columns, covariates) for family in _families(columns, covariates)]
    for place in range(len(columns)):
        held = [
            [((family, n), weight) for n, weight in enumerate(basis[place]) if weight]
            for family, basis in enumerate(bases)
        ]
        for combination in product(*held):
            component = tuple(key for key, _ in combination if key[1])
            row = rows.setdefault(component, len(rows))
            entries.append((row, place, math.prod(weight for _, weight in combination)))
    matrix = np.zeros((max(len(rows), len(columns)), len(columns)))
    for row, place, weight in entries:
        matrix[row, place] = weight
    return matrix


def _families(columns: Sequence[Column], covariates: Covariates) -> list[set[str]]:
    """Each category alone, and numbers with a common source, as x and I(x ** 2), together."""
    families: list[tuple[set[str], set[str]]] = []
    for factor in dict.fromkeys(part.factor for each in columns for part in each.parts):
        is_number = covariates.variables[factor].levels is None
        members, sources = {factor}, set(covariates.same_trial([factor]) if is_number else ())
        for related in [each for each in families if each[1] & sources]:
            families.remove(related)
            members, sources = members | related[0], sources | related[1]
        families.append((members, sources))
    return [members for members, _ in families]


def _basis(family: set[str], columns: Sequence[Column], covariates: Covariates) -> list[Floats]:
    """For each column, its share in this family: the mean, then the standard components."""
    own = [Column(tuple(part for part in each.parts if part.factor in family)) for each in columns]
    used = list(dict.fromkeys(each for each in own if each.parts))
    first = used[0].parts[0]
    matrix = design_matrix(used, covariates.rows)
    if levels := covariates.variables[first.factor].levels:
        marks = np.array([[each.parts[0].level == level for each in used] for level in levels])
        components = math.sqrt(2) * (marks - 1 / len(levels))
    elif len(used) == 1:
        known = covariates.rows[[part.factor for part in used[0].parts]].notna().all(axis=1)
        components = np.array([[spread(matrix[known])]])
    else:
        components = np.linalg.qr(matrix - matrix.mean(axis=0)).R / math.sqrt(len(matrix))
    vectors = dict(zip(used, np.vstack([matrix.mean(axis=0), components]).T, strict=True))
    return [vectors.get(each, np.ones(1)) for each in own]


def _spread(part: Part, covariates: Covariates) -> float:
    return spread(covariates.rows[part.factor].dropna())
