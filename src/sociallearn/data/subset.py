"""The choices of some individuals, with all that they saw of the others."""

from dataclasses import replace

import numpy as np

from sociallearn.data.choices import ROW_ARRAYS, Choices, Demonstrations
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
        demonstrations=demonstrations_of(choices.demonstrations, rows),
        companions=demonstrations_of(choices.companions, rows),
        **{name: values[rows] for name, values in arrays.items() if values is not None},
    )


def demonstrations_of(seen: Demonstrations | None, rows: Ints) -> Demonstrations | None:
    if seen is None:
        return None
    lengths = np.diff(seen.start)[rows]
    start = np.append(0, np.cumsum(lengths))
    entries = np.repeat(seen.start[rows] - start[:-1], lengths) + np.arange(start[-1])
    attributes = {name: values[entries] for name, values in seen.attributes.items()}
    return Demonstrations(start, seen.choice[entries], attributes)
