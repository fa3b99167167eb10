"""What is on offer, and what it pays.

A design speaks of its options by their place in its list. With `shuffle_options`, each session
gives those places to the labels afresh, so all is worked out by place and relabelled at the end.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sociallearn.designs.dealing import deal
from sociallearn.designs.keys import DesignKeys
from sociallearn.designs.parts import Drift, Offer, Payoff, shares
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError

MOST_MEANS = 400_000_000  # sessions × rounds × regions × options, where they change by round


@dataclass
class _Payoffs:
    mean: Floats  # (sessions or 1, phases or trials, regions or 1, options)
    sd: Floats  # (sessions or 1, phases, options or 1)
    all_or_nothing: bool
    by_trial: bool = False
    best: Ints | None = None  # stated, which matters where all options pay the same
    hard: Bools | bool = False
    lotteries: dict[str, Floats] = field(default_factory=dict)  # each (phases, options, outcomes)


def labelling(design: DesignKeys, sessions: int, fresh: Bools, rng: np.random.Generator) -> Ints:
    """(sessions, phases, places): the option that stands in each place of the design's list."""
    option_set, count = np.cumsum(fresh) - 1, len(design.options)
    labels = np.tile(np.arange(count), (sessions, option_set[-1] + 1, 1))
    return (rng.permuted(labels, axis=2) if design.shuffle_options else labels)[:, option_set]


def environment(
    design: DesignKeys, labels: Ints, phase: Ints, afresh: Bools, rng: np.random.Generator
) -> dict[str, Any]:
    sessions, phases, options = labels.shape
    by_option = any(design.by_phase("payoffs"))
    paying = _by_option(design, phase) if by_option else _best_against_rest(design, sessions, rng)
    offers = design.by_phase("offered")
    by_trial = paying.by_trial or bool(design.drift) or any(offers)
    if by_trial and sessions * len(phase) * design.regions * options > MOST_MEANS:
        raise InputError(f"sessions × rounds × regions × options may be at most {MOST_MEANS:,}.")
    period_phase = phase if by_trial else np.arange(phases)
    mean = paying.mean if paying.by_trial else paying.mean[:, period_phase]
    mean = np.broadcast_to(mean, (sessions, len(period_phase), design.regions, options))
    if design.drift:
        mean = _drifted(mean, design.drift, paying.all_or_nothing, afresh, rng)
    offered, best = None, paying.best
    if any(offers):
        parts = zip(offers, np.bincount(phase), strict=True)
        offered = np.concatenate([_offered(design, *each, sessions, rng) for each in parts], 1)
    if best is None or by_trial:
        best = np.where(True if offered is None else offered[:, :, None], mean, -np.inf).argmax(3)
    places = labels.argsort(axis=2)
    by_period, session = places[:, period_phase], np.arange(sessions)[:, None, None]
    return {
        "best": np.take_along_axis(labels[:, period_phase], best, axis=2),
        "mean": np.take_along_axis(mean, by_period[:, :, None], axis=3),
        "sd": np.take_along_axis(np.broadcast_to(paying.sd, places.shape), places, axis=2),
        "hard": np.broadcast_to(paying.hard, (sessions, phases)),
        "all_or_nothing": paying.all_or_nothing,
        "whole_points": design.whole_points and not by_option,
        "by_trial": by_trial,
        "offered": None if offered is None else np.take_along_axis(offered, by_period, axis=2),
    } | {
        name: np.broadcast_to(values, (sessions, *values.shape))[
            session, np.arange(phases)[:, None], places
        ]
        for name, values in paying.lotteries.items()
    }


def _best_against_rest(design: DesignKeys, sessions: int, rng: np.random.Generator) -> _Payoffs:
    phases, options = len(design.all_phases), len(design.options)
    if design.best:
        best = np.column_stack([np.resize(row, phases) - 1 for row in design.best])
    else:
        best = np.add.outer(np.arange(phases), np.arange(design.regions)) % options
    is_best, sds = best[..., None] == np.arange(options), np.array(design.sd or (0.0,))
    sd = sds[deal(len(sds), sessions, phases, rng)]
    if design.reliability:
        mean = np.where(is_best, *design.reliability)[None]
    else:
        means = np.array(design.best_mean)
        top = means[deal(len(means), sessions, phases, rng)][:, :, None, None]
        mean = np.where(is_best, top, top - (design.gap or 0))
    best = np.broadcast_to(best, (sessions, *best.shape))
    return _Payoffs(mean, sd[..., None], bool(design.reliability), False, best, sd > sds.min())


