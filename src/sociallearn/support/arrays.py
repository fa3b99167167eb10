"""Array types for annotations, and tables with named fields for compiled code."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Records = NDArray[Any]  # with named fields, which compiled code reads as attributes


def record_type(whole: str, real: str = "") -> np.dtype[np.void]:
    """From the names of its integers and of its floats, with spaces between them."""
    fields = [(name, "i8") for name in whole.split()] + [(name, "f8") for name in real.split()]
    return np.dtype(fields)


def records(rows: Iterable[Mapping[str, Any]], kind: np.dtype[np.void]) -> Records:
    return np.array([tuple(row[name] for name in kind.names or ()) for row in rows], kind)
