"""Whether strangers faced the same task: whether the same options paid better at the same times.

Only payoffs are compared, since groups that copy may well differ in their choices.
"""

import numpy as np

from sociallearn.data.strangers.matching import Match
from sociallearn.data.strangers.series import Series

_WINDOW = 5  # trials over which a group's payoffs are averaged
_CLEAR = 3.0  # standard errors
_FEWEST, _LEAST_NOISE = 10, 0.05  # to estimate an option's noise, as a share of all the variance


def likeness(series: Series, match: Match) -> float:
    """The correlation between the options' true advantages here and among the strangers. It is 1
    unless they differ by clearly more than the payoffs' noise."""
    if not series.data.paid.any() or not np.ptp(series.data.payoff[series.data.paid]):
        return 1.0
    data, options = series.data, len(series.data.options)
    cell, paid = series.codes([], series.group, series.step // _WINDOW), data.paid
    place, payoff = cell[paid] * options + data.choice[paid], data.payoff[paid]
    count = np.bincount(place, minlength=(cell.max() + 1) * options)
    mean = np.bincount(place, payoff, len(count)) / np.maximum(count, 1)
    option, spare = data.choice[paid], np.maximum(count - 1, 0).reshape(-1, options).sum(axis=0)
    noise = np.bincount(option, (payoff - mean[place]) ** 2, options) / np.maximum(spare, 1)
    noise = np.where(spare >= _FEWEST, np.maximum(noise, _LEAST_NOISE * payoff.var()), payoff.var())
    precision = count / np.tile(noise, cell.max() + 1)

    matched = np.flatnonzero(match.row >= 0)
    rows = matched[np.unique(cell[matched], return_index=True)[1]]  # one for each cell
    own = cell[rows, None] * options + match.option[rows]
    theirs = cell[match.row[rows], None] * options + np.arange(options)
    weight = precision[own] * precision[theirs] / (precision[own] + precision[theirs] + 1e-300)
    freedom = np.maximum((weight > 0).sum(axis=1) - 1, 0).sum()

    def spread(sign: int) -> float:
        """Between options, of the two groups' summed or differenced means, beyond the noise's."""
        values = mean[own] + sign * mean[theirs]
        level = (weight * values).sum(axis=1) / (weight.sum(axis=1) + 1e-300)
        return float((weight * (values - level[:, None]) ** 2).sum() - freedom)

    together, apart = max(spread(1), 0.0), max(spread(-1), 0.0)
    # Each cell enters about twice, which doubles the variance of a chi-squared sum.
    error = np.sqrt(4 * freedom)
    return (together - apart) / (together + apart) if apart > _CLEAR * error else 1.0
