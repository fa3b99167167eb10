"""The collapsed move: a varying term's mean, SD and correlations, with its effects summed out.

Where choices bound an effect sharply on one side only, each individual holds the population back,
however the effects are centred. So lay a lattice of values through each individual's current one,
evenly spaced in the quantiles of a wide logistic distribution, and score them all. Which point is
the current one is then a discrete variable that can be summed out. Metropolis steps for the
population need no further likelihood, and at the end each individual draws a point from their
lattice. The posterior is kept exactly, however few the points are.

The logistic distribution must stay fixed during those steps, and yet lie where the population now
is. So its location and scale are auxiliary variables, drawn around the term's mean and SD, and
their density is part of the steps' target.
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from sociallearn.compiler.lanes import vector_exp, vector_log
from sociallearn.inference.density import Density, Posterior, Scorer
from sociallearn.inference.sampler.state import State
from sociallearn.inference.trade_offs import TermMean
from sociallearn.regression.transforms.tables import non_centred, ordered_terms
from sociallearn.regression.transforms.transform import TERM, Centring, Transform
from sociallearn.regression.transforms.varying import add_to, dot, drop_signs
from sociallearn.support.arrays import Floats, Ints, Records
from sociallearn.support.jit import call_at, inlined_sums, routine

_POINTS, _STEPS = 16, 80
_WIDTH = 1.3  # the logistic scale, in SDs of the term
_LOCATION_NOISE, _SCALE_NOISE = 1.5, 0.6  # in SDs of the term, and on the log scale


class Collapsed(NamedTuple):
    """Each array has a row for each term that is moved."""

    terms: Records  # non-centred, with that term last in its block
    block: Ints
    mean_weights: Floats  # of the population's quantities
    walk: Floats  # from standard normals to a step in the population's part of the position
    owner: Ints  # of each level
    least_sd: Floats  # joins the SD, so that the mean can move when that is near 0
    owners: int
    points: int
    steps: int


class _Lattice(NamedTuple):
    """Each array is (points, levels). The first point is the current one."""

    totals: Floats
    log_weight: Floats  # likelihood over the logistic density
    mass: Floats  # weight times prior


def learn(
    posterior: Posterior, means: Mapping[int, TermMean], owner: Ints, draws: Floats
) -> Collapsed:
    """For the terms whose SDs' places are the keys of `means`, each of a grouping with one level
    for each individual. `owner` is that of the jumps. This changes the posterior's centring."""
    bound, blocks = posterior.bound, posterior.transform.priors.blocks
    count, quantities = len(means), len(bound.quantities)
    places = np.searchsorted(blocks["first_sd"], list(means), "right") - 1
    levels = int(blocks["levels"][places].max(initial=0))
    found = Collapsed(
        terms=np.zeros((count, len(bound.indices("sd"))), TERM),
        block=places,
        mean_weights=np.zeros((count, quantities)),
        walk=np.zeros((count, 1 + blocks["terms"].max(initial=0), quantities)),
        owner=np.zeros((count, levels), np.int64),
        least_sd=np.zeros(count),
        owners=int(owner.max()) + 1,
        points=_POINTS,
        steps=_STEPS,
    )
    for n, (sd, mean) in enumerate(means.items()):
        found.terms[n] = terms = ordered_terms(bound, {sd: 1})
        effects = terms["first"][terms["sd"] == sd] + np.arange(levels)
        found.mean_weights[n], found.owner[n] = mean.weights, owner[effects]
        found.least_sd[n] = (draws[:, :quantities] @ mean.weights).std()
        posterior.centre(non_centred(bound)._replace(terms=terms))
        walk = _walk(posterior, blocks[places[n]], sd, mean, draws)
        found.walk[n, : len(walk)] = walk
    return found


