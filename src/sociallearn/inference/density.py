"""The log posterior density and its gradient, in one compiled call."""

from collections.abc import Callable

import numpy as np

from sociallearn.inference.cells import Cells
from sociallearn.inference.likelihood import Likelihood, Workspace, log_likelihood
from sociallearn.inference.unknowns import Priors, constrain, pull_back, tabulate, unknowns
from sociallearn.models.tracing.kernel import Kernel
from sociallearn.support.arrays import Floats
from sociallearn.support.jit import compiled, specialised

LogDensity = Callable[[Floats], tuple[float, Floats]]


class Posterior:
    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, self.structure = likelihood, likelihood.structure
        self.priors = tabulate(self.structure)

    def values(self, position: Floats) -> Floats:
        return unknowns(self.priors, position)

    def starting_point(self, seed: int) -> Floats:
        """Near the middle of the priors, with individuals alike: far out, gradients are steep."""
        position = np.random.default_rng(seed).uniform(-0.5, 0.5, self.structure.size)
        sds = self.structure.indices("sd")
        position[sds] = np.exp(position[sds]) / 2
        return position

    def log_density(self) -> LogDensity:
        """A function for one thread."""
        trial = self.likelihood.trial
        fixed = (
            self.priors,
            self.likelihood.cells,
            self.likelihood.workspace(),
            trial.advance,
            trial.retreat,
            trial.retreat_in_logs,
        )
        size = self.structure.size
        entry = specialised(_log_density, *fixed, np.empty(size), np.empty(size))

        def log_density(position: Floats) -> tuple[float, Floats]:
            """`position` must be a contiguous array of `size` floats."""
            gradient = np.empty(size)
            return entry(*fixed, position, gradient), gradient

        return log_density


@compiled
def _log_density(
    priors: Priors,
    cells: Cells,
    work: Workspace,
    advance: Kernel,
    retreat: Kernel,
    retreat_in_logs: Kernel,
    position: Floats,
    gradient: Floats,
) -> float:
    values, adjoint = np.empty(len(position)), np.zeros(len(position))
    total = constrain(priors, position, values, gradient)
    total += log_likelihood(cells, work, advance, retreat, retreat_in_logs, values, adjoint)
    pull_back(priors, position, values, adjoint, gradient)
    return total
