import numpy as np
import pytest
from arviz_stats.base import array_stats

from sociallearn.results.summary import describe


@pytest.mark.parametrize("shape", [(2,), (100,), (1001, 7), (400, 3, 2)])
@pytest.mark.parametrize("interval", [0.29, 0.5, 0.89, 0.999])
def test_the_narrowest_interval_is_that_of_arviz(shape, interval):
    draws = np.random.default_rng(1).gamma(2, size=shape).round(1)  # skewed, and with ties
    ours = describe(draws, interval)
    theirs = array_stats.hdi(draws, interval, axis=0)
    np.testing.assert_array_equal(np.stack([ours["low"], ours["high"]], axis=-1), theirs)
