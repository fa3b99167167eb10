"""What an option pays."""

import numpy as np

from sociallearn.designs.schedule import Schedule
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled, inlined
from sociallearn.support.structs import Struct


class Payoffs(Struct):
    """A schedule's payoffs as compiled code reads them. Its sessions are called runs."""

    mean: Floats  # (states, options, runs); a state is one period in one region
    sd: Floats  # (phases, options, runs)
    deviations: Floats  # (phases, options, runs, outcomes): of a lottery's values from its mean
    chances: Floats
    all_or_nothing: bool = False
    success: float = 1.0
    failure: float = 0.0
    whole_points: bool = False
    steps: float = 0.0  # in a unit, if payoffs are rounded to some decimals


def payoffs_of(schedule: Schedule) -> Payoffs:
    sessions, options = len(schedule.mean), len(schedule.options)
    none = np.empty((*schedule.sd.shape, 0))
    deviations, chances = (
        np.moveaxis(none if each is None else each, 0, 2).copy()
        for each in (schedule.deviations, schedule.chances)
    )
    return Payoffs(
        np.moveaxis(schedule.mean.reshape(sessions, -1, options), 0, 2).copy(),
        np.moveaxis(schedule.sd, 0, 2).copy(),
        deviations,
        chances,
        schedule.all_or_nothing,
        float(schedule.rewards[0]),
        float(schedule.rewards[1]),
        schedule.whole_points,
        0.0 if schedule.decimals is None else 10.0**schedule.decimals,
    )


def settled(payoffs: Floats) -> Payoffs:
    """For one run, in which each option's payoff in each state (states, options) is known."""
    none = np.empty((1, payoffs.shape[1], 1, 0))
    return Payoffs(payoffs[..., None].copy(), np.zeros(none.shape[:3]), none, none)


@inlined
def draw_payoff(
    payoffs: Payoffs, state: int, phase: int, option: int, run: int, rng: np.random.Generator
) -> float:
    """Whole points are drawn again if they are negative."""
    mean: float = payoffs.mean[state, option, run]
    sd: float = payoffs.sd[phase, option, run]
    if payoffs.all_or_nothing:
        return payoffs.success if rng.random() < mean else payoffs.failure
    if payoffs.chances.shape[3]:
        left, outcome = rng.random(), 0
        for passed in range(payoffs.chances.shape[3] - 1):
            left -= payoffs.chances[phase, option, run, passed]
            outcome += left >= 0
        mean += payoffs.deviations[phase, option, run, outcome]
    while True:
        payoff = mean + sd * rng.standard_normal()
        if not payoffs.whole_points:
            return np.rint(payoff * payoffs.steps) / payoffs.steps if payoffs.steps else payoff
        if payoff >= -0.5:
            return float(np.floor(payoff + 0.5))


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
    return draw_each(payoffs_of(schedule), schedule.state, schedule.phase, rng)


def draw_by_region(schedule: Schedule, rng: np.random.Generator) -> Floats:
    """(sessions, trials, regions, options)"""
    regions = schedule.best.shape[2]
    state = schedule.period[:, None] * regions + np.arange(regions)
    return draw_each(payoffs_of(schedule), state, schedule.phase, rng)


@compiled
def draw_each(payoffs: Payoffs, state: Ints, phase: Ints, rng: np.random.Generator) -> Floats:
    """(runs, trials, places, options), for the `state` of each trial and place."""
    _, options, runs = payoffs.mean.shape
    drawn = np.empty((runs, state.shape[0], state.shape[1], options))
    for run, trial, place, option in np.ndindex(drawn.shape):
        now, kind = int(state[trial, place]), int(phase[trial])
        drawn[run, trial, place, option] = draw_payoff(payoffs, now, kind, option, run, rng)
    return drawn
