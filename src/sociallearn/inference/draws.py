"""What sampling leaves."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.version import __version__

# "judged": it stopped once the diagnostics had passed, or could not pass.
Ending = Literal["judged", "cap", "memory", "fixed", "interrupted"]
Checkpoint = Mapping[str, NDArray[Any]]
STOPPING_RULE = 2  # today's, among `diagnostics.RULES`


@dataclass(frozen=True, eq=False)
class Draws:
    population: Floats  # (chains, draws, quantities)
    statistics: Mapping[str, NDArray[Any]]  # the sampler's, each (chains, draws)
    kept: Ints  # the evenly spaced draws for which varying effects were stored
    varying: NDArray[np.float32]  # (chains, kept, effects)
    ending: Ending
    stopping_rule: int = STOPPING_RULE
    version: str = __version__  # of the package that made them
    checkpoint: Checkpoint | None = None  # if the run was interrupted or reached its cap

    @property
    def finished(self) -> bool:
        """Whether the run had nothing left to do."""
        return self.ending in ("judged", "fixed")

    @property
    def pooled(self) -> Floats:
        """(all draws, quantities)"""
        return self.population.reshape(-1, self.population.shape[2])

    @cached_property
    def whole(self) -> Floats:
        """(all kept draws, parameter vector)"""
        joined = np.concatenate([self.population[:, self.kept], self.varying], axis=2)
        return joined.reshape(-1, joined.shape[2])

    def spaced(self, count: int) -> Floats:
        """That many rows of `whole`, evenly spaced, and repeated if there are too few."""
        return self.whole.take(np.linspace(0, len(self.whole) - 1, count).astype(int), axis=0)
