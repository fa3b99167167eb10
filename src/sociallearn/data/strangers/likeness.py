"""Whether strangers faced the same task: whether the same options paid better at the same times.

Only payoffs are compared, since groups that copy may well differ in their choices.
"""

import numpy as np

from sociallearn.data.strangers.matching import Match
from sociallearn.data.strangers.series import Series

_WINDOW = 5  # trials over which a group's payoffs are averaged
_CLEAR = 3.0  # standard errors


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
    noise = ((payoff - mean[place]) ** 2).sum() / max(len(payoff) - np.count_nonzero(count), 1)

    matched = np.flatnonzero(match.row >= 0)
    rows = matched[np.unique(cell[matched], return_index=True)[1]]  # one for each cell
    own = cell[rows, None] * options + match.option[rows]
    theirs = cell[match.row[rows], None] * options + np.arange(options)
    weight = count[own] * count[theirs] / np.maximum(count[own] + count[theirs], 1)
    freedom = np.maximum((weight > 0).sum(axis=1) - 1, 0).sum()

    def spread(sign: int) -> float:
        """Between options, of the two groups' summed or differenced means, beyond the noise's."""
        values = mean[own] + sign * mean[theirs]
        level = (weight * values).sum(axis=1) / np.maximum(weight.sum(axis=1), 1e-12)
        return float((weight * (values - level[:, None]) ** 2).sum() - noise * freedom)

    together, apart = max(spread(1), 0.0), max(spread(-1), 0.0)
    # Each cell enters about twice, which doubles the variance of a chi-squared sum.
    error = (noise + 1e-9 * payoff.var()) * np.sqrt(4 * freedom)
    return (together - apart) / (together + apart) if apart > _CLEAR * error else 1.0
