"""What a compiled trial reads and writes: a row for each step, a lane for each learner."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sociallearn.compiler.frame import ARRAYS
from sociallearn.compiler.lanes import LANES
from sociallearn.models.trial import Trial
from sociallearn.support.arrays import Floats, Ints

_CACHE_LINE = 64


def lanes_of(*shape: int, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Zeros of shape (*shape, LANES), placed so that no vector straddles two cache lines."""
    size = math.prod(shape) * LANES * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(*shape, LANES)


class TrialBuffers:
    """What each learner met at each step. `slots` is how many demonstrators each step can hold."""

    def __init__(self, trial: Trial, slots: Ints) -> None:
        self.trial, self.steps = trial, len(slots)
        dtype = trial.widths.precision.dtype
        self.codes = lanes_of(self.steps, trial.widths.codes, dtype=np.int8)
        self.numbers = lanes_of(self.steps, trial.widths.numbers, dtype=dtype)
        self.slot_start = np.concatenate([[0], np.cumsum(slots)]).astype(np.int64)
        self.slot_choice = lanes_of(self.slot_start[-1], dtype=np.int8)
        self.slot_choice[:] = -1
        self.slot_attributes = lanes_of(self.slot_start[-1], trial.widths.attributes, dtype=dtype)
        # Parameter p of step s is row cells[s, p] of the table, so constant ones are stored once.
        self.cells = np.zeros((self.steps, trial.widths.parameters), np.int32)

    def code(self, name: str, entry: int = 0) -> NDArray[np.int8]:
        return self.codes[:, self.trial.place("code", name, entry)]

    def number(self, name: str, entry: int = 0) -> Floats:
        return self.numbers[:, self.trial.place("number", name, entry)]

    def addresses(self, **scratch: NDArray[Any]) -> Ints:
        return addresses(**vars(self) | scratch)


def addresses(**arrays: Any) -> Ints:
    """What a kernel takes as its arrays. The caller keeps them alive."""
    found = [arrays[name].ctypes.data if name in arrays else 0 for name in ARRAYS]
    return np.array(found, np.int64)
