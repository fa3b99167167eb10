"""Each individual's parameters, and how they go with what the individual earned."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from sociallearn.data.choices import Choices
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.parameter_layout import distinct
from sociallearn.results.predictions import Predictions
from sociallearn.support.arrays import Floats, Ints

_MOST_AT_ONCE = 2_000_000  # draws × rows
_FEWEST_INDIVIDUALS, _FEWEST_SESSIONS = 4, 5


def individual_values(
    likelihood: Likelihood, predictions: Predictions, parameter: str, whole: Floats
) -> Floats:
    """(draws, individuals): the parameter averaged over those of each individual's trials on which
    it has an estimate, or NaN if there are none."""
    bound, choices = likelihood.bound, likelihood.choices
    covariates = (
        likelihood.rows[name].factorize()[0] for name in bound.parameters[parameter].covariates
    )
    cell, rows = distinct(
        [choices.individual, *likelihood.levels.values(), *covariates], len(choices)
    )
    table, owner = likelihood.rows.iloc[rows], choices.individual[rows]
    levels = {name: level[rows] for name, level in likelihood.levels.items()}
    trials = np.bincount(cell) * predictions.is_known(parameter, table)
    with np.errstate(invalid="ignore"):
        share = trials / np.bincount(owner, trials)[owner]
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    batches = np.array_split(whole, min(len(whole), 1 + len(whole) * len(rows) // _MOST_AT_ONCE))
    return np.concatenate(
        [
            np.add.reduceat(bound.natural(parameter, table, batch, levels) * share, starts, axis=1)
            for batch in batches
        ]
    )


def mean_payoffs(choices: Choices) -> Floats:
    """Per trial, as individuals' numbers of trials may differ."""
    earned, trials = (
        np.bincount(choices.individual, each * (choices.scored & choices.paid))
        for each in (choices.payoff, 1.0)
    )
    with np.errstate(invalid="ignore"):
        return earned / trials


def correlation(values: Floats, payoffs: Floats) -> Floats:
    """Along the last axis: among these very individuals."""
    pair = [each - each.mean(axis=-1, keepdims=True) for each in (values, payoffs)]
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(
            pair[0] @ pair[1] / np.linalg.norm(pair[0], axis=-1) / np.linalg.norm(pair[1])
        )


def payoff_correlation(choices: Choices, values: Floats) -> Floats | None:
    """Draws of the correlation in the population from which the individuals were sampled.

    Payoffs are data, so they go with true values only through the values' posterior means. The
    correlation is that of those means, with its sampling error, times the share of the values'
    spread that the means have.
    """
    payoffs = mean_payoffs(choices)
    known = ~np.isnan(values[0] + payoffs)
    values, payoffs = values[:, known], payoffs[known]
    if len(payoffs) < _FEWEST_INDIVIDUALS or np.ptp(payoffs) <= 1e-12 * np.abs(payoffs).max():
        return None
    means = values.mean(axis=0)
    session = None if choices.community is None else choices.community[choices.first_rows][known]
    quantiles = np.random.default_rng(0).permutation(np.arange(0.5, len(values))) / len(values)
    with np.errstate(all="ignore"):
        z = np.arctanh(correlation(means, payoffs)) + _sampling_error(
            means, payoffs, session, quantiles
        )
        draws: Floats = np.tanh(z) * np.minimum(means.std() / values.std(axis=1), 1)
    return draws if np.isfinite(draws).all() else None


def _sampling_error(means: Floats, payoffs: Floats, session: Ints | None, at: Floats) -> Floats:
    """Quantiles for Fisher's z. Members of a session are not independent, so where there are enough
    sessions they come from the jackknife over those."""
    sessions = np.unique([] if session is None else session)
    if not _FEWEST_SESSIONS <= len(sessions) < len(means):
        return np.asarray(ndtri(at) / math.sqrt(len(means) - 3))
    z = np.arctanh(
        [correlation(means[session != each], payoffs[session != each]) for each in sessions]
    )
    return np.asarray(stdtrit(len(z) - 1, at) * math.sqrt((len(z) - 1) * z.var()))
