"""Sampling until the diagnostics pass."""

import math
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

import numpy as np
from pydantic import Field

from sociallearn.compiler.lanes import SINGLE
from sociallearn.inference.chains import Chains
from sociallearn.inference.checkpoint import Identity, from_checkpoint, to_checkpoint
from sociallearn.inference.diagnostics import more_draws, split_levels, stuck_chains, too_divergent
from sociallearn.inference.draws import Checkpoint, Draws, Ending
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.run import MOST_KEPT, Window, lengthened
from sociallearn.inference.sampler.hmc import STATISTICS
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError
from sociallearn.support.memory import available_memory
from sociallearn.support.progress import progress_bar, say
from sociallearn.support.settings import Settings

# Trajectories are cut short while the settings are still poor.
_WARM_UP = (
    Window(draws=8, most_steps=8),
    Window(draws=8, most_steps=8),
    Window(draws=12, most_steps=12),
    Window(draws=16, most_steps=16, repeats=6),
    Window(draws=28, most_steps=32),
    Window(draws=50, most_steps=96),
    Window(draws=28, most_steps=256, repeats=2),
)
_WINDOWS_AGAIN = 2  # the last ones, which are repeated to find shorter steps
_FIRST_CHECK, _FEWEST_FOR_CHECK = 400, 100  # draws over all chains, and in each
_TARGET_ACCEPTANCES = (0.8, 0.95, 0.99)  # each is tried if the one before diverges
_ROUNDING_DRAWS, _MOST_ROUNDING = 24, 0.005  # a tenth of the Monte Carlo error at an ESS of 400
_FEWEST_IN_RANGE = 18  # of those draws
_CHECKPOINT_SECONDS = 20  # at least; more where writing one is slow
_COPIES, _COPIES_OF_VARYING = 16, 6  # of the draws, while they are summarised, plotted and saved


class Sampling(Settings):
    seed: int = Field(1, ge=0, lt=2**63)
    chains: int = Field(4, ge=1, le=64)
    cores: int | None = Field(None, ge=1)
    draws: int | None = Field(None, ge=8, le=10**6)  # for each chain, and so is the cap
    max_draws: int = Field(10_000, ge=8, le=10**6)


def sample(
    likelihood: Likelihood,
    settings: Sampling,
    progress: bool,
    resume: Checkpoint | None = None,
    keep: Callable[[Checkpoint], None] | None = None,
) -> Draws:
    """An interrupt after warm-up returns the draws so far, marked as such.

    The run goes on from `resume`, which `can_resume` must accept. `keep` is handed a checkpoint now
    and then, and at an interrupt.
    """
    threads = min(settings.cores or settings.chains, settings.chains)
    identity = cache(partial(_identity, likelihood, settings))
    assert resume is None or identity().matches(resume)
    with progress_bar("Starting", progress) as update, ThreadPoolExecutor(threads) as pool:
        tell = say if progress else lambda _: None
        sampler = _Sampler(likelihood, settings, pool, update, tell, resume)
        try:
            due = time.monotonic() + _CHECKPOINT_SECONDS
            while not (draws := sampler.go_on()):
                if keep and (began := time.monotonic()) > due:
                    keep(to_checkpoint(sampler.run, identity()))
                    due = began + max(_CHECKPOINT_SECONDS, 50 * (time.monotonic() - began))
        except KeyboardInterrupt:
            if not sampler.run.length:
                if keep:
                    keep(to_checkpoint(sampler.run, identity()))
                    tell("Stopped during the warm-up. The same command goes on from here.")
                raise
            draws = sampler.run.draws("interrupted")
    if draws.finished:
        return draws
    return replace(draws, checkpoint=to_checkpoint(sampler.run, identity()))


def can_resume(likelihood: Likelihood, settings: Sampling, checkpoint: Checkpoint) -> bool:
    """The cap and the number of cores may differ, but nothing else."""
    return _identity(likelihood, settings).matches(checkpoint)


def compile_sampler(likelihood: Likelihood) -> None:
    """So that several workers need not each do it."""
    with ThreadPoolExecutor(1) as pool:
        chains = Chains(likelihood, 1, True, pool)
        with suppress(InputError):  # a fit will say so
            chains.adapt(chains.start(0, (Window(1, 1),), _TARGET_ACCEPTANCES[0]), lambda _: None)


def _identity(likelihood: Likelihood, settings: Sampling) -> Identity:
    return Identity(likelihood, settings.model_dump(exclude={"cores", "max_draws"}))


