"""Under default priors, units, labels and the order of rows leave the posterior as it is."""

import numpy as np
import pandas as pd
import pytest

import sociallearn as sl
from sociallearn.inference.density import Posterior

CHANGES = {
    "payoffs": lambda frame: frame.assign(payoff=frame["payoff"] * 100),
    "covariate": lambda frame: frame.assign(age=frame["age"] * 100),
    "labels": lambda frame: frame.replace({"blue": "z", "green": "a", "red": "m"}),
    "rows": lambda frame: frame.sample(frac=1, random_state=1),
}


def densities(frame, keys):
    """At seeded positions of the sampler, which works on standard scales."""
    data = sl.read(frame, attributes="age", cues={"success": {"from": "payoff"}}, **keys)
    model = sl.EWA(
        social=["conformity", "age"],
        option_cues=["success"],
        social_weight="1 + age + (1 + trial | individual)",
    ).on(data)
    posterior = Posterior(model.likelihood(data))
    density = posterior.log_density()
    return np.array([density(posterior.starting_point(seed))[0] for seed in range(5)])


@pytest.mark.parametrize("change", CHANGES)
def test_the_posterior_is_unchanged(change, keys):
    frame = pd.read_csv(sl.example_path()).query("room < 'r03' and round <= 20")
    before, after = densities(frame, keys), densities(CHANGES[change](frame), keys)
    assert np.ptp(before) > 1
    np.testing.assert_allclose(after, before, rtol=1e-8)
