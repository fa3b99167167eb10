"""What happened in some sessions, and its arrays as the columns of a table."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sociallearn.data.choices import Choices
from sociallearn.designs.schedule import Schedule
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Played:
    """What happened. A box that was empty or withheld is never seen, whatever is said here.

    Arrays are (sessions, trials, members). The marks of looks, bots and skipping may broadcast.
    """

    choice: Ints  # fastest as int8; NO_CHOICE if skipped or missed
    payoff: Floats
    looked_at_choice: Bools  # with a last axis for the boxes
    looked_at_experience: Bools
    bot: Bools | bool = False  # a stand-in played for a person
    looked_at_payoff: Bools | bool = True  # having looked at the choice
    skipped: Bools | None = None  # not played, because a criterion had been met
    order: Ints | None = None  # 1 more than the number in one's group who chose earlier
    tick: Floats | None = None  # of a race: on which the choice was made
    shown_payoffs: Floats | None = None  # with a last axis for the options; NaN if not shown


Pass = TypeVar("Pass", Played, Choices)


def until_settled(again: Callable[[Pass], Pass], played: Pass, most: int) -> Pass:
    """For agents whose formulas read choices or payoffs. Each pass reads those of the one before.

    With the same chances, it gets at least one more trial of every series right, which stays so.
    """
    for _ in range(most):
        before, played = played, again(played)
        if (played.choice == before.choice).all() and (played.payoff == before.payoff).all():
            return played
    raise InputError("A formula reads the choice or payoff that it is to predict. Use lag().")


_dtype_of = lru_cache(pd.CategoricalDtype)  # making one takes longer than a small table's column


class Rows:
    """Flattens arrays that broadcast to (sessions, trials, members) into columns."""

    def __init__(self, schedule: Schedule, skipped: Bools | None) -> None:
        self._shape = schedule.shape
        self._kept = None if skipped is None else ~np.broadcast_to(skipped, self._shape)
        self._options = _dtype_of(schedule.options)
        self._spare: dict[Any, list[NDArray[Any]]] = defaultdict(list)

    def numbers(self, values: NDArray[Any]) -> NDArray[Any]:
        if self._kept is not None:
            return np.broadcast_to(values, self._shape)[self._kept].reshape(-1)
        if values.shape == self._shape and values.flags.writeable:
            return values.reshape(-1)
        sessions, trials, members = self._shape
        column = self._blank(values.dtype).reshape(sessions, -1)
        # NumPy broadcasts slowly along a short last axis, so only whole sessions are left to it.
        if values.ndim < 3 or len(values) == 1:
            column[:] = np.broadcast_to(values, (1, trials, members)).ravel()
        else:
            column.reshape(self._shape)[:] = values
        return column.reshape(-1)

    def labels(self, codes: Ints) -> pd.Categorical:
        return pd.Categorical.from_codes(self.numbers(codes), dtype=self._options, validate=False)

    def counts(self, values: Ints, missing: Bools) -> pd.arrays.IntegerArray:
        return pd.arrays.IntegerArray(self.numbers(values), self.numbers(missing))

    def column(self, values: NDArray[Any]) -> Any:
        """Of numbers, or of labels."""
        if values.dtype.kind in "biuf":
            return self.numbers(values)
        codes, levels = pd.factorize(values.ravel(), sort=True)
        codes = self.numbers(codes.astype(np.int32).reshape(values.shape))
        return pd.Categorical.from_codes(codes, levels.astype(str), validate=False)

    def _blank(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        """Columns are allocated several at once, since large arrays get large, cheaper pages."""
        if not self._spare[dtype]:
            self._spare[dtype] = list(np.empty((8, *self._shape), dtype))
        return self._spare[dtype].pop()
