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
    return take(choices, np.flatnonzero(rows), np.zeros(rows.sum(), np.int8))


def take(choices: Choices, rows: Ints, copy: Ints) -> Choices:
    """These rows, in this order. Each may come once in each `copy`, and sees only its own copy."""
    table = choices.table.iloc[rows].reset_index(drop=True)
    table["individual"] = table["individual"].cat.remove_unused_categories()
    arrays = {name: getattr(choices, name) for name in ROW_ARRAYS}
    return replace(
        choices,
        table=table,
        cues={name: values[rows] for name, values in choices.cues.items()},
        demonstrations=_seen_by(choices.demonstrations, rows, copy),
        companions=_seen_by(choices.companions, rows, copy),
        **{name: values[rows] for name, values in arrays.items() if values is not None},
    )


def _seen_by(seen: Demonstrations | None, rows: Ints, copy: Ints) -> Demonstrations | None:
    if seen is None or seen.source is None:
        return seen and seen.of_rows(rows)
    kept = seen.of_rows(rows)
    place = np.full((copy.max(initial=0) + 1, len(seen.start)), OUTSIDE, np.int32)
    place[copy, rows] = np.arange(len(rows))
    return replace(kept, source=place[np.repeat(copy, np.diff(kept.start)), kept.source])
