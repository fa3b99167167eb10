"""The log posterior density and its gradient, in one compiled call."""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from sociallearn.compiler.kernel import Kernel
from sociallearn.compiler.lanes import DOUBLE, Precision
from sociallearn.inference.guiding import learn_guide, no_guide
from sociallearn.inference.likelihood import Likelihood, Workspace, log_likelihood
from sociallearn.models.buffers import TrialBuffers
from sociallearn.regression.transforms.parameter_vector import (
    Priors,
    constrain,
    pull_back,
    tabulate,
    unknowns,
)
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled, specialised

LogDensity = Callable[[Floats], tuple[float, Floats]]


class Pilot(NamedTuple):
    """What a short run leaves for the real one."""

    whole: Floats  # draws, which guide how varying effects are sampled
    ends: Mapping[int, Floats]  # where each chain had come to, by the seed that it starts from


class Posterior:
    """In single `precision` only the trials are: sums over them, and all else, stay double."""

    def __init__(
        self, likelihood: Likelihood, pilot: Pilot | None = None, precision: Precision = DOUBLE
    ) -> None:
        self.likelihood, self.bound = likelihood, likelihood.bound
        guide = no_guide(self.bound) if pilot is None else learn_guide(likelihood, pilot.whole)
        self._ends = pilot.ends if pilot else {}
        self.priors = tabulate(self.bound, guide)
        self._fast_buffers = likelihood.fast_buffers(precision)

    def values(self, position: Floats) -> Floats:
        return unknowns(self.priors, position)

    def reader(self) -> Callable[[Floats], Floats]:
        """For one thread: from a position to the draw that is kept."""
        return self.values

    def starting_point(self, seed: int) -> Floats:
        """Where the pilot's chain ended, so that chains which found different modes keep them.

        Or else near the middle of the priors, with individuals alike: far out, gradients are steep.
        """
        position = np.random.default_rng(seed).uniform(-0.5, 0.5, self.bound.size)
        sds = self.bound.indices("sd")
        position[sds] = np.exp(position[sds]) / 2
        if seed in self._ends:
            position = np.where(np.isnan(self._ends[seed]), position, self._ends[seed])
        wanted = unknowns(self.priors._replace(guide=no_guide(self.bound)), position)
        position[self.bound.indices("correlation")] *= seed not in self._ends  # in a new order
        for places in self._terms_in_order():
            before = self.values(position)[places]
            position[places] += 1
            after = self.values(position)[places]
            position[places] += (wanted[places] - after) / (after - before)
        return position

    def _terms_in_order(self) -> Iterator[Ints]:
        """The places of each term's effects, which are linear in its own part of the position."""
        for name, grouping in self.bound.groupings.items():
            places = self.bound.varying_effects(np.arange(self.bound.size), name)
            for block in grouping.blocks:
                order = self.priors.guide.order[grouping.sds[block.terms[0]] :]
                yield from places[block.terms][order[: len(block.terms)]]

    def log_density(self) -> LogDensity:
        """A function for one thread. It takes a contiguous array of `bound.size` floats."""
        fast, log_space = map(self._on_buffers, (self._fast_buffers, self.likelihood.buffers))

        def log_density(position: Floats) -> tuple[float, Floats]:
            gradient = np.empty(self.bound.size)  # also keeps `self`, and so its buffers, alive
            total = fast(position, gradient)
            return log_space(position, gradient) if math.isnan(total) else total, gradient

        return log_density

    def _on_buffers(self, buffers: TrialBuffers) -> Callable[[Floats, Floats], float]:
        fixed = self.priors, self.likelihood.workspace(buffers), buffers.trial.gradient
        return partial(specialised(_log_density, *fixed, np.empty(1), np.empty(1)), *fixed)


@compiled
def _log_density(
    priors: Priors,
    work: Workspace,
    kernel: Kernel,
    position: Floats,
    gradient: Floats,
) -> float:
    """NaN if the density or its gradient could not be computed."""
    total, values, adjoint, notes = constrain(priors, position, gradient)
    total += log_likelihood(work, kernel, values, adjoint)
    pull_back(priors, position, values, adjoint, notes, gradient)
    finite = True
    for n in range(len(gradient)):
        finite &= abs(gradient[n]) < math.inf
    return total if finite else math.nan
