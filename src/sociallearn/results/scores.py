"""How well a model predicts choices that it was not fitted to."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from joblib import cpu_count

from sociallearn.data.choices import Choices
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.pointwise import PointwiseLikelihood
from sociallearn.regression.population import draw_varying
from sociallearn.results.psis import smoothed_scores
from sociallearn.support.arrays import Bools, Floats, Ints

_FEWEST_DRAWS, _MOST_DRAWS, _BATCH = 8000, 100_000, 1000  # of a held-out individual's effects
_ENOUGH_EFFECTIVE_DRAWS = 30
_FEWEST_CLUSTERS = 5


class Score(NamedTuple):
    """For each trial or individual."""

    elpd: Floats
    unreliable: Bools
    pareto_k: Floats | None = None


def leave_one_trial_out(likelihood: Likelihood, whole: Floats, cores: int | None = None) -> Score:
    """PSIS-LOO of each scored trial, a few individuals at a time to bound memory."""
    elpd, pareto_k = np.zeros((2, len(likelihood.choices)))
    threads = min(cores or cpu_count(), cpu_count(), len(likelihood.packing.stretches) - 1)

    def score(share: PointwiseLikelihood) -> None:
        for rows, matrix, log_unit in share.matrices(whole):
            elpd[rows], pareto_k[rows] = smoothed_scores(matrix)
            elpd[rows] += log_unit

    shares = [PointwiseLikelihood(likelihood, slice(n, None, threads)) for n in range(threads)]
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(score, shares))
    elpd, pareto_k = elpd[likelihood.choices.scored], pareto_k[likelihood.choices.scored]
    highest = min(0.7, 1 - 1 / math.log10(max(len(whole), 10)))
    return Score(elpd, ~(pareto_k <= highest), pareto_k)


def held_out_individuals(likelihood: Likelihood, whole: Floats, rng: np.random.Generator) -> Score:
    """The log probability of each individual's whole series, with their own effects integrated
    out by Monte Carlo. `whole` must come from a fit without these individuals.

    Using a draw of `whole` again adds nothing to what is known of the population, so effective
    draws are counted among the distinct ones.
    """
    bound, owner = likelihood.bound, likelihood.choices.individual
    own = {name: each for name, each in bound.groupings.items() if each.within_individuals}
    repeats = math.ceil(_BATCH / len(whole)) if own else 1
    sums, made = np.full((len(whole), owner.max() + 1), -np.inf), 0  # logs of Σ likelihood
    while True:
        draws = np.tile(whole, (repeats, 1))
        for name, grouping in own.items():
            levels = np.unique(likelihood.levels[name])
            fresh = np.arange(len(draws) * len(levels)).reshape(len(draws), -1)
            effects = bound.varying_effects(draws, name)
            effects[..., levels] = draw_varying(grouping, draws, fresh, rng)
        series = np.array([np.bincount(owner, each) for each in likelihood.pointwise(draws)])
        sums = np.logaddexp(sums, np.logaddexp.reduce(series.reshape(repeats, *sums.shape)))
        made += len(draws)
        total, squares = np.logaddexp.reduce(sums), np.logaddexp.reduce(2 * sums)
        with np.errstate(invalid="ignore"):  # a series may be impossible in every draw
            unreliable = ~(np.exp(2 * total - squares) >= _ENOUGH_EFFECTIVE_DRAWS)
        improvable = unreliable.any() and len(whole) > _ENOUGH_EFFECTIVE_DRAWS
        if not own or made >= (_MOST_DRAWS if improvable else _FEWEST_DRAWS):
            return Score(total - math.log(made), unreliable)


def clusters(data: Choices) -> tuple[str, Ints]:
    if data.community is not None and len(np.unique(data.community)) >= _FEWEST_CLUSTERS:
        return "session", data.community
    return "individual", data.individual


def clustered_error(values: Floats, cluster: Ints) -> float:
    """The standard error of their sum, where only values of different clusters are independent."""
    totals = np.bincount(np.unique(cluster, return_inverse=True)[1], values - values.mean())
    return (
        math.sqrt(len(totals) / (len(totals) - 1) * (totals**2).sum())
        if len(totals) > 1
        else math.nan
    )
