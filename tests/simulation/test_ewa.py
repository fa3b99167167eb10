import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from studies import QUICK, random_table, read_table

import sociallearn as sl
from sociallearn.api.arguments import as_agents
from sociallearn.inference.likelihood import Likelihood
from sociallearn.simulation.sources import live_player, resolve
from sociallearn.simulation.table import design_columns

TYPICAL = {"social_weight": 0.4, "conformity": 2.0, "sensitivity": 0.2, "learning_rate": 0.5}
SMALL = sl.designs.farming(rounds=24, phase_rounds=6)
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
}


@pytest.mark.parametrize("case", CASES)
def test_agents_choose_with_the_probabilities_that_the_likelihood_gives_their_table(case):
    """Under the true values the score has mean 0 and variance −curvature, whatever the design."""
    design, rules, values = CASES[case]
    data = sl.read(sl.simulate(design, {"model": rules, "typical": values}, 60, seed=1))

    def log_likelihood(values):
        model = sl.EWA(**rules | values).on(data)
        return next(
            Likelihood(data, model.specification.model, model.bound).pointwise(np.zeros((1, 0)))
        )

    for name, value in values.items():
        up, down = (log_likelihood(values | {name: value * factor}) for factor in (1.001, 0.999))
        assert abs((up - down).sum()) < 4 * np.linalg.norm(up - down), name


def test_boxes_are_opened_as_often_as_the_design_says():
    table = sl.simulate(
        sl.designs.farming(look_at_choice=0.7, look_at_experience=0.5), sessions=20, seed=1
    )
    shown = table[table.shown_choice1.notna()]
    assert shown.seen_choice1.notna().mean() == pytest.approx(0.7, abs=0.015)
    assert shown.seen_experience1.notna().mean() == pytest.approx(0.35, abs=0.015)


def test_the_result_depends_on_the_seed_and_not_on_the_threads(monkeypatch):
    many = sl.simulate(SMALL, sessions=150, seed=3)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    pd.testing.assert_frame_equal(sl.simulate(SMALL, sessions=150, seed=3), many)
    assert not sl.simulate(SMALL, sessions=150, seed=4).equals(many)


def drawn(source, sessions, design=SMALL, same_individuals=False):
    rng = np.random.default_rng(1)
    schedule = design.schedule(sessions, rng)
    columns = design_columns(schedule)
    agents = resolve(as_agents(source), schedule, columns, rng, same_individuals)
    found = agents.draw_parameters(columns, schedule.shape, rng)
    names = (parameter.name for parameter in agents.rules.parameters)
    return dict(zip(names, found.values, strict=True)), columns, found.traits


def test_an_agents_file_gives_the_stated_population():
    tables = {
        "formulas": {"conformity": "monotonic(experience)", "sensitivity": "after_change"},
        "typical": {
            "social_weight": 0.4,
            "learning_rate": 0.5,
            "conformity": {"first": 4, "last": 1},
        },
        "effects": {"sensitivity.Intercept": -2, "sensitivity.after_change": 0.5},
        "sd": {"social_weight": 0.7},
    }
    values, columns, _ = drawn(tables, 1000)
    assert logit(values["social_weight"]).mean() == pytest.approx(logit(0.4), abs=0.03)
    assert logit(values["social_weight"]).std() == pytest.approx(0.7, abs=0.03)
    np.testing.assert_allclose(values["conformity"][0], 4 - 3 * (columns["experience"][0] - 1) / 19)
    np.testing.assert_allclose(
        values["sensitivity"][0, :, :1], np.exp(-2 + 0.5 * columns["after_change"][0])
    )
    np.testing.assert_allclose(values["learning_rate"], 0.5)


def test_types_are_mixed_in_their_shares_and_named_in_the_table():
    types = [{"name": "loner", "share": 0.25, "formulas": {"social_weight": 0}}, {"share": 0.75}]
    values, _, traits = drawn({"typical": TYPICAL, "types": types}, 1000)
    assert (traits["type"] == "loner").mean() == pytest.approx(0.25, abs=0.02)
    np.testing.assert_allclose(values["social_weight"], 0.4 * (traits["type"] != "loner"))
    assert set(sl.simulate(SMALL, {"typical": TYPICAL, "types": types}, 9, seed=1)["type"]) == {
        "loner",
        "2",
    }


