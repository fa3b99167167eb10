"""Who chose what, and what they had seen: the one form in which models meet data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.sheet import place_of
from sociallearn.data.spec import texts_in
from sociallearn.support.arrays import Bools, Floats, Ints

MISSED = -1
OUTSIDE = -1  # the source of a demonstration that is on none of the rows
# Attributes of demonstrations that have one meaning in all data.
PAYOFF = "payoff"  # as in the file, without payoff_scale; NaN where not shown or not known
WHO = "who"  # a whole number, the same whenever a watcher sees the same demonstrator
REPEATED = "repeated"  # 1 if an earlier row of the watcher held this event too; absent if never
TICK = "tick"  # of a companion: when it chose within the trial
ROW_ARRAYS = (
    *("choice", "payoff", "starts", "position", "fitted", "source_row"),
    *("counts", "community", "feedback", "offered", "payoffs", "tick"),
)


def _freeze(*arrays: Any) -> None:
    for array in arrays:
        if array is not None:
            array.flags.writeable = False


@dataclass(frozen=True, eq=False)
class Demonstrations:
    """Every choice seen, in order. Row r saw the entries from `start[r]` up to `start[r + 1]`."""

    start: Ints
    choice: Ints
    attributes: Mapping[str, Floats]
    source: Ints | None = None  # the row on which each was made, or OUTSIDE; None if not known
    cues: Mapping[str, Floats] = field(default_factory=dict)  # what each adds to a cue

    def __post_init__(self) -> None:
        _freeze(
            self.start, self.choice, self.source, *self.attributes.values(), *self.cues.values()
        )

    @property
    def watcher(self) -> Ints:
        """The row that saw each."""
        return np.repeat(np.arange(len(self.start) - 1), np.diff(self.start))

    def at(self, entries: Ints | Bools, start: Ints) -> "Demonstrations":
        """These entries, shared out among rows as `start` says."""
        attributes, cues = (
            {name: values[entries] for name, values in each.items()}
            for each in (self.attributes, self.cues)
        )
        source = None if self.source is None else self.source[entries]
        return Demonstrations(start, self.choice[entries], attributes, source, cues)

    def of_rows(self, rows: Ints) -> "Demonstrations":
        """What these rows saw. Sources keep their numbers."""
        lengths = np.diff(self.start)[rows]
        start = np.append(0, np.cumsum(lengths))
        entries = np.repeat(self.start[rows] - start[:-1], lengths) + np.arange(start[-1])
        return self.at(entries, start)


@dataclass(frozen=True, eq=False)
class Choices:
    """One row for each trial, ordered by individual, then block, then time.

    `table` holds the columns that formulas may use, numeric or categorical, and always
    `individual` (categorical) and `trial`. It holds `session` where individuals interact: the
    user's own column of that name, or else `community` as labels.
    """

    table: pd.DataFrame
    options: tuple[str, ...]
    choice: Ints  # an index into `options`, or MISSED
    payoff: Floats  # times payoff_scale; 0 on a missed trial, and where there is no feedback
    starts: Bools  # the first row of an individual or of a block
    position: Ints  # the individual's n-th trial since `starts`, from 1; missed trials count
    fitted: Bools  # False: the individual learns from the row, but it adds no likelihood
    source_row: Ints  # the row in the user's file, for messages
    counts: Floats | None = None  # (rows, options); None for data without social information
    cues: Mapping[str, Floats] = field(default_factory=dict)  # each (rows, options)
    demonstrations: Demonstrations | None = None  # None for counts, or if too many to keep unasked
    community: Ints | None = None  # rows of different communities never saw each other
    feedback: Bools | None = None  # False: no payoff is learnt from the row; None: all are
    offered: Bools | None = None  # (rows, options); None: all always are
    payoffs: Floats | None = None  # (rows, options), times payoff_scale; NaN where not shown
    tick: Floats | None = None  # with within_trial: when in its trial each choice was made, or NaN
    # With within_trial: all who were watched in the row's own trial, in the order of their ticks.
    # Those who chose before the row did are its `demonstrations`.
    companions: Demonstrations | None = None
    description: Mapping[str, Any] = field(default_factory=dict)  # how it was read, fit for JSON

    def __post_init__(self) -> None:
        _freeze(*(getattr(self, name) for name in ROW_ARRAYS), *self.cues.values())

    def __repr__(self) -> str:
        return (
            f"<Choices: {len(self):,} trials of {len(self.individuals):,} individuals "
            f"among {len(self.options)} options>"
        )

    def __len__(self) -> int:
        return len(self.choice)

    @property
    def individuals(self) -> tuple[str, ...]:
        return tuple(self.table["individual"].cat.categories)

    @property
    def individual(self) -> Ints:
        return np.asarray(self.table["individual"].cat.codes, dtype=np.int64)

    @property
    def first_rows(self) -> Ints:
        """Of each individual."""
        return np.flatnonzero(np.diff(self.individual, prepend=-1))

    @property
    def data_keys(self) -> Mapping[str, Any]:
        """The [data] table with which they were read, without the keys left at their defaults."""
        return dict(self.description.get("data", {}))

    @property
    def payoff_scale(self) -> float:
        return float(self.data_keys.get("payoff_scale", 1.0))

    def place(self, index: int | np.integer) -> str:
        """Say where a trial is in the user's file, or among several files.

        Parameters
        ----------
        index : int
            A row of `table`, from 0.

        Returns
        -------
        str

        Examples
        --------
        >>> text = data.place(0)
        """
        return place_of(int(self.source_row[index]), self.description.get("parts", ()))

    def is_trait(self, values: Any) -> bool:
        """Tell whether something never changes within an individual.

        Parameters
        ----------
        values : array
            One for each row of `table`.

        Returns
        -------
        bool

        Examples
        --------
        >>> assert data.is_trait(data.table["session"])
        """
        values = np.asarray(values)
        return bool((values == values[self.first_rows][self.individual]).all())

    @property
    def made(self) -> Bools:
        """The rows on which a choice was made."""
        return np.asarray(self.choice != MISSED)

    @property
    def paid(self) -> Bools:
        """The rows that have a payoff to learn from."""
        return self.made if self.feedback is None else self.made & self.feedback

    @property
    def scored(self) -> Bools:
        """The rows that enter the likelihood."""
        return self.fitted & self.made


def named_by(data: Choices, *keys: str) -> list[str]:
    """The columns that these keys of [data] name."""
    names = texts_in([data.data_keys.get(key) for key in keys])
    return [name for name in names if name in data.table]
