from dataclasses import replace

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp
from studies import QUICK, posterior_of, random_table, read_table

import sociallearn as sl
from sociallearn.inference.diagnostics import judge
from sociallearn.inference.draws import Draws
from sociallearn.results import scores
from sociallearn.results.psis import smoothed_scores


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.integers(0, 10**6), st.integers(25, 2000), st.sampled_from([0.001, 0.1, 1, 3]))
def test_smoothing_equals_arviz(seed, draws, spread):
    matrix = -spread * np.random.default_rng(seed).gamma(2, size=(3, draws))
    elpd, pareto_k, _ = array_stats.loo(matrix[:, None])
    np.testing.assert_allclose(
        smoothed_scores(np.exp(matrix)), [elpd, pareto_k], rtol=1e-7, atol=1e-7
    )


@pytest.mark.parametrize(("draws", "floor", "k"), [(1, -9, 0), (24, -9, np.inf), (400, -1, 0)])
def test_weights_with_no_tail_to_fit_are_used_as_they_are(draws, floor, k):
    matrix = np.maximum(-np.random.default_rng(0).exponential(size=(2, draws)), floor)
    harmonic_mean = np.log(draws) - logsumexp(-matrix, axis=1)
    elpd, pareto_k = smoothed_scores(np.exp(matrix))
    np.testing.assert_allclose(elpd, harmonic_mean)
    assert (pareto_k == k).all()


def wild_draws(posterior, count):
    return np.array([posterior.values(posterior.starting_point(n)) for n in range(count)])


@pytest.mark.parametrize("extreme", [0, 7])
def test_scores_by_stretch_equal_arviz_on_the_whole_matrix(extreme):
    model = sl.EWA(social=[], learning_rate="age + monotonic(rank) + (1 | individual)")
    posterior = posterior_of(model, read_table(random_table(1, people=60)))
    likelihood, whole = posterior.likelihood, wild_draws(posterior, 60)
    names = [each.name for each in likelihood.bound.quantities]
    whole[7, names.index("sensitivity.Intercept")] += extreme  # products then underflow
    matrix = np.array(list(likelihood.pointwise(whole))).T[likelihood.choices.scored]
    score = scores.leave_one_trial_out(likelihood, whole)
    assert len(likelihood.packing.stretches) > 2 and (matrix.min() < -750) == bool(extreme)
    lowest = matrix.min(axis=1)
    relative = np.exp(np.minimum(matrix - lowest[:, None], 600))
    np.testing.assert_allclose(score.elpd, lowest + smoothed_scores(relative)[0], atol=1e-8)
    usual = (np.ptp(matrix, axis=1) > 1e-6) & (matrix.min(axis=1) > -30)
    np.testing.assert_allclose(score.elpd[usual], array_stats.loo(matrix[usual, None])[0])


def test_compare_scores_a_lapse_and_very_few_draws():
    data = read_table(random_table(1))
    fits = [
        sl.EWA(social=[], lapse=0.1, sensitivity=50.0).fit(data, **QUICK),
        sl.EWA(social=[]).fit(data, draws=8, chains=1, progress=False),
    ]
    table = sl.compare(fits).set_index("model")
    assert np.isfinite(table.elpd).all()
    assert table.unreliable["fit 2"] > data.scored.sum() / 2


def test_as_many_but_different_rows_are_told_apart():
    table = random_table(1)
    fit = sl.EWA(social=[]).fit(read_table(table), **QUICK)
    table.loc[0, "choice"] = "a" if table.choice[0] != "a" else "b"
    with pytest.raises(sl.InputError, match=r"where fit 1 has p00 choosing . on trial 1, fit 2"):
        sl.compare([fit, replace(fit, data=read_table(table))])


@pytest.mark.parametrize("grouping", ["room:individual", "who", "individual:everyone"])
def test_individuals_are_recognised_under_any_name(grouping):
    table = random_table(1).assign(who=lambda rows: rows.person, everyone=lambda rows: rows.sex)
    found = []
    for name in ("individual", grouping):
        model = sl.EWA(social=[], learning_rate=0.5, sensitivity=f"(1 | {name})")
        likelihood = posterior_of(model, read_table(table)).likelihood
        whole = np.tile([-2, 0.8, *[9.0] * 12], (10, 1))  # effects that must not be used
        found.append(scores.held_out_individuals(likelihood, whole, np.random.default_rng(0)))
    np.testing.assert_allclose(found[0].elpd, found[1].elpd, atol=0.05)
    assert found[1].unreliable.all()  # ten draws are ten draws, however often they are used
    population, varying = np.split(np.random.default_rng(0).normal(size=(4, 500, 14)), [2], axis=2)
    varying[0, :, 3] += 5
    draws = Draws(population, {"diverging": np.zeros((4, 500))}, np.arange(500), varying, "judged")
    assert "disagree about 1 of the" in str(judge(likelihood.bound, draws))
