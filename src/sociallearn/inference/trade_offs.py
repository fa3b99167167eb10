"""Which population effects the data cannot tell from a varying term, found from their columns."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from sociallearn.inference.likelihood import Likelihood
from sociallearn.regression.bound_model import Loading
from sociallearn.regression.transforms.transform import ANCHOR
from sociallearn.support.arrays import Floats, Ints, Records, records

_NEGLIGIBLE = 1e-9


class TradeOffs(NamedTuple):
    anchors: Records  # as in `Centring`
    weights: Floats


def trade_offs(likelihood: Likelihood) -> TradeOffs:
    """A level's anchors are the least-squares fit of each population column by the varying columns
    of the same predictor, on that level's rows."""
    bound, anchors, weights = likelihood.bound, [], [np.empty(0)]
    for predictor in (each for model in bound.parameters.values() for each in model.predictors):
        if not predictor.varying:
            continue
        loadings = list(predictor.loadings(likelihood.rows))
        for name, grouping in bound.groupings.items():
            if not (terms := [each for each in loadings if each.grouping == name]):
                continue
            level, levels = likelihood.levels[name], len(grouping.labels)
            columns = np.array([each.weight for each in terms])
            sizes = np.sqrt((columns**2).mean(axis=1)) + 1e-300
            products = partial(_products, columns / sizes[:, None], level, levels)
            gram = np.stack([products(each) for each in columns], axis=2) / sizes
            inverse = np.linalg.pinv(gram, _NEGLIGIBLE, hermitian=True)
            for effect, column in _population_columns(loadings):
                fitted = np.einsum("lij,lj->il", inverse, products(column))
                for term, weight, size in zip(terms, fitted, sizes, strict=True):
                    if abs(weight).max() > _NEGLIGIBLE * abs(fitted).max():
                        first = bound.varying_slices[name].start + term.unknown * levels
                        anchors.append(
                            {"first": first, "levels": levels, "effect": effect}
                            | {"first_weight": sum(map(len, weights))}
                        )
                        weights.append(weight / size)
    return TradeOffs(records(anchors, ANCHOR), np.concatenate(weights))


def _products(columns: Floats, level: Ints, levels: int, other: Floats) -> Floats:
    """(levels, columns): the sum of each column times the `other` over each level's rows."""
    return np.column_stack([np.bincount(level, each * other, levels) for each in columns])


def _population_columns(loadings: list[Loading]) -> Iterator[tuple[int, Floats]]:
    """Each offset of a Gaussian process has a column of its own."""
    for loading in (each for each in loadings if not each.grouping):
        for element in np.unique(loading.unknown).tolist():
            yield element, loading.weight * (loading.unknown == element)
