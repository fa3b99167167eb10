"""An individual's trials in one block, laid out so that they can be set beside another's."""

from functools import cached_property

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.data.spec import texts_in
from sociallearn.support.arrays import Ints


class Series:
    """`community` says, for each row, who could have seen whom."""

    def __init__(self, data: Choices, community: Ints) -> None:
        self.data = data
        self.of_row: Ints = np.cumsum(data.starts) - 1
        self.first: Ints = np.flatnonzero(data.starts)
        self.ends: Ints = np.append(self.first[1:], len(data))
        self.community: Ints = community[self.first]
        self.block: Ints = self.of_row - self.of_row[data.first_rows][data.individual]

    def __len__(self) -> int:
        return len(self.first)

    def named(self, key: str) -> list[str]:
        """The columns that a key of [data] names."""
        names = texts_in([self.data.description.get("data", {}).get(key)])
        return [name for name in names if name in self.data.table]

    def codes(self, columns: list[str], *others: Ints) -> Ints:
        """A number for each combination of these columns and other values of the rows."""
        table = self.data.table[list(dict.fromkeys(columns))]
        keys = [*(table[name] for name in table), *others, np.zeros(len(table))]
        return np.asarray(table.groupby(keys, observed=True, dropna=False).ngroup(), np.int64)

    @cached_property
    def group(self) -> Ints:
        """A number for each set of rows that shared a task: a group's, in one block."""
        columns = [*self.named("group"), *self.named("block"), *{"group"} & {*self.data.table}]
        return self.codes(columns, self.community[self.of_row])

    @cached_property
    def step(self) -> Ints:
        """Trials since the block began in one's community, so that latecomers keep their place.

        Where trials are not numbered one by one, it is one's own count of them. So it is in a log,
        and where demonstrations have numbers too.
        """
        data, trial = self.data, self.data.table["trial"]
        if data.description.get("layout") in ("log", "observed"):
            return data.position - 1
        if not pd.api.types.is_numeric_dtype(trial) or trial.isna().any():
            return data.position - 1
        gaps = np.diff(trial.to_numpy(float))[~data.starts[1:]]
        if not len(gaps) or gaps.min() < 1 or np.median(gaps) != 1:
            return data.position - 1
        together = self.codes(self.named("block"), self.community[self.of_row])
        elapsed = trial - trial.groupby(together).transform("min")
        return np.unique(elapsed.to_numpy(float), return_inverse=True)[1]

    def rows_at(self, series: Ints, steps: Ints) -> Ints:
        """(series, steps): the row, or -1 if that series has no such trial."""
        wanted = series[:, None] * len(self.data) + steps
        found = np.minimum(np.searchsorted(self._keys, wanted), len(self.data) - 1)
        return np.where(self._keys[found] == wanted, found, -1)

    @cached_property
    def _keys(self) -> Ints:
        return self.of_row * len(self.data) + self.step
