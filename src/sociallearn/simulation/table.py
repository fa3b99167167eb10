"""From sessions that were played, by agents or by people, to the choice table."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sociallearn.data.choice_table import flags
from sociallearn.designs.schedule import Schedule
from sociallearn.support.arrays import Bools, Floats, Ints

NO_CHOICE = -1


@dataclass(frozen=True, eq=False)
class Played:
    """What happened. A box that was empty or withheld is never seen, whatever is said here."""

    choice: Ints  # (sessions, trials, members), fastest as int8; NO_CHOICE if skipped or missed
    payoff: Floats  # (sessions, trials, members)
    looked_at_choice: Bools  # broadcastable to (sessions, trials, members, boxes)
    looked_at_experience: Bools
    bot: Bools | bool = False  # broadcastable to `choice`: a stand-in played for a person


def time_covariates(schedule: Schedule, skipped: Bools | None = None) -> dict[str, Ints]:
    """The covariates of each trial, each broadcastable to (sessions, trials, members).

    `trial` and `experience` leave out the trials that `skipped` (sessions, trials) marks.
    """
    index = np.arange(len(schedule.phase))
    lost = 0 if skipped is None else skipped.cumsum(axis=1, dtype=np.int32)[:, :, None]
    trial = (index + 1).astype(np.int32)[None, :, None] - lost
    experience = schedule.experience.astype(np.int32)[None] - lost
    phase_trial = (index - np.searchsorted(schedule.phase, schedule.phase) + 1)[None, :, None]
    marks = {"hard": schedule.hard[:, schedule.phase, None]} | flags(trial, phase_trial, experience)
    return {
        "trial": trial,
        "experience": experience,
        "phase": (schedule.phase + 1).astype(np.int32)[None, :, None],
        "phase_trial": phase_trial.astype(np.int32),
    } | {name: flag.astype(np.int8) for name, flag in marks.items()}


def design_columns(schedule: Schedule) -> dict[str, Any]:
    """Give the covariates that a schedule settles, such as the trial, the phase and experience.

    Parameters
    ----------
    schedule : Schedule
        From `Design.schedule`.

    Returns
    -------
    dict
        Arrays that broadcast to (sessions, trials, members).

    Examples
    --------
    >>> columns = sl.live.design_columns(sl.designs.farming().schedule(1, rng))
    """
    return time_covariates(schedule) | {"group": schedule.group[None] + 1}


def choice_table(schedule: Schedule, played: Played) -> pd.DataFrame:
    """Turn what was played into the choice table, which `sl.read` takes without a study file.

    Parameters
    ----------
    schedule : Schedule
        The sessions as they were planned.
    played : Played
        What happened in them.

    Returns
    -------
    DataFrame
        A row for each member and trial played, ordered by session, then trial, then member.

    Examples
    --------
    >>> schedule = sl.designs.reversal().schedule(1, rng)
    >>> table = sl.live.choice_table(schedule, sl.CCM().play(schedule, seed=1))
    """
    sessions, _, members = schedule.shape
    skipped = _skipped(schedule, played)
    rows = _Rows(schedule, skipped)
    covariates = time_covariates(schedule, skipped)
    choice = played.choice.astype(np.int8, copy=False)
    best = schedule.best.astype(np.int8).reshape(sessions, -1)
    where = schedule.phase[:, None] * schedule.best.shape[2] + schedule.region
    individual = np.arange(1, sessions * members + 1, dtype=np.int32)
    columns = {
        "session": rows.numbers(np.arange(1, sessions + 1, dtype=np.int32)[:, None, None]),
        "individual": rows.numbers(individual.reshape(sessions, 1, members)),
        "trial": rows.numbers(covariates["trial"]),
        "group": rows.numbers((schedule.group + 1).astype(np.int32)),
        "choice": rows.labels(choice),
        "payoff": rows.numbers(played.payoff),
        "optimal": rows.labels(best.take(where, axis=1)),
        **{name: rows.numbers(value) for name, value in covariates.items() if name != "trial"},
        "bot": rows.numbers(np.asarray(played.bot, dtype=np.int8)),
        "options": pd.Categorical.from_codes(
            rows.numbers(np.zeros(1, np.int8)), ["|".join(schedule.options)], validate=False
        ),
    }
    last_choice = _carried_over(choice, skipped)
    last_payoff = _carried_over(played.payoff, skipped)
    for box in range(schedule.neighbours.shape[2]):
        columns |= _box(
            schedule, played, box, last_choice, last_payoff, covariates["experience"], rows
        )
    return pd.DataFrame(columns, copy=False)


class _Rows:
    """Flattens arrays that broadcast to (sessions, trials, members) into columns."""

    def __init__(self, schedule: Schedule, skipped: Bools | None) -> None:
        self._shape = schedule.shape
        self._kept = None if skipped is None else ~skipped
        self._options = pd.CategoricalDtype(schedule.options)
        self._spare: dict[Any, list[NDArray[Any]]] = defaultdict(list)

    def numbers(self, values: NDArray[Any]) -> NDArray[Any]:
        if self._kept is not None:
            return np.broadcast_to(values, self._shape)[self._kept].reshape(-1)
        if values.shape == self._shape:
            return values.reshape(-1)
        sessions, trials, members = self._shape
        column = self._blank(values.dtype).reshape(sessions, -1)
        # NumPy broadcasts slowly along a short last axis, so only whole sessions are left to it.
        if values.ndim < 3 or len(values) == 1:
            column[:] = np.broadcast_to(values, (1, trials, members)).ravel()
        else:
            column.reshape(self._shape)[:] = values
        return column.reshape(-1)

    def labels(self, codes: Ints) -> pd.Categorical:
        return pd.Categorical.from_codes(self.numbers(codes), dtype=self._options, validate=False)

    def counts(self, values: Ints, missing: Bools) -> pd.arrays.IntegerArray:
        return pd.arrays.IntegerArray(self.numbers(values), self.numbers(missing))

    def _blank(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        """Columns are allocated several at once, since large arrays get large, cheaper pages."""
        if not self._spare[dtype]:
            self._spare[dtype] = list(np.empty((8, *self._shape), dtype))
        return self._spare[dtype].pop()


def _skipped(schedule: Schedule, played: Played) -> Bools | None:
    ends_early = ~np.isnan(schedule.criterion)[schedule.phase]
    if not ends_early.any():
        return None
    skipped: Bools = (played.choice == NO_CHOICE).all(axis=2) & ends_early
    return skipped


def _carried_over(values: NDArray[Any], skipped: Bools | None) -> NDArray[Any]:
    """Fill skipped trials with the last one played, which is what the next phase starts on."""
    if skipped is None:
        return values
    last = np.maximum.accumulate(np.where(skipped, 0, np.arange(skipped.shape[1])), axis=1)
    return values[np.arange(len(values))[:, None], last]


def _box(
    schedule: Schedule,
    played: Played,
    box: int,
    choice: Ints,
    payoff: Floats,
    experience: Ints,
    rows: _Rows,
) -> dict[str, Any]:
    sessions, trials, members = schedule.shape
    trial = np.arange(trials)[:, None]
    who = schedule.neighbours[:, :, box]
    empty = (who < 0) | (trial == 0)
    now = trial * members + np.maximum(who, 0)
    # NO_CHOICE has every bit set, so `|` blanks a code several times faster than np.where.
    shown = choice.reshape(sessions, -1).take(np.maximum(now - members, 0), axis=1)
    shown |= schedule.choice_shown[:, :, box].view(np.int8) - 1
    looked, read = (
        np.broadcast_to(looks, (sessions, *schedule.neighbours.shape))[..., box]
        for looks in (played.looked_at_choice, played.looked_at_experience)
    )
    level = experience.reshape(len(experience), -1).take(now, axis=1)
    level = level.astype(np.int16 if trials < 2**15 else np.int32)
    columns = {
        f"shown_choice{box + 1}": rows.labels(shown),
        f"shown_experience{box + 1}": rows.counts(level, empty),
        f"seen_choice{box + 1}": rows.labels(shown | (looked.astype(np.int8) - 1)),
        f"seen_experience{box + 1}": rows.counts(level.copy(), empty | ~read),
    }
    for name in schedule.shows:
        values = np.arange(sessions)[:, None, None] * members + who + 1.0
        if name == "payoff":
            values = payoff.reshape(sessions, -1).take(np.maximum(now - members, 0), axis=1)
        for state, hidden in (("shown", shown < 0), ("seen", (shown < 0) | ~looked)):
            columns[f"{state}_{name}{box + 1}"] = rows.numbers(np.where(hidden, np.nan, values))
    return columns
