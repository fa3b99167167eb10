"""The offsets of a Gaussian process.

What is sampled is offset + intercept, which is what the data determine. Sampled apart, the two
trade off and mix slowly; non-centred, offsets with much data make the sampler diverge.
"""

import math
from typing import Any

import numpy as np

from sociallearn.compiler.lanes import vector_exp
from sociallearn.support.arrays import Floats, record_type
from sociallearn.support.jit import routine

PROCESS = record_type("first levels settings distances")


@routine
def process_prior(process: Any, distances: Floats, values: Floats, adjoint: Floats) -> float:
    """Adds its gradient with respect to the parameter vector to `adjoint`."""
    first, size, settings = process.first, process.levels, process.settings
    eta2, rho2, s2 = (
        math.exp(values[settings]),
        math.exp(values[settings + 1]),
        math.exp(values[settings + 2]),
    )
    squared, offsets = distances[process.distances :], values[first:]
    smooth, flat = np.empty(size * size), np.empty(size * size)
    for n in range(size * size):
        smooth[n] = flat[n] = eta2 * vector_exp(-rho2 * squared[n])
    precision = flat.reshape(size, size)
    for i in range(size):
        precision[i, i] += s2
    total = -0.5 * _invert(precision)
    pull = np.zeros(size)
    for i in range(size):
        for j in range(size):
            pull[j] += precision[i, j] * offsets[i]
    by_eta2, by_rho2, by_s2 = 0.0, 0.0, 0.0
    for i in range(size):
        total -= 0.5 * pull[i] * offsets[i]
        adjoint[first + i] -= pull[i]
        for j in range(size):  # now −2 times the adjoint of the covariance
            precision[i, j] -= pull[i] * pull[j]
        by_s2 -= 0.5 * s2 * precision[i, i]
    for n in range(size * size):
        by_eta2 -= 0.5 * flat[n] * smooth[n]
        by_rho2 += 0.5 * flat[n] * smooth[n] * rho2 * squared[n]
    adjoint[settings] += by_eta2
    adjoint[settings + 1] += by_rho2
    adjoint[settings + 2] += by_s2
    return float(total)


@routine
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
