"""Rows that are in the data twice, as when a log is pasted in again or a file is copied."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.data.doubts.doubt import Doubt
from sociallearn.data.doubts.reading import Reading
from sociallearn.data.grouping import changes, codes_of
from sociallearn.support.arrays import Bools, Ints

_RUN = 5  # different rows, one after another
_REMEDY = "If they were entered twice, remove the copies from the data."


def repeated_rows(reading: Reading) -> Iterator[Doubt]:
    """With `trial` or `order`, a repeated row has been refused already."""
    if reading.spec.trial or reading.spec.order:
        return
    copies, originals = (
        _at_same_time(reading) if reading.spec.time else _in_sequence(reading.choices)
    )
    if len(copies):
        first = np.argmin(reading.choices.source_row[copies])
        same = "individual, time, " if reading.spec.time else "individual, "
        evidence = (
            f"{len(copies):,} rows repeat earlier ones in {same}choice and payoff. "
            f"The first is {reading.at(copies[first])}, which repeats "
            f"{reading.choices.place(originals[first])}."
        )
        yield Doubt("repeated-rows", evidence, _REMEDY, serious=True)


def _at_same_time(reading: Reading) -> tuple[Ints, Ints]:
    """A coarse clock gives equal rows by chance, but not all of them, nor a run of them."""
    choices, trials = reading.choices, reading.trials
    nothing = np.empty(0, np.int64)
    opens = trials.starts | changes(trials.clocks["time"])
    tied = np.flatnonzero(~opens | ~np.append(opens[1:], True))
    if not len(tied):
        return nothing, nothing
    content = np.cumsum(opens), trials.group, choices.choice, choices.payoff
    kind = codes_of(*(each[tied] for each in content))
    times = np.bincount(kind)
    again = np.diff(np.maximum.accumulate(kind), prepend=-1) == 0
    copies, originals = tied[again], tied[~again][kind[again]]
    if len(tied) == len(trials) and np.gcd.reduce(times) > 1 and np.ptp(trials.clocks["time"]):
        below = choices.source_row[copies].min() > choices.source_row[originals].max()
        if below or len(times) >= 4 * _RUN:
            return copies, originals
    order = np.argsort(choices.source_row[copies])
    copy, original = (choices.source_row[rows[order]] for rows in (copies, originals))
    run = np.cumsum((np.diff(copy, prepend=-1) != 1) | (np.diff(original, prepend=-1) != 1))
    # Within one moment, a few choices in a row can come round again by chance.
    moments = np.bincount(run, changes(trials.clocks["time"][copies[order]], run))
    long = order[(moments >= _RUN)[run]]
    return copies[long], originals[long]


def _in_sequence(choices: Choices) -> tuple[Ints, Ints]:
    """Individuals whose second half is their first half again."""
    first = np.flatnonzero(choices.starts)
    length = np.diff(first, append=len(choices))
    half = np.repeat(np.where(length % 2, 0, length // 2), length)
    copies = np.flatnonzero((choices.position > half) & (half > 0))
    originals, run = copies - half[copies], np.cumsum(choices.starts)[copies] - 1
    same = np.bincount(run, _differ(choices, copies, originals), len(first)) == 0
    # Someone who keeps to one option, or takes turns, repeats itself too.
    irregular = _differ(choices, copies, copies - 1) & _differ(choices, copies, copies - 2)
    surprises = np.bincount(run, irregular, len(first)) * same
    everyone = same.all() and not (length % 2).any() and len(first) > 1 and surprises.sum() >= 8
    varied = len(np.unique(choices.payoff[copies[same[run]]])) > 2 * len(choices.options)
    twice = (same if everyone else surprises >= 12 if varied else np.zeros_like(same))[run]
    return copies[twice], originals[twice]


def repeated_individuals(reading: Reading) -> Iterator[Doubt]:
    """Two names with the same record, too long and varied for that to be chance."""
    choices = reading.choices
    first = choices.first_rows
    length = np.diff(first, append=len(choices))
    weights = np.sqrt(choices.position + 0.5)
    switches = np.add.reduceat(changes(choices.choice), first, dtype=np.int64)
    totals = [np.add.reduceat(each * weights, first) for each in (choices.payoff, choices.choice)]
    kind = pd.Series(codes_of(length, switches, *totals))[switches >= 10]
    for copy in kind.index[kind.duplicated()][:20]:
        original = kind.index[kind == kind[copy]][0]
        a, b = (np.arange(first[each], first[each] + length[each]) for each in (original, copy))
        varied = len(np.unique(choices.payoff[a])) > 2 * len(choices.options)
        if varied and not _differ(choices, a, b).any():
            evidence = (
                f"The individuals of {reading.at(a[0])} and {reading.at(b[0])} have the same "
                f"choices and payoffs on all {len(a):,} trials."
            )
            yield Doubt("repeated-rows", evidence, _REMEDY, serious=True)
            return


def _differ(choices: Choices, a: Ints, b: Ints) -> Bools:
    choice, payoff = choices.choice, choices.payoff
    return np.asarray((choice[a] != choice[b]) | (payoff[a] != payoff[b]))
