import numpy as np

from sociallearn.models.tape import addresses, lanes_of
from sociallearn.models.tracing.graph import record
from sociallearn.models.tracing.kernel import forward_kernel
from sociallearn.models.tracing.loops import Widths


def run(function, inputs):
    numbers, results = lanes_of(len(inputs)), lanes_of(len(inputs))
    numbers[:] = np.reshape(inputs, (-1, 1))
    arrays = addresses(numbers=numbers, results=results)
    kernel = forward_kernel(Widths(0, 1, 0, 0, 0), [], [function(record("number", detail=0))])
    kernel(0, len(inputs), arrays.ctypes.data, 0)
    return results[:, -1]


def test_exp_and_log_agree_with_the_c_library_over_the_whole_range():
    x = np.random.default_rng(0).uniform(-700, 700, 20_000) * np.logspace(-6, 0, 20_000)
    np.testing.assert_allclose(run(np.exp, x), np.exp(x), rtol=3e-13)
    np.testing.assert_allclose(run(np.log, np.exp(x)), np.log(np.exp(x)), rtol=1e-13)


def test_the_edges():
    np.testing.assert_array_equal(
        run(np.exp, [0, -800, -1e300, 800, np.nan]), [1, 0, 0, np.inf, np.nan]
    )
    np.testing.assert_array_equal(
        run(np.log, [1, 0, -1, np.inf, np.nan]), [0, -np.inf, np.nan, np.inf, np.nan]
    )


def test_changed_arithmetic_never_meets_cached_code():
    assert [run(lambda x, n=n: x * n, [1.5])[0] for n in (2, 3, 2)] == [3, 4.5, 3]
