import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kstest, norm

import sociallearn as sl
from sociallearn.designs.rounding import mean_in_points


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.floats(0, 500), st.floats(0.01, 300))
def test_the_mean_in_points_is_that_of_the_distribution(mean, sd):
    points = np.arange(6000)
    chances = np.diff(norm.cdf(np.arange(6001) - 0.5, mean, sd))
    assert mean_in_points(mean, sd) == pytest.approx(points @ chances / chances.sum(), abs=1e-3)


@pytest.mark.parametrize(
    ("best_mean", "gap", "sd", "paid"),
    [
        (1, 1, 3, "gap would be 0.438"),
        (0.7, 0.2, 0.1, "gap would be 0.47"),
        (10, 0.4, 0, "gap would be 0,"),
        ([20, 5], 3, [1, 3], "best_mean = 5 and sd = 3"),
        (1.4, 1, 0, "best option's mean would be 1,"),
        (40, 39, 2, "other options' mean"),
    ],
)
def test_a_design_that_would_pay_otherwise_is_refused(best_mean, gap, sd, paid):
    with pytest.raises(sl.InputError, match=f"{paid}.*whole_points = false"):
        sl.designs.farming(best_mean=best_mean, gap=gap, sd=sd)


@pytest.mark.parametrize("agents", [None, sl.CCM(reward_threshold=0.1)], ids=["EWA", "CCM"])
def test_plain_normal_payoffs_are_played_as_stated(agents):
    design = sl.designs.farming(best_mean=0.1, gap=0.3, sd=0.5, whole_points=False)
    table = sl.simulate(design, agents, 10, seed=1)
    mean = np.where(table.choice == table.optimal, 0.1, -0.2)
    assert kstest((table.payoff - mean) / 0.5, "norm").pvalue > 0.001
