"""Blocks of correlated varying effects: effects = diag(SD)·L·z, with standard normal z.

L is the Cholesky factor of the correlations, built from the tanh of partial correlations. Under
LKJ(η) those in column c are independent Beta(b, b) on (−1, 1), with b = η + (terms − 2 − c)/2.

An SD is sampled with a sign, under its prior mirrored about 0. Flipping that sign with the term's
z and correlations changes neither the effects nor the prior, so the posterior is the same. But an
SD that may be near 0 mixes about twice as fast as its logarithm, which has a long tail.

What is sampled is z less its mean, over its SD, as they would be if the likelihood were the normal
one that `Centring` describes. That is non-centred where a level says little and centred where it
says much. It is a change of variables with its Jacobian, so poor centring costs only time.
"""

import math
from typing import Any

from sociallearn.compiler.lanes import vector_log
from sociallearn.regression.transforms.transform import Scratch, Transform
from sociallearn.support.arrays import Bools, Floats, Records
from sociallearn.support.jit import compiled, inlined_sums

# Chains hold correlations, from which L could not be found again if it were any nearer to singular.
_SMALLEST_PIVOT, _NEARLY_1 = 1e-5, 1 - 1e-10


@inlined_sums
def constrain_correlations(
    block: Any, terms: Records, scratch: Scratch, position: Floats, gradient: Floats
) -> float:
    """Make L and the correlations, and return their log prior."""
    total, pair, cholesky = 0.0, block.first_pair, scratch.cholesky
    for row in range(block.terms):
        term, left = block.first_term + row, 1.0
        for column in range(row):
            partial = 1 - 2 / (1 + math.exp(2 * position[pair]))
            scratch.partial[term, column], scratch.left[term, column] = partial, left
            cholesky[term, column] = partial * left
            left *= math.sqrt(1 - partial * partial)
            power = block.eta + (block.terms - 2 - column) / 2
            total += power * math.log(1 - partial * partial)
            gradient[pair] = -2 * power * partial
            pair += 1
            other, correlation = block.first_term + column, 0.0
            for n in range(column + 1):
                correlation += cholesky[term, n] * cholesky[other, n]
            scratch.values[_pair(block, terms[term].sd, terms[other].sd)] = correlation
        cholesky[term, row] = left
        if left < _SMALLEST_PIVOT:
            total = -math.inf
    return total


@inlined_sums
def unconstrain_correlations(
    block: Any, terms: Records, cholesky: Floats, values: Floats, position: Floats
) -> None:
    pair = block.first_pair
    for row in range(block.terms):
        term, left = block.first_term + row, 1.0
        for column in range(row):
            other = block.first_term + column
            rest = values[_pair(block, terms[term].sd, terms[other].sd)]
            for n in range(column):
                rest -= cholesky[term, n] * cholesky[other, n]
            partial = min(max(rest / cholesky[other, column] / left, -_NEARLY_1), _NEARLY_1)
            cholesky[term, column] = partial * left
            position[pair] = math.atanh(partial)
            left *= math.sqrt(1 - partial * partial)
            pair += 1
        cholesky[term, row] = left


@inlined_sums
def constrain_effects(
    block: Any, transform: Transform, position: Floats, gradient: Floats, given: Floats, is_z: Bools
) -> float:
    """Returns the log prior with its Jacobian. `scratch.total` must hold the anchors.

    If a parameter vector is `given`, the position is first set to what will yield its effects.
    Likewise, entries that `is_z` marks are set to what will yield them as z. Either may be empty.
    """
    centring, scratch = transform.centring, transform.scratch
    terms, levels, total = centring.terms, block.levels, 0.0
    for row in range(block.terms):
        place = block.first_term + row
        term = terms[place]
        first, sd = term.first, scratch.values[term.sd]
        effects, free, z = (
            scratch.values[first : first + levels],
            position[first:],
            scratch.z[first:],
        )
        lean, width = scratch.lean[first : first + levels], scratch.width[first:]
        own_total = scratch.total[first : first + levels]
        if transform.held[place]:
            add_to(own_total, 1.0, effects)
            continue
        for n in range(levels):
            effects[n], lean[n], width[n] = 0.0, 0.0, 1.0
        for column in range(row):
            source = terms[block.first_term + column].first
            add_to(effects, sd * scratch.cholesky[place, column], scratch.z[source:])
        scale = sd * scratch.cholesky[place, row]
        if term.centred:
            precision, pull = centring.precision[first:], centring.pull[first:]
            for n in range(levels):
                lean[n] = pull[n] - precision[n] * (own_total[n] + effects[n])
            for back in range(term.earlier):
                coupling = centring.coupling[term.first_coupling + back * levels :]
                _subtract_product(lean, coupling, scratch.total[terms[place - 1 - back].first :])
            for n in range(levels):
                variance = 1 / (1 + scale * scale * precision[n])
                width[n] = math.sqrt(variance)
                lean[n] *= variance
            total += _log_product(width[:levels])
        wanted = given[first : first + levels]
        for n in range(len(wanted)):
            free[n] = ((wanted[n] - effects[n]) / scale - scale * lean[n]) / width[n]
        for n in range(levels if len(is_z) else 0):
            if is_z[first + n]:
                free[n] = (free[n] - scale * lean[n]) / width[n]
        for n in range(levels):
            z[n] = scale * lean[n] + width[n] * free[n]
        add_to(effects, scale, z)
        add_to(own_total, 1.0, effects)
    return total + _spherical(block, terms, scratch, gradient)


