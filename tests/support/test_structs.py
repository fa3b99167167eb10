import pickle

import numba
import numpy as np

from sociallearn.support.structs import Struct


class Inner(Struct):
    table: np.ndarray
    times: float


class Outer(Struct):
    row: int
    inner: Inner
    out: np.ndarray


@numba.njit
def scale(outer):
    for n in range(len(outer.out)):
        outer.out[n] = outer.inner.times * outer.inner.table[outer.row, n]


def test_compiled_code_reads_each_kind_of_field_and_a_copy_has_its_own_arrays():
    table = np.arange(6, dtype=np.float32).reshape(2, 3)
    outer = Outer(-1, Inner(table, 0.5), np.zeros(3))
    copy = pickle.loads(pickle.dumps(outer))
    scale(copy)
    assert copy.out.tolist() == [1.5, 2, 2.5] and not outer.out.any()
