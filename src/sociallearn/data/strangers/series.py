"""An individual's trials in one block, laid out so that they can be set beside another's."""

from functools import cached_property

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices, named_by
from sociallearn.support.arrays import Ints


class Series:
    """`community` says, for each row, who could have seen whom."""

    def __init__(self, data: Choices, community: Ints) -> None:
        self.data, self._layout = data, data.description.get("layout")
        self.of_row: Ints = np.cumsum(data.starts) - 1
        self.first: Ints = np.flatnonzero(data.starts)
        self.ends: Ints = np.append(self.first[1:], len(data))
        self.community: Ints = community[self.first]
        self.block: Ints = self.of_row - self.of_row[data.first_rows][data.individual]

    def __len__(self) -> int:
        return len(self.first)

    def codes(self, columns: list[str], *others: Ints) -> Ints:
        """A number for each combination of these columns and other values of the rows."""
        table = self.data.table[list(dict.fromkeys(columns))]
        keys = [*(table[name] for name in table), *others, np.zeros(len(table))]
        return np.asarray(table.groupby(keys, observed=True, dropna=False).ngroup(), np.int64)

    @cached_property
    def group(self) -> Ints:
        """A number for each set of rows that shared a task: a group's, in one block."""
        columns = [*named_by(self.data, "group", "block"), *{"group"} & {*self.data.table}]
        return self.codes(columns, self.community[self.of_row])

    @cached_property
    def step(self) -> Ints:
        """The place of each trial in its block, the same for all who met it at the same stage.

        It counts within phases if those are known, since a phase may end at a criterion. Otherwise
        it counts from the community's first trial, so that latecomers keep their place. Where
        trials are not numbered one by one, it is one's own count of them.
        """
        data, table = self.data, self.data.table
        together = self.codes(named_by(data, "block"), self.community[self.of_row])
        for names in (["phase", "phase_trial"], ["trial"]) if self._is_numbered() else ():
            clock = table.reindex(columns=names).select_dtypes("number").dropna(axis=1)
            if list(clock) == names:
                start = clock[names[0]].groupby(together).transform("min")
                step = self.codes([], clock[names[0]] - start, *(clock[x] for x in names[1:]))
                if (np.diff(step)[~data.starts[1:]] > 0).all():
                    return step
        return data.position - 1

    def rows_at(self, series: Ints, steps: Ints) -> Ints:
        """(series, steps): the row, or -1 if that series has no such trial."""
        wanted = series[:, None] * len(self.data) + steps
        # Most series skip no trial, so a row's place can be guessed, and few need a search.
        first = self.first[series, None]
        found = (first + steps - self.step[first]).clip(0, len(self.data) - 1)
        wrong = self._keys[found] != wanted
        found[wrong] = np.searchsorted(self._keys[:-1], wanted[wrong])
        return np.where(self._keys[found] == wanted, found, -1)

    def prolonged(self, series: Ints, rows: Ints) -> Ints:
        """In a log some act far more often than others, so a series that has ended goes through
        its later half again. `rows` are from `rows_at`."""
        if self._layout != "log":
            return rows
        half = (self.ends - self.first + 1)[series, None] // 2
        again = self.ends[series, None] - half + np.arange(rows.shape[1]) % half
        return np.where(rows < 0, again, rows)

    def _is_numbered(self) -> bool:
        trial = self.data.table["trial"]
        if self._layout in ("log", "observed") or not pd.api.types.is_numeric_dtype(trial):
            return False
        gaps = np.diff(trial.to_numpy(float))[~self.data.starts[1:]]
        return bool(len(gaps) and (self._layout == "group" or np.median(gaps) == 1))

    @cached_property
    def _keys(self) -> Ints:
        return self.of_row * len(self.data) + self.step
