"""Telling, from the data alone, that they were played on one of the named designs."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from sociallearn import designs
from sociallearn.data.choices import MISSED, Choices
from sociallearn.designs import Design
from sociallearn.designs.catalogue import NAMES
from sociallearn.support.errors import InputError

_NEEDED = {"session", "optimal", "experience", "phase", "hard"}
_CHANCE = 4.5  # standard errors by which payoffs may stray from the design's
_ROUNDING_VARIANCE = 1 / 12


def recognise(data: Choices) -> tuple[str, Design] | None:
    """A named design, at the data's group size and rounds, with boxes opened as often as there.

    Its schedule must be the data's exactly, and its payoffs theirs within chance.
    """
    table, lengths = data.table, np.bincount(data.individual)
    whole = data.fitted.all() and data.starts.sum() == len(lengths) and np.ptp(lengths) == 0
    if not whole or _NEEDED - set(table) or table[list(_NEEDED)].isna().any(axis=None):
        return None
    members = len(lengths) // table["session"].nunique()
    for name in NAMES:
        design = designs.load(name)
        if len(design.options) != len(data.options):
            continue
        try:
            size = 1 if design.alone else members // design.regions
            design = design.replace(group_size=size, rounds=int(lengths[0]))
        except InputError:
            continue
        looks = _looks(data)
        if looks is not None and _same_schedule(data, design) and _same_payoffs(data, design):
            return name, design.replace(**looks)
    return None


def _unit(design: Design) -> str:
    """Those who share a schedule. Lone players each have their own, even in one room."""
    return "session" if design.members > 1 else "individual"


def _boxes(data: Choices) -> pd.DataFrame:
    return data.table.filter(regex=r"^shown_choice\d+$")


def _looks(data: Choices) -> dict[str, float] | None:
    """None if what was seen was read from something other than the boxes."""
    shown, seen = _boxes(data).count().sum(), data.demonstrations
    if data.counts is None or not data.counts.any():
        return None if shown else {}
    if seen is None or data.description.get("layout") != "neighbours" or len(seen.choice) > shown:
        return None
    experience = seen.attributes.get("experience", np.zeros(1))
    return {
        "look_at_choice": round(float(len(seen.choice) / shown), 3),
        "look_at_experience": round(float((experience > 0).mean()), 3),
    }


def _same_schedule(data: Choices, design: Design) -> bool:
    schedule = design.schedule(1, np.random.default_rng(0))
    phase = np.broadcast_to(schedule.phase[:, None], schedule.region.shape)
    best, shown = schedule.best[0][phase, schedule.region], schedule.choice_shown.sum(axis=2)
    planned = _histories(phase.T + 1, schedule.experience.T, shown.T, best.T)
    table = data.table
    columns = table.phase, table.experience, _boxes(data).count(axis=1), table.optimal
    if not all(map(pd.api.types.is_numeric_dtype, columns[:2])):
        return False
    played = _histories(*(each.to_numpy().reshape(-1, design.rounds) for each in columns))
    groups = pd.Series(played).groupby(table[_unit(design)].to_numpy()[data.first_rows])
    return all(Counter(group) == Counter(planned) for _, group in groups)


def _histories(*columns: Any) -> list[bytes]:
    """Each member's whole series. Best options are numbered as they come, being shuffled."""
    return [
        np.array([*counts, pd.factorize(best)[0]], float).tobytes()
        for *counts, best in zip(*columns, strict=True)
    ]


def _same_payoffs(data: Choices, design: Design) -> bool:
    table = data.table.assign(payoff=data.payoff / data.payoff_scale)[data.choice != MISSED]
    chosen = np.array(data.options)[data.choice[data.choice != MISSED]]
    optimal = chosen == table["optimal"].astype(str).to_numpy()
    if design.reliability:
        if not np.isin(table.payoff.round(9), (0, 1)).all():
            return False
        mean = np.where(optimal, *design.reliability)
        return _centred(table.payoff - mean, mean * (1 - mean), optimal)
    assert design.best_mean and design.gap and design.sd
    if len(design.all_phases) != len(design.best_mean):
        return False  # which of the means a session was dealt cannot then be told
    top = table.payoff + design.gap * ~optimal
    phases = top.groupby([table[_unit(design)], table.phase], observed=True)
    rank = phases.mean().groupby(level=0, observed=True).rank(method="first").to_numpy(int) - 1
    error = top - np.sort(design.best_mean)[rank][phases.ngroup()]
    hard = table.hard.to_numpy() == 1
    variance = np.where(hard, max(design.sd), min(design.sd)) ** 2 + _ROUNDING_VARIANCE
    return (
        _centred(error, variance, optimal)
        and _centred(error, variance, rank[phases.ngroup()])
        and _centred(error**2 - variance, 2 * variance**2, hard)
    )


def _centred(error: pd.Series, variance: Any, kind: Any) -> bool:
    """Whether the errors of each kind add up to about zero."""
    sums = pd.DataFrame({"error": error, "variance": variance}).groupby(kind).sum()
    return bool((sums.error.abs() <= _CHANCE * np.sqrt(sums.variance) + 1e-6).all())
