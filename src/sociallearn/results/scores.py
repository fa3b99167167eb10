"""How well a model predicts choices that it was not fitted to."""

import math
import warnings
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from joblib import Parallel, delayed
from scipy.special import logsumexp

from sociallearn.inference.likelihood import Likelihood
from sociallearn.regression.population import draw_varying
from sociallearn.support.arrays import Bools, Floats, Ints

_ROWS_AT_ONCE, _ROWS_WORTH_PROCESSES = 3200, 10_000
_BATCH, _FEWEST_BATCHES, _MOST_BATCHES = 1000, 8, 100
_ENOUGH_EFFECTIVE_DRAWS = 30


class Score(NamedTuple):
    """For each trial or individual."""

    elpd: Floats
    unreliable: Bools
    pareto_k: Floats | None = None


def leave_one_trial_out(likelihood: Likelihood, whole: Floats, cores: int | None = None) -> Score:
    """PSIS-LOO of each scored trial, a few individuals at a time to bound memory."""
    parts = likelihood.in_parts(_ROWS_AT_ONCE)
    matrices = (
        np.array([each[part.choices.scored] for each in part.pointwise(whole)]) for part in parts
    )
    # ArviZ takes a row at a time, holding the GIL, so only processes can share the work.
    workers = cores or -1 if len(likelihood.choices) >= _ROWS_WORTH_PROCESSES else 1
    found = Parallel(workers, max_nbytes=None, batch_size=1)(map(delayed(_smoothed), matrices))
    elpd, pareto_k = np.concatenate(found, axis=1)
    return Score(elpd, ~(pareto_k <= min(0.7, 1 - 1 / math.log10(len(whole)))), pareto_k)


def _smoothed(matrix: Floats) -> tuple[Floats, Floats]:
    """The score and Pareto k of each column of log-likelihoods."""
    # A first trial has the same probability in every draw, and no tail to fit.
    varies = np.ptp(matrix, axis=0) > 1e-9
    elpd, pareto_k = matrix[0].copy(), np.zeros(matrix.shape[1])
    with warnings.catch_warnings(action="ignore"):
        elpd[varies], pareto_k[varies], _ = array_stats.loo(matrix.T[varies, None])
    return elpd, pareto_k


def held_out_individuals(likelihood: Likelihood, whole: Floats, rng: np.random.Generator) -> Score:
    """The log probability of each individual's whole series, with their own effects integrated
    out by Monte Carlo. `whole` must come from a fit without these individuals."""
    bound, owner = likelihood.bound, likelihood.choices.individual
    sums = np.full((2, owner.max() + 1), -np.inf)  # logs of Σ likelihood and Σ likelihood²
    for batches in range(1, _MOST_BATCHES + 1):
        draws = whole[rng.integers(len(whole), size=_BATCH)]
        if grouping := bound.groupings.get("individual"):
            levels = np.unique(likelihood.levels["individual"])
            fresh = np.arange(_BATCH * len(levels)).reshape(_BATCH, -1)
            effects = bound.varying_effects(draws, "individual")
            effects[..., levels] = draw_varying(grouping, draws, fresh, rng)
        series = np.array([np.bincount(owner, each) for each in likelihood.pointwise(draws)])
        sums = np.logaddexp(sums, logsumexp([series, 2 * series], axis=1))
        unreliable = np.exp(2 * sums[0] - sums[1]) < _ENOUGH_EFFECTIVE_DRAWS
        if batches >= _FEWEST_BATCHES and not unreliable.any():
            break
    return Score(sums[0] - math.log(batches * _BATCH), unreliable)


def clustered_error(values: Floats, cluster: Ints) -> float:
    """The standard error of their sum, where only values of different clusters are independent."""
    totals = np.bincount(np.unique(cluster, return_inverse=True)[1], values - values.mean())
    return (
        math.sqrt(len(totals) / (len(totals) - 1) * (totals**2).sum())
        if len(totals) > 1
        else math.nan
    )