def _walk(posterior: Posterior, block: Any, sd: int, mean: TermMean, draws: Floats) -> Floats:
    """Steps in the term's mean, SD and partial correlations, shaped like those of `draws`."""
    quantities, like, others = len(mean.weights), np.zeros(draws.shape[1]), block["terms"] - 1
    positions = np.array([posterior.position(each, like)[:quantities] for each in draws])
    shifted = draws[0].copy()
    shifted[:quantities] += mean.direction
    moved = [sd, *(block["first_pair"] + others * (others - 1) // 2 + np.arange(others))]
    directions = np.zeros((1 + len(moved), quantities))
    directions[0] = posterior.position(shifted, like)[:quantities] - positions[0]
    directions[np.arange(1, len(directions)), moved] = 1
    covariance = np.cov(draws[:, :quantities] @ mean.weights, positions[:, moved].T)
    covariance += np.diag(covariance.diagonal() * 5 / len(draws) + 1e-30)
    walk: Floats = np.linalg.cholesky(covariance).T @ directions
    return walk


@routine
def step(
    density: Density,
    scorer: Scorer,
    settings: Collapsed,
    which: int,
    step_size: float,
    state: State,
    rng: np.random.Generator,
) -> float:
    """Returns the share of the population's steps that were accepted."""
    priors, old, scratch, stages = density.transform
    terms, block = settings.terms[which], priors.blocks[settings.block[which]]
    centring = Centring(terms, old.precision, old.pull, old.coupling, old.anchors, old.weights)
    transform = Transform(priors, centring, scratch, stages)
    weights, walk, position = settings.mean_weights[which], settings.walk[which], state.position
    term, least_sd = terms[block.first_term + block.terms - 1], settings.least_sd[which]
    effects = state.values[term.first :][: block.levels]
    call_at(density.unconstrain, (transform, state.values, position))
    shape, quantities = (settings.points, block.levels), len(weights)
    lattice = _Lattice(np.empty(shape), np.empty(shape), np.empty(shape))
    mean = dot(weights, state.values)
    spread = math.hypot(state.values[term.sd], least_sd)
    spread *= math.exp(_SCALE_NOISE * rng.standard_normal())
    location = mean + _LOCATION_NOISE * spread * rng.standard_normal()
    for level in range(block.levels):
        lattice.totals[0, level] = mean + effects[level]
    _lay(lattice, location, _WIDTH * spread)
    scores = np.empty(settings.owners)
    _weigh(lattice, scorer, settings.owner[which], state.values, effects, mean, scores)

    proposal, unused, rows = np.empty(quantities), np.empty(quantities), np.empty((3, block.levels))
    current, accepted = -math.inf, 0
    for turn in range(settings.steps + 2):  # the first and the last stay, to score the position
        moves = 0 < turn <= settings.steps
        for n in range(quantities):
            proposal[n] = position[n]
        # Every other step is in the mean and SD alone, and so can be longer.
        directions = 2 if turn % 2 else len(walk)
        length = step_size * math.exp(2 * rng.random() - 1) / math.sqrt(directions)
        for n in range(directions * moves):
            add_to(proposal, length * rng.standard_normal(), walk[n])
        proposed = call_at(stages.population, (transform, proposal, unused))
        mean, sd = dot(weights, scratch.values), math.hypot(scratch.values[term.sd], least_sd)
        proposed -= ((location - mean) / (_LOCATION_NOISE * spread)) ** 2 / 2
        proposed -= (math.log(spread / sd) / _SCALE_NOISE) ** 2 / 2
        proposed += _summed_out(block, transform, mean, lattice, rows)
        if not abs(proposed) < math.inf and turn == 0:
            return 0.0
        if not moves or math.log(rng.random()) < proposed - current:
            current, accepted = proposed, accepted + moves
            for n in range(quantities):
                position[n] = proposal[n]

    for level in range(block.levels):
        point, left = 0, rng.random() * rows[0, level] - lattice.mass[0, level]
        while left > 0 and point + 1 < settings.points:
            point += 1
            left -= lattice.mass[point, level]
        effects[level] = lattice.totals[point, level] - mean
    for n in range(quantities):
        state.values[n] = scratch.values[n]
    drop_signs(priors.blocks, state.values)
    return accepted / settings.steps


@inlined_sums
def _lay(lattice: _Lattice, location: float, scale: float) -> None:
    """Fill in the other points from the first, and weigh each by 1 over the logistic density."""
    (points, levels), start = lattice.totals.shape, lattice.mass[0]
    for n in range(levels):
        start[n] = 1 / (1 + vector_exp((location - lattice.totals[0, n]) / scale))
    for point in range(points):
        totals, log_weight = lattice.totals[point], lattice.log_weight[point]
        for n in range(levels if point else 0):
            quantile = start[n] + point / points
            quantile -= quantile >= 1
            totals[n] = location + scale * vector_log(quantile / (1 - quantile))
        for n in range(levels):
            distance = abs(totals[n] - location) / scale
            log_weight[n] = distance + 2 * vector_log(1 + vector_exp(-distance))


@inlined_sums
def _weigh(
    lattice: _Lattice,
    scorer: Scorer,
    owner: Ints,
    values: Floats,
    effects: Floats,
    mean: float,
    scores: Floats,
) -> None:
    """Multiply each point's weight by its likelihood. `effects` is the term's part of `values`."""
    (points, levels), best = lattice.totals.shape, lattice.mass[0]
    for n in range(levels):
        best[n] = -math.inf
    for point in range(points - 1, -1, -1):  # so as to end with the effects as they were
        totals, log_weight = lattice.totals[point], lattice.log_weight[point]
        for n in range(levels):
            effects[n] = totals[n] - mean
        call_at(scorer.score, (scorer, values, scores))
        for n in range(levels):
            weight = log_weight[n] + scores[owner[n]]
            log_weight[n] = weight if weight < math.inf else -math.inf
            best[n] = max(best[n], log_weight[n])
    for n in range(levels):
        # A score that underflowed is neither entered nor left, which keeps the balance.
        stays = lattice.log_weight[0, n] == -math.inf
        for point in range(points):
            weight = lattice.log_weight[point, n] - best[n]
            lattice.log_weight[point, n] = (-math.inf if point else 0.0) if stays else weight


@inlined_sums
def _summed_out(
    block: Any, transform: Transform, mean: float, lattice: _Lattice, rows: Floats
) -> float:
    """Σ log Σ weight·prior over levels and points, where the prior is that of the block's last
    term given the others. It leaves each level's sum in the first of `rows`."""
    scratch, terms, levels = transform.scratch, transform.centring.terms, block.levels
    last = block.first_term + block.terms - 1
    sd, df = scratch.values[terms[last].sd], block.df
    sums, centre, others = rows[0], rows[1], rows[2]
    for n in range(levels):
        sums[n], centre[n], others[n] = 0.0, mean, df
    for column in range(block.terms - 1):
        z = scratch.z[terms[block.first_term + column].first :]
        add_to(centre, sd * scratch.cholesky[last, column], z)
        for n in range(levels if df else 0):
            others[n] += z[n] * z[n]
    inverse = 1 / abs(sd * scratch.cholesky[last, block.terms - 1])
    for point in range(len(lattice.mass)):
        totals, weight, mass = lattice.totals[point], lattice.log_weight[point], lattice.mass[point]
        for n in range(levels):
            mass[n] = ((totals[n] - centre[n]) * inverse) ** 2
        for n in range(levels if df else 0):
            mass[n] = (df + block.terms) * vector_log(1 + mass[n] / others[n])
        for n in range(levels):
            mass[n] = vector_exp(weight[n] - mass[n] / 2)
        add_to(sums, 1.0, mass)
    total: float = levels * math.log(inverse)
    for n in range(levels):
        total += vector_log(sums[n])
    return total
