"""From sessions that were played, by agents or by people, to the choice table."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from sociallearn.data.choice_table import flags
from sociallearn.designs.criterion import trials_to_criterion
from sociallearn.designs.schedule import FULL_FEEDBACK, NO_CHOICE, NO_FEEDBACK, Schedule
from sociallearn.simulation.boxes import Boxes
from sociallearn.simulation.played import Played, Rows
from sociallearn.support.arrays import Bools, Ints

_ROWS_FOR_THREADS = 500_000
_NAMES_SOMEONE = re.compile(r"individual|(seen_who|shown_who|watched)\d+")
_WHERE_ABSENT = {"option_set": 1, "no_feedback": 0, "offered_": 1, "initial_": 0}


def time_covariates(schedule: Schedule, skipped: Bools | None = None) -> dict[str, Ints]:
    """The covariates of each trial, each broadcastable to (sessions, trials, members).

    `trial` and `experience` leave out the trials that a whole session has `skipped`.
    """
    index, lost = np.arange(len(schedule.phase)), np.zeros((1, 1, 1), np.int32)
    if skipped is not None:
        by_all = np.broadcast_to(skipped, schedule.shape).all(axis=2, keepdims=True)
        lost = by_all.cumsum(axis=1, dtype=np.int32)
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
    return time_covariates(schedule) | {"group": schedule.group[None] + 1, **schedule.covariates}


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
    times = time_covariates(schedule, played.skipped)
    session = np.arange(schedule.shape[0], dtype=np.int32)[:, None, None]
    holder = schedule.individual.astype(np.int32)
    keys = {"session": session + 1, "individual": session * (holder.max() + 1) + holder + 1}
    parts: list[Callable[[], dict[str, Any]]] = [
        partial(_own_columns, schedule, played, keys, times)
    ]
    parts += Boxes(schedule, played, keys | times).parts()
    threads = -1 if played.choice.size > _ROWS_FOR_THREADS else 1
    found = Parallel(threads, backend="threading")(delayed(each)() for each in parts)
    return pd.DataFrame({name: x for each in found for name, x in each.items()}, copy=False)


def _own_columns(
    schedule: Schedule, played: Played, keys: dict[str, Any], times: dict[str, Ints]
) -> dict[str, Any]:
    sessions, rows = schedule.shape[0], Rows(schedule, played.skipped)
    best = schedule.best.astype(np.int8).reshape(sessions, -1).take(schedule.state, axis=1)
    return {
        **{name: rows.numbers(values) for name, values in keys.items()},
        "trial": rows.numbers(times["trial"]),
        "group": rows.numbers((schedule.group + 1).astype(np.int32)),
        "choice": rows.labels(played.choice.astype(np.int8, copy=False)),
        "payoff": rows.numbers(played.payoff),
        "optimal": rows.labels(best),
        **{name: rows.numbers(value) for name, value in times.items() if name != "trial"},
        "bot": rows.numbers(np.asarray(played.bot, dtype=np.int8)),
        "options": pd.Categorical.from_codes(
            rows.numbers(np.zeros(1, np.int8)), ["|".join(schedule.options)], validate=False
        ),
        **dict(_of_trials(schedule, played, rows)),
        **dict(_of_play(schedule, played, best, rows)),
        **{name: rows.column(values) for name, values in schedule.covariates.items()},
    }


def _of_trials(schedule: Schedule, played: Played, rows: Rows) -> Iterator[tuple[str, Any]]:
    """Only a design that has such a part gives its table the columns."""
    feedback = schedule.feedback[schedule.phase, None]
    if schedule.fresh[1:].any():
        yield (
            "option_set",
            rows.numbers(schedule.fresh.cumsum(dtype=np.int32)[schedule.phase, None]),
        )
    if NO_FEEDBACK in feedback:
        yield "no_feedback", rows.numbers((feedback == NO_FEEDBACK).astype(np.int8))
    for option, name in enumerate(schedule.options):
        if schedule.offered is not None:
            yield f"offered_{name}", rows.numbers(schedule.offered[..., [option]].astype(np.int8))
        if FULL_FEEDBACK in feedback and played.shown_payoffs is not None:
            yield f"shown_payoff_{name}", rows.numbers(played.shown_payoffs[..., option])
        if schedule.by_trial:
            means = schedule.mean[..., option].reshape(schedule.shape[0], -1)
            yield f"mean_{name}", rows.numbers(means.take(schedule.state, axis=1))


def _of_play(
    schedule: Schedule, played: Played, best: Ints, rows: Rows
) -> Iterator[tuple[str, Any]]:
    for name in ("tick", "order"):
        if (values := getattr(played, name)) is not None:
            missed = played.choice == NO_CHOICE
            yield name, rows.counts(np.where(missed, 0, values).astype(np.int64), missed)
    if not np.isnan(schedule.criterion).all():
        trials = trials_to_criterion(schedule, played.choice == best)[:, schedule.phase]
        yield "criterion", rows.numbers(schedule.criterion[schedule.phase, None])
        yield "trials_to_criterion", rows.counts(trials, trials == 0)


def join_tables(tables: Sequence[pd.DataFrame], renumber: bool = True) -> pd.DataFrame:
    """Join the choice tables of a design's variants, whose columns may differ.

    Parameters
    ----------
    tables : list of DataFrame
        From `choice_table`.
    renumber : bool
        Whether each numbers its sessions and individuals from 1, and they are to be numbered on.

    Returns
    -------
    DataFrame

    Examples
    --------
    >>> design = sl.designs.reversal(conditions={"size": {"ten": {}, "one": {"group_size": 1}}})
    >>> parts = design.schedules(2, rng)
    >>> tables = [sl.live.choice_table(each, sl.CCM().play(each, seed=1)) for each in parts]
    >>> table = sl.live.join_tables(tables)
    """
    if len(tables) == 1:
        return tables[0]
    like = {name: table[name] for table in reversed(tables) for name in table}
    names = list(dict.fromkeys(name for table in tables for name in table))
    parts, sessions, individuals = [], 0, 0
    for table in tables:
        part = {
            name: table[name] if name in table else _absent(table, name, like[name])
            for name in names
        }
        if renumber:
            part["session"] = part["session"] + sessions
            for name in filter(_NAMES_SOMEONE.fullmatch, names):
                part[name] = part[name].mask(part[name] > 0, part[name] + individuals)
            sessions, individuals = part["session"].max(), part["individual"].max()
        parts.append(part)
    return pd.DataFrame(
        {name: _joined([part[name] for part in parts]) for name in names}, copy=False
    )


def _absent(table: pd.DataFrame, name: str, like: pd.Series) -> pd.Series:
    """What a column would have held in a variant that has no use for it."""
    if name.startswith("shown_payoff_"):
        chosen = table["choice"] == name.removeprefix("shown_payoff_")
        return table["payoff"].where(chosen & (table.get("no_feedback", 0) == 0))
    for start, value in _WHERE_ABSENT.items():
        if name.startswith(start):
            return pd.Series(value, table.index, like.dtype)
    return like.iloc[:0].reindex(table.index)


def _joined(parts: list[pd.Series]) -> Any:
    if isinstance(parts[0].dtype, pd.CategoricalDtype):
        return pd.api.types.union_categoricals(parts)
    return pd.concat(parts, ignore_index=True)
