"""Hamiltonian trajectories for the slowest parameters alone, where their gradient is cheap.

Choices often say little about how demonstrators are weighed. Those parameters need long
trajectories, and yet are a small part of each trial's arithmetic. So the others are held while they
move, and the trajectory that moves everything can be short. The step is `hmc.step`, with a metric
that is 0 for what is held. The cheap gradient only steers: the whole density decides on acceptance.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sociallearn.inference.density import Posterior
from sociallearn.inference.partial import (
    PartialDensity,
    PartialGradient,
    PartialLikelihood,
    no_partial_density,
)
from sociallearn.inference.sampler import hmc
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.structs import Struct

_FEWEST_ROWS = 4000  # with fewer, compiling takes longer than it saves
_HIGHEST_COST = 0.45  # as a share of the whole gradient's
_SLOW, _STANDS_OUT = 8.0, 2.0  # an information ratio, and how many times any held one's
_MOST_REPEATS = 4
_LONGEST_WHOLE = 6.0  # a duration. If the others need more, their trajectory serves the block too
_MARGIN = 3  # on the held coordinates' ratio, which understates how slow those with two modes are


class Block(Struct):
    parameters: Ints  # their places among the rules' parameters
    hamiltonian: hmc.Hamiltonian
    repeats: int  # trajectories in each draw


def unused(whole: hmc.Hamiltonian) -> Block:
    return Block(np.empty(0, np.int64), whole, 0)


def learn(
    posterior: Posterior, whole: hmc.Hamiltonian, position: Floats, ratios: Floats
) -> tuple[Block, hmc.Hamiltonian]:
    """From any position and the information ratios. Also returns `whole`, perhaps shortened."""
    large = len(posterior.likelihood.choices) >= _FEWEST_ROWS
    if large and ratios.max() > _SLOW and (places := _least_known_while_cheap(posterior)):
        moves = movable(posterior, places, position)
        free = moves[: len(ratios)]
        slowest, rest = ratios[free].max(initial=1), ratios[~free].max(initial=1)
        duration = hmc.duration(_MARGIN * rest)
        if slowest > _STANDS_OUT * rest and duration < _LONGEST_WHOLE:
            repeats = int(np.clip(round(0.55 * (slowest / rest) ** 0.5), 1, _MOST_REPEATS))
            block = Block(np.array(places), restricted(whole, moves), repeats)
            return block, replace(whole, duration=duration)
    return unused(whole), whole


class Steering:
    """The density that steers the block of each chain, which is costly to set up."""

    def __init__(self, posteriors: Sequence[Posterior]) -> None:
        self._posteriors = posteriors
        self._shared: PartialLikelihood | None = None

    def of(self, block: Block) -> list[PartialDensity]:
        """Under the posteriors' present centring. They are good until this is called again."""
        first, wholes = self._posteriors[0], [each.density for each in self._posteriors]
        if not block.repeats:
            return list(map(no_partial_density, wholes))
        if not (self._shared and np.array_equal(block.parameters, self._shared.places)):
            self._shared = PartialLikelihood(first.likelihood, first.precision, block.parameters)
            self._partials = list(map(self._shared.for_thread, wholes))
        held = ~np.isin(_parameters_of_terms(first), block.parameters)
        transforms = (replace(each.transform, held=held) for each in wholes)
        return [
            replace(each, density=replace(each.density, transform=transform))
            for each, transform in zip(self._partials, transforms, strict=True)
        ]


def restricted(whole: hmc.Hamiltonian, moves: Bools) -> hmc.Hamiltonian:
    return replace(whole, scale=whole.scale * moves, factor=whole.factor * moves[whole.dense, None])


def movable(posterior: Posterior, places: list[int], position: Floats) -> Bools:
    """The coordinates that change none of the other parameters, found by changing each. Through
    correlations and partial centring, a term's may change those of the terms after it."""
    bound, count = posterior.bound, len(posterior.bound.quantities)
    names = [posterior.likelihood.trial.rules.parameters[place].name for place in places]
    held, parts = np.zeros(bound.size, bool), [[n] for n in range(count)]
    held[:count] = [x.parameter not in names and x.kind != "correlation" for x in bound.quantities]
    for name, grouping in bound.groupings.items():
        bound.varying_effects(held, name)[:] = held[grouping.sds, None]
        parts += bound.varying_effects(np.arange(bound.size), name).tolist()
    moves, before = np.zeros(bound.size, bool), posterior.values(position)[held]
    for part in parts:
        changed = position.copy()
        changed[part] += 0.1
        moves[part] = (posterior.values(changed)[held] == before).all()
    return moves


def _least_known_while_cheap(posterior: Posterior) -> list[int]:
    """The last terms of the Cholesky factors are the least known, and change no earlier ones."""
    trial = posterior.likelihood.fast_buffers(posterior.precision).trial
    places = set[int]()
    for place in _parameters_of_terms(posterior)[::-1]:
        more = places | {place}
        if more != places and PartialGradient(trial, more).cost > _HIGHEST_COST:
            break
        places = more
    return sorted(places)


def _parameters_of_terms(posterior: Posterior) -> list[int]:
    """For each varying term, in the order of the Cholesky factors, its parameter's place."""
    names = [each.name for each in posterior.likelihood.trial.rules.parameters]
    sds = posterior.transform.centring.terms["sd"]
    return [names.index(posterior.bound.quantities[sd].parameter) for sd in sds]
