import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from studies import QUICK, random_table, read_table

import sociallearn as sl
from sociallearn.api.arguments import as_agents
from sociallearn.simulation.preview import DesignPreview, worked_out
from sociallearn.simulation.sources import live_player, resolve
from sociallearn.simulation.table import design_columns

TYPICAL = {"social_weight": 0.4, "conformity": 2.0, "sensitivity": 0.2, "learning_rate": 0.5}
SMALL = sl.designs.farming(rounds=24, phase_rounds=6)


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
    agents = resolve(as_agents(source), DesignPreview(design), rng, same_individuals)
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
    assert player.choose({}, [{"choice": option} for option in (2, 2, 0)]) == 2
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


def test_a_covariate_s_lag_may_be_spaced_in_any_way():
    schedule = SMALL.schedule(1, np.random.default_rng(1))
    found = worked_out("lag (trial)", design_columns(schedule), schedule)
    np.testing.assert_array_equal(found[0, :3, 0], [np.nan, 1, 2])


def test_groups_of_different_sessions_have_effects_of_their_own():
    def play(grouping):
        formulas = {"default": 0.5, "sensitivity": f"1 + (1 | {grouping})"}
        agents = {"formulas": formulas, "typical": {"sensitivity": 1}}
        return sl.simulate(
            SMALL, agents | {"sd": {f"{grouping}.sensitivity.Intercept": 2}}, 4, seed=1
        )

    assert play("group").choice.equals(play("session:group").choice)


def test_seats_have_their_types_and_initial_attractions():
    design = sl.designs.reversal(
        1, 1, group_size=2, types=["keen", "idle"], initial_attractions=[[0, 1], [1, 0]]
    )
    types = [{"name": "idle", "formulas": {"sensitivity": 0}}, {"name": "keen"}]
    agents = {"formulas": TYPICAL | {"sensitivity": 99}, "types": types}
    first = sl.simulate(design, agents, 400, seed=1).query("trial == 1")
    shares = (first.choice == "B").groupby(first.type).mean()
    assert shares["keen"] == 1 and shares["idle"] == pytest.approx(0.5, abs=0.1)


def test_a_lone_learner_goes_on_at_its_own_criterion_and_a_group_at_its_slowest():
    phases = [{"rounds": 40, "criterion": 0.7, "window": 5, "group_size": n} for n in (2, 1)]
    design = sl.designs.reversal(phases=phases, group_size=4, criterion_by="individual")
    table = sl.simulate(design, {"typical": TYPICAL | {"sensitivity": 1}}, 20, seed=1)
    own = table.assign(correct=table.choice == table.optimal).groupby(["individual", "phase"])
    window = own.correct.transform(lambda each: each.rolling(5).mean())
    met = (
        table.phase_trial.where(window > 0.7)
        .groupby([table.individual, table.phase])
        .transform("min")
    )
    assert met.astype(float).equals(table.trials_to_criterion.astype(float))
    groups = table.assign(end=met.fillna(40)).groupby(["session", "phase", "group"])
    assert (groups.end.max() == groups.phase_trial.max()).all()


def test_a_weighted_tie_is_the_chance_of_seeing_that_neighbour():
    design = sl.designs.reversal(group_size=2, network=[[2], [1]], ties=[[0.2], [0.9]])
    table = sl.simulate(design, {"typical": TYPICAL}, 10, seed=1)
    shares = table.seen_choice1.notna().groupby(table.individual % 2).mean()
    np.testing.assert_allclose(shares, [0.9, 0.2], atol=0.015)


def test_formulas_can_read_the_agents_own_earlier_payoffs():
    """Win-stay, lose-shift: a payoff is followed for certain, and a loss shunned."""
    design = sl.designs.reversal(8, 8, reliability=[0.6, 0.4], rewards=[1, -1])
    agents = {
        "formulas": {"social_weight": 0, "conformity": 1, "learning_rate": 1}
        | {"sensitivity": "1 + lag(payoff)"},
        "effects": {"sensitivity.Intercept": -5, "sensitivity.lag(payoff)": 10},
    }
    table = sl.simulate(design, agents, 20, seed=1)
    before = table.groupby("individual")[["choice", "payoff"]].shift()
    stays = (table.choice == before.choice).groupby(before.payoff).mean()
    assert stays[1] == 1 and stays[-1] == pytest.approx(0.5, abs=0.05)
