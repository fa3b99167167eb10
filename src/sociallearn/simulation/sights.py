"""What each turn lets its member see of others, whether a design or a real study says so."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sociallearn.data.choices import PAYOFF, WHO
from sociallearn.designs.schedule import Schedule
from sociallearn.support.arrays import Bools, Floats, Ints

EXPERIENCE = "experience"


@dataclass(frozen=True, eq=False)
class Sights:
    """Row r looks at the entries from `start[r]` up to `start[r + 1]`."""

    start: Ints
    slot: Ints  # in which the choice is found, or -1 for an empty box
    fields: Mapping[str, Floats]  # each (sessions or 1, entries)
    # These fields hold the payoff that is found in the slot, on the entries marked, if it has one.
    from_payoff: Mapping[str, Bools] = field(default_factory=dict)
    look_at_choice: Floats | None = None  # (entries,): the chance; None if all is seen
    look_at_experience: float = 1.0


def sights_of(schedule: Schedule, needed: set[str]) -> Sights:
    """Each row has an entry for each box. Only the `needed` fields are worked out."""
    _, trials, members = schedule.shape
    trial, other = np.arange(trials)[:, None, None], np.maximum(schedule.neighbours, 0)
    scripted = schedule.boxes - other.shape[2]

    def boxes(of_neighbours: Any, of_scripts: Any) -> NDArray[Any]:
        """(sessions or 1, entries)"""
        sessions = len(of_neighbours) if np.ndim(of_neighbours) == 4 else 1
        parts = [
            np.broadcast_to(values, (sessions, trials, members, count))
            for values, count in ((of_neighbours, other.shape[2]), (of_scripts, scripted))
        ]
        return np.concatenate(parts, axis=3).reshape(sessions, -1)

    def of_others(name: str) -> Any:
        if name == PAYOFF:
            return np.nan
        if name == "tie":
            return schedule.ties
        values = {EXPERIENCE: schedule.experience[None], WHO: schedule.individual[None]}
        column = (values | dict(schedule.covariates))[name]
        return np.broadcast_to(column, (len(column), trials, members))[:, trial, other]

    of_scripts: dict[str, Any] = {
        name: each[:, None] for name, each in schedule.scripted_attributes.items()
    }
    of_scripts |= {EXPERIENCE: trial + 1, PAYOFF: np.nan}
    fields = {name: boxes(of_others(name), of_scripts.get(name, 0)) * 1.0 for name in needed}
    place = (trial * schedule.best.shape[2] + schedule.region[..., None]) * scripted
    slot = boxes(np.where(schedule.choice_shown, other, -1), members + place + np.arange(scripted))
    start = np.arange(trials * members + 1) * schedule.boxes
    if WHO in needed:
        filled = boxes(schedule.neighbours >= 0, of_scripts.get(WHO, 0) != 0)[0]
        fields[WHO] = _partners(schedule, fields[WHO][0], filled)
    has_payoff = ~schedule.hide_payoffs[schedule.phase][:, None, None]
    by_chance = schedule.ties is not None and schedule.ties_are_chances
    chance = boxes(schedule.ties if by_chance else 1.0, 1.0)[0] * schedule.look_at_choice
    sees_all = schedule.look_at_experience == 1 and (chance[slot[0] >= 0] == 1).all()
    return Sights(
        start,
        slot[0],
        fields,
        {PAYOFF: boxes(has_payoff, has_payoff)[0]} if PAYOFF in needed else {},
        None if sees_all else chance,
        schedule.look_at_experience,
    )


def _partners(schedule: Schedule, who: Floats, filled: Bools) -> Floats:
    """Each learner numbers from 0 those whom it sees before it next starts afresh."""
    series = schedule.starts.T.cumsum().reshape(schedule.starts.T.shape).T
    seen = pd.Series(np.where(filled, who, np.nan))
    numbers = seen.groupby(np.repeat(series.ravel(), schedule.boxes)).rank(method="dense")
    return np.asarray(numbers.fillna(1) - 1)[None]
