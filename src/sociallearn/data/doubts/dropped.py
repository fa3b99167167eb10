"""Rows that are not there: removed by keep_rows although others saw them, or never written."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from sociallearn.data import names
from sociallearn.data.derived import with_columns
from sociallearn.data.doubts.doubt import Doubt, line
from sociallearn.data.doubts.reading import Reading
from sociallearn.data.grouping import changes
from sociallearn.data.labels import find
from sociallearn.data.seen.audience import watchers_in
from sociallearn.data.sheet import Sheet, place_of
from sociallearn.data.trials import clock_columns, read_clock
from sociallearn.data.wording import counted, listed, quoted
from sociallearn.support.arrays import Bools, Ints
from sociallearn.support.errors import InputError

_MANY = 0.1  # of the rows that stay


def dropped_demonstrators(reading: Reading) -> Iterator[Doubt]:
    spec, trials = reading.spec, reading.trials
    if spec.layout not in ("group", "log") or len(reading.whole) == len(trials):
        return
    try:
        gone = _dropped_choices(reading)
        gone = gone.take(np.flatnonzero(_in_view(reading, gone))) if len(gone) else gone
    except InputError:  # rows that never happened may hold anything, and then nobody saw them
        return
    if not len(gone):
        return
    who = gone.key(spec.individual)
    left = find(who.categories, trials.individuals.categories, spec.any_case) < 0
    row = int(np.argmax(left[who.codes]))
    place = place_of(int(gone.rows[row]), reading.choices.description["parts"])
    whole = f", among them every row of {counted(left.sum(), 'individual')}" * bool(left.any())
    evidence = (
        f"keep_rows removes {counted(len(gone), 'choice')} that those who stay had seen{whole}. "
        f"One is {place} ({quoted(who[row])}). The others are then fitted as if they had not "
        "seen them."
    )
    rule = f"({spec.fit_only}) and ({spec.keep_rows})" if spec.fit_only else spec.keep_rows
    remedy = "If these choices were made and seen, write this in place of keep_rows:"
    # In a log, single rows are often dropped because they are another kind of event.
    serious = left.any() or (spec.layout == "group" and len(gone) > _MANY * len(trials))
    yield Doubt("dropped-demonstrators", evidence, remedy, (line("fit_only", rule),), bool(serious))


def empty_files(reading: Reading) -> Iterator[Doubt]:
    if not (parts := reading.choices.description["parts"]):
        return
    held = np.unique(np.searchsorted([before for before, _ in parts], reading.whole.rows) - 1)
    files = [name.partition(",")[0] for _, name in parts]
    empty = {name for name in files if name.startswith("file")} - {files[each] for each in held}
    if empty:
        which = listed([name for name in dict.fromkeys(files) if name in empty])
        yield Doubt("empty-file", f"In the order of their names, these have no rows: {which}.")


def _places(reading: Reading) -> list[str]:
    """The columns in which rows must agree to have met, whether the study names them or not."""
    spec = reading.spec
    topics = {*names.SESSIONS, *names.SITES, *(() if spec.group else names.GROUPS)}
    unnamed = [n for n in reading.columns_about(topics) if reading.trials.sheet[n].notna().all()]
    return list(dict.fromkeys([*spec.group, *spec.block, *unnamed]))


def _clock(reading: Reading) -> str:
    return "trial" if reading.spec.layout == "group" else reading.trials.main_clock


def _dropped_choices(reading: Reading) -> Sheet:
    """The dropped rows that say who chose which option, where and when."""
    spec, whole = reading.spec, reading.whole
    clock = clock_columns(spec)[_clock(reading)]
    needed = [*spec.individual, spec.choice, *_places(reading), *clock]
    if any(name in spec.columns for name in (*needed, *spec.audience)):
        whole, _ = with_columns(whole, spec, spec.columns)
    kept = np.zeros(whole.rows.max() + 1, dtype=bool)
    kept[reading.trials.sheet.rows] = True
    gone = whole.only(*needed, *spec.audience).take(np.flatnonzero(~kept[whole.rows]))
    real = find(gone.labels(spec.choice, needed=False), reading.trials.options, True) >= 0
    complete = np.all([real, *(gone[name].notna() for name in needed)], axis=0)
    return gone.take(np.flatnonzero(complete))


def _in_view(reading: Reading, gone: Sheet) -> Bools:
    spec, trials = reading.spec, reading.trials
    if spec.audience:
        return _watched(reading, gone)
    places = _places(reading)
    unnamed = [reading.codes(name) for name in places if name not in (*spec.group, *spec.block)]
    stay, went = _matched(reading, gone, places, changes(trials.group, trials.block, *unnamed))
    if (went < 0).all():
        return went >= 0
    time, then = trials.clocks[_clock(reading)], read_clock(gone, spec, _clock(reading))[0]
    if spec.layout == "log":
        ends = pd.Series(time).groupby(stay).agg(["min", "max"]).reindex(went).to_numpy()
        return np.asarray((ends[:, 0] <= then) & (then < ends[:, 1]))
    step = pd.factorize(np.concatenate([time, then]))[0]
    size, step_stay, step_went = step.max() + 1, step[: len(time)], step[len(time) :]
    together = (went >= 0) & np.isin(went * size + step_went, stay * size + step_stay)
    # A practice trial may have the number of a real one, in which its individual is still there.
    stay, went = _matched(reading, gone, [*spec.individual, *spec.block], trials.starts)
    return np.asarray(together & ~np.isin(went * size + step_went, stay * size + step_stay))


def _matched(
    reading: Reading, gone: Sheet, columns: Sequence[str], new: Bools
) -> tuple[Ints, Ints]:
    """The columns' joint label as a code on the rows that stay, where it changes only on `new`
    rows, and as the same code or -1 on those that went."""
    stay = reading.trials.sheet.only(*columns).take(np.flatnonzero(new)).key(columns)
    went = find(gone.key(columns), stay.categories, reading.spec.any_case)
    return stay.codes.astype(np.int64)[np.cumsum(new) - 1], went


def _watched(reading: Reading, gone: Sheet) -> Bools:
    actors, watched = reading.trials.individuals.categories, np.zeros(len(gone), dtype=bool)
    for column in reading.spec.audience:
        cells = gone.labels(column, needed=False)
        cell, watchers = watchers_in(cells, actors)
        watched |= np.isin(cells.codes, cell[find(watchers, actors, True) >= 0])
    return watched
