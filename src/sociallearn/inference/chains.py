"""Running nutpie's chains in the background, and keeping their draws as they come."""

import ctypes
import math
import threading
import warnings
from collections.abc import Callable
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import psutil
from joblib import cpu_count
from numpy.typing import NDArray

from sociallearn.inference.density import LogDensity, Posterior
from sociallearn.inference.draws import Draws, Ending
from sociallearn.support.arrays import Floats

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # ArviZ 0.23's daily notice
    import nutpie
    from nutpie.compiled_pyfunc import from_pyfunc

_MOST_KEPT = 2000  # draws of the varying effects, over all chains
_STATISTICS = {  # nutpie's names and ArviZ's
    "diverging": "diverging", "energy": "energy", "logp": "lp",
    "n_steps": "n_steps", "step_size": "step_size",
}  # fmt: skip


def most_draws(unknowns: int, chains: int) -> float:
    """That fit in memory. nutpie 0.16.8, the last for Python 3.11, keeps two vectors for each, in
    buffers that it copies as they grow."""
    if nutpie.__version__ != "0.16.8":
        return math.inf
    return int(psutil.virtual_memory().total / 3 / (16 * unknowns * chains))


@dataclass
class _Record:
    made: int = 0  # with warm-up
    position: Floats | None = None  # the latest
    population: list[Floats] = field(default_factory=list)
    varying: dict[int, NDArray[np.float32]] = field(default_factory=dict)


class Chains:
    """nutpie cannot extend a run, so all chains start at once, with the cap as their length.

    Whatever is read from the first n draws is then the same however far they have run on.
    """

    def __init__(
        self,
        posterior: Posterior,
        chains: int,
        cores: int | None,
        tune: int,
        cap: int,
        seed: int,
        **settings: Any,
    ) -> None:
        self._posterior, self._chains, self._tune = posterior, chains, tune
        self._records: dict[float, _Record] = {}
        self._order: list[_Record] = []  # by chain
        self._seeds: list[int] = []
        self._stopping = False
        self._trace: Any = None
        limited = cores is not None and cores < min(chains, cpu_count())
        self._turn = threading.Semaphore(cores or 1) if limited else nullcontext()
        model = from_pyfunc(
            posterior.bound.size,
            self._log_density,
            self._recorder,
            [np.dtype(float)],
            [(1,)],
            ["record"],
            make_initial_point_fn=self._starting_point,
        )
        self._sampler = nutpie.sample(
            model, tune=tune, draws=cap, chains=chains, cores=chains, seed=seed,
            blocking=False, progress_bar=False, return_raw_trace=True, **settings,
        )  # fmt: skip

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def available(self) -> int:
        """Draws that every chain has made; negative during warm-up."""
        made = [record.made for record in list(self._records.values())] + [0] * self._chains
        return sorted(made)[-self._chains] - self._tune

    def wait(self, seconds: float) -> None:
        """Raises if a chain has failed."""
        if self._trace is None:
            with suppress(TimeoutError):
                self._trace = self._sampler.wait(timeout=seconds).get_arrow_trace()

    def stop(self) -> None:
        self._stopping = True
        if self._trace is None:
            self._trace = self._sampler.abort().get_arrow_trace()

    def finish(self, length: int, ending: Ending) -> Draws:
        while self._trace is None and self.available <= length:  # aborting may lose the latest draw
            self.wait(0.005)
        self.stop()
        return self._draws(length, ending, self._trace)

    def ends(self) -> dict[int, Floats]:
        """Of finished chains, under the seeds that nutpie will ask for again in a like run."""
        positions = (each.position for each in self._order if each.position is not None)
        return dict(zip(sorted(self._seeds), positions, strict=False))

    def peek(self, length: int) -> Draws:
        """The first `length` draws, with the sampler's statistics only the first time.

        To get those is to copy nutpie's whole trace, which in 0.16.8 holds two vectors a draw.
        """
        trace = None
        while not (self._order or (trace and _has(trace, self._tune + length))):
            trace = self._trace or self._sampler.inspect().get_arrow_trace()
        return self._draws(length, "judged", trace)

    def _draws(self, length: int, ending: Ending, trace: Any) -> Draws:
        """Also frees the varying effects that no longer run would keep."""
        statistics = {}
        if trace:
            self._order = [self._records[each.column("record")[0].as_py()[0]] for each in trace[0]]
            drawn = slice(self._tune, self._tune + length)
            statistics = {
                name: np.array([np.asarray(batch.column(column))[drawn] for batch in trace[1]])
                for column, name in _STATISTICS.items()
            }
        kept = np.arange(0, length, self._stride(length))
        for record in self._order:
            for draw in [draw for draw in list(record.varying) if draw % self._stride(length)]:
                del record.varying[draw]
        population = np.array([record.population[:length] for record in self._order])
        varying = np.array(
            [[record.varying[draw] for draw in kept.tolist()] for record in self._order]
        )
        return Draws(population, statistics, kept, varying, ending)

    def _stride(self, draws: int) -> int:
        return int(2 ** max(0, math.ceil(math.log2(draws * self._chains / _MOST_KEPT))))

    def _starting_point(self, seed: int) -> Floats:
        self._seeds.append(seed)
        return self._posterior.starting_point(seed)

    def _log_density(self) -> LogDensity:
        # Called once by each chain's thread. Unless its Python state is pinned like this, it is
        # built and torn down around every gradient, which costs as much as a small model does.
        ctypes.pythonapi.PyGILState_Ensure()
        log_density = self._posterior.log_density()

        def in_turn(position: Floats) -> tuple[float, Floats]:
            if self._stopping:
                return -math.inf, position  # ends a long trajectory at once
            with self._turn:
                return log_density(position)

        return in_turn

    def _recorder(self, *_: int) -> Callable[[Floats], Any]:
        """nutpie does not say which chain is asking, so its trace holds the name of our record."""
        record, quantities = _Record(), len(self._posterior.bound.quantities)
        self._records[float(id(record))] = record
        read = self._posterior.reader()
        name = {"record": np.array([id(record)], float)}

        def keep(position: Floats) -> dict[str, Floats]:
            if (draw := record.made - self._tune) >= 0:
                values = read(position)
                record.population.append(values[:quantities].copy())
                if draw % self._stride(draw + 1) == 0:
                    record.varying[draw] = values[quantities:].astype(np.float32)
            record.position = position.copy()
            record.made += 1
            return name

        return keep


def _has(trace: Any, draws: int) -> bool:
    """nutpie stores a draw a moment after we have."""
    return all(batch.num_rows >= draws for batch in trace[1])
