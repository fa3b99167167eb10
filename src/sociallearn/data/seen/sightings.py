"""Who saw which rows, held as ranges so that memory does not grow with the size of a window."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.choices import REPEATED, Demonstrations
from sociallearn.data.seen.columns import totals
from sociallearn.data.trials import Trials
from sociallearn.support.arrays import Bools, Floats, Ints

PairValue = Callable[[Ints, Ints], Floats]  # of the row that saw and the row seen

_CHUNK = 1 << 20


@dataclass(frozen=True, eq=False)
class Sightings:
    """Row r saw the rows `events[first[r]:last[r]]`, less its individual's own if `skip_own`."""

    trials: Trials
    events: Ints
    first: Ints
    last: Ints
    skip_own: bool = True

    @property
    def size(self) -> int:
        _, first, last = self._own
        return int((self.last - self.first).sum() - (last - first).sum())

    @cached_property
    def _own(self) -> tuple[Ints, Ints, Ints]:
        """The events sorted by who acted, and the range of them that each row must leave out."""
        if not self.skip_own:
            nothing = np.zeros_like(self.first)
            return self.events[:0], nothing, nothing
        individual, n = self.trials.individual, len(self.events) + 1
        keys = np.sort(individual[self.events] * n + np.arange(n - 1))
        first, last = (
            np.searchsorted(keys, individual * n + end) for end in (self.first, self.last)
        )
        return self.events[keys % n], first, last

    def totals(self, values: Floats | None = None) -> Floats:
        """For each row and option, the number of choices seen or the sum of their rows' values."""
        result = np.zeros((len(self.trials), len(self.trials.options)))
        for sign, (events, first, last) in (
            (1, (self.events, self.first, self.last)),
            (-1, self._own),
        ):
            choice, weight = self.trials.choice[events], 1.0 if values is None else values[events]
            running = np.zeros(len(events) + 1)
            for option in range(result.shape[1]):
                np.cumsum((choice == option) * weight, out=running[1:])
                result[:, option] += sign * (running[last] - running[first])
        return result

    def in_view(self) -> Bools:
        """The rows that fall in some range."""
        n = len(self.events) + 1
        depth = np.cumsum(
            np.bincount(self.first, minlength=n) - np.bincount(self.last, minlength=n)
        )
        return np.bincount(self.events[depth[:-1] > 0], minlength=len(self.trials)) > 0

    def one_by_one(self, mark_repeats: bool = False) -> Iterator[tuple[Ints, Ints, Demonstrations]]:
        """For successive runs of rows: the row that saw, the row seen, and their choices."""
        individual, lengths = self.trials.individual, self.last - self.first
        ends, held = np.cumsum(lengths), self._held_before() if mark_repeats else None
        cuts = np.searchsorted(ends, np.arange(_CHUNK, ends[-1], _CHUNK))
        for rows in np.split(np.arange(len(lengths)), np.unique(cuts[cuts > 0])):
            watcher = np.repeat(rows, lengths[rows])
            shift = np.repeat(self.last[rows] - np.cumsum(lengths[rows]), lengths[rows])
            event = np.arange(len(watcher)) + shift
            if self.skip_own:
                other = individual[watcher] != individual[self.events[event]]
                watcher, event = watcher[other], event[other]
            seen = self.events[event]
            marks: dict[str, Any] = {} if held is None else {REPEATED: event < held[watcher]}
            start = np.searchsorted(watcher, np.append(rows, rows[-1] + 1))
            yield watcher, seen, Demonstrations(start, self.trials.choice[seen], marks)

    def _held_before(self) -> Ints:
        """How far into `events` the individual's earlier rows in the same place reached."""
        trials = self.trials
        place = [np.cumsum(trials.starts), trials.group * self.skip_own]
        return np.asarray(pd.Series(self.last).groupby(place).shift(fill_value=0))

    def pair_totals(self, value_of: PairValue) -> Floats:
        n_options = len(self.trials.options)
        return np.concatenate(
            [totals(part, n_options, value_of(*pair)) for *pair, part in self.one_by_one()]
        )


def previous_trial(trials: Trials) -> Sightings:
    """Each row sees those who were in its group, and its block, on the trial just before."""
    steps = trials.steps()
    # Gaps are closed up to 2, so that the key below cannot overflow.
    levels, level = np.unique(steps, return_inverse=True)
    step = np.cumsum(np.minimum(np.diff(levels, prepend=levels[0] - 1), 2))[level]
    key = arenas(trials, trials.group) * (step.max() + 1) + step
    events = np.flatnonzero(trials.made)
    events = events[np.argsort(key[events], kind="stable")]
    keys = key[events]
    return Sightings(trials, events, np.searchsorted(keys, key - 1), np.searchsorted(keys, key))


def arenas(trials: Trials, place: Ints) -> Ints:
    """A small code for each combination of `place` and block."""
    return np.unique(place * (trials.block.max() + 1) + trials.block, return_inverse=True)[1]
