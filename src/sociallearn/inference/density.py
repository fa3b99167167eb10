"""The log posterior density and its gradient, and each individual's own log-likelihood."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sociallearn.compiler.kernel import Kernel
from sociallearn.compiler.lanes import DOUBLE, LANES, SINGLE, Precision
from sociallearn.inference.likelihood import Likelihood, Workspace, log_likelihood, run
from sociallearn.regression.transforms.parameter_vector import (
    constrain,
    pull_back,
    transform_of,
    unconstrain,
)
from sociallearn.regression.transforms.transform import Centring, Transform
from sociallearn.regression.transforms.varying import drop_signs
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import (
    Address,
    address_of,
    call_at,
    inlined_sums,
    routine,
    without_allocation,
)
from sociallearn.support.structs import Struct

LogDensity = Callable[[Floats], tuple[float, Floats]]


class Density(Struct):
    """What one thread needs for `log_density`."""

    transform: Transform
    fast: Workspace
    fast_kernel: Kernel
    log_space: Workspace
    log_space_kernel: Kernel
    constrain: Address
    unconstrain: Address
    pull_back: Address
    log_likelihood: Address
    log_density: Address = 0


class Scorer(Struct):
    """What one thread needs for each individual's log-likelihood."""

    work: Workspace
    kernel: Kernel
    doubles: Floats  # the workspace's results, flat. Those of the other precision are empty
    singles: NDArray[np.float32]
    spans: Ints  # where each run of steps starts in which no lane changes hands, and the last ends
    owner: Ints  # (spans, LANES): the individual, or -1
    score: Address = 0  # of (scorer, parameter vector, totals), which it overwrites


class Posterior:
    """For one thread. In single `precision` only the trials are: sums over them, and all else,
    stay double. Without `centring`, varying effects are non-centred."""

    def __init__(
        self,
        likelihood: Likelihood,
        centring: Centring | None = None,
        precision: Precision = DOUBLE,
    ) -> None:
        self.likelihood, self.bound, self.precision = likelihood, likelihood.bound, precision
        self.transform = transform_of(self.bound)
        if centring:
            self.centre(centring)
        self._fast_buffers = likelihood.fast_buffers(precision)

    def centre(self, centring: Centring) -> None:
        self.transform = replace(self.transform, centring=centring)

    def values(self, position: Floats) -> Floats:
        """The parameter vector at a position."""
        constrain(self.transform, position, np.empty(len(position)))
        values = self.transform.scratch.values.copy()
        drop_signs(self.transform.priors.blocks, values)
        return values

    def position(self, values: Floats, like: Floats) -> Floats:
        """The reverse, with the steps of monotonic terms taken from the position `like`."""
        position = like.copy()
        unconstrain(self.transform, values, position)
        return position

    def gradient(self, position: Floats, of_likelihood: Floats) -> Floats:
        """Of the log density, given the log-likelihood's with respect to the parameter vector."""
        gradient = np.empty(len(position))
        constrain(self.transform, position, gradient)
        self.transform.scratch.adjoint[:] += of_likelihood
        pull_back(self.transform, gradient)
        return gradient

    def starting_point(self, seed: int) -> Floats:
        """Near the middle of the priors, with individuals alike: far out, gradients are steep."""
        position = np.random.default_rng(seed).uniform(-0.5, 0.5, self.bound.size)
        sds = self.bound.indices("sd")
        position[sds] = np.exp(position[sds]) / 2
        return position

    def log_density(self) -> LogDensity:
        """A function of a contiguous array of `bound.size` floats."""
        density = self.density

        def log_density(position: Floats) -> tuple[float, Floats]:
            gradient = np.empty(self.bound.size)  # also keeps `self`, and so its buffers, alive
            return _log_density(density, position, gradient), gradient

        return log_density

    @property
    def density(self) -> Density:
        return replace(self._density, transform=self.transform)

    @cached_property
    def _density(self) -> Density:
        likelihood, transform, vector = self.likelihood, self.transform, np.empty(0)
        fast = likelihood.workspace(self._fast_buffers)
        density = Density(
            transform,
            fast,
            self._fast_buffers.trial.gradient,
            likelihood.workspace(likelihood.buffers),
            likelihood.buffers.trial.gradient,
            address_of(constrain, transform, vector, vector),
            address_of(unconstrain, transform, vector, vector),
            address_of(pull_back, transform, vector),
            address_of(log_likelihood, fast, 0, vector, vector),
        )
        return replace(density, log_density=address_of(_log_density, density, vector, vector))

    def scorer(self, needed: bool) -> Scorer:
        """If it is not `needed`, nothing is compiled, and it must not be called."""
        likelihood, buffers = self.likelihood, self._fast_buffers
        work = likelihood.workspace(buffers, int(needed))
        owner = np.append(likelihood.choices.individual, -1).astype(int)[likelihood.packing.row]
        starts = np.flatnonzero(np.diff(owner, axis=0, prepend=-2).any(axis=1))
        results, single = work.results.reshape(-1), self.precision is SINGLE
        scorer = Scorer(
            replace(work, results=np.empty((0, 0, 0))),  # one type; kernels go by address
            buffers.trial.score if needed else 0,
            np.empty(0) if single else results,
            results.view(np.float32) if single else np.empty(0, np.float32),
            np.append(starts, len(owner)),
            owner[starts],
        )
        vector = np.empty(0)
        return replace(scorer, score=address_of(_score, scorer, vector, vector) if needed else 0)


@without_allocation
def _log_density(density: Density, position: Floats, gradient: Floats) -> float:
    """NaN if the density or its gradient could not be computed, even with logs."""
    transform, scratch = density.transform, density.transform.scratch
    work, kernel = density.fast, density.fast_kernel
    for _ in range(2):
        total: float = call_at(density.constrain, (transform, position, gradient))
        total += call_at(density.log_likelihood, (work, kernel, scratch.values, scratch.adjoint))
        total += call_at(density.pull_back, (transform, gradient))
        if not math.isnan(total):
            break
        work, kernel = density.log_space, density.log_space_kernel
    return total


@routine
def _score(scorer: Scorer, values: Floats, totals: Floats) -> float:
    """An individual's total is not finite if the probability of any of their trials underflows."""
    run(scorer.work, scorer.kernel, values)
    sums = np.empty(LANES)
    for n in range(len(totals)):
        totals[n] = 0.0
    for span in range(len(scorer.owner)):
        for lane in range(LANES):
            sums[lane] = 0.0
        first, end = scorer.spans[span] * LANES, scorer.spans[span + 1] * LANES
        _add_steps(sums, scorer.doubles[first:end])
        _add_steps(sums, scorer.singles[first:end])
        for lane in range(LANES):
            if scorer.owner[span, lane] >= 0:
                totals[scorer.owner[span, lane]] += sums[lane]
    return 0.0


@inlined_sums
def _add_steps(sums: Floats, results: NDArray[np.floating]) -> None:
    for step in range(len(results) // LANES):
        row = results[step * LANES :]
        for lane in range(len(sums)):
            sums[lane] += row[lane]
