"""Sampling until the diagnostics pass."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from pydantic import Field

from sociallearn.compiler.lanes import DOUBLE, SINGLE, Precision
from sociallearn.inference.chains import Chains, most_draws
from sociallearn.inference.density import Pilot, Posterior
from sociallearn.inference.diagnostics import (
    more_draws,
    split_levels,
    stuck_chains,
    too_divergent,
)
from sociallearn.inference.draws import Draws, Ending
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.understudies import Understudied
from sociallearn.support.errors import InputError
from sociallearn.support.memory import available_memory
from sociallearn.support.progress import progress_bar, say
from sociallearn.support.settings import Settings

_WARM_UP, _WARM_UP_AFTER_PILOT = 400, 150
_FIRST_CHECK, _FEWEST_FOR_CHECK = 1000, 250  # draws over all chains, and in each
_ACCEPTANCE_RATES = (0.8, 0.95, 0.99)  # each is tried if the one before diverges
_MOST_SPLIT = 16
_PILOT = 60, 30  # draws of warm-up, and after it
_GUIDE_DRAWS = 120
_ROUNDING_DRAWS, _MOST_ROUNDING = 24, 0.005  # a tenth of the Monte Carlo error at an ESS of 400


class Sampling(Settings):
    seed: int = Field(1, ge=0, lt=2**63)
    chains: int = Field(4, ge=1, le=64)
    cores: int | None = Field(None, ge=1)
    draws: int | None = Field(None, ge=8, le=10**6)  # for each chain, and so is the cap
    max_draws: int = Field(10_000, ge=8, le=10**6)


@dataclass(frozen=True, eq=False)
class Approach:
    caution: int = 0  # which acceptance rate
    split: tuple[int, ...] = ()  # the individuals with understudies
    precision: Precision = SINGLE
    pilot: Pilot | None = None
    reason: str = ""

    def after(self, draws: Draws) -> "Approach":
        """Guided by these draws, but from fresh starts, since an old one may have been at fault."""
        return replace(self, pilot=Pilot(draws.spaced(_GUIDE_DRAWS), {}))

    def posterior(self, likelihood: Likelihood) -> Posterior:
        if self.split:
            return Understudied(likelihood, np.array(self.split), self.pilot, self.precision)
        return Posterior(likelihood, self.pilot, self.precision)


def sample(
    likelihood: Likelihood, settings: Sampling, progress: bool, approach: Approach | None = None
) -> Draws:
    """An interrupt after warm-up returns the draws so far, marked as such."""
    if (settings.draws or _FEWEST_FOR_CHECK) > _room(likelihood, settings):
        raise InputError(
            "So many draws of this model would not fit in memory. Ask for fewer draws or chains."
        )
    posterior = Approach().posterior(likelihood)
    density = posterior.log_density()
    if not any(np.isfinite(density(posterior.starting_point(n))[0]) for n in range(20)):
        raise InputError(
            "Some choices are impossible under this model, as when social_weight is fixed at 1 "
            "and someone chose an option that they had not seen. Free it, or add a lapse."
        )
    with progress_bar("Starting", progress) as update:
        outcome: Approach | Draws = approach or run_pilot(posterior, settings)
        while isinstance(outcome, Approach):
            if progress and outcome.reason:
                say(f"{outcome.reason} Starting again, to allow for that.")
            outcome = _attempt(likelihood, settings, outcome, update)
    return outcome


def run_pilot(posterior: Posterior, settings: Sampling) -> Approach:
    """From a run too short to trust, which only has to show the posterior's rough shape."""
    tune, length = _PILOT
    with Chains(
        posterior, settings.chains, settings.cores, tune, length, settings.seed, maxdepth=5
    ) as chains:
        while chains.available < length:
            chains.wait(0.005)
        draws = chains.finish(length, "fixed")
    precision = DOUBLE if _too_rough(posterior.likelihood, draws) else SINGLE
    return Approach(precision=precision, pilot=Pilot(draws.spaced(_GUIDE_DRAWS), chains.ends()))


