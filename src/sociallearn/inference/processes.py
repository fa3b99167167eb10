"""The offsets of a Gaussian process.

They are half centred: offset = position·√s. Levels with much data want the centred form and those
with little the non-centred one, and most studies have both.
"""

import math

import numpy as np

from sociallearn.models.tracing.lanes import vector_exp
from sociallearn.support.arrays import Floats
from sociallearn.support.jit import compiled_sums

_POWER = 0.25  # of s²


@compiled_sums
def process_prior(
    row: Floats,
    scalars: Floats,
    distances: Floats,
    position: Floats,
    values: Floats,
    gradient: Floats,
) -> float:
    first, size, settings = int(row[0]), int(row[1]), int(row[2])
    eta2, rho2, s2 = (
        math.exp(values[settings]),
        math.exp(values[settings + 1]),
        math.exp(values[settings + 2]),
    )
    stretch = math.exp(_POWER * values[settings + 2])
    squared, offsets = distances[int(row[3]) :], values[first:]
    smooth, flat = np.empty(size * size), np.empty(size * size)
    for n in range(size * size):
        smooth[n] = flat[n] = eta2 * vector_exp(-rho2 * squared[n])
    precision = flat.reshape(size, size)
    for i in range(size):
        offsets[i] = stretch * position[first + i]
        precision[i, i] += s2
    total = size * _POWER * values[settings + 2] - 0.5 * _invert(precision)
    pull = np.zeros(size)
    for i in range(size):
        for j in range(size):
            pull[j] += precision[i, j] * offsets[i]
    by_eta2, by_rho2, by_s2 = 0.0, 0.0, size * _POWER
    for i in range(size):
        total -= 0.5 * pull[i] * offsets[i]
        gradient[first + i] = -stretch * pull[i]
        for j in range(size):  # now −2 times the adjoint of the covariance
            precision[i, j] -= pull[i] * pull[j]
        by_s2 -= 0.5 * s2 * precision[i, i] + _POWER * pull[i] * offsets[i]
    for n in range(size * size):
        by_eta2 -= 0.5 * flat[n] * smooth[n]
        by_rho2 += 0.5 * flat[n] * smooth[n] * rho2 * squared[n]
    for scalar in scalars:
        if 0 <= scalar[0] - settings < 3:
            gradient[int(scalar[0])] += (
                scalar[3] * (by_eta2, by_rho2, by_s2)[int(scalar[0]) - settings]
            )
    return total


@compiled_sums
def pull_back_process(row: Floats, values: Floats, adjoint: Floats, gradient: Floats) -> None:
    log_s2 = int(row[2]) + 2
    stretch = math.exp(_POWER * values[log_s2])
    for index in range(int(row[0]), int(row[0] + row[1])):
        gradient[index] += stretch * adjoint[index]
        adjoint[log_s2] += _POWER * values[index] * adjoint[index]


@compiled_sums
def _invert(matrix: Floats) -> float:
    """Invert a covariance in place by the sweep operator, and return its log determinant.

    LAPACK would raise where this gives NaN, which a sampler can step back from.
    """
    size, log_determinant = len(matrix), 0.0
    pivot_row = np.empty(size)
    for k in range(size):
        pivot = matrix[k, k]
        log_determinant += math.log(pivot)
        matrix[k, k] = 1.0
        for j in range(size):
            pivot_row[j] = matrix[k, j] / pivot
        for i in range(size):
            factor = matrix[i, k]
            matrix[i, k] = 0.0
            for j in range(size):
                matrix[i, j] -= factor * pivot_row[j]
        for j in range(size):
            matrix[k, j] = pivot_row[j]
    return log_determinant
