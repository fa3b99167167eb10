"""One block of correlated varying effects, non-centred: effects = diag(SD)·L·z.

L is the Cholesky factor of the correlations, built from the tanh of partial correlations. Under
LKJ(η) those in column c are independent Beta(b, b) on (−1, 1), with b = η + (terms − 2 − c)/2.

An SD is sampled with a sign, under its prior mirrored about 0. Flipping that sign with the term's
z and correlations changes neither the effects nor the prior, so the posterior is the same. But an
SD that may be near 0 mixes about twice as fast as its logarithm, which has a long tail.
"""

import math

import numpy as np

from sociallearn.support.arrays import Floats
from sociallearn.support.jit import compiled_sums


@compiled_sums
def constrain_block(row: Floats, position: Floats, values: Floats, gradient: Floats) -> float:
    first_sd, terms, pair, first, levels = _places(row)
    factor = _factor(position[pair:], terms)
    total = 0.0
    for term in range(terms):
        effects = values[first + term * levels :][:levels]
        effects.fill(0.0)
        for other in range(term + 1):
            loading, z = (
                values[first_sd + term] * factor[term, other],
                position[first + other * levels :],
            )
            for level in range(levels):
                effects[level] += loading * z[level]
        for other in range(term):
            partial, power = factor[other, term], row[5] + (terms - 2 - other) / 2
            total += power * math.log(1 - partial * partial)
            gradient[pair] = -2 * power * partial
            values[pair] = 0.0
            for column in range(other + 1):
                values[pair] += factor[term, column] * factor[other, column]
            pair += 1
    end = first + terms * levels
    return total + _spherical(position[first:end], gradient[first:end], terms, row[6])


@compiled_sums
def pull_back_block(
    row: Floats, position: Floats, values: Floats, adjoint: Floats, gradient: Floats
) -> None:
    first_sd, terms, pair, first, levels = _places(row)
    factor = _factor(position[pair:], terms)
    for term in range(terms):
        sd, pulled = values[first_sd + term], adjoint[first + term * levels :]
        later = 0.0  # Σ adjoint·entry over the rest of this row of L
        for other in range(term, -1, -1):
            z, z_gradient = position[first + other * levels :], gradient[first + other * levels :]
            loading, overlap = sd * factor[term, other], 0.0
            for level in range(levels):
                overlap += pulled[level] * z[level]
                z_gradient[level] += loading * pulled[level]
            adjoint[first_sd + term] += overlap * factor[term, other]
            if other < term:
                partial, left = factor[other, term], factor[terms + term, other]
                gradient[pair + other] += (
                    sd * overlap * left * (1 - partial * partial) - partial * later
                )
            later += overlap * loading
        pair += term


@compiled_sums
def drop_signs(row: Floats, values: Floats) -> None:
    first_sd, terms, pair, _, _ = _places(row)
    for term in range(terms):
        for other in range(term):
            if values[first_sd + term] * values[first_sd + other] < 0:
                values[pair] = -values[pair]
            pair += 1
    for term in range(terms):
        values[first_sd + term] = abs(values[first_sd + term])


@compiled_sums
def _places(row: Floats) -> tuple[int, int, int, int, int]:
    return int(row[0]), int(row[1]), int(row[2]), int(row[3]), int(row[4])


@compiled_sums
def _factor(free: Floats, terms: int) -> Floats:
    """L, with the partial correlations above its diagonal. Below it, a second square holds the
    length that was left of each row of L before each entry."""
    factor = np.empty((2 * terms, terms))
    pair = 0
    for term in range(terms):
        left = 1.0
        for other in range(term):
            partial = 1 - 2 / (1 + math.exp(2 * free[pair]))
            factor[other, term], factor[term, other] = partial, partial * left
            factor[terms + term, other] = left
            left *= math.sqrt(1 - partial * partial)
            pair += 1
        factor[term, term] = left
    return factor


@compiled_sums
def _spherical(z: Floats, gradient: Floats, terms: int, df: float) -> float:
    """The standard normal prior, or for df > 0 the multivariate Student t, of each level's z."""
    total, levels = 0.0, len(z) // terms
    if df == 0:
        for n in range(len(z)):
            total -= 0.5 * z[n] * z[n]
            gradient[n] = -z[n]
        return total
    for level in range(levels):
        spread = df
        for term in range(terms):
            spread += z[term * levels + level] * z[term * levels + level]
        total -= 0.5 * (df + terms) * math.log(spread)
        for term in range(terms):
            gradient[term * levels + level] = -(df + terms) * z[term * levels + level] / spread
    return total
