"""Jumps: every individual proposes fresh effects, and accepts or rejects them alone.

Given the population, individuals are independent, so one pass over the trials decides a Metropolis-
Hastings step for each. A proposal does not depend on the value that it replaces, so it can cross
between two modes, such as a very slow and a very fast learner, which a trajectory cannot.

A proposal comes from an even mixture of two normal distributions, one near the individual's earlier
draws and one like the prior. The first finds a narrow mode again, and the second a broad one far
away. Only the mixture's density lets a jump from either to the other be accepted.
"""

import math

import numpy as np

from sociallearn.inference.density import Density, Scorer
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.sampler.state import State
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import call_at, routine
from sociallearn.support.structs import Struct

_AT_ONCE = (12, 3, 12)  # effects that an individual proposes, on average, in successive rounds


class Jumps(Struct):
    """In each round, each of the position's `coordinates` is drawn anew with chance `share`."""

    coordinates: Ints
    owner: Ints  # of each coordinate
    owners: int
    share: Floats  # for successive rounds
    mean: Floats  # (2, coordinates), for the near and the wide distribution
    sd: Floats
    log_narrowing: Floats  # the log of the wide SD over the near one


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


def learn(owner: Ints, positions: Floats, prior_mean: Floats, prior_sd: Floats) -> Jumps:
    """From (draws, size) of the position, and the prior of each of its coordinates."""
    coordinates, count = np.flatnonzero(owner >= 0), int(owner.max()) + 1
    near = 1.1 * np.maximum(positions.std(axis=0), 0.7)
    mean = np.array([positions.mean(axis=0), prior_mean]).take(coordinates, axis=1)
    sd = np.array([near, np.maximum(prior_sd, near)]).take(coordinates, axis=1)
    share = np.array(_AT_ONCE) * count / max(len(coordinates), 1)
    return Jumps(coordinates, owner[coordinates], count, share, mean, sd, np.log(sd[1] / sd[0]))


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
    position, proposal, unused = state.position, np.empty(size), np.empty(size)
    current, proposed = np.empty(settings.owners), np.empty(settings.owners)
    log_ratio = np.empty(settings.owners)
    call_at(density.unconstrain, (transform, state.values, position))
    call_at(scorer.score, (scorer, state.values, current))
    for n in range(len(coordinates)):
        current[owner[n]] += scratch.level_prior[coordinates[n]]
    for n in range(size):
        proposal[n] = position[n]
    for turn in range(rounds):
        share = settings.share[turn % len(settings.share)]
        _propose(settings, share, position, proposal, log_ratio, rng)
        call_at(transform.constrain_varying, (transform, proposal, unused, unused[:0]))
        call_at(scorer.score, (scorer, scratch.values, proposed))
        for n in range(len(coordinates)):
            proposed[owner[n]] += scratch.level_prior[coordinates[n]]
        for who in range(settings.owners):
            # A score that underflowed is neither entered nor left, which keeps the balance.
            log_ratio[who] += proposed[who] - current[who]
            if math.log(rng.random()) < log_ratio[who] < math.inf:
                current[who] = proposed[who]
            else:
                log_ratio[who] = math.nan
        for n, coordinate in enumerate(coordinates):
            if not math.isnan(log_ratio[owner[n]]):
                position[coordinate] = proposal[coordinate]
                state.values[coordinate] = scratch.values[coordinate]
    return 0.0


@routine
def _propose(
    settings: Jumps,
    share: float,
    position: Floats,
    proposal: Floats,
    log_ratio: Floats,
    rng: np.random.Generator,
) -> None:
    """Also writes each owner's log density of proposing the old values, less that of the new."""
    mean, sd = settings.mean, settings.sd
    wide, lead = np.empty(settings.owners, np.int64), np.empty((settings.owners, 2))
    for who in range(settings.owners):
        wide[who], log_ratio[who], lead[who, 0], lead[who, 1] = rng.random() < 0.5, 0.0, 0.0, 0.0
    for n, coordinate in enumerate(settings.coordinates):
        who, proposal[coordinate] = settings.owner[n], position[coordinate]
        if share >= 1 or rng.random() < share:
            proposal[coordinate] = mean[wide[who], n] + sd[wide[who], n] * rng.standard_normal()
            for is_new, value in enumerate((position[coordinate], proposal[coordinate])):
                near, far = (value - mean[0, n]) / sd[0, n], (value - mean[1, n]) / sd[1, n]
                log_ratio[who] += (is_new - 0.5) * far * far
                # How much the near distribution's log density exceeds the wide one's.
                lead[who, is_new] += settings.log_narrowing[n] + (far * far - near * near) / 2
    for who in range(settings.owners):
        log_ratio[who] += np.logaddexp(0.0, lead[who, 0]) - np.logaddexp(0.0, lead[who, 1])
