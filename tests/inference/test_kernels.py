"""Joint-distribution tests (Geweke 2004): if parameters are drawn from the prior and choices from
the model, then a correct kernel leaves that joint distribution as it is.

Each replicate is independent, and starts at its truth, which is an exact draw from its posterior.
So any function of parameters and data changes by 0 on average, and a t test has its stated rate.
"""

import inspect
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import numba
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, softmax
from studies import posterior_of

import sociallearn as sl
from sociallearn.compiler.lanes import SINGLE
from sociallearn.inference.chains import Chains
from sociallearn.inference.density import Posterior
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.run import Window
from sociallearn.inference.sampler import block, hmc, jumps
from sociallearn.inference.sampler.state import State
from sociallearn.inference.sampler.transition import advance, compile_kernels
from sociallearn.inference.sampling import Sampling, sample
from sociallearn.regression.population import draw_population, draw_varying
from sociallearn.regression.transforms.tables import non_centred, ordered_terms

PEOPLE, TRIALS, REPLICATES, MOVES = 6, 12, 300, 6
LIMIT = 4  # standard errors, for each of about 20 functions

# For each kernel, a part of its acceptance ratio and a plausible mistake in it.
BROKEN = {
    hmc: ("math.exp(-max(error, 0.0))", "math.exp(-max(error, 0.0) / 10)"),
    jumps: ("+ back[who] - forth[who]", ""),
}


def play(rate, sensitivity, rng):
    """The delta rule on two options, written without the package."""
    attractions, rows = np.zeros((PEOPLE, 2)), np.arange(PEOPLE)
    choices, payoffs = np.empty((2, PEOPLE, TRIALS))
    for trial in range(TRIALS):
        second = expit(sensitivity * (attractions[:, 1] - attractions[:, 0]))
        choices[:, trial] = choice = (rng.random(PEOPLE) < second).astype(int)
        payoffs[:, trial] = payoff = rng.normal(0, 3, PEOPLE)
        attractions[rows, choice] += rate * (payoff - attractions[rows, choice])
    return choices.ravel().astype(np.int8), payoffs.ravel()


@cache
def joint_draws(varying):
    """Independent (parameter vector, posterior) pairs, and settings learnt from one more."""
    rng = np.random.default_rng(1)
    choice, payoff = play(0.5, 1.0, rng)
    table = pd.DataFrame({"who": np.repeat(range(PEOPLE), TRIALS), "c": choice, "p": payoff})
    data = sl.read(table, individual="who", choice="c", payoff="p")
    priors = {
        "*": "Normal(0, 1)",
        "sd": "HalfNormal(1)",
        "correlation": "LKJ(2)",
        "varying": varying,
    }
    model = sl.EWA(learning="delta", priors=priors).on(data)
    bound, rules = model.bound, model.specification.model
    with ThreadPoolExecutor(1) as pool:
        chains = Chains(model.likelihood(data), 1, True, pool)
        run = chains.start(1, (Window(40, 16), Window(100, 16), Window(1, 1)), 0.8)
        for _ in range(2):
            run = chains.adapt(run, lambda _: None)[0]
    population = draw_population(bound, REPLICATES, rng)
    members = np.arange(REPLICATES * PEOPLE).reshape(REPLICATES, PEOPLE)
    effects = draw_varying(bound.groupings["individual"], population, members, rng)
    assert [each.parameter for each in bound.quantities[:2]] == ["sensitivity", "learning_rate"]
    pairs = []
    for head, own in zip(population, effects, strict=True):
        choice, payoff = play(expit(head[1] + own[1]), np.exp(head[0] + own[0]), rng)
        likelihood = Likelihood(replace(data, choice=choice, payoff=payoff), rules, bound)
        posterior = Posterior(likelihood, run.tuning.centring, SINGLE)
        pairs.append((np.append(head, own), posterior, posterior.scorer(True)))
    return pairs, run.tuning


def functions(values, posterior):
    head, own = values[:5], values[5:].reshape(2, PEOPLE)
    z = own / head[2:4, None]
    score = sum(next(posterior.likelihood.pointwise(values[None])))
    spread = np.log1p(z**2).mean(axis=1)
    return [
        *head,
        *head**2,
        *z.mean(axis=1),
        *spread,
        head[4] * np.tanh(z.prod(axis=0)).mean(),
        score,
    ]


def with_block(posterior, tuning):
    """For the sensitivity, whose term goes last so that it can move alone."""
    terms = ordered_terms(posterior.bound, {2: 1})
    posterior.centre(centring := replace(non_centred(posterior.bound), terms=terms))
    moves = block.movable(posterior, [0], posterior.starting_point(1))
    alone = block.Block(np.array([0]), block.restricted(tuning.hamiltonian, moves), 2)
    still = block.restricted(replace(tuning.hamiltonian, duration=0.0), np.zeros_like(moves))
    return replace(tuning, centring=centring, block=alone, hamiltonian=still)


