"""In a log without an audience, individuals see what happened before they were there."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from sociallearn.data import names
from sociallearn.data.doubts.doubt import Doubt, line
from sociallearn.data.doubts.reading import Reading, first_in_file
from sociallearn.data.spec import FIRST_ROW
from sociallearn.data.times import DAY
from sociallearn.data.trials import clock_columns
from sociallearn.data.wording import counted

_ARRIVAL = re.compile(r"arriv|joined|immigra|entered|entry|first (seen|day|present)|present from")
_BY_CHANCE = 1e-3
_SILENCE = 20  # times the usual gap between events


def late_arrival(reading: Reading) -> Iterator[Doubt]:
    """Taking a while to act is ordinary. Starting at full pace late in the log is not, nor is
    seeing back across a long silence."""
    spec, trials, sightings = reading.spec, reading.trials, reading.seen.sightings
    if (
        spec.layout != "log"
        or spec.audience
        or not sightings
        or (spec.present and spec.present.since)
    ):
        return
    time, first = trials.clocks[trials.main_clock], reading.choices.first_rows
    began, ended = np.minimum.reduceat(time, first), np.maximum.reduceat(time, first)
    sees = (sightings.first < sightings.last)[first] & (time[first] == began)
    if not sees.any():
        return
    oldest = sightings.events[np.where(sees, sightings.first[first], 0)]
    back = np.where(sees, began - time[oldest], 0)
    by_group = pd.DataFrame({"began": began, "ended": ended}).groupby(trials.group[first])
    span = (by_group["ended"].transform("max") - by_group["began"].transform("min")).to_numpy()
    long = sees & (back >= span / 4)
    if trials.main_clock in trials.dated:
        long = (long & (back > DAY)) | (back > 30 * DAY)
    if not long.any():
        return
    # The chance that none of its rows would fall so early, had it been there at the same pace.
    rows = np.diff(first, append=len(trials))
    chance = ((ended - began) / np.where(long, ended - began + back, np.inf)) ** (rows - 1)
    sudden = (chance * len(first) < _BY_CHANCE) & (ended > began)
    silence = began - time[sightings.events[sightings.last[first] - 1]]
    usual = np.median(np.diff(np.unique(time)))
    late = np.flatnonzero(long & (sudden | (silence > np.maximum(back / 2, _SILENCE * usual))))
    if not len(late):
        return
    worst = late[np.argmax(back[late])]
    row, columns = first[worst], clock_columns(spec)[trials.main_clock]
    evidence = (
        f"An individual first appears in {reading.at(row)}, at {reading.cell(row, *columns)}, "
        f"and there sees events from as early as {reading.cell(oldest[worst], *columns)}, in "
        f"{reading.at(oldest[worst])}. In all, {counted(len(late), 'individual')} would have "
        "watched for so long before acting."
    )
    given = [name for name in trials.sheet.columns if _ARRIVAL.search(" ".join(names.words(name)))]
    until = {"until": spec.present.until} if spec.present else {}
    remedy = "If they were not there yet, say when each arrived:"
    lines = (line("present", {"from": given[0] if given else FIRST_ROW, **until}),)
    yield Doubt("late-arrival", evidence, remedy, lines, True)


def acts_while_absent(reading: Reading) -> Iterator[Doubt]:
    presence, trials = reading.seen.presence, reading.trials
    if presence is None:
        return
    time = trials.clocks[trials.main_clock]
    if len(rows := np.flatnonzero((time < presence.since) | (time > presence.until))):
        evidence = (
            f"In {counted(len(rows), 'row')}, an individual acts outside the span in which it was "
            f"present, first in {reading.at(first_in_file(reading.choices, rows))}."
        )
        remedy = "Check that the columns of present are on the same clock as the log."
        yield Doubt("not-present", evidence, remedy, serious=len(rows) > len(trials) / 2)
