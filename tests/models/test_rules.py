import numpy as np
import pytest
from scipy import stats
from studies import posterior_of

import sociallearn as sl
from sociallearn.rules import (
    LEARNING_RATE,
    SENSITIVITY,
    LearningRule,
    SocialRule,
    check_rule,
    register,
    where,
)

CHANGES = ["new_phase", "new_region"]


@pytest.fixture(scope="module")
def alone():
    return sl.read(sl.simulate(sl.designs.farming_solo(rounds=20, phase_rounds=5), seed=1))


def own_probabilities(data, **model):
    details = next(
        posterior_of(sl.EWA(social=[], **model), data).likelihood.details(np.zeros((1, 0)))
    )
    return details[:, :4], details[:, 4:8]


@pytest.mark.parametrize("rule", ["decay", "delta", "relative", "kalman", "best-option"])
def test_every_rule_passes_the_gradient_check(rule):
    social = ["conformity", "value-shaping"]
    assert check_rule(rule, stickiness=True, forget_at=CHANGES, social=social) < 1e-5


def test_best_option_is_the_posterior_with_the_base_payoff_integrated_out(alone):
    values = {
        "sensitivity": 2,
        "payoff_gap": 3,
        "payoff_noise": 2.5,
        "doubt": 0,
        "recency": 0,
        "recency_decay": 0.5,
    }
    logs, _ = own_probabilities(alone, learning="best-option", **values)
    base = np.linspace(-30, 60, 3001)
    joint = np.ones((4, len(base)))
    for row in range(len(alone)):
        belief = np.exp(logs[row]) / np.exp(logs[row]).sum()
        np.testing.assert_allclose(belief, joint.sum(axis=1) / joint.sum(), atol=1e-8)
        joint *= stats.norm(base + 3 * (np.arange(4) == alone.choice[row])[:, None], 2.5).pdf(
            alone.payoff[row]
        )


def test_kalman_means_are_those_of_a_gaussian_process_regression(alone):
    values = {
        "sensitivity": 0.2,
        "initial_variance": 4,
        "drift_variance": 0.3,
        "uncertainty_bonus": 1.5,
    }
    means, own = own_probabilities(alone, learning="kalman", **values)
    last, logits = len(alone) - 1, []
    for option in range(4):
        times = np.flatnonzero(alone.choice[:last] == option)
        weights = np.linalg.solve(
            4 + 0.3 * np.minimum.outer(times, times) + np.eye(len(times)), 4 + 0.3 * times
        )
        variance = 4 + 0.3 * last - weights @ (4 + 0.3 * times)
        assert means[last, option] == pytest.approx(weights @ alone.payoff[times])
        logits.append(0.2 * means[last, option] + 1.5 * np.sqrt(variance / (variance + 1)))
    np.testing.assert_allclose(own[last], np.exp(logits) / np.exp(logits).sum())


def test_relative_compares_a_payoff_with_the_weighted_mean_of_this_phase(alone):
    values = {
        "sensitivity": 1,
        "learning_rate": 1,
        "reference_rate": 0.2,
        "new_phase_forgetting": 1,
    }
    attractions, _ = own_probabilities(
        alone, learning="relative", forget_at=["new_phase"], **values
    )
    assert not attractions[5].any()
    mean = np.average(alone.payoff[5:9], weights=0.8 ** np.arange(3, -1, -1))
    assert attractions[9, alone.choice[8]] == pytest.approx(alone.payoff[8] - mean)


class Own(LearningRule):
    parameters = (SENSITIVITY, LEARNING_RATE)


def test_a_users_rule_simulates_exactly_as_the_built_in_one_that_it_copies():
    @register
    class Copy(Own):
        name = "copy"

        def learn(self, state, chosen, payoff, parameters):
            moved = state["attractions"] + parameters["learning_rate"] * (
                payoff - state["attractions"]
            )
            return {"attractions": where(chosen, moved, state["attractions"])}

    typical = {"sensitivity": 0.3, "learning_rate": 0.4}
    mine, theirs = (
        sl.simulate(
            "farming", {"model": {"learning": name, "social": []}, "typical": typical}, seed=1
        )
        for name in ("copy", "delta")
    )
    assert mine.equals(theirs)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda a, rate: {"attractions": np.sqrt(a * rate)}, "gradient for"),
        (lambda a, rate: {"attractions": a if rate > 0.5 else -a}, "cannot branch"),
        (lambda a, rate: {"values": a}, "must return what its start returns"),
    ],
)
def test_a_faulty_rule_is_caught(step, message):
    @register
    class Faulty(Own):
        name = "faulty"

        def learn(self, state, chosen, payoff, parameters):
            return step(state["attractions"], parameters["learning_rate"])

    with pytest.raises(sl.InputError, match=message):
        check_rule("faulty")


@pytest.mark.parametrize("use", ["check", "fit", "simulate"])
def test_a_weight_that_makes_probabilities_negative_is_refused(use):
    @register
    class Contrary(SocialRule):
        name = "contrary"

        def weight(self, state, seen, parameters):
            return -0.05 - parameters["social_weight"] / 100

    social = ["conformity", "contrary"]
    typical = {"sensitivity": 1, "learning_rate": 0.5, "social_weight": 0.3, "conformity": 1}
    data = sl.read(sl.simulate(sl.designs.farming(rounds=20, phase_rounds=5), seed=1))
    with pytest.raises(sl.InputError, match="weight must be between 0 and 1"):
        if use == "check":
            check_rule("contrary", social=["conformity"])
        elif use == "fit":
            sl.EWA(social=social, default="1").fit(data, draws=20, seed=1)
        else:
            sl.simulate("farming", {"model": {"social": social}, "typical": typical}, seed=1)