def largest_drift(kernel, pairs, tuning):
    """In standard errors, with that kernel alone. Also the share of replicates that moved."""
    tuning = with_block(pairs[0][1], tuning) if kernel is block else tuning
    kernels = compile_kernels(pairs[0][1].density, pairs[0][2], tuning)
    kernels = replace(kernels, jumps=kernels.jumps * (kernel is jumps))
    rng, changes = np.random.default_rng(2), []
    # Only errors in the energy show a faulty Hamiltonian ratio, so it takes many long steps.
    moves = 4 * MOVES if kernel is hmc else MOVES
    for values, posterior, scorer in pairs:
        state = State(values.copy(), np.zeros(len(values)))
        posterior.centre(tuning.centring)
        steering = block.Steering([posterior])
        (partial,) = steering.of(tuning.block)
        advance(
            *(kernels, posterior.density, scorer, partial, tuning, state, rng),
            *(np.array([0.4, 0.8]), 0.8, 8 * (kernel is not jumps), np.zeros(moves)),
            *(State(*np.empty((2, moves, len(values)))), np.zeros(moves, hmc.STATISTICS)),
        )
        before, after = (functions(each, posterior) for each in (values, state.values))
        changes.append(np.subtract(after, before))
    changes = np.array(changes)
    moved = changes[:, np.ptp(changes, axis=0) > 1e-6]
    return abs(stats.ttest_1samp(moved, 0).statistic).max(), (abs(changes[:, -1]) > 1e-6).mean()


@pytest.mark.parametrize("varying", ["Normal", "StudentT(5)"])
@pytest.mark.parametrize("kernel", [*BROKEN, block], ids=lambda each: each.__name__.split(".")[-1])
def test_a_kernel_keeps_the_joint_distribution(kernel, varying):
    drift, moved = largest_drift(kernel, *joint_draws(varying))
    assert drift < LIMIT and moved > 0.5


@pytest.mark.parametrize("kernel", BROKEN, ids=lambda each: each.__name__.split(".")[-1])
def test_a_broken_acceptance_ratio_fails_that_test(kernel, monkeypatch):
    joint = joint_draws("Normal")
    replace_in_step(kernel, *BROKEN[kernel], monkeypatch)
    assert largest_drift(kernel, *joint)[0] > LIMIT


def replace_in_step(kernel, right, wrong, monkeypatch):
    source, names = inspect.getsource(kernel.step.py_func), dict(vars(kernel))
    assert source.count(right) == 1
    exec(source.removeprefix("@routine").replace(right, wrong), names)
    broken = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
    monkeypatch.setattr(kernel, "step", broken(names["step"]))


@pytest.fixture
def wrongly_steered(monkeypatch):
    """By the first two trials alone, which say next to nothing. Half of the trials would give a
    posterior too near the right one for this test to tell."""
    early = np.tile(np.arange(TRIALS) < 2, PEOPLE)
    monkeypatch.setattr(Likelihood, "informed", lambda _: {"sensitivity": early})


def test_a_block_that_is_steered_wrongly_keeps_the_joint_distribution_too(wrongly_steered):
    drift, moved = largest_drift(block, *joint_draws("Normal"))
    assert drift < LIMIT and moved > 0.5


def test_a_block_that_is_accepted_by_its_steering_fails_that_test(wrongly_steered, monkeypatch):
    joint = joint_draws("Normal")
    replace_in_step(hmc, "if stands_in and not", "if False and not", monkeypatch)
    assert largest_drift(block, *joint)[0] > LIMIT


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
    data = sl.read(table, individual="who", choice="choice", payoff="payoff")
    likelihood = posterior_of(model, data).likelihood
    effect, sd = np.linspace(-80, 80, 3201), np.linspace(0.05, 30, 600)[:, None]
    values = np.zeros((len(effect), 4))
    values[:, 2] = effect
    logs = np.array([each.sum() for each in likelihood.pointwise(values)])
    exact = softmax(stats.halfnorm(scale=6).logpdf(sd) + stats.norm(0, sd).logpdf(effect) + logs)
    draws = sample(likelihood, Sampling(draws=3000, chains=2), progress=False)
    assert 0.1 < exact[:, effect > 0].sum() < 0.9
    assert (draws.whole[:, 2] > 0).mean() == pytest.approx(exact[:, effect > 0].sum(), abs=0.06)
    assert draws.pooled[:, 1].mean() == pytest.approx((exact * sd).sum(), rel=0.05)
