"""Drawing a population from its priors, and members from a population."""

import numpy as np

from sociallearn.regression.bound_model import BoundModel, Grouping
from sociallearn.support.arrays import Floats, Ints


def draw_population(bound: BoundModel, draws: int, rng: np.random.Generator) -> Floats:
    """(draws, quantities) from the priors."""
    values = np.zeros((draws, len(bound.quantities)))
    for index, prior in bound.priors.items():
        values[:, index] = prior.draw(rng, draws)
    for effect, other, weight in bound.centring:
        values[:, effect] -= weight * values[:, other]
    for block in (block for each in bound.groupings.values() for block in each.blocks):
        if len(block.terms) > 1:
            pairs = _lkj(len(block.terms), block.correlation.arguments["eta"], draws, rng)
            values[:, block.first_correlation :][:, : pairs.shape[1]] = pairs
    for progress in bound.monotonic_terms:
        concentration = np.full(
            len(progress.levels.values) - 1, progress.prior.arguments["concentration"]
        )
        steps = rng.dirichlet(concentration, draws)
        values[:, progress.levels.first :][:, : len(concentration)] = steps.cumsum(axis=1)
    for process in bound.processes:
        x = process.levels.values
        eta2, rho2, s2 = np.exp(values[:, process.settings :][:, :3]).T[:, :, None, None]
        covariance = eta2 * np.exp(-rho2 * np.subtract.outer(x, x) ** 2) + s2 * np.eye(len(x))
        offsets = np.linalg.cholesky(covariance) @ rng.normal(size=(draws, len(x), 1))
        values[:, process.levels.first :][:, : len(x)] = offsets[..., 0]
    return values


def draw_varying(
    grouping: Grouping, population: Floats, level: Ints, rng: np.random.Generator
) -> Floats:
    """Effects (draws, terms, members), for members whose levels are `level` (draws, members)."""
    levels = int(level.max()) + 1
    effects = np.empty((len(population), len(grouping.sds), level.shape[1]))
    for block in grouping.blocks:
        size = len(block.terms)
        standard = rng.normal(size=(levels, size))
        if df := grouping.distribution.arguments.get("df"):
            standard /= np.sqrt(rng.chisquare(df, (levels, 1)) / df)
        factor = np.linalg.cholesky(block.correlations(population))
        effects[:, block.terms] = factor @ standard[level].swapaxes(1, 2)
    return effects * population[:, grouping.sds, None]


def _lkj(size: int, eta: float, draws: int, rng: np.random.Generator) -> Floats:
    """Lower triangles, by the onion method of Lewandowski, Kurowicka and Joe (2009)."""
    factor = np.tile(np.eye(size), (draws, 1, 1))
    for row in range(1, size):
        radius2 = rng.beta(row / 2, eta + (size - 1 - row) / 2, (draws, 1))
        direction = rng.normal(size=(draws, row))
        direction /= np.linalg.norm(direction, axis=1, keepdims=True)
        factor[:, row, : row + 1] = np.hstack([np.sqrt(radius2) * direction, np.sqrt(1 - radius2)])
    return (factor @ factor.swapaxes(1, 2))[:, *np.tril_indices(size, -1)]