class _Sampler:
    def __init__(
        self,
        likelihood: Likelihood,
        settings: Sampling,
        pool: Executor,
        update: Callable[..., None],
        tell: Callable[[str], None],
        resume: Checkpoint | None,
    ) -> None:
        self._likelihood, self._settings, self._pool = likelihood, settings, pool
        self._update, self._tell = update, tell
        self._windows = lengthened(_WARM_UP, settings.chains, meant_for=4)
        self._asked = settings.draws or settings.max_draws
        self._cap = min(self._asked, _room(likelihood, settings))
        if self._cap < min(self._asked, settings.draws or _FEWEST_FOR_CHECK):
            raise InputError(
                "So many draws of this model would not fit in memory. Ask for fewer draws or "
                "chains."
            )
        if resume is None:
            self._start(single_precision=True)
        else:
            self.run = from_checkpoint(resume)
            self._chains = Chains(likelihood, settings.chains, self.run.single_precision, pool)
            place = f"{self.run.length:,} draws a chain" if self.run.length else "the warm-up"
            tell(f"Going on from {place}.")

    def go_on(self) -> Draws | None:
        """Do the next piece of work, and return the draws if it was the last."""
        run, settings = self.run, self._settings
        first_check = max(_FEWEST_FOR_CHECK, _FIRST_CHECK // settings.chains)
        goal = min(self._cap, settings.draws or run.next_check or first_check)
        if run.warm_up:
            self._warm_up()
        elif run.length < goal:
            doing = f"Sampling: {run.length:,} draws a chain"
            self._update(completed=run.length, total=goal, description=doing)
            self.run = self._chains.extend(run, goal - run.length)
        else:
            return self._check(run.next_check or first_check)
        return None

    def _start(self, single_precision: bool) -> None:
        settings = self._settings
        self._chains = Chains(self._likelihood, settings.chains, single_precision, self._pool)
        self.run = self._chains.start(settings.seed, self._windows, _TARGET_ACCEPTANCES[0])

    def _warm_up(self) -> None:
        total = sum(window.draws for window in self._windows)
        left = sum(window.draws for window in self.run.warm_up)
        self._update(completed=total - left, total=total, description="Warming up")
        run, values = self._chains.adapt(self.run, lambda made: self._update(advance=made))
        if len(run.warm_up) == _WINDOWS_AGAIN and not self._precise_enough(values):
            return
        ends = run.single_precision and not run.warm_up
        if ends and len(_in_single_range(self._likelihood, values)) < _FEWEST_IN_RANGE:
            # Nothing is wrong with the draws so far, but doubles will be faster than logs.
            self._chains = Chains(self._likelihood, self._settings.chains, False, self._pool)
            run = replace(run, single_precision=False)
        self.run = run

    def _check(self, planned: int) -> Draws | None:
        run, bound = self.run, self._likelihood.bound
        draws = run.draws("fixed")
        ending: Ending | None = None
        if self._settings.draws:
            ending = "fixed"
        else:
            stuck = len(stuck_chains(draws.population)) > 0
            if (stuck or too_divergent(draws.statistics["diverging"])) and self._shorten_steps():
                return None
            needed = more_draws(bound, draws.population)
            if stuck or (needed <= 1 and not split_levels(bound, draws)):
                ending = "judged"
            elif run.length >= self._cap:
                ending = "cap" if self._cap == self._asked else "memory"
            if run.length >= planned and ending != "judged":
                # Aim short of the estimate, which is rough: a check costs less than too many draws.
                longer = math.ceil(run.length * np.clip(needed**0.7, 1.1, 2))
                self.run = replace(run, next_check=longer)
        if ending and self._precise_enough(draws.spaced(_ROUNDING_DRAWS)[None]):
            return replace(draws, ending=ending)
        return None

    def _shorten_steps(self) -> bool:
        """Whether they could be. The chains keep their places and what they have learnt."""
        higher = [each for each in _TARGET_ACCEPTANCES if each > self.run.target_acceptance]
        if higher:
            self._tell("This posterior needs shorter steps. Starting again, to allow for that.")
            windows = self._windows[-_WINDOWS_AGAIN:]
            self.run = replace(
                self.run.without_draws(), target_acceptance=higher[0], warm_up=windows
            )
        return bool(higher)

    def _precise_enough(self, values: Floats) -> bool:
        """Judged by (chains, draws, size). If not, the run starts again in double precision."""
        if not self.run.single_precision:
            return True
        scored = _in_single_range(self._likelihood, values)
        if len(scored) < 2 or self._likelihood.rounding_error(scored) < _MOST_ROUNDING:
            return True
        self._tell("These data need double precision. Starting again, to allow for that.")
        self._start(single_precision=False)
        return False


def _in_single_range(likelihood: Likelihood, values: Floats) -> Floats:
    """Of a few evenly spaced rows of (chains, draws, size), those that single precision can score.
    For the others logs take over, which is exact but slow."""
    values = values.reshape(-1, values.shape[2])
    spaced: Floats = values[np.linspace(0, len(values) - 1, _ROUNDING_DRAWS).astype(int)]
    totals = likelihood.gradients(spaced, likelihood.fast_buffers(SINGLE))[0]
    return spaced.compress(np.isfinite(totals), axis=0)


def _room(likelihood: Likelihood, settings: Sampling) -> int:
    """How many draws a chain fit in memory."""
    bound = likelihood.bound
    kept = min(MOST_KEPT, settings.chains * (settings.draws or MOST_KEPT))
    varying = _COPIES_OF_VARYING * 4 * kept * (bound.size - len(bound.quantities))
    a_draw = _COPIES * settings.chains * (8 * len(bound.quantities) + STATISTICS.itemsize)
    return (available_memory() - varying) // a_draw