def _attempt(
    likelihood: Likelihood, settings: Sampling, approach: Approach, update: Callable[..., None]
) -> Draws | Approach:
    """The draws, or a better approach."""
    asked, bound = settings.draws or settings.max_draws, likelihood.bound
    cap = int(min(asked, _room(likelihood, settings)))
    tune = _WARM_UP_AFTER_PILOT if approach.pilot and approach.pilot.ends else _WARM_UP
    goal = settings.draws or min(cap, max(_FEWEST_FOR_CHECK, _FIRST_CHECK // settings.chains))
    with Chains(
        approach.posterior(likelihood),
        settings.chains,
        settings.cores,
        tune,
        cap,
        settings.seed,
        target_accept=_ACCEPTANCE_RATES[approach.caution],
    ) as chains:
        try:
            patience = 0
            while True:
                while (made := chains.available) < goal:
                    doing = "Warming up" if made < 0 else f"Sampling: {made:,} draws a chain"
                    update(completed=tune + made, total=tune + goal, description=doing)
                    chains.wait(0.02)
                if settings.draws:
                    draws = chains.finish(goal, "fixed")
                    return _more_precise(approach, likelihood, draws) or draws
                draws = chains.peek(goal)
                if better := _revised(approach, likelihood, draws):
                    return better
                needed, wanted = more_draws(bound, draws.population)
                if needed <= 1:  # then SDs may have as long again to reach the effects' standard
                    patience = patience or min(cap, 2 * goal)
                    needed = wanted if goal < patience else needed
                passed = needed <= 1 and not split_levels(bound, draws)
                judged = passed or len(stuck_chains(draws.population)) > 0
                if judged or goal == cap:
                    limit: Ending = "cap" if cap == asked else "memory"
                    draws = chains.finish(goal, "judged" if judged else limit)
                    return _revised(approach, likelihood, draws) or draws
                goal = min(cap, math.ceil(goal * np.clip(needed, 1.15, 2)))
        except KeyboardInterrupt:
            made = chains.available - 1  # so that finishing need not wait for another
            if made < 1:
                raise
            return chains.finish(made, "interrupted")


def _room(likelihood: Likelihood, settings: Sampling) -> float:
    a_draw = 8 * settings.chains * (len(likelihood.bound.quantities) + 6)
    summarised = available_memory() // (16 * a_draw)  # tables and figures make many copies
    return min(summarised, most_draws(likelihood.bound.size, settings.chains) - _WARM_UP)


def _too_rough(likelihood: Likelihood, draws: Draws) -> bool:
    return not likelihood.rounding_error(draws.spaced(_ROUNDING_DRAWS)) < _MOST_ROUNDING


def _more_precise(approach: Approach, likelihood: Likelihood, draws: Draws) -> Approach | None:
    if approach.precision is SINGLE and _too_rough(likelihood, draws):
        return replace(approach, precision=DOUBLE, reason="These data need double precision.")
    return None


def _revised(approach: Approach, likelihood: Likelihood, draws: Draws) -> Approach | None:
    # Statistics come with the first check and the last.
    if draws.statistics and (better := _more_precise(approach, likelihood, draws)):
        return better
    diverged = draws.statistics and too_divergent(draws.statistics["diverging"])
    if diverged or len(stuck_chains(draws.population)):
        if approach.caution + 1 == len(_ACCEPTANCE_RATES):
            return None
        reason = "This posterior needs shorter steps."
        return replace(approach, caution=approach.caution + 1, reason=reason).after(draws)
    present = np.unique(likelihood.levels.get("individual", []))
    split = np.intersect1d(split_levels(likelihood.bound, draws).get("individual", []), present)
    new = np.setdiff1d(split, approach.split).astype(int).tolist()
    # If many disagree, the cause is the population's, and more draws are the cure.
    if new and len(approach.split) + len(new) <= min(_MOST_SPLIT, len(present) // 4):
        reason = f"The chains disagree about {len(new)} of the individuals."
        return replace(approach, split=(*approach.split, *new), reason=reason).after(draws)
    return None
