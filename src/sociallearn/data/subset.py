"""The choices of some individuals, with all that they saw of the others."""

from dataclasses import replace

import numpy as np

from sociallearn.data.choices import OUTSIDE, ROW_ARRAYS, Choices, Demonstrations
from sociallearn.support.arrays import Bools, Ints


def subset(choices: Choices, rows: Bools) -> Choices:
    """`rows` marks whole individuals. Columns other than `individual` keep all their levels."""
    rows = np.asarray(rows, dtype=bool)
    if np.isin(choices.individual[~rows], choices.individual[rows]).any():
        raise ValueError("A subset must hold all of an individual's rows or none.")
    return take(choices, np.flatnonzero(rows))


def take(choices: Choices, rows: Ints) -> Choices:
    """These rows, in this order."""
    table = choices.table.iloc[rows].reset_index(drop=True)
    table["individual"] = table["individual"].cat.remove_unused_categories()
    arrays = {name: getattr(choices, name) for name in ROW_ARRAYS}
    return replace(
        choices,
        table=table,
        cues={name: values[rows] for name, values in choices.cues.items()},
        demonstrations=_seen_by(choices.demonstrations, rows),
        companions=_seen_by(choices.companions, rows),
        **{name: values[rows] for name, values in arrays.items() if values is not None},
    )


def _seen_by(seen: Demonstrations | None, rows: Ints) -> Demonstrations | None:
    if seen is None or seen.source is None:
        return seen and seen.of_rows(rows)
    kept, place = seen.of_rows(rows), np.full(len(seen.start), OUTSIDE, np.int32)
    place[rows] = np.arange(len(rows))
    return replace(kept, source=place[kept.source])
