"""Jumps: every individual proposes fresh effects, and accepts or rejects them alone.

Given the population, individuals are independent, so one pass over the trials decides a Metropolis-
Hastings step for each. A proposal does not depend on the value that it replaces, so it can cross
between two modes, such as a very slow and a very fast learner, which a trajectory cannot.
"""

import math

import numpy as np

from sociallearn.inference.density import Density, Scorer
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.sampler.state import State
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import call_at, routine
from sociallearn.support.structs import Struct

_NEAR_AT_ONCE, _WIDE_AT_ONCE = 6, 2  # effects that an individual proposes, on average


class Jumps(Struct):
    """In each round, each of the position's `coordinates` is drawn anew with probability `share`,
    from a normal distribution."""

    coordinates: Ints
    owner: Ints  # of each coordinate
    owners: int
    share: Floats  # (rounds,)
    mean: Floats
    sd: Floats  # (rounds, coordinates)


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


def learn(owner: Ints, mean: Floats, sd: Floats, shrinkage: Floats) -> Jumps:
    """From the position's mean and SD so far, and how much narrower than the prior partial centring
    takes each effect to be. One round proposes near there, and one as widely as the prior."""
    coordinates, count = np.flatnonzero(owner >= 0), int(owner.max()) + 1
    near = 1.1 * np.maximum(sd[coordinates], 0.7)
    wide = np.maximum(1 / np.maximum(shrinkage[coordinates], 1e-3), near)
    rounds = [(_NEAR_AT_ONCE, near), (_WIDE_AT_ONCE, wide)] if count else []
    return Jumps(
        coordinates,
        owner[coordinates],
        count,
        np.array([at_once * count / len(coordinates) for at_once, _ in rounds]),
        mean[coordinates],
        np.array([each for _, each in rounds]).reshape(len(rounds), len(coordinates)),
    )


@routine
def step(
    density: Density, scorer: Scorer, settings: Jumps, state: State, rng: np.random.Generator
) -> float:
    """Returns the share of individuals who accepted, on average over the rounds."""
    transform, scratch = density.transform, density.transform.scratch
    coordinates, owner, size = settings.coordinates, settings.owner, len(state.position)
    position, proposal, unused = state.position, np.empty(size), np.empty(size)
    current, proposed = np.empty(settings.owners), np.empty(settings.owners)
    log_ratio, accepted = np.empty(settings.owners), 0
    call_at(density.unconstrain, (transform, state.values, position))
    call_at(scorer.score, (scorer, state.values, current))
    for n in range(len(coordinates)):
        current[owner[n]] += scratch.level_prior[coordinates[n]]
    for n in range(size):
        proposal[n] = position[n]
    for turn in range(len(settings.share)):
        mean, sd, share = settings.mean, settings.sd[turn], settings.share[turn]
        for who in range(settings.owners):
            log_ratio[who] = -current[who]
        for n, coordinate in enumerate(coordinates):
            proposal[coordinate] = position[coordinate]
            if share >= 1 or rng.random() < share:
                old, new = (position[coordinate] - mean[n]) / sd[n], rng.standard_normal()
                proposal[coordinate] = mean[n] + sd[n] * new
                log_ratio[owner[n]] += (new * new - old * old) / 2
        call_at(transform.constrain_varying, (transform, proposal, unused, unused[:0]))
        call_at(scorer.score, (scorer, scratch.values, proposed))
        for n in range(len(coordinates)):
            proposed[owner[n]] += scratch.level_prior[coordinates[n]]
        for who in range(settings.owners):
            # A score that underflowed is neither entered nor left, which keeps the balance.
            log_ratio[who] += proposed[who]
            if math.log(rng.random()) < log_ratio[who] < math.inf:
                current[who], accepted = proposed[who], accepted + 1
            else:
                log_ratio[who] = math.nan
        for n, coordinate in enumerate(coordinates):
            if not math.isnan(log_ratio[owner[n]]):
                position[coordinate] = proposal[coordinate]
                state.values[coordinate] = scratch.values[coordinate]
    return accepted / (settings.owners * len(settings.share))
