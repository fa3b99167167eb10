"""Leave-one-out scores by Pareto-smoothed importance sampling.

The method is that of Vehtari, Simpson, Gelman, Yao and Gabry (2024), with ArviZ's constants, and
the tests hold it equal to ArviZ. That takes one observation at a time in Python, which would be
minutes for a large study.
"""

import math

import numpy as np

from sociallearn.compiler.lanes import vector_exp, vector_log
from sociallearn.support.arrays import Floats
from sociallearn.support.jit import inlined_sums, without_allocation

_SHORTEST_TAIL = 5
_FLAT = 1e-9  # likelihoods that differ by a smaller share are equal but for rounding
_FACTORS = 4  # that are multiplied before a log is taken; so few cannot overflow
_PRIOR_DRAWS, _PRIOR_SHAPE = 10, 0.5


def smoothed_scores(likelihood: Floats) -> tuple[Floats, Floats]:
    """The log score and Pareto k of each row of (observations, draws), which is reordered in place.

    Where the largest weights are all equal, as on a first trial or at the floor that a lapse sets,
    they are bounded and need no smoothing: k is 0. Where no tail can be fitted, as with fewer than
    25 draws, the weights are used as they are and k is infinite.
    """
    draws = likelihood.shape[1]
    tail = int(3 * math.sqrt(draws)) if draws > 225 else draws // 5
    likelihood.partition(tail, axis=1)
    likelihood[:, :tail].sort(axis=1)
    elpd, pareto_k = np.empty((2, len(likelihood)))
    survival = np.log1p(-np.arange(0.5, tail) / tail)
    points = 30 + math.isqrt(tail)
    grid = 1 - np.sqrt(points / np.arange(0.5, points))
    _smooth(likelihood, survival, grid, elpd, pareto_k, np.empty((5, max(tail, points))))
    return elpd, pareto_k


@without_allocation
def _smooth(
    matrix: Floats, survival: Floats, grid: Floats, elpd: Floats, pareto_k: Floats, room: Floats
) -> None:
    """Each row starts with its smallest values in order, which are the largest weights."""
    tail, draws = len(survival), matrix.shape[1]
    raw, excess, scratch = room[0, :tail], room[1, :tail], room[2:]
    for row in range(len(matrix)):
        values, rest = matrix[row], matrix[row, tail:]
        lowest, weights = values[0], 0.0  # weights are relative to the largest
        for n in range(len(rest)):
            weights += lowest / rest[n]
        cutoff = lowest / values[tail]
        for n in range(tail):
            raw[n] = lowest / values[tail - 1 - n]
            excess[n] = raw[n] - cutoff
        shape, scale = math.inf, math.nan
        if values[tail - 1 if tail >= _SHORTEST_TAIL else np.argmax(values)] / lowest - 1 < _FLAT:
            shape = 0.0
        elif tail >= _SHORTEST_TAIL:
            shape, scale = _fit_pareto(excess, grid, scratch)
        # Weight times likelihood is the same in every draw that is not smoothed.
        weighted, fitted = float(draws - tail), abs(shape) < math.inf and scale > 0
        for n in range(tail):
            quantile = cutoff + scale * (vector_exp(-shape * survival[n]) - 1) / shape
            weight = min(quantile, 1.0) if fitted else raw[n]
            weights += weight
            weighted += weight / raw[n] if fitted else 1.0
        elpd[row] = math.log(lowest * weighted / weights)
        pareto_k[row] = math.inf if math.isnan(shape) else shape


@inlined_sums
def _fit_pareto(excess: Floats, grid: Floats, scratch: Floats) -> tuple[float, float]:
    """The shape and scale of a generalised Pareto distribution, from sorted values: the posterior
    mean of Zhang and Stephens (2009) on a grid, with the shape drawn a little towards 0.5."""
    size, points = len(excess), len(grid)
    rate, profile, product = scratch[0], scratch[1], scratch[2]
    quartile = excess[int(size / 4 + 0.5) - 1]
    if not quartile > 1e-70:
        return math.inf, math.nan
    for m in range(points):
        rate[m], profile[m], product[m] = grid[m] / (3 * quartile) + 1 / excess[-1], 0.0, 1.0
    together = _FACTORS if quartile < 1e-8 else 8 * _FACTORS
    for n in range(size):
        each = excess[n]
        for m in range(points):
            product[m] *= 1 - rate[m] * each
        if (n + 1) % together == 0 or n + 1 == size:
            for m in range(points):
                profile[m] += vector_log(product[m]) / size
                product[m] = 1.0
    best, total, mean = -math.inf, 0.0, 0.0
    for m in range(points):
        profile[m] = size * (vector_log(-rate[m] / profile[m]) - profile[m] - 1)
    for m in range(points):
        best = max(best, profile[m])
    for m in range(points):
        weight = vector_exp(profile[m] - best)
        total += weight
        mean += weight * rate[m]
    mean, shape = mean / total, 0.0
    for n in range(size):
        shape += vector_log(1 - mean * excess[n]) / size
    return (size * shape + _PRIOR_DRAWS * _PRIOR_SHAPE) / (size + _PRIOR_DRAWS), -shape / mean
