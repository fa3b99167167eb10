"""CCM agents racing through the trials of a real study, each among those whom it watched."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sociallearn.data.choices import MISSED, Choices
from sociallearn.designs.replay.rebuilding import Outcomes
from sociallearn.designs.replay.sessions import session_of
from sociallearn.simulation.replay_task import Rerun, task_of_rows
from sociallearn.simulation.teams import Team, play_task
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError
from sociallearn.support.progress import say_once

_MEMBERS_AT_ONCE = 200  # each has room for a strength of every other


def replay_race(
    rerun: Rerun, team_for: Callable[[Ints, Ints], Team], rng: np.random.Generator
) -> Outcomes:
    """`team_for` takes some of the study's rows, and their (moments, members, boxes) neighbours."""
    data = rerun.replay.data
    watcher, watched = _links(data)
    moment, session = _moments(data, watcher, watched), session_of(data)
    part = (np.bincount(session, data.starts).cumsum() // _MEMBERS_AT_ONCE)[session]
    box = np.arange(len(watcher)) - np.searchsorted(watcher, watcher)
    choice, member = np.empty(len(data), np.int64), np.empty(len(data), np.int64)
    payoff, tick = np.empty((2, len(data)))
    shown = None if data.payoffs is None else np.empty(data.payoffs.shape)
    for each in np.unique(part):
        rows, links = np.flatnonzero(part == each), part[watcher] == each
        rows = rows[np.argsort(moment[rows], kind="stable")]
        start = np.searchsorted(moment[rows], np.arange(moment[rows[-1]] + 2))
        task = task_of_rows(rerun, rows, start)
        member[rows] = task.turns.member
        neighbours = np.full((len(start) - 1, task.members, box[links].max(initial=-1) + 1), -1)
        place = moment[watcher[links]], member[watcher[links]], box[links]
        neighbours[place] = member[watched[links]]
        record = play_task(team_for(rows, neighbours), task, slice(0, 1), rng, True)[1].record
        choice[rows], payoff[rows], tick[rows] = (
            each[:, 0] for each in (record.choice, record.payoff, record.tick)
        )
        if shown is not None:
            shown[rows] = record.shown_payoffs[..., 0]
    return Outcomes(choice, payoff, shown, _ticks(rerun, tick, watcher, watched))


def _links(data: Choices) -> tuple[Ints, Ints]:
    """Each row that watched another of its trial, and that other."""
    others = data.companions
    if others is None and data.counts is not None and data.counts.any():
        raise InputError(
            "CCM agents race within a trial, so they can replay only a study that was read with "
            "within_trial."
        )
    if others is None:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    if others.source is None or (others.source < 0).any():
        raise InputError(
            "CCM agents cannot replay a study in which some who were watched have been left out, "
            "by fit_only or min_trials."
        )
    return others.watcher, others.source


def _moments(data: Choices, watcher: Ints, watched: Ints) -> Ints:
    """The earliest at which each row follows its own last one, and is with those that it saw."""
    moment, series = data.position - 1, np.cumsum(data.starts)
    while True:
        later = moment.copy()
        np.maximum.at(later, watcher, moment[watched])
        np.maximum.at(later, watched, moment[watcher])
        later = pd.Series(later - data.position).groupby(series).cummax().to_numpy() + data.position
        if (later == moment).all():
            return moment
        moment = later


def _ticks(rerun: Rerun, raced: Floats, watcher: Ints, watched: Ints) -> Floats | None:
    """A forced choice keeps its real tick, unless it was made among those who race."""
    data, forced = rerun.replay.data, rerun.replay.forced
    if data.tick is None:
        return None
    in_race = np.zeros(len(data), bool)
    in_race[watched[~forced[watcher]]] = True
    if (in_race & forced).any():
        say_once(
            "Choices that stay as they were are made first, on tick 0, before the others race."
        )
    ticks = np.where(forced, np.where(in_race, 0.0, data.tick), raced)
    return np.where(data.choice == MISSED, np.nan, ticks)
