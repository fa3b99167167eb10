from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax
from studies import (
    assert_gradient_matches_differences,
    posterior_of,
    random_table,
    read_table,
    wild_pilot,
)

import sociallearn as sl
from sociallearn.inference import sampling
from sociallearn.inference.diagnostics import split_levels
from sociallearn.inference.sampling import Approach, Sampling, sample
from sociallearn.inference.understudies import Understudied

# These suit a very slow learner and a very fast one, and are e^300 times less likely in between.
CHOICES = "aabbbaaaaaabbbbbbbbbbbbbbbbbbbbbbbbbbbbb" + "b" * 12
PAYOFFS = [3, 2, 5, 6, -2, 1, 3, 9, 9, 8, -6, 2, -5, 3, 5, -7, -7, -9, -7, 3]
PAYOFFS += [-6, -3, -2, -5, -6, -6, -7, -3, -5, 1, 3, -6, 8, -4, -8, 7, 4, 5, -4, 7] + [5] * 12


def test_both_modes_of_an_individual_are_found_in_the_proportions_that_quadrature_gives():
    table = pd.DataFrame(
        {"who": ["torn"] * 52 + ["unknown"], "choice": [*CHOICES, "a"], "payoff": [*PAYOFFS, 0]}
    )
    priors = {"*": "Normal(0, 0.001)", "sd": "HalfNormal(6)"}
    model = sl.EWA(learning="delta", sensitivity=3.0, priors=priors)
    posterior = posterior_of(
        model, sl.read(table, individual="who", choice="choice", payoff="payoff")
    )
    effect, sd = np.linspace(-80, 80, 3201), np.linspace(0.05, 30, 600)[:, None]
    values = np.zeros((len(effect), 4))
    values[:, 2] = effect
    likelihood = np.array([each.sum() for each in posterior.likelihood.pointwise(values)])
    exact = softmax(
        stats.halfnorm(scale=6).logpdf(sd) + stats.norm(0, sd).logpdf(effect) + likelihood
    )
    settings = Sampling.parse({"draws": 3000, "chains": 2})
    draws = sample(posterior.likelihood, settings, progress=False, approach=Approach(split=(0,)))
    assert draws.whole.shape[1] == 4
    assert 0.1 < exact[:, effect > 0].sum() < 0.9
    assert (draws.whole[:, 2] > 0).mean() == pytest.approx(exact[:, effect > 0].sum(), abs=0.06)
    assert draws.pooled[:, 1].mean() == pytest.approx((exact * sd).sum(), rel=0.05)


def test_the_gradient_with_understudies():
    model = sl.EWA(
        social=["conformity", "age"], sensitivity="monotonic(rank) + (1 | individual) + (1 | room)"
    )
    plain = posterior_of(model, read_table(random_table(1)))
    target = Understudied(plain.likelihood, np.array([1, 4]), wild_pilot(plain))
    assert_gradient_matches_differences(target, seed=99)


def test_only_individuals_on_whom_the_chains_disagree_are_split():
    fit = sl.EWA(social=[], sensitivity="1").fit(
        read_table(random_table(1)), draws=400, chains=2, progress=False
    )
    assert not split_levels(fit.bound, fit.draws)
    shifted = fit.draws.varying.copy()
    shifted[0, :, 5] += 10
    assert split_levels(fit.bound, replace(fit.draws, varying=shifted))["individual"].tolist() == [
        5
    ]


def test_sampling_starts_again_with_understudies_when_the_chains_disagree(monkeypatch, capsys):
    verdicts = iter([{"individual": np.array([1])}])
    monkeypatch.setattr(sampling, "split_levels", lambda *_: next(verdicts, {}))
    fit = sl.EWA(social=[], sensitivity="1").fit(read_table(random_table(1)))
    assert "disagree about 1 of the individuals. Starting again" in capsys.readouterr().err
    assert fit.converged and fit.draws.whole.shape[1] == fit.bound.size
