"""Choices that are seen within their own trial, by those who have yet to choose."""

from dataclasses import replace

import numpy as np
import pandas as pd

from sociallearn.data.choices import MISSED, TICK, WHO, Demonstrations
from sociallearn.data.labels import find
from sociallearn.data.seen.sightings import Sightings, arenas
from sociallearn.data.times import moments
from sociallearn.data.trials import Trials
from sociallearn.support.arrays import Bools, Floats, Ints


def read_ticks(trials: Trials) -> Floats:
    """When each choice was made within its trial. It is NaN for a missed trial."""
    column, made = str(trials.spec.within_trial), np.flatnonzero(trials.made)
    tick = np.full(len(trials), np.nan)
    tick[made] = moments(trials.sheet.only(column).take(made), (column,), None)[0]
    return tick


def same_trial(trials: Trials, tick: Floats) -> tuple[Sightings, Sightings]:
    """Those whom each row watched and who chose before it, and all whom it watched, by tick.

    Those who tie did not see each other. One who missed the trial saw everyone.
    """
    step = np.unique(trials.clocks["trial"], return_inverse=True)[1]
    moment = arenas(trials, trials.group) * (step.max() + 1) + step
    moment = np.unique(moment, return_inverse=True)[1]
    if trials.spec.neighbours:
        view, (seen_in, events) = np.arange(len(trials)), _neighbours(trials, moment)
    else:  # a whole group shares one view
        events = np.flatnonzero(trials.made)
        view, seen_in = moment, moment[events]
    rank = np.unique(np.nan_to_num(tick, nan=np.inf), return_inverse=True)[1]
    width = rank.max() + 1
    keys = seen_in * width + rank[events]
    order = np.argsort(keys, kind="stable")
    first, own, last = (np.searchsorted(keys[order], view * width + n) for n in (0, rank, width))
    events = events[order]
    return Sightings(trials, events, first, own), Sightings(trials, events, first, last)


def with_ticks(seen: Demonstrations, ticks: Floats) -> Demonstrations:
    return replace(seen, attributes={**seen.attributes, TICK: ticks})


def came_first(companions: Demonstrations, tick: Floats) -> Bools:
    """Whether each companion chose before the row that watched it."""
    return ~(companions.attributes[TICK] >= tick[companions.watcher])


def earlier(companions: Demonstrations, tick: Floats) -> Demonstrations:
    """What each row had seen when it chose."""
    kept = came_first(companions, tick)
    found = companions.at(kept, np.append(0, np.cumsum(kept))[companions.start])
    return replace(
        found, attributes={name: x for name, x in found.attributes.items() if name != TICK}
    )


def _neighbours(trials: Trials, moment: Ints) -> tuple[Ints, Ints]:
    """Each row that names a neighbour, and the row of that neighbour's choice."""
    sheet, people = trials.sheet, trials.individuals.categories
    rows, pairs = pd.Index(moment * len(people) + trials.individual), []
    for column in trials.spec.neighbours[WHO]:
        names = sheet.labels(column, needed=False)
        who = find(names, people, trials.spec.any_case)
        sheet.refuse((who < 0) & (names.codes >= 0), column, "{} is not one of the individuals.")
        row = np.where(who < 0, -1, rows.get_indexer(moment * len(people) + who))
        watcher = np.flatnonzero((row >= 0) & (trials.choice[row] != MISSED))
        pairs.append(watcher * len(trials) + row[watcher])
    return np.divmod(np.unique(np.concatenate(pairs)), len(trials))
