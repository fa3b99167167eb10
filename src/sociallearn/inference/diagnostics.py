"""Whether draws can be trusted, and what to tell the user."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from numpy.typing import NDArray

from sociallearn.inference.draws import Draws
from sociallearn.regression.bound_model import BoundModel, Quantity
from sociallearn.support.arrays import Floats, Ints


class Standard(NamedTuple):
    r_hat: float
    ess: float


EFFECTS, OTHERS = Standard(1.01, 400), Standard(1.05, 100)
_FEW_DIVERGENCES, _FEW_PER_DRAW = 5, 0.002
_STUCK_RUN, _STUCK_SHARE = 50, 0.1
_FEWEST_DRAWS = 100  # a chain, to judge individuals by
MEMORY_ADVICE = "Use Python 3.12 or newer, whose sampler needs far less, or fewer chains."
_SIMPLER = "Raise the cap (max_draws in Python, --max-draws in a command), or simplify the model."
_ENDINGS = {
    "fixed": ("", "Leave out the number of draws to sample until they do."),
    "cap": (" before the cap on draws", _SIMPLER),
    "memory": (" before their draws would have filled the memory", MEMORY_ADVICE),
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


def shortfall(
    quantities: Sequence[Quantity], ess: Floats, r_hat: Floats, others: Standard = OTHERS
) -> Floats:
    """Roughly how many times more draws each needs: at most 1 if it meets its standard."""
    limit, wanted = np.array(
        [EFFECTS if each.kind == "effect" else others for each in quantities]
    ).T
    needed: Floats = np.maximum(wanted / ess, (r_hat - 1) / (limit - 1))
    return np.nan_to_num(needed, nan=0.0)


def more_draws(bound: BoundModel, population: Floats) -> tuple[float, float]:
    """The worst shortfall, and the worst if SDs were held to the effects' standard."""

    def worst(*kinds: str) -> tuple[float, float]:
        if not (indices := bound.indices(*kinds)):
            return 0.0, 0.0
        found = [bound.quantities[n] for n in indices], *mixing(population[..., indices])
        return shortfall(*found).max(), shortfall(*found, others=EFFECTS).max()

    needed, wanted = worst("effect", "sd")
    # Checking holds the chains up, so the many minor quantities wait until the main ones pass.
    if needed <= 1:
        needed = worst("gp", "correlation", "progress", "offset")[0]
    return needed, wanted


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
    quantities, (ess, r_hat) = bound.quantities, mixing(draws.population)
    chains, length, _ = draws.population.shape
    size, diverging = f"{chains} chains of {length:,} draws", draws.statistics["diverging"]
    faults = []
    if draws.ending == "interrupted":
        faults.append(f"This fit is incomplete: it was interrupted after {size}. Run it again.")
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
    needed = shortfall(quantities, ess, r_hat)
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
    good = (
        f"Converged with {size} and {diverging.sum()} divergences. Every population effect has "
        f"R-hat ≤ {EFFECTS.r_hat} and an effective sample size ≥ {EFFECTS.ess:.0f}; every SD and "
        f"other population quantity has R-hat ≤ {OTHERS.r_hat} and ≥ {OTHERS.ess:.0f}."
    )
    return Verdict(True, False, [good])
