"""What an option pays."""

import numpy as np

from sociallearn.designs.schedule import Schedule
from sociallearn.support.arrays import Floats
from sociallearn.support.jit import compiled, inlined


@inlined
def draw_payoff(
    mean: float, sd: float, all_or_nothing: bool, whole_points: bool, rng: np.random.Generator
) -> float:
    """1 with probability `mean`, else 0; or a normal draw. Points are redrawn if negative."""
    if all_or_nothing:
        return 1.0 if rng.random() < mean else 0.0
    if not whole_points:
        return mean + sd * rng.standard_normal()
    while True:
        payoff: float = np.floor(mean + sd * rng.standard_normal() + 0.5)
        if payoff >= 0.0:
            return payoff


def draw_payoffs(schedule: Schedule, rng: np.random.Generator) -> Floats:
    """Draw what every option would pay to each player on each trial.

    Parameters
    ----------
    schedule : Schedule
        From `Design.schedule`.
    rng : numpy.random.Generator
        The source of chance.

    Returns
    -------
    ndarray
        Of shape (sessions, trials, members, options).

    Examples
    --------
    >>> payoffs = sl.live.draw_payoffs(sl.designs.farming().schedule(1, rng), rng)
    """
    mean = schedule.mean[:, schedule.phase[:, None], schedule.region]
    sd = np.broadcast_to(schedule.sd[:, schedule.phase, None, None], mean.shape)
    kind = schedule.all_or_nothing, schedule.whole_points
    return _draw_each(mean.ravel(), sd.flatten(), *kind, rng).reshape(mean.shape)


@compiled
def _draw_each(
    mean: Floats, sd: Floats, all_or_nothing: bool, whole_points: bool, rng: np.random.Generator
) -> Floats:
    payoffs = np.empty(len(mean))
    for i in range(len(mean)):
        payoffs[i] = draw_payoff(mean[i], sd[i], all_or_nothing, whole_points, rng)
    return payoffs
