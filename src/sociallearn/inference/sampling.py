"""Sampling until the diagnostics pass."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from sociallearn.inference.chains import Chains
from sociallearn.inference.density import Posterior
from sociallearn.inference.diagnostics import (
    mixing,
    shortfall,
    split_individuals,
    stuck_chains,
    too_divergent,
)
from sociallearn.inference.draws import Draws
from sociallearn.inference.understudies import Understudied
from sociallearn.models.structure import Structure
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError
from sociallearn.support.progress import progress_bar, say
from sociallearn.support.settings import Settings

_WARM_UP, _SHORTEST_WARM_UP = 400, 150
_FIRST_CHECK = 1000  # draws, over all chains
_ACCEPTANCE_RATES = (0.8, 0.95, 0.99)  # each is tried if the one before diverges
_MOST_SPLIT = 16


class Sampling(Settings):
    seed: int = Field(1, ge=0, lt=2**63)
    chains: int = Field(4, ge=1, le=64)
    cores: int | None = Field(None, ge=1)
    draws: int | None = Field(None, ge=8, le=10**6)  # for each chain, and so is the cap
    max_draws: int = Field(10_000, ge=8, le=10**6)


@dataclass(frozen=True)
class _Plan:
    caution: int = 0  # which acceptance rate
    split: tuple[int, ...] = ()  # the individuals with understudies
    reason: str = ""


def sample(posterior: Posterior, settings: Sampling, progress: bool) -> Draws:
    """An interrupt after warm-up returns the draws so far, marked as such."""
    if not any(
        np.isfinite(posterior.log_density()(posterior.starting_point(n))[0]) for n in range(20)
    ):
        raise InputError(
            "Some choices are impossible under this model, as when social_weight is fixed at 1 "
            "and someone chose an option that they had not seen. Free it, or add a lapse."
        )
    plan: _Plan | Draws = _Plan()
    while isinstance(plan, _Plan):
        if progress and plan.reason:
            say(f"{plan.reason} Starting again, to allow for that.")
        with progress_bar("Starting", progress) as update:
            plan = _attempt(posterior, settings, plan, update)
    return plan


def _attempt(
    posterior: Posterior, settings: Sampling, plan: _Plan, update: Callable[..., None]
) -> Draws | _Plan:
    """The draws, or a better plan."""
    cap, structure = settings.draws or settings.max_draws, posterior.structure
    tune = min(_WARM_UP, max(_SHORTEST_WARM_UP, settings.draws or _WARM_UP))
    goal = settings.draws or min(cap, max(250, _FIRST_CHECK // settings.chains))
    target = Understudied(posterior.likelihood, np.array(plan.split)) if plan.split else posterior
    chains = Chains(
        target,
        settings.chains,
        settings.cores,
        tune,
        cap,
        settings.seed,
        target_accept=_ACCEPTANCE_RATES[plan.caution],
    )
    try:
        while True:
            while (made := chains.available) < goal:
                doing = "Warming up" if made < 0 else f"Sampling: {made:,} draws a chain"
                update(completed=tune + made, total=tune + goal, description=doing)
                chains.wait(0.05)
            if settings.draws:
                return chains.finish(goal, "fixed")
            draws = chains.peek(goal)
            if better := _revised(plan, posterior, draws):
                return better
            needed = _needed(structure, draws.population)
            passed = needed <= 1 and not len(split_individuals(structure, draws))
            judged = passed or len(stuck_chains(draws.population)) > 0
            if judged or goal == cap:
                draws = chains.finish(goal, "judged" if judged else "cap")
                return _revised(plan, posterior, draws) or draws
            goal = min(cap, math.ceil(goal * np.clip(needed, 1.1, 1.5)))
    except KeyboardInterrupt:
        made = chains.available - 1  # so that finishing need not wait for another
        if made < 1:
            raise
        return chains.finish(made, "interrupted")
    finally:
        chains.stop()


def _revised(plan: _Plan, posterior: Posterior, draws: Draws) -> _Plan | None:
    diverged = draws.statistics and too_divergent(draws.statistics["diverging"])
    if diverged or len(stuck_chains(draws.population)):
        if plan.caution + 1 == len(_ACCEPTANCE_RATES):
            return None
        return replace(plan, caution=plan.caution + 1, reason="This posterior needs shorter steps.")
    present = np.unique(posterior.likelihood.levels.get("individual", []))
    split = np.intersect1d(split_individuals(posterior.structure, draws), present)
    new = np.setdiff1d(split, plan.split).astype(int).tolist()
    # If many disagree, the cause is the population's, and more draws are the cure.
    if new and len(plan.split) + len(new) <= min(_MOST_SPLIT, len(present) // 4):
        reason = f"The chains disagree about {len(new)} of the individuals."
        return replace(plan, split=(*plan.split, *new), reason=reason)
    return None


def _needed(structure: Structure, population: Floats) -> float:
    """Checking holds the chains up, so the many minor quantities wait until the main ones pass."""
    for kinds in (("effect", "sd"), ("gp", "correlation", "progress", "offset")):
        if indices := structure.indices(*kinds):
            quantities = [structure.quantities[index] for index in indices]
            needed = float(shortfall(quantities, *mixing(population[..., indices])).max())
            if needed > 1:
                return needed
    return 1.0
