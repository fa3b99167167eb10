"""A rough posterior at a small part of a fit's cost, for fits that only serve as a comparison."""

import math
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from sociallearn.inference.chains import Chains
from sociallearn.inference.diagnostics import mixing
from sociallearn.inference.draws import Draws
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.run import Run, Window, lengthened
from sociallearn.support.arrays import Floats

_WARM_UP = (
    Window(draws=8, most_steps=8),
    Window(draws=8, most_steps=8),
    Window(draws=10, most_steps=12),
    Window(draws=14, most_steps=16, repeats=4),
    Window(draws=20, most_steps=24),
    Window(draws=12, most_steps=32),
)
_TARGET_ACCEPTANCE = 0.8
_BATCH, _MOST_DRAWS, _WANTED_ESS = 40, 320, 40  # over all chains
_ROUGH_ESS, _ROUGH_R_HAT = 15, 1.2
_ROUNDING_DRAWS, _MOST_ROUNDING = 8, 0.05


class ShortRun(NamedTuple):
    draws: Draws
    settled: bool  # whether what was watched mixed well enough for a rough interval


def short_run(
    likelihood: Likelihood,
    watched: Callable[[Floats], Floats],
    seed: int,
    chains: int = 1,
    cores: int | None = None,
    most_draws: int = _MOST_DRAWS,
) -> ShortRun:
    """`watched` turns (draws, quantities) into (draws, numbers of interest). Sampling stops once
    each of those has a modest effective sample size, or at `most_draws` over all chains."""
    with ThreadPoolExecutor(min(chains, cores or chains)) as pool:
        sampler, run = _warmed_up(likelihood, chains, pool, seed)
        goal = 2 * _BATCH
        while True:
            length = math.ceil(min(goal, most_draws) / chains)
            while run.length < length:
                run = sampler.extend(run, length - run.length)
            draws = run.draws("fixed")
            ess, r_hat = mixing(watched(draws.pooled).reshape(chains, length, -1))
            if (ess >= _WANTED_ESS).all() or goal >= min(most_draws, _MOST_DRAWS):
                settled = (ess >= _ROUGH_ESS) & (r_hat <= _ROUGH_R_HAT)
                return ShortRun(draws, bool(settled.all()))
            goal += _BATCH


def _warmed_up(likelihood: Likelihood, count: int, pool: Executor, seed: int) -> tuple[Chains, Run]:
    """In single precision, unless these data need double."""
    for single in (True, False):
        chains = Chains(likelihood, count, single, pool)
        run = chains.start(seed, lengthened(_WARM_UP, count, meant_for=2), _TARGET_ACCEPTANCE)
        while run.warm_up:
            run, values = chains.adapt(run, lambda _: None)
        with np.errstate(invalid="ignore"):  # out of range, where logs take over
            if not likelihood.rounding_error(values[0, -_ROUNDING_DRAWS:]) > _MOST_ROUNDING:
                break
    return chains, run
