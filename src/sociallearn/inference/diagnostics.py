"""Whether draws can be trusted, and what to tell the user."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray

from sociallearn.data.wording import counted
from sociallearn.inference.draws import STOPPING_RULE, Draws
from sociallearn.regression.bound_model import BoundModel, Quantity
from sociallearn.support.arrays import Floats, Ints


class Standard(NamedTuple):
    r_hat: float  # at most
    ess: float  # at least


class StoppingRule(NamedTuple):
    """The `main` kinds of quantity meet the `STRICT` standard, and all others the `LOOSE` one."""

    main: tuple[str, ...]
    tails: bool  # whether the tails' effective sample size counts, beside the bulk's
    promise: str


STRICT, LOOSE = Standard(1.01, 400), Standard(1.05, 100)
# A stored fit is judged by the rule that it was sampled under.
RULES = {
    1: StoppingRule(
        ("effect",),
        False,
        "Every population effect has R-hat ≤ {0.r_hat} and an effective sample size ≥ {0.ess}; "
        "every SD and other population quantity has R-hat ≤ {1.r_hat} and ≥ {1.ess}.",
    ),
    2: StoppingRule(
        ("effect", "sd"),
        True,
        "Every population effect and SD has R-hat ≤ {0.r_hat} and effective sample sizes ≥ "
        "{0.ess} in the bulk and in the tails; every other population quantity has R-hat ≤ "
        "{1.r_hat} and ≥ {1.ess}.",
    ),
}
_TAILS = (0.05, 0.95)
_FEW_DIVERGENCES, _FEW_PER_DRAW = 5, 0.002
_STUCK_RUN, _STUCK_SHARE = 50, 0.1
_FEWEST_DRAWS = 100  # a chain, to judge individuals by
_SIMPLER = (
    "Simplify the model, or go on to a higher cap: run the same command with a higher --max-draws, "
    "or call fit.resume(max_draws=...) in Python."
)
_ENDINGS = {
    "fixed": ("", "Leave out the number of draws to sample until they do."),
    "cap": (" before the cap on draws", _SIMPLER),
    "memory": (" before their draws would have filled the memory", "Simplify the model."),
}


def mixing(draws: Floats) -> tuple[Floats, Floats]:
    """Bulk ESS and R-hat of (chains, draws, quantities). NaN for a constant or too few draws."""
    ess, r_hat = np.full((2, draws.shape[2]), np.nan)
    moves = np.ptp(draws, axis=(0, 1)) > 0
    if draws.shape[1] >= 8 and moves.any():
        # ArviZ wants two chains for R-hat, so a lone one is compared with itself in halves.
        halves = (
            draws if len(draws) > 1 else draws[0, draws.shape[1] % 2 :].reshape(2, -1, len(ess))
        )
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            ess[moves] = array_stats.ess(draws[..., moves], chain_axis=0, draw_axis=1)
            r_hat[moves] = array_stats.rhat(halves[..., moves], chain_axis=0, draw_axis=1)
    return ess, r_hat


def tail_ess(draws: Floats) -> Floats:
    """The lesser ESS of the 5% and 95% quantiles, as `mixing` takes and gives them."""
    ess, moves = np.full(draws.shape[2], np.nan), np.ptp(draws, axis=(0, 1)) > 0
    if draws.shape[1] >= 8 and moves.any():
        ess[moves] = array_stats.ess(draws[..., moves], 0, 1, method="tail", prob=_TAILS)
    return ess


class Shortfall(NamedTuple):
    ess: Floats
    r_hat: Floats
    needed: Floats  # roughly how many times more draws: at most 1 where the standard is met


def shortfall(quantities: Sequence[Quantity], draws: Floats, rule: StoppingRule) -> Shortfall:
    ess, r_hat = mixing(draws)
    if rule.tails:
        ess = np.fmin(ess, tail_ess(draws))
    limit, wanted = np.array([STRICT if each.kind in rule.main else LOOSE for each in quantities]).T
    needed = np.maximum(wanted / ess, (r_hat - 1) / (limit - 1))
    return Shortfall(ess, r_hat, np.nan_to_num(needed, nan=0.0))


def more_draws(bound: BoundModel, population: Floats) -> float:
    """The worst shortfall. Checking holds the chains up, so the many minor quantities wait until
    the main ones pass."""
    rule, needed = RULES[STOPPING_RULE], 0.0
    main = bound.indices(*rule.main)
    for indices in (main, np.setdiff1d(range(len(bound.quantities)), main).tolist()):
        if indices and needed <= 1:
            quantities = [bound.quantities[index] for index in indices]
            needed = shortfall(quantities, population[..., indices], rule).needed.max()
    return needed


def too_divergent(diverging: NDArray[Any]) -> bool:
    return bool(diverging.sum() > max(_FEW_DIVERGENCES, _FEW_PER_DRAW * diverging.size))


def stuck_chains(population: Floats) -> Ints:
    """Those that stood still for a long run of draws."""
    draws = population.shape[1]
    longest = [
        np.diff(
            np.flatnonzero(np.diff(chain, axis=0).any(axis=1)), prepend=-1, append=draws - 1
        ).max()
        for chain in population
    ]
    return np.flatnonzero(np.array(longest) >= max(_STUCK_RUN, _STUCK_SHARE * draws))


def split_levels(bound: BoundModel, draws: Draws) -> dict[str, Ints]:
    """For each grouping that has any, the levels whose effects differ between halves of chains
    nearly as much as within them, as when chains sit in different modes."""
    chains, kept, _ = draws.varying.shape
    if kept < _FEWEST_DRAWS:
        return {}
    halves = draws.varying[:, kept % 2 :].reshape(2 * chains, kept // 2, draws.varying.shape[2])
    between = halves.mean(axis=1).var(axis=0, ddof=1)
    within = np.mean([half.var(axis=0) for half in halves], axis=0)
    split = np.append(np.zeros(len(bound.quantities), bool), between > 0.5 * within)
    found = {name: bound.varying_effects(split, name).any(axis=0) for name in bound.groupings}
    return {name: np.flatnonzero(levels) for name, levels in found.items() if levels.any()}


@dataclass(frozen=True)
class Verdict:
    converged: bool
    failed: bool  # something went wrong, rather than a fixed run being too short
    lines: list[str]

    def __str__(self) -> str:
        return "\n".join(self.lines)


def judge(bound: BoundModel, draws: Draws) -> Verdict:
    quantities, rule = bound.quantities, RULES[draws.stopping_rule]
    ess, r_hat, needed = shortfall(quantities, draws.population, rule)
    chains, length, _ = draws.population.shape
    size = f"{counted(chains, 'chain')} of {counted(length, 'draw')}"
    diverging = draws.statistics["diverging"]
    faults = []
    if draws.ending == "interrupted":
        faults.append(
            f"This fit is incomplete: it was interrupted after {size}. "
            "Run the same command again, or call fit.resume() in Python, to go on."
        )
    if len(stuck := stuck_chains(draws.population)):
        faults.append(
            f"Chain {', '.join(str(each + 1) for each in stuck)} got stuck. Try narrower priors, "
            "fewer varying effects, or another seed."
        )
    if too_divergent(diverging):
        faults.append(
            f"{diverging.sum():,} of {diverging.size:,} draws diverged, so estimates may be "
            "biased. Try narrower priors, or fewer varying effects."
        )
    failed = bool(faults) or draws.ending in ("cap", "memory")
    if needed.max() > 1 or np.isnan(ess).all():
        worst = int(needed.argmax())
        cause, remedy = _ENDINGS.get(draws.ending, ("", _SIMPLER))
        faults.append(
            f"The chains did not converge{cause} ({size}). The worst is the "
            f"{quantities[worst].kind} {quantities[worst].name}, with R-hat {r_hat[worst]:.3f} "
            f"and an effective sample size of {ess[worst]:.0f}. {remedy}"
        )
    else:
        for name, levels in split_levels(bound, draws).items():
            grouping = bound.groupings[name]
            what = "individuals" if grouping.is_individual else f"levels of {name}"
            faults.append(
                f"The chains disagree about {len(levels)} of the {what}, among them "
                f"{', '.join(grouping.labels[each] for each in levels[:5])}. "
                "Try more draws, or narrower priors on the SDs."
            )
    if faults:
        return Verdict(False, failed, ["Do not trust these results yet.", *faults])
    good = f"Converged with {size} and {counted(diverging.sum(), 'divergence')}."
    return Verdict(True, False, [f"{good} {rule.promise.format(STRICT, LOOSE)}"])
