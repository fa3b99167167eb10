"""Times that contradict each other, or that leave out the day."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sociallearn.data import names
from sociallearn.data.cells import TEXT
from sociallearn.data.doubts.doubt import Doubt, line
from sociallearn.data.doubts.reading import Reading, first_in_file
from sociallearn.data.grouping import changes
from sociallearn.data.times import DAY
from sociallearn.data.trials import clock_columns
from sociallearn.data.wording import counted
from sociallearn.support.arrays import Floats, Ints

_OFFSET = r":\d\d(\.\d+)? ?(Z|UTC|[+-]\d\d(:?\d\d)?)$"
_NO_DATE = pd.Timestamp("1900-01-01").value / 1e3  # the day that a clock time alone is given
_FEW = 0.01  # of the rows


def mixed_offsets(reading: Reading) -> Iterator[Doubt]:
    trials = reading.trials
    for column in (clock_columns(trials.spec)[key][-1] for key in sorted(trials.dated)):
        if (cells := trials.sheet[column]).dtype != TEXT:
            continue
        text = pa.array(cells)
        if len(pc.unique(pc.binary_length(text))) == 1:  # far quicker than the search below
            continue
        zoned = np.asarray(pc.match_substring_regex(text, _OFFSET))
        if zoned.any() and not zoned.all():
            a, b = (first_in_file(reading.choices, np.flatnonzero(n)) for n in (zoned, ~zoned))
            evidence = (
                f"In {column!r}, {counted(zoned.sum(), 'time')} with a time zone, such as "
                f"{reading.cell(a, column)} in {reading.at(a)}, stand beside {(~zoned).sum():,} "
                f"without, such as {reading.cell(b, column)} in {reading.at(b)}. Those without "
                "were taken as UTC."
            )
            remedy = "If they are local times, give every time its offset in the file, or none."
            yield Doubt("mixed-offsets", evidence, remedy, serious=True)


def disagreeing(reading: Reading) -> Iterator[Doubt]:
    """The first clock decides the order. A later one that counts every row should agree."""
    spec, trials = reading.spec, reading.trials
    if _lacks_date(reading) or not (found := _first_contradiction(reading)):
        return
    key, a, b, moved = found
    columns = clock_columns(spec)
    main, other = columns[trials.main_clock], columns[key]
    evidence = (
        f"{main[0]!r} puts {reading.at(a)} before {reading.at(b)}, with {reading.cell(a, *main)} "
        f"and {reading.cell(b, *main)}, but {other[0]!r} puts it after, with "
        f"{reading.cell(a, *other)} and {reading.cell(b, *other)}. They disagree about "
        f"{counted(moved, 'row')}, and {main[0]!r} was followed."
    )
    remedy = (
        f"If {other[0]!r} is right, correct {main[0]!r} in the file, or leave out the key "
        f"{trials.main_clock}."
    )
    yield Doubt("clocks-disagree", evidence, remedy, serious=moved > _FEW * len(trials))


def _first_contradiction(reading: Reading) -> tuple[str, int, int, int] | None:
    """The clock that disagrees with the main one. Only `order` may count across individuals."""
    trials = reading.trials
    for key in list(trials.clocks)[1:]:
        across = key == "order" and reading.spec.layout == "log"
        scopes = [_together(reading)] if across else []
        if (np.diff(trials.clocks[key]) < 0)[~trials.starts[1:]].any():
            scopes.append(np.cumsum(trials.starts, dtype=np.int64))
        for scope in scopes:
            if found := _contradiction(scope, trials.clocks[trials.main_clock], trials.clocks[key]):
                return key, *found
    return None


def _together(reading: Reading) -> Ints:
    """A code for the rows whose order among each other matters."""
    trials, community = reading.trials, reading.choices.community
    alone = reading.spec.layout != "log"
    together = trials.individual if alone or community is None else community
    return np.asarray(together * (trials.block.max() + 1) + trials.block)


def _contradiction(scope: Ints, time: Floats, count: Floats) -> tuple[int, int, int] | None:
    """Two rows of a scope whose count falls as time goes on, and how many are out of place.

    A count that starts again, each day say, only breaks ties and contradicts nothing.
    """
    by_count = np.argsort(count)
    small = scope.astype(np.min_scalar_type(scope.max()))  # which NumPy sorts in linear time
    by_count = by_count[np.argsort(small[by_count], kind="stable")]
    follows = ~changes(scope[by_count])
    back = follows & (np.diff(time[by_count], prepend=0) < 0)
    if not back.any() or (follows & ~changes(count[by_count])).mean() > _FEW:
        return None
    place = np.lexsort((time[by_count], scope[by_count]))
    # One row out of place moves each of its neighbours by a single step.
    moved = max(int((np.abs(place - np.arange(len(place))) > back.sum()).sum()), int(back.sum()))
    row = int(np.argmax(back))
    return int(by_count[row]), int(by_count[row - 1]), moved


def _lacks_date(reading: Reading) -> bool:
    time = reading.trials.clocks.get("time")
    if time is None or "time" not in reading.trials.dated:
        return False
    return bool(time.min() >= _NO_DATE and time.max() < _NO_DATE + DAY)


def no_date(reading: Reading) -> Iterator[Doubt]:
    """Clock times alone are taken to be on one day, which another column or the order may belie."""
    if not _lacks_date(reading):
        return
    time, scope = reading.spec.time, _together(reading)
    opening = f"{time[0]!r} holds times without a date, so all were taken to be on one day."
    remedy = 'If there are several days, add a column of dates, as in time = ["date", "clock"].'
    for name in _date_columns(reading):
        codes = pd.Series(reading.codes(name)).replace(-1, np.nan)
        if (days := codes.groupby(scope).nunique().max()) > 1:
            evidence = (
                f"{opening} But {name!r} has up to {days:,} values among the same individuals."
            )
            if _holds_dates(reading, name):
                lines = (line("time", [name, *time]),)
                yield Doubt("no-date", evidence, "If those are the days, add them:", lines, True)
            else:
                yield Doubt("no-date", evidence, remedy, serious=True)
            return
    found = _first_contradiction(reading)
    if pair := found[1:3] if found else _new_day_in_file(reading, scope):
        later, earlier = pair
        evidence = (
            f"{opening} But the clock goes back from {reading.cell(earlier, *time)} in "
            f"{reading.at(earlier)} to {reading.cell(later, *time)} in {reading.at(later)}."
        )
        yield Doubt("no-date", evidence, remedy, serious=True)


def _new_day_in_file(reading: Reading, scope: Ints) -> tuple[int, int] | None:
    """A row and the one before it, where a file that is mostly in order goes back by hours."""
    trials = reading.trials
    order = np.lexsort((trials.sheet.rows, scope))
    if changes(trials.individual[order]).sum() <= trials.starts.sum():
        scope = trials.individual  # the file lists one individual after another
    steps = np.diff(trials.clocks["time"][order], prepend=0)
    follows = ~changes(scope[order], trials.block[order])
    back = follows & (steps < -DAY / 24)
    if not back.any() or (follows & (steps < 0)).sum() > max(1, 0.35 * follows.sum()):
        return None
    row = int(np.argmax(back))
    return int(order[row]), int(order[row - 1])


def _date_columns(reading: Reading) -> list[str]:
    """Those that hold dates come before those that are only named so. Birthdays never change."""
    found = [
        name
        for name in reading.trials.sheet.columns
        if name not in reading.spec.time
        and (names.topic(name) in names.DATES or _holds_dates(reading, name))
        and (
            names.topic(name) in {"date", "day"}
            or not reading.choices.is_trait(reading.codes(name))
        )
    ]
    return sorted(found, key=lambda name: not _holds_dates(reading, name))


def _holds_dates(reading: Reading, column: str) -> bool:
    cells = reading.trials.sheet[column].head(100).dropna().astype(str)
    date = r"\d{1,4}([-/. ])(\d{1,2}|[A-Za-z]{3,9})[-/. ]\d{1,4}( 00:00:00)?"
    return bool(len(cells) and cells.str.fullmatch(date).all())
