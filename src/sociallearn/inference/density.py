"""The log posterior density and its gradient, in one compiled call."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from sociallearn.inference.cells import Cells, blend_kernels
from sociallearn.inference.likelihood import Likelihood, Workspace, log_likelihood
from sociallearn.inference.unknowns import Priors, constrain, pull_back, tabulate, unknowns
from sociallearn.models.tape import Tape
from sociallearn.models.tracing.kernel import Kernel
from sociallearn.support.arrays import Floats
from sociallearn.support.jit import compiled, specialised

LogDensity = Callable[[Floats], tuple[float, Floats]]


class Posterior:
    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, self.structure = likelihood, likelihood.structure
        self.priors = tabulate(self.structure)
        self._hasty_tape = likelihood.hasty_tape()

    def values(self, position: Floats) -> Floats:
        return unknowns(self.priors, position)

    def reader(self) -> Callable[[Floats], Floats]:
        """For one thread: from a position to the draw that is kept."""
        return self.values

    def starting_point(self, seed: int) -> Floats:
        """Near the middle of the priors, with individuals alike: far out, gradients are steep."""
        position = np.random.default_rng(seed).uniform(-0.5, 0.5, self.structure.size)
        sds = self.structure.indices("sd")
        position[sds] = np.exp(position[sds]) / 2
        return position

    def log_density(self) -> LogDensity:
        """A function for one thread. It takes a contiguous array of `structure.size` floats."""
        hasty, careful = map(self._on_tape, (self._hasty_tape, self.likelihood.tape))

        def log_density(position: Floats) -> tuple[float, Floats]:
            gradient = np.empty(self.structure.size)  # also keeps `self`, and so its tapes, alive
            total = hasty(position, gradient)
            return careful(position, gradient) if math.isnan(total) else total, gradient

        return log_density

    def _on_tape(self, tape: Tape) -> Callable[[Floats, Floats], float]:
        work = self.likelihood.workspace(tape)
        fixed = (
            self.priors,
            self.likelihood.cells,
            work,
            (tape.trial.advance, tape.trial.retreat, *blend_kernels()),
        )
        return partial(specialised(_log_density, *fixed, np.empty(1), np.empty(1)), *fixed)


@compiled
def _log_density(
    priors: Priors,
    cells: Cells,
    work: Workspace,
    kernels: tuple[Kernel, ...],
    position: Floats,
    gradient: Floats,
) -> float:
    """NaN if the density or its gradient could not be computed."""
    values, adjoint = np.empty(len(position)), np.zeros(len(position))
    total = constrain(priors, position, values, adjoint, gradient)
    total += log_likelihood(cells, work, kernels, values, adjoint)
    pull_back(priors, position, values, adjoint, gradient)
    finite = True
    for n in range(len(gradient)):
        finite &= abs(gradient[n]) < math.inf
    return total if finite else math.nan
