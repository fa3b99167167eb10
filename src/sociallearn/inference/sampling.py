"""Sampling until the diagnostics pass."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from pydantic import Field

from sociallearn.inference.chains import Chains
from sociallearn.inference.density import Posterior
from sociallearn.inference.diagnostics import mixing, shortfall, stuck_chains, too_divergent
from sociallearn.inference.draws import Draws
from sociallearn.models.structure import Structure
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError
from sociallearn.support.progress import progress_bar, say
from sociallearn.support.settings import Settings

_WARM_UP, _SHORTEST_WARM_UP = 400, 150
_FIRST_CHECK = 1000  # draws, over all chains
_ACCEPTANCE_RATES = (0.8, 0.95, 0.99)  # each is tried if the one before diverges


class Sampling(Settings):
    seed: int = Field(1, ge=0, lt=2**63)
    chains: int = Field(4, ge=1, le=64)
    cores: int | None = Field(None, ge=1)
    draws: int | None = Field(None, ge=8, le=10**6)  # for each chain, and so is the cap
    max_draws: int = Field(10_000, ge=8, le=10**6)


def sample(posterior: Posterior, settings: Sampling, progress: bool) -> Draws:
    """An interrupt after warm-up returns the draws so far, marked as such."""
    if not any(
        np.isfinite(posterior.log_density()(posterior.starting_point(n))[0]) for n in range(20)
    ):
        raise InputError(
            "Some choices are impossible under this model, as when social_weight is fixed at 1 "
            "and someone chose an option that they had not seen. Free it, or add a lapse."
        )
    for rate in _ACCEPTANCE_RATES:
        may_retry = settings.draws is None and rate != _ACCEPTANCE_RATES[-1]
        with progress_bar("Starting", progress) as update:
            draws = _attempt(posterior, settings, rate, may_retry, update)
        if draws is not None:
            return draws
        if progress:
            say("Steps were too long for this posterior. Starting again with shorter ones.")
    raise AssertionError("the last attempt is never retried")


def _attempt(
    posterior: Posterior,
    settings: Sampling,
    rate: float,
    may_retry: bool,
    update: Callable[..., None],
) -> Draws | None:
    cap = settings.draws or settings.max_draws
    tune = min(_WARM_UP, max(_SHORTEST_WARM_UP, settings.draws or _WARM_UP))
    goal = settings.draws or min(cap, max(250, _FIRST_CHECK // settings.chains))
    chains = Chains(
        posterior, settings.chains, settings.cores, tune, cap, settings.seed, target_accept=rate
    )
    try:
        while True:
            while (made := chains.available) < goal:
                doing = "Warming up" if made < 0 else f"Sampling: {made:,} draws a chain"
                update(completed=tune + made, total=tune + goal, description=doing)
                chains.wait(0.02)
            if settings.draws:
                return chains.draws(goal, "fixed")
            draws = chains.draws(goal, "judged")
            stuck = len(stuck_chains(draws.population)) > 0
            if may_retry and (stuck or too_divergent(draws.statistics["diverging"])):
                return None
            needed = _needed(posterior.structure, draws.population)
            if stuck or needed <= 1:
                return draws
            if goal == cap:
                return replace(draws, ending="cap")
            goal = min(cap, math.ceil(goal * np.clip(needed, 1.1, 1.5)))
    except KeyboardInterrupt:
        made = chains.available
        if made < 1:
            raise
        return chains.draws(made, "interrupted")
    finally:
        chains.stop()


def _needed(structure: Structure, population: Floats) -> float:
    """Checking holds the chains up, so the many minor quantities wait until the main ones pass."""
    for kinds in (("effect", "sd"), ("gp", "correlation", "progress", "offset")):
        if indices := structure.indices(*kinds):
            quantities = [structure.quantities[index] for index in indices]
            needed = float(shortfall(quantities, *mixing(population[..., indices])).max())
            if needed > 1:
                return needed
    return 1.0
