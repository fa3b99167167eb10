"""Which option seems to have been best on each row, by which sessions are aligned."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from sociallearn.data.strangers.series import Series
from sociallearn.support.arrays import Ints

_SMOOTHING = 3.0  # trials
_DOUBT = 0.5  # payoff SDs by which an option that nobody tries is taken to fall short


def inferred_best(series: Series) -> Ints:
    """The option that paid one's group best at about that time."""
    data, step, group = series.data, series.step, series.group
    paid, shape = data.paid, (group.max() + 1, step.max() + 1, len(data.options))
    cell = np.ravel_multi_index((group[paid], step[paid], data.choice[paid]), shape)
    sums, counts = (
        gaussian_filter1d(
            np.bincount(cell, weights, np.prod(shape)).reshape(shape), _SMOOTHING, axis=1
        )
        for weights in (data.payoff[paid], np.ones(len(cell)))
    )
    usual = sums.sum(axis=2, keepdims=True) / (counts.sum(axis=2, keepdims=True) + 1e-12)
    untried, weight = usual - _DOUBT * data.payoff[paid].std(), 1 / _SMOOTHING
    best: Ints = ((sums + weight * untried) / (counts + weight)).argmax(axis=2)[group, step]
    return best
