import numba
import numpy as np
import pytest

from sociallearn.compiler.frame import Widths
from sociallearn.compiler.graph import record
from sociallearn.compiler.kernel import call, forward_kernel
from sociallearn.compiler.lanes import DOUBLE, SINGLE
from sociallearn.models.buffers import addresses, lanes_of


@numba.njit
def start(kernel, steps, arrays):
    call(kernel, 0, steps, arrays, 0)


def run(function, inputs, precision=DOUBLE):
    numbers, results = (lanes_of(len(inputs), dtype=precision.dtype) for _ in range(2))
    numbers[:] = np.reshape(inputs, (-1, 1))
    arrays = addresses(numbers=numbers, results=results)
    kernel = forward_kernel(
        Widths(0, 1, 0, 0, 0, precision), [], [function(record("number", detail=0))]
    )
    start(kernel, len(inputs), arrays.ctypes.data)
    return results[:, -1]


def test_exp_and_log_agree_with_the_c_library_over_the_whole_range():
    x = np.random.default_rng(0).uniform(-700, 700, 20_000) * np.logspace(-6, 0, 20_000)
    np.testing.assert_allclose(run(np.exp, x), np.exp(x), rtol=3e-13)
    np.testing.assert_allclose(run(np.log, np.exp(x)), np.log(np.exp(x)), rtol=1e-13)


def test_exp_and_log_in_single_precision():
    x = np.random.default_rng(0).uniform(-80, 80, 20_000) * np.logspace(-6, 0, 20_000)
    x = x.astype(np.float32).astype(float)
    # An exponent is itself only good to its last bit.
    assert (abs(run(np.exp, x, SINGLE) / np.exp(x) - 1) < 3e-7 + 2.0**-23 * abs(x)).all()
    y = np.exp(x).astype(np.float32).astype(float)
    np.testing.assert_allclose(run(np.log, y, SINGLE), np.log(y), rtol=3e-7)


def test_single_precision_leaves_the_processor_keeping_subnormal_numbers():
    run(np.exp, [1.0], SINGLE)
    assert np.finfo(float).tiny / 4 > 0


@pytest.mark.parametrize("precision", [DOUBLE, SINGLE])
def test_the_edges(precision):
    np.testing.assert_array_equal(
        run(np.exp, [0, -800, -np.inf, 800, np.nan], precision), [1, 0, 0, np.inf, np.nan]
    )
    np.testing.assert_array_equal(
        run(np.log, [1, 0, -1, np.inf, np.nan], precision), [0, -np.inf, np.nan, np.inf, np.nan]
    )


def test_changed_arithmetic_never_meets_cached_code():
    assert [run(lambda x, n=n: x * n, [1.5])[0] for n in (2, 3, 2)] == [3, 4.5, 3]
