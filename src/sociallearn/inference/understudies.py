"""Sampling individuals whose effects have two separate modes.

Some series of choices fit a slow learner and a fast one, and nothing between. A chain cannot cross
such a gap. So each such individual gets several sets of effects, all under the same prior, and the
likelihood is their average: one set explains the choices while the others roam, until one of them
finds a mode and takes over. The population's posterior is unchanged, and picking a set in
proportion to its likelihood gives the individual's (pseudo-marginal Hamiltonian Monte Carlo).
"""

import math
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sociallearn.compiler.kernel import Kernel
from sociallearn.compiler.lanes import DOUBLE, Precision
from sociallearn.data.subset import take
from sociallearn.inference.density import Pilot, Posterior
from sociallearn.inference.likelihood import Likelihood, Workspace, log_likelihood, run
from sociallearn.models.buffers import TrialBuffers
from sociallearn.regression.transforms.parameter_vector import constrain, pull_back
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled, specialised

_SETS = 8
_GROUPING = "individual"


class _Sets(NamedTuple):
    owner: Ints  # (steps, LANES): the set that each place belongs to; one past the last if empty
    weight: Floats  # (steps, LANES), on the buffers
    shares: Floats  # (individuals, sets)


class Understudied(Posterior):
    def __init__(
        self,
        likelihood: Likelihood,
        split: Ints,
        pilot: Pilot | None = None,
        precision: Precision = DOUBLE,
    ) -> None:
        bound, choices = likelihood.bound, likelihood.choices
        grouping, level = bound.groupings[_GROUPING], likelihood.levels[_GROUPING]
        spares = len(grouping.labels) + np.arange(len(split) * (_SETS - 1)).reshape(len(split), -1)
        wider = replace(grouping, labels=grouping.labels + [""] * spares.size)
        self._sets = np.column_stack([split, spares])
        bound = replace(bound, groupings={**bound.groupings, _GROUPING: wider})

        def part(rows: Ints, levels: Ints) -> Likelihood:
            own = {name: each[rows] for name, each in likelihood.levels.items()} | {
                _GROUPING: levels
            }
            return Likelihood(take(choices, rows), likelihood.trial.rules, bound, own)

        places = np.arange(bound.size)
        self._originals = np.concatenate(
            [
                places[: len(bound.quantities)],
                *(
                    bound.varying_effects(places, name)[:, : len(each.labels)].ravel()
                    for name, each in likelihood.bound.groupings.items()
                ),
            ]
        )

        def widened(narrow: Floats, spare: float) -> Floats:
            wide = np.full((*narrow.shape[:-1], bound.size), spare)
            wide[..., self._originals] = narrow
            return wide

        if pilot:
            ends = {seed: widened(end, np.nan) for seed, end in pilot.ends.items()}
            pilot = Pilot(widened(pilot.whole, 0.0), ends)
        others = np.flatnonzero(~np.isin(level, split))
        super().__init__(part(others, level[others]), pilot, precision)
        series = [np.flatnonzero(level == each) for each in np.repeat(split, _SETS)]
        self._owner = np.repeat(np.arange(len(series)), list(map(len, series)))
        self._copies = partial(part, np.concatenate(series), self._sets.ravel()[self._owner])

    def reader(self) -> Callable[[Floats], Floats]:
        add_copies, shares = self._averaging()

        def read(position: Floats) -> Floats:
            values = self.values(position)
            add_copies(values, np.zeros(len(values)))
            # Seeded by the position, because a chain does not know its own number.
            chance = np.random.default_rng(zlib.crc32(position.tobytes())).random((len(shares), 1))
            picked = (shares.cumsum(axis=1)[:, :-1] < chance).sum(axis=1)
            effects = self.bound.varying_effects(values, _GROUPING)
            effects[:, self._sets[:, 0]] = effects[:, self._sets[np.arange(len(picked)), picked]]
            return values.take(self._originals)

        return read

    def _on_buffers(self, buffers: TrialBuffers) -> Callable[[Floats, Floats], float]:
        work, (add_copies, _) = self.likelihood.workspace(buffers), self._averaging()

        def log_density(position: Floats, gradient: Floats) -> float:
            total, values, adjoint, notes = constrain(self.priors, position, gradient)
            total += log_likelihood(work, buffers.trial.gradient, values, adjoint)
            total += add_copies(values, adjoint)
            pull_back(self.priors, position, values, adjoint, notes, gradient)
            return total if np.isfinite(gradient).all() else math.nan

        return log_density

    def _averaging(self) -> tuple[Callable[[Floats, Floats], float], Floats]:
        """For one thread, on the buffers of its own, since the sets' weights are written there."""
        copies = self._copies()
        buffers, trial = copies.buffers, copies.trial
        owner = np.append(self._owner, self._sets.size)[copies.packing.row]
        sets = _Sets(owner, buffers.number("weight")[:, 0], np.empty(self._sets.shape))
        fixed = copies.workspace(buffers, 1), sets, trial.score, trial.gradient
        add = partial(specialised(_add_copies, *fixed, np.empty(1), np.empty(1)), *fixed)
        vars(add)["buffers"] = buffers  # the workspace holds only its addresses
        return add, sets.shares


@compiled
def _add_copies(
    work: Workspace,
    sets: _Sets,
    score: Kernel,
    kernel: Kernel,
    values: Floats,
    adjoint: Floats,
) -> float:
    """The log of each individual's average likelihood, summed; adds to `adjoint`."""
    run(work, score, values)
    weights = np.zeros(sets.shares.size + 1)
    for place, owner in np.ndenumerate(sets.owner):
        weights[owner] += work.results[place[0], 0, place[1]]
    total = 0.0
    for person in range(len(sets.shares)):
        own = weights[person * _SETS :][:_SETS]
        best, likelihood = own.max(), 0.0
        for n in range(_SETS):
            likelihood += math.exp(own[n] - best)
        for n in range(_SETS):
            own[n] = sets.shares[person, n] = math.exp(own[n] - best) / likelihood
        total += best + math.log(likelihood / _SETS)
    for place, owner in np.ndenumerate(sets.owner):
        sets.weight[place] = weights[owner]
    log_likelihood(work, kernel, values, adjoint)
    return total