@inlined_sums
def pull_back_block(block: Any, transform: Transform, gradient: Floats) -> None:
    """Later blocks go first. This leaves the adjoints of the anchors in `scratch.by_total`."""
    centring, scratch = transform.centring, transform.scratch
    terms, levels, cholesky = centring.terms, block.levels, scratch.cholesky
    for row in range(block.terms - 1, -1, -1):
        place = block.first_term + row
        if transform.held[place]:
            continue
        term = terms[place]
        first, sd = term.first, scratch.values[term.sd]
        pulled, by_z = scratch.adjoint[first : first + levels], gradient[first : first + levels]
        by_total, scale = scratch.by_total[first : first + levels], sd * cholesky[place, row]
        add_to(pulled, 1.0, by_total)
        add_to(by_z, scale, pulled)
        overlap = dot(pulled, scratch.z[first:])  # the adjoint of `scale`
        if term.centred:
            precision, z = centring.precision[first:], scratch.z[first:]
            lean, width = scratch.lean[first : first + levels], scratch.width[first:]
            for n in range(levels):
                shrink = scale * precision[n] * width[n] * width[n]
                overlap += by_z[n] * (lean[n] - shrink * (scale * lean[n] + z[n])) - shrink
            for n in range(levels):
                by_z[n] *= width[n]
                lean[n] = scale * width[n] * by_z[n]  # now the adjoint of the pull
            _subtract_product(pulled, precision, lean)
            _subtract_product(by_total, precision, lean)
            for back in range(term.earlier):
                source = terms[place - 1 - back].first
                coupling = centring.coupling[term.first_coupling + back * levels :]
                _subtract_product(scratch.by_total[source : source + levels], coupling, lean)
        by_sd, later = overlap * cholesky[place, row], overlap * scale  # over the rest of L's row
        for column in range(row - 1, -1, -1):
            source, loading = terms[block.first_term + column].first, sd * cholesky[place, column]
            overlap = dot(pulled, scratch.z[source:])
            add_to(gradient[source : source + levels], loading, pulled)
            partial, left = scratch.partial[place, column], scratch.left[place, column]
            gradient[block.first_pair + row * (row - 1) // 2 + column] += (
                sd * overlap * left * (1 - partial * partial) - partial * later
            )
            by_sd += overlap * cholesky[place, column]
            later += overlap * loading
        scratch.adjoint[term.sd] += by_sd


@compiled
def drop_signs(blocks: Records, values: Floats) -> None:
    """Make the SDs positive, leaving the covariances as they are."""
    for block in blocks:
        for sd in range(block.first_sd, block.first_sd + block.terms):
            if values[sd] < 0:
                values[sd] = -values[sd]
                for other in range(block.first_sd, block.first_sd + block.terms):
                    if other != sd:
                        values[_pair(block, sd, other)] *= -1


@inlined_sums
def add_to(total: Floats, times: float, each: Floats) -> None:
    for n in range(len(total)):
        total[n] += times * each[n]


@inlined_sums
def dot(these: Floats, those: Floats) -> float:
    total = 0.0
    for n in range(len(these)):
        total += these[n] * those[n]
    return total


@inlined_sums
def _subtract_product(total: Floats, these: Floats, those: Floats) -> None:
    for n in range(len(total)):
        total[n] -= these[n] * those[n]


@inlined_sums
def _log_product(widths: Floats) -> float:
    """Thirty-two factors share a log. A width so small that this underflows is past any data."""
    total = 0.0
    for first in range(0, len(widths), 32):
        product, factors = 1.0, widths[first : first + 32]
        for n in range(len(factors)):
            product *= factors[n]
        total += math.log(product)
    return total


@inlined_sums
def _pair(block: Any, one_sd: int, other_sd: int) -> int:
    """Where the correlation of two terms lies in the parameter vector."""
    row, column = max(one_sd, other_sd) - block.first_sd, min(one_sd, other_sd) - block.first_sd
    return block.first_pair + row * (row - 1) // 2 + column  # type: ignore[no-any-return]


@inlined_sums
def _spherical(block: Any, terms: Records, scratch: Scratch, gradient: Floats) -> float:
    """The standard normal prior, or for df > 0 the multivariate Student t, of each level's z."""
    levels, df, own = block.levels, block.df, terms[block.first_term :][: block.terms]
    prior, total = scratch.level_prior[own[0].first :][:levels], 0.0
    for n in range(levels):
        prior[n] = 0.0
    for term in own:
        z = scratch.z[term.first :]
        _subtract_product(prior, z, z)
    for term in own:
        z, by_z = scratch.z[term.first :], gradient[term.first :]
        for n in range(levels):
            by_z[n] = -z[n]
        for n in range(levels if df else 0):
            by_z[n] *= (df + block.terms) / (df - prior[n])
    for n in range(levels if df else 0):
        prior[n] = -(df + block.terms) * vector_log(df - prior[n])
    for n in range(levels):
        prior[n] *= 0.5
        total += prior[n]
    return total
