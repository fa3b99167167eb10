"""Who chose what, and what they had seen: the one form in which models meet data."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sociallearn.support.arrays import Bools, Floats, Ints

MISSED = -1


@dataclass(frozen=True, eq=False)
class Demonstrations:
    """Every choice that was seen. Row r saw the entries from `start[r]` up to `start[r + 1]`."""

    start: Ints
    choice: Ints
    attributes: Mapping[str, Floats]


@dataclass(frozen=True, eq=False)
class Choices:
    """One row for each trial, ordered by individual, then block, then time.

    `table` holds the columns that formulas may use, numeric or categorical, and always
    `individual` (categorical) and `trial`. It holds `session` where individuals interact: those
    with different sessions never saw each other.
    """

    table: pd.DataFrame
    options: tuple[str, ...]
    choice: Ints  # an index into `options`, or MISSED
    payoff: Floats  # times payoff_scale; 0 on a missed trial
    starts: Bools  # the first row of an individual or of a block
    position: Ints  # the individual's n-th trial since `starts`, from 1; missed trials count
    fitted: Bools  # False: the individual learns from the row, but it adds no likelihood
    source_row: Ints  # the row in the user's file, for messages
    counts: Floats | None = None  # (rows, options); None for data without social information
    cues: Mapping[str, Floats] = field(default_factory=dict)  # each (rows, options)
    demonstrations: Demonstrations | None = None  # None where only counts are known

    def __len__(self) -> int:
        return len(self.choice)

    @property
    def individuals(self) -> tuple[str, ...]:
        return tuple(self.table["individual"].cat.categories)

    @property
    def individual(self) -> Ints:
        return np.asarray(self.table["individual"].cat.codes, dtype=np.int64)

    @property
    def scored(self) -> Bools:
        """The rows that enter the likelihood."""
        return self.fitted & (self.choice != MISSED)
