import numpy as np

import sociallearn as sl


def assert_score_has_mean_zero(data, rules, values):
    """Under the true values each trial's score has mean 0, whatever came before it."""

    def log_likelihood(values):
        likelihood = sl.EWA(**rules | values).on(data).likelihood(data)
        return next(likelihood.pointwise(np.zeros((1, 0))))

    for name, value in values.items():
        up, down = (log_likelihood(values | {name: value * factor}) for factor in (1.001, 0.999))
        assert abs((up - down).sum()) < 4 * np.linalg.norm(up - down), name
