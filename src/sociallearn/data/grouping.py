"""Which rows agree in some columns."""

from typing import Any

import numpy as np
import pandas as pd

from sociallearn.support.arrays import Bools, Floats, Ints


def codes_of(*columns: Any) -> Ints:
    """A number for each distinct combination, in the order of its first row. A blank is a value."""
    code: Ints = pd.factorize(columns[0], use_na_sentinel=False)[0]
    for column in columns[1:]:
        level, levels = pd.factorize(column, use_na_sentinel=False)
        code = pd.factorize(code * len(levels) + level)[0]
    return code


def changes(*keys: Ints | Floats) -> Bools:
    """True on the first row, and wherever a key differs from the row above."""
    changed: Bools = np.arange(len(keys[0])) == 0
    for key in keys:
        changed[1:] |= key[1:] != key[:-1]
    return changed


def connected(a: Ints, b: Ints, size: int) -> Ints:
    """For each of `size` things, a number that it shares with all that links from a to b reach."""
    # Imported here because it is slow to load and most studies never come this far.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(a), dtype=bool), (a, b)), shape=(size, size))
    return np.asarray(connected_components(links, directed=False)[1], dtype=np.int64)
