"""All that a run has come to, from which it can go on. It is replaced and never changed, so an
interrupt at any moment leaves a whole one."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sociallearn.inference.draws import Draws, Ending
from sociallearn.inference.sampler.state import State
from sociallearn.inference.sampler.transition import Tuning
from sociallearn.support.arrays import Floats, Records

MOST_STEPS = 512  # of a trajectory
MOST_KEPT = 2000  # draws of the varying effects, over all chains


class Window(NamedTuple):
    """A stretch of warm-up, after which the kernels' settings are learnt anew."""

    draws: int
    most_steps: int  # of a trajectory
    repeats: int = 0  # at most, while the chains or their step sizes have not settled


def lengthened(windows: tuple[Window, ...], chains: int, meant_for: int) -> tuple[Window, ...]:
    """Chains pool what they learn, so fewer of them need longer."""
    longer = math.sqrt(max(1, meant_for / chains))
    return tuple(each._replace(draws=round(each.draws * longer)) for each in windows)


@dataclass(frozen=True, eq=False)
class Run:
    tuning: Tuning
    states: State  # with a row for each chain
    step_sizes: Floats  # likewise
    streams: list[Mapping[str, Any]]  # the state of each chain's random numbers
    warm_up: tuple[Window, ...]  # what is left of it
    target_acceptance: float
    single_precision: bool
    next_check: int = 0  # the length at which the draws are to be judged
    population: tuple[Floats, ...] = ()  # batches of (chains, draws, quantities)
    statistics: tuple[Records, ...] = ()
    varying: Mapping[int, NDArray[np.float32]] = field(default_factory=dict)  # by draw

    @property
    def length(self) -> int:
        """Draws a chain, after the warm-up."""
        return sum(batch.shape[1] for batch in self.population)

    def extended(self, values: Floats, statistics: Records, quantities: int) -> "Run":
        """With a batch of (chains, draws, size). Of the varying effects, only evenly spaced draws
        are kept, further apart as the run grows."""
        (chains, count, _), first = values.shape, self.length
        stride = 2 ** max(0, math.ceil(math.log2((first + count) * chains / MOST_KEPT)))
        varying = {draw: each for draw, each in self.varying.items() if draw % stride == 0}
        for n in range(-first % stride, count, stride):
            varying[first + n] = values[:, n, quantities:].astype(np.float32)
        return replace(
            self,
            population=(*self.population, values[..., :quantities].copy()),
            statistics=(*self.statistics, statistics),
            varying=varying,
        )

    def without_draws(self) -> "Run":
        return replace(self, next_check=0, population=(), statistics=(), varying={})

    def draws(self, ending: Ending) -> Draws:
        statistics = np.concatenate(self.statistics, axis=1)
        return Draws(
            np.concatenate(self.population, axis=1),
            {name: statistics[name].copy() for name in statistics.dtype.names or ()},
            np.array(list(self.varying)),
            np.stack(list(self.varying.values()), axis=1),
            ending,
        )
