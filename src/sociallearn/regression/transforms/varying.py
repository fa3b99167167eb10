"""One block of correlated varying effects: effects = diag(SD)·L·z, with standard normal z.

L is the Cholesky factor of the correlations, built from the tanh of partial correlations. Under
LKJ(η) those in column c are independent Beta(b, b) on (−1, 1), with b = η + (terms − 2 − c)/2.

An SD is sampled with a sign, under its prior mirrored about 0. Flipping that sign with the term's
z and correlations changes neither the effects nor the prior, so the posterior is the same. But an
SD that may be near 0 mixes about twice as fast as its logarithm, which has a long tail.

What is sampled is z less its mean, over its SD, as they would be if the likelihood were the
guide's normal one. That is non-centred where a level says little and centred where it says much.
It is a change of variables with its Jacobian, so a poor guide costs only time.
"""

import math
from typing import NamedTuple

import numpy as np

from sociallearn.compiler.lanes import vector_log
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled_sums

# The rows of the notes that the way forwards leaves for the way back, laid out as the unknowns.
ANCHOR, _Z, _LEAN, _WIDTH = range(NOTES := 4)


class Guide(NamedTuple):
    """Each level's log-likelihood is taken to be pull·x − precision·x²/2, with x = effect + anchor.

    An anchor is the sum of the population effects that the data cannot tell from the effect.
    """

    order: Ints  # from each block's first SD on: its terms, in the order of L's rows
    precision: Floats  # laid out as the unknowns
    pull: Floats
    anchors: Ints  # each row: first effect, levels, a population effect, first weight
    weights: Floats


@compiled_sums
def constrain_block(
    row: Floats, guide: Guide, position: Floats, values: Floats, gradient: Floats, notes: Floats
) -> float:
    first_sd, terms, first_pair, first, levels = _places(row)
    factor, order = _factor(position[first_pair:], terms), guide.order[first_sd:]
    total, pair = 0.0, first_pair
    for term in range(terms):
        start, sd = first + order[term] * levels, values[first_sd + order[term]]
        effects = values[start:][:levels]
        effects.fill(0.0)
        for other in range(term):
            add_to(effects, sd * factor[term, other], notes[_Z, first + order[other] * levels :])
            partial, power = factor[other, term], row[5] + (terms - 2 - other) / 2
            total += power * math.log(1 - partial * partial)
            gradient[pair] = -2 * power * partial
            pair += 1
            later, earlier = max(order[term], order[other]), min(order[term], order[other])
            correlation = 0.0
            for column in range(other + 1):
                correlation += factor[term, column] * factor[other, column]
            values[first_pair + later * (later - 1) // 2 + earlier] = correlation
        total += _follow_guide(guide, start, sd * factor[term, term], position, effects, notes)
    end = first + terms * levels
    return total + _spherical(notes[_Z, first:end], gradient[first:end], terms, row[6])


@compiled_sums
def pull_back_block(
    row: Floats,
    guide: Guide,
    position: Floats,
    values: Floats,
    adjoint: Floats,
    gradient: Floats,
    notes: Floats,
) -> None:
    """Leaves the adjoints of the anchors in their place in the notes."""
    first_sd, terms, first_pair, first, levels = _places(row)
    factor, order = _factor(position[first_pair:], terms), guide.order[first_sd:]
    for term in range(terms - 1, -1, -1):
        start, sd = first + order[term] * levels, values[first_sd + order[term]]
        pulled, scale = adjoint[start:][:levels], sd * factor[term, term]
        overlap = _retrace_guide(guide, start, scale, pulled, gradient, notes)
        by_sd, later = overlap * factor[term, term], overlap * scale  # over the rest of L's row
        for other in range(term - 1, -1, -1):
            source, loading = first + order[other] * levels, sd * factor[term, other]
            overlap = dot(pulled, notes[_Z, source:])
            add_to(gradient[source:][:levels], loading, pulled)
            partial, left = factor[other, term], factor[terms + term, other]
            gradient[first_pair + term * (term - 1) // 2 + other] += (
                sd * overlap * left * (1 - partial * partial) - partial * later
            )
            by_sd += overlap * factor[term, other]
            later += overlap * loading
        adjoint[first_sd + order[term]] += by_sd


@compiled_sums
def _follow_guide(
    guide: Guide, start: int, scale: float, position: Floats, effects: Floats, notes: Floats
) -> float:
    """Add one term's own scale·z to what it has from earlier terms; return the log Jacobian."""
    precision, pull, free = guide.precision[start:], guide.pull[start:], position[start:]
    anchor, z = notes[ANCHOR, start:], notes[_Z, start:]
    lean, width = notes[_LEAN, start:], notes[_WIDTH, start:]
    total = 0.0
    width[: len(effects)].fill(1.0)
    guided = dot(precision[: len(effects)], width) > 0  # or else roots and logs can be saved
    for n in range(len(effects) * guided):
        width[n] = 1 / math.sqrt(1 + scale * scale * precision[n])
        total += vector_log(width[n])
    for n in range(len(effects)):
        lean[n] = (pull[n] - precision[n] * (anchor[n] + effects[n])) * width[n] * width[n]
    for n in range(len(effects)):
        z[n] = scale * lean[n] + width[n] * free[n]
    add_to(effects, scale, z)
    return total


@compiled_sums
def _retrace_guide(
    guide: Guide, start: int, scale: float, pulled: Floats, gradient: Floats, notes: Floats
) -> float:
    """Turns the gradient for z into that for the position, and `pulled` into the adjoint of what
    the term has from earlier ones. Returns the adjoint of `scale`."""
    precision, by_z, by_anchor = (
        guide.precision[start:],
        gradient[start:][: len(pulled)],
        notes[ANCHOR, start:],
    )
    z, lean, width = notes[_Z, start:], notes[_LEAN, start:], notes[_WIDTH, start:]
    add_to(by_z, scale, pulled)
    total = 0.0
    for n in range(len(pulled)):
        shrink = scale * precision[n] * width[n] * width[n]
        total += pulled[n] * z[n] + by_z[n] * (lean[n] - shrink * (scale * lean[n] + z[n])) - shrink
        by_anchor[n] = -shrink * by_z[n]
    for n in range(len(pulled)):
        by_z[n] *= width[n]
    add_to(pulled, 1.0, by_anchor)
    return total


@compiled_sums
def add_to(total: Floats, times: float, each: Floats) -> None:
    for n in range(len(total)):
        total[n] += times * each[n]


@compiled_sums
def dot(these: Floats, those: Floats) -> float:
    total = 0.0
    for n in range(len(these)):
        total += these[n] * those[n]
    return total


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
