"""Jumps: every individual proposes fresh effects, and accepts or rejects them alone.

Given the population, individuals are independent, so one pass over the trials decides a Metropolis-
Hastings step for each. A proposal does not depend on the value that it replaces, so it can cross
between two modes, such as a very slow and a very fast learner, which a trajectory cannot.

A proposal comes from an even mixture of two distributions: a normal one near the individual's
earlier draws, and the population's. The first finds a narrow mode again, and the second a broad one
far away. Only the mixture's density lets a jump from either to the other be accepted.
"""

import math

import numpy as np

from sociallearn.inference.density import Density, Scorer
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.sampler.state import State
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import call_at, routine
from sociallearn.support.structs import Struct

_AT_ONCE = (12, 3, 12)  # effects that an individual proposes, on average, in successive rounds


class Jumps(Struct):
    """In each round, each of the position's `coordinates` is drawn anew with chance `share`."""

    coordinates: Ints
    owner: Ints  # of each coordinate
    owners: int
    share: Floats  # for successive rounds
    mean: Floats  # of the near distribution
    sd: Floats


def owners(likelihood: Likelihood) -> Ints:
    """For each element of the parameter vector, the one individual whose choices depend on it, or
    -1. A level with no rows, as of someone held out, gets a number of its own after theirs."""
    bound, individual = likelihood.bound, likelihood.choices.individual
    owner, taken = np.full(bound.size, -1), int(individual.max()) + 1
    for name, grouping in bound.groupings.items():
        if grouping.within_individuals:
            of_level = np.full(len(grouping.labels), -1)
            of_level[likelihood.levels[name]] = individual
            absent = np.flatnonzero(of_level < 0)
            of_level[absent], taken = taken + np.arange(len(absent)), taken + len(absent)
            bound.varying_effects(owner, name)[:] = of_level
    return owner


def learn(owner: Ints, positions: Floats) -> Jumps:
    """From (draws, size) of the position."""
    coordinates, count = np.flatnonzero(owner >= 0), int(owner.max()) + 1
    share, own = np.array(_AT_ONCE) * count / max(len(coordinates), 1), positions[:, coordinates]
    sd = 1.1 * np.maximum(own.std(axis=0), 0.7)
    return Jumps(coordinates, owner[coordinates], count, share, own.mean(axis=0), sd)


@routine
def step(
    density: Density,
    scorer: Scorer,
    settings: Jumps,
    rounds: int,
    state: State,
    rng: np.random.Generator,
) -> float:
    transform, scratch = density.transform, density.transform.scratch
    coordinates, owner, size = settings.coordinates, settings.owner, len(state.position)
    position, proposal, z, unused = state.position, np.empty(size), np.empty(size), np.empty(size)
    drawn, is_z = np.empty(len(coordinates), np.bool_), np.zeros(size, np.bool_)
    current, proposed = np.empty(settings.owners), np.empty(settings.owners)
    log_ratio = np.empty(settings.owners)
    call_at(density.unconstrain, (transform, state.values, position))
    call_at(scorer.score, (scorer, state.values, current))
    for n in range(len(coordinates)):
        current[owner[n]] += scratch.level_prior[coordinates[n]]
    for n in range(size):
        proposal[n], z[n] = position[n], scratch.z[n]
    for turn in range(rounds):
        share = settings.share[turn % len(settings.share)]
        from_population = rng.random(settings.owners)
        for n, coordinate in enumerate(coordinates):
            drawn[n] = share >= 1 or rng.random() < share
            is_z[coordinate] = drawn[n] and from_population[owner[n]] < 0.5
            proposal[coordinate] = rng.standard_normal() if drawn[n] else position[coordinate]
            if drawn[n] and not is_z[coordinate]:
                proposal[coordinate] = settings.mean[n] + settings.sd[n] * proposal[coordinate]
        call_at(transform.constrain_varying, (transform, proposal, unused, unused[:0], is_z))
        call_at(scorer.score, (scorer, scratch.values, proposed))
        for n in range(len(coordinates)):
            proposed[owner[n]] += scratch.level_prior[coordinates[n]]
        back = _log_proposal(settings, drawn, position, z, scratch.width)
        forth = _log_proposal(settings, drawn, proposal, scratch.z, scratch.width)
        for who in range(settings.owners):
            # A score that underflowed is neither entered nor left, which keeps the balance.
            log_ratio[who] = proposed[who] - current[who] + back[who] - forth[who]
            if math.log(rng.random()) < log_ratio[who] < math.inf:
                current[who] = proposed[who]
            else:
                log_ratio[who] = math.nan
        for n, coordinate in enumerate(coordinates):
            if not math.isnan(log_ratio[owner[n]]):
                position[coordinate], z[coordinate] = proposal[coordinate], scratch.z[coordinate]
                state.values[coordinate] = scratch.values[coordinate]
    return 0.0


@routine
def _log_proposal(
    settings: Jumps, drawn: Bools, position: Floats, z: Floats, width: Floats
) -> Floats:
    """For each owner, the mixture's log density at the `drawn` coordinates, up to a constant. The
    population's is that of a standard normal z, which moves by `width` with the position."""
    near, far = np.zeros(settings.owners), np.zeros(settings.owners)
    stretch = np.ones(settings.owners)
    for n, coordinate in enumerate(settings.coordinates):
        if drawn[n]:
            who = settings.owner[n]
            near[who] -= ((position[coordinate] - settings.mean[n]) / settings.sd[n]) ** 2 / 2
            far[who] -= z[coordinate] ** 2 / 2
            stretch[who] *= settings.sd[n] * width[coordinate]
    for who in range(settings.owners):
        near[who] = np.logaddexp(near[who], far[who] + math.log(stretch[who]))
    return near