def test_agents_from_a_model_follow_its_priors():
    values, _, _ = drawn(sl.EWA(default="1", priors={"conformity": "Normal(1, 0.3)"}), 2000)
    assert np.log(values["conformity"]).mean() == pytest.approx(1, abs=0.04)
    assert np.log(values["conformity"]).std() == pytest.approx(0.3, abs=0.03)


def test_agents_from_a_fit_carry_its_individuals_or_its_population():
    table = sl.simulate(SMALL, {"typical": TYPICAL, "sd": {"social_weight": 2}}, 2, seed=2)
    fit = sl.EWA(sensitivity="age").fit(sl.read(table.assign(age=table.individual * 2.0)), **QUICK)
    same, _, traits = drawn(fit, 4000, same_individuals=True)
    fitted = fit.individuals().query("parameter == 'social_weight'")["mean"]
    np.testing.assert_allclose(
        same["social_weight"].reshape(-1, 16).mean(axis=0), fitted, atol=0.03
    )
    assert traits["age"].ravel()[:17].tolist() == [*range(2, 34, 2), 2]
    new, _, _ = drawn(fit, 4000)
    draws = {
        key.kind: each.ravel()
        for key, each in fit.quantities.items()
        if key[1:3] == ("social_weight", "Intercept")
    }
    rng = np.random.default_rng(0)
    expected = expit(draws["effect"] + draws["sd"] * rng.normal(size=(2000, 1)))
    assert new["social_weight"].mean() == pytest.approx(expected.mean(), abs=0.015)
    assert new["social_weight"].std() == pytest.approx(expected.std(), abs=0.015)


def test_a_live_player_copies_and_learns():
    agents = {
        "formulas": {"social_weight": 1, "learning_rate": 1, "sensitivity": 50, "conformity": 99}
    }
    player = live_player(agents, seed=1)
    assert player.choose({}, [(2, 1), (2, 1), (0, 1)]) == 2
    player.learn(3, 10)
    assert player.choose({}, []) == 3


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        (
            {"typical": TYPICAL | {"social_weight": 1.2}},
            "typical: social_weight must lie between 0 and 1",
        ),
        ({"typical": {"social_weight": 0.3}}, "typical: conformity is missing"),
        ({"typical": TYPICAL, "sd": {"conformity": -1}}, "sd.conformity"),
        ({"typical": TYPICAL, "sd": {"conformty": 1}}, "Did you mean 'conformity'"),
        ({"typical": TYPICAL, "sd": {"conformity": 900}}, "conformity overflows"),
        ({"typical": TYPICAL, "formulas": {"conformity": "age"}}, "unknown column 'age'"),
        (
            {"typical": TYPICAL, "formulas": {"conformity": "hard"}},
            "effects: conformity.hard is missing",
        ),
        ({"typical": TYPICAL, "types": [{"share": 0.5}]}, "add up to 0.5"),
        (
            {
                "typical": TYPICAL | {"rank_bias": 1, "demonstrator_weight": 0.5},
                "model": {"social": ["conformity", "rank"]},
            },
            "attend to rank",
        ),
        (
            {
                "typical": TYPICAL | {"vicarious_rate": 0.2},
                "model": {"social": ["conformity", "others-payoffs"]},
            },
            r'needs the payoffs of others.*shows = \["payoff"\]',
        ),
        ({"typcal": TYPICAL}, "Did you mean 'typical'"),
    ],
)
def test_an_impossible_population_names_the_field(tables, message):
    with pytest.raises(sl.InputError, match=message):
        sl.simulate(SMALL, tables)


def test_agents_from_a_fit_work_out_the_columns_that_its_study_made():
    data = read_table(random_table(1), columns={"half": "round / 2", "progress": "half / 7"})
    fit = sl.EWA(social=[], default="1", sensitivity="progress").fit(data, **QUICK)
    own, stated, other = (
        sl.simulate(SMALL, fit, 5, seed=1, covariates=covariates)
        for covariates in ({}, {"progress": "trial / 14"}, {"progress": "trial"})
    )
    assert own.equals(stated) and not own.equals(other)