def _by_option(design: DesignKeys, phase: Ints) -> _Payoffs:
    tables = [[table[name] for name in design.options] for table in design.by_phase("payoffs")]
    every = [payoff for table in tables for payoff in table]
    all_or_nothing = all(payoff.chance for payoff in every)
    by_trial = any(len(payoff.mean or payoff.chance or ()) > 1 for payoff in every)
    lotteries = [_lottery(payoff, design.rewards, all_or_nothing) for payoff in every]
    width = max(len(values) for values, _ in lotteries)
    deviations, chances = np.zeros((2, len(every), width))
    means = np.empty((len(phase) if by_trial else len(tables), len(design.options)))
    for index, (payoff, (values, weights)) in enumerate(zip(every, lotteries, strict=True)):
        number, option = divmod(index, len(design.options))
        deviations[index, : len(values)] = values - values @ weights
        chances[index, : len(values)] = weights
        stated = payoff.chance if all_or_nothing else payoff.mean
        levels = np.array(stated or [values @ weights])
        rows = np.flatnonzero(phase == number) if by_trial else [number]
        means[rows, option] = levels[rows] if len(levels) == len(phase) else levels
    shape = len(tables), len(design.options), -1
    outcomes = {"deviations": deviations.reshape(shape), "chances": chances.reshape(shape)}
    sd = np.reshape([payoff.sd for payoff in every], (1, *shape[:2]))
    return _Payoffs(
        means[None, :, None], sd, all_or_nothing, by_trial, lotteries=outcomes if width > 1 else {}
    )


def _lottery(
    payoff: Payoff, rewards: tuple[float, float], all_or_nothing: bool
) -> tuple[Floats, Floats]:
    """Its values and their chances. Beside graded options, a chance is a lottery too."""
    if payoff.values:
        return np.array(payoff.values), shares(payoff.chances, len(payoff.values))
    if payoff.chance and not all_or_nothing:
        return np.array(rewards), np.array([payoff.chance[0], 1 - payoff.chance[0]])
    return np.zeros(1), np.ones(1)


def _drifted(
    stated: Floats, drift: Drift, is_chance: bool, afresh: Bools, rng: np.random.Generator
) -> Floats:
    """A walk that decays starts from its long-run spread, and one that does not, as stated."""
    bounds = drift.bounds or ((0, 1) if is_chance else None)
    if bounds and is_chance and not (bounds[0] >= 0 and bounds[1] <= 1):
        raise InputError("drift: the bounds of a chance must lie between 0 and 1.")
    if bounds and not bounds[0] <= stated.min() <= stated.max() <= bounds[1]:
        raise InputError("drift: every stated mean or chance must lie within the bounds.")
    spread = drift.sd / np.sqrt(1 - drift.decay**2) if drift.decay < 1 else 0.0
    means, away = np.empty(stated.shape), np.zeros(stated[:, 0].shape)
    for trial, starts in enumerate(afresh):
        step = rng.standard_normal(away.shape)
        level = stated[:, trial] + (
            spread * step if starts else drift.decay * away + drift.sd * step
        )
        if bounds:  # reflected, however far it overshoots
            width = bounds[1] - bounds[0]
            level = bounds[1] - np.abs((level - bounds[0]) % (2 * width) - width)
        means[:, trial], away = level, level - stated[:, trial]
    return means


def _offered(
    design: DesignKeys, offer: Offer | None, trials: int, sessions: int, rng: np.random.Generator
) -> Bools:
    if isinstance(offer, tuple):
        sets = np.array([np.isin(design.options, each) for each in offer])
        return sets[deal(len(sets), sessions, trials, rng)]
    first = np.arange(len(design.options)) < (offer or len(design.options))
    return rng.permuted(np.tile(first, (sessions, trials, 1)), axis=2)
