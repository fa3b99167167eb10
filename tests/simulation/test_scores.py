"""Agents choose with the probabilities that the likelihood gives their table, once it is read."""

import numpy as np
import pytest
from scores import assert_score_has_mean_zero

import sociallearn as sl
from sociallearn.models import learning, social

TYPICAL = {"social_weight": 0.4, "conformity": 2.0, "sensitivity": 0.2, "learning_rate": 0.5}
SCRIPTED = {"skill": 0.9, "per_trial": [0.3, 0.4, 0.3], "attributes": {"rank": 2, "tie": 1}}
CASES = {
    "baseline": (
        sl.designs.farming(),
        {"social": ["conformity", "experience"]},
        TYPICAL | {"demonstrator_weight": 0.6, "experience_bias": 0.4},
    ),
    "options": (
        sl.designs.farming(group_size=3),
        {
            "learning": "delta",
            "first_payoff_updates_all": True,
            "stickiness": True,
            "forget_at": ["new_region"],
            "social": ["conformity", "value-shaping"],
            "count_offset": 0.5,
            "social_from_trial": 4,
        },
        TYPICAL | {"stickiness": 0.8, "new_region_forgetting": 0.7, "shaping": 0.5},
    ),
    "payoffs and partners": (
        sl.designs.farming(shows=["payoff", "who"]),
        {
            "learning": "two-rates",
            "social": ["copy-best", "partner-trust", "partner-agreement", "others-payoffs"],
            "option_biases": ["rice"],
            "lapse": True,
        },
        {"social_weight": 0.5, "trust_weight": 0.5, "agreement_weight": 0.4, "trust_rate": 0.4}
        | {"trust_bias": 0.5, "agreement_rate": 0.3, "agreement_bias": 4, "vicarious_rate": 0.3}
        | {"sensitivity": 0.4, "gain_rate": 0.6, "loss_rate": 0.3, "bias_rice": 0.7, "lapse": 0.1},
    ),
    "imitation": (
        sl.designs.reversal(40, 40, group_size=4, reliability=[0.7, 0.3]),
        {
            "learning": "symmetric",
            "social": [
                "learnt-imitation-smooth",
                "decision-biasing",
                "social-bonus",
                "conformity",
                "copy-when-uncertain",
                "copy-when-dissatisfied",
            ],
        },
        TYPICAL
        | {"sensitivity": 2, "imitation_learning_rate": 0.05, "biasing_rate": 0.2}
        | {"social_bonus": -0.8, "uncertainty_slope": 1, "dissatisfaction_slope": 1},
    ),
    "alone": (
        sl.designs.farming_solo(),
        {"social": []},
        {"sensitivity": 0.2, "learning_rate": 0.5},
    ),
    "criterion": (
        sl.designs.reversal(acquisition=80, reversal=30, group_size=4, criterion=0.8, window=8),
        {},
        TYPICAL | {"sensitivity": 3.0},
    ),
    "trials of every kind": (
        sl.designs.restless(
            offered=3,
            phases=[
                {"rounds": 20, "feedback": "full"},
                {"rounds": 10, "feedback": "none", "offered": [["A", "B"], ["B", "C", "D"]]},
                {"rounds": 20, "fresh": True},
            ],
            shuffle_options=True,
            conditions={"others": {"paid": {"shows": ["payoff"]}, "few": {"group_size": 2}}},
        ),
        {"learning": "kalman", "social": ["conformity", "others-payoffs"]},
        {"social_weight": 0.3, "conformity": 2, "sensitivity": 0.1, "vicarious_rate": 0.3}
        | {"initial_variance": 5, "drift_variance": 0.5, "uncertainty_bonus": 1},
    ),
    "people of every kind": (
        sl.designs.farming(
            turnover_every=7,
            network=[[2, 3], [1], [1, 2, 4], []],
            ties=[[1, 0.3], [0.5], [0.9, 0.2, 0.6], []],
            covariates={"rank": {"mean": 0, "sd": 1}},
            demonstrators=[SCRIPTED],
            shows=["rank", "tie", "who"],
        ),
        {"learning": "relative", "social": ["partner-agreement", "rank", "tie"]},
        {"social_weight": 0.5, "agreement_rate": 0.3, "agreement_bias": 3, "rank_bias": 1}
        | {"tie_bias": -1, "agreement_weight": 0.5}
        | {"sensitivity": 0.5, "learning_rate": 0.4, "reference_rate": 0.2},
    ),
    "live": (
        sl.designs.reversal(
            60, 30, criterion=0.7, window=10, group_size=6, reversal_group_size=3,
            reliability=[0.7, 0.3], timing="live", criterion_by="individual", network="star",
        ),
        {"learning": "symmetric", "social": ["conformity", "shaping-by-error"]},
        TYPICAL | {"sensitivity": 2.0, "shaping_rate": 0.1},
    ),
    "counts": (
        sl.designs.four_arms(look_at_choice=0.8),
        {},
        TYPICAL | {"sensitivity": 0.02},
    ),
    "blocks with a demonstrator": (
        sl.designs.imitation(counterbalance=False, rounds=120),
        {"learning": "symmetric", "social": ["learnt-imitation"]},
        {"sensitivity": 2, "learning_rate": 0.3, "imitation_learning_rate": 0.1},
    ),
    "cues": (
        sl.designs.farming(shows=["payoff"]),
        {"learning": "best-option", "social": ["cues"], "option_cues": ["payoff"]},
        {"social_weight": 0.4, "payoff_bias": 0.3, "sensitivity": 3}
        | {"payoff_gap": 3, "payoff_noise": 3, "doubt": 0.1, "recency": 0.1}
        | {"recency_decay": 0.5},
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_score_has_mean_zero_at_the_true_values(case):
    design, rules, values = CASES[case]
    table = sl.simulate(design, {"model": rules, "formulas": values}, 60, seed=1)
    cues = {name: {"from": name} for name in rules.get("option_cues", ())}
    assert_score_has_mean_zero(sl.read(table, cues=cues), rules, values)


def test_the_cases_go_through_every_built_in_rule():
    models = [sl.EWA(**rules).specification.model for _, rules, _ in CASES.values()]
    assert {type(rule) for each in models for rule in each.every} >= {
        *learning.RULES,
        *social.RULES,
    }


def random_design(rng):
    def one_of(*choices):
        return choices[rng.integers(len(choices))]

    criterion = one_of({}, {"criterion": 0.4, "window": 3})
    phases = [
        {"rounds": 8, "group_size": one_of(1, 2, 4), "fresh": one_of(True, False), **criterion}
        | {"feedback": one_of("chosen", "full", "none"), "offered": one_of(2, None)}
        for _ in range(3)
    ]
    phases[0] |= {"feedback": "full", "offered": 3}  # so that all share one compiled step
    phases[1] |= {"feedback": "none"}
    moving = one_of({}, {"migrate_every": 3}, {"turnover_every": 2})
    return sl.designs.restless(
        regions=2,
        phases=phases,
        decimals=None,
        shuffle_options=True,
        criterion_by=one_of("session", "individual"),
        timing=one_of("previous", "live"),
        network=one_of("everyone", "ring"),
        visible=one_of("choices", "choices", "counts"),
        look_at_choice=one_of(1, 0.6),
        demonstrators=one_of([], [{"skill": 0.5, "per_trial": [0.5, 0.3, 0.2]}]),
        counterbalance=one_of(True, False),
        **({} if criterion else moving),
    )


@pytest.mark.parametrize("seed", range(10))
def test_on_any_design_decided_agents_never_make_a_choice_that_their_table_rules_out(seed):
    """They take the best attraction or the majority, so any slip in a table shows at once."""
    values = {"social_weight": 0.5, "conformity": 99, "sensitivity": 1e6, "learning_rate": 0.3}
    agents = {"model": {"learning": "delta"}, "formulas": values}
    data = sl.read(sl.simulate(random_design(np.random.default_rng(seed)), agents, 3, seed=seed))
    for each in data, sl.read(sl.simulate(sl.replay(data), agents, seed=seed)):
        likelihood = sl.EWA(learning="delta", **values).on(each).likelihood(each)
        assert next(likelihood.pointwise(np.zeros((1, 0)))).min() > np.log(0.1)
