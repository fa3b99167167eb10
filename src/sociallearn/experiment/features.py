"""What the instructions may say of every game in a condition. texts/en.toml explains each name.

What depends on the seat, or on who has come, is left to template/play/facts.py.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sociallearn.designs import Schedule

NO_FEEDBACK, FULL_FEEDBACK = 0, 2


def features(schedule: Schedule, payoffs: NDArray[Any]) -> list[str]:
    holds = _of_payoffs(schedule) | _of_phases(schedule) | _of_others(schedule)
    holds["losses"] = (payoffs < 0).any()
    return sorted(name for name in holds if holds[name])


def numbers(schedule: Schedule) -> dict[str, list[int]]:
    counts = len(schedule.phase), len(schedule.fresh), len(schedule.options)
    return {name: [n] for name, n in zip(("rounds", "phases", "crops"), counts, strict=True)}


def _of_payoffs(schedule: Schedule) -> dict[str, Any]:
    mean = schedule.mean
    phase = schedule.phase if schedule.by_trial else np.arange(len(schedule.fresh))
    stays = np.diff(phase) == 0
    one_best = ((mean == mean.max(axis=3, keepdims=True)).sum(axis=3) == 1).all()
    drifts = (np.diff(mean, axis=1)[:, stays] != 0).any()
    is_gamble = schedule.all_or_nothing and ((mean > 0) & (mean < 1)).any()
    is_lottery = schedule.deviations is not None and schedule.deviations.any()
    is_walk = drifts and (np.sort(mean, axis=3) != np.sort(mean[:1], axis=3)).any()
    by_chance = schedule.sd.any() or is_gamble or is_lottery or is_walk
    same_crops = ~stays & ~schedule.fresh[phase[1:]]
    return {
        "one_best": one_best,
        "no_best": not one_best,
        "chance": by_chance,
        "certain": not by_chance and not drifts,
        "drift": drifts,
        "changes": np.diff(mean.argmax(axis=3), axis=1)[:, same_crops].any(),
        "offers": schedule.offered is not None and not schedule.offered.all(),
    }


def _of_phases(schedule: Schedule) -> dict[str, Any]:
    has_criterion = ~np.isnan(schedule.criterion)
    apart = np.ptp(schedule.group[has_criterion[schedule.phase]], axis=1).any()
    told, full = schedule.feedback != NO_FEEDBACK, schedule.feedback == FULL_FEEDBACK
    return {
        "phases": len(schedule.fresh) > 1,
        "fresh": schedule.fresh[1:].any(),
        "fixed_length": not has_criterion.any(),
        "criterion": has_criterion.any(),
        "own_criterion": schedule.criterion_by_individual and apart,
        "feedback": told.all(),
        "some_feedback": told.any() and not told.all(),
        "no_feedback": not told.any(),
        "full_feedback": full.all(),
        "some_full_feedback": full.any() and not full.all(),
    }


def _of_others(schedule: Schedule) -> dict[str, Any]:
    is_scripted = schedule.scripted_choice is not None
    paid = ("payoff" in schedule.shows) & ~schedule.hide_payoffs
    always = paid & (schedule.feedback != NO_FEEDBACK)
    ever = paid if is_scripted else always
    moves = np.diff(schedule.region, axis=0).any()
    ties = schedule.ties if schedule.ties_are_chances else None
    return {
        "boxes": not (schedule.live or schedule.counts_only),
        "counts": schedule.counts_only and not schedule.live,
        "live": schedule.live,
        "named": "who" in schedule.shows,
        "unnamed": "who" not in schedule.shows,
        "attributes": set(schedule.shows) - {"who", "payoff"},
        "ties": ties is not None and (ties[schedule.neighbours >= 0] < 1).any(),
        "payoffs_seen": always.all(),
        "payoffs_sometimes": ever.any() and not always.all(),
        "payoffs_hidden": not ever.any(),
        "demonstrators": is_scripted,
        "experience": moves,
        "experience_seen": moves and not schedule.counts_only,
    }
