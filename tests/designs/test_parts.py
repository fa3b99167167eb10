"""Each part of a design delivers what it states."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import sociallearn as sl
from sociallearn.designs import Design, Schedule
from sociallearn.designs.payoffs import draw_payoffs

TWO = {"options": ["a", "b"], "rounds": 50}
SURE = TWO | {"payoffs": {"a": 1, "b": 0}}


def draw(design, sessions=1):
    design = design if isinstance(design, Design) else Design.parse(design)
    return design.schedule(sessions, np.random.default_rng(1))


def delivered(design, sessions):
    payoffs = draw_payoffs(draw(design, sessions), np.random.default_rng(2))
    return payoffs.reshape(-1, payoffs.shape[-1])


def test_the_four_arms_pay_their_stated_means_and_sds():
    payoffs = delivered(sl.designs.four_arms(), 400)
    sds = np.array([10, 10, 10, np.sqrt(0.4 * 0.6 * 375**2 + 100)])
    assert (abs(payoffs.mean(axis=0) - [150, 125, 100, 200]) < 4 * sds / len(payoffs) ** 0.5).all()
    np.testing.assert_allclose(payoffs.std(axis=0), sds, rtol=0.01)
    assert (payoffs == payoffs.round()).all()


def test_lotteries_losses_and_chances_can_be_mixed():
    payoffs = {"a": {"values": [-5, 0, 20], "chances": [0.2, 0.5, 0.3]}, "b": {"chance": 0.25}}
    drawn = delivered(TWO | {"payoffs": payoffs, "rewards": [1, -1]}, 400)
    for column, stated in zip(
        drawn.T, ({-5: 0.2, 0: 0.5, 20: 0.3}, {-1: 0.75, 1: 0.25}), strict=True
    ):
        values, counts = np.unique(column, return_counts=True)
        assert values.tolist() == list(stated)
        assert stats.chisquare(counts, np.array(list(stated.values())) * len(column)).pvalue > 1e-4


def test_drift_is_the_stated_autoregression():
    mean = draw(sl.designs.restless(), 500).mean - 50
    steps = mean[:, 1:] - 0.9836 * mean[:, :-1]
    assert steps.std() == pytest.approx(2.8, rel=0.01)
    assert mean[:, 0].std() == pytest.approx(2.8 / np.sqrt(1 - 0.9836**2), rel=0.07)


def test_a_drifting_chance_stays_within_its_bounds():
    drift = {"sd": 0.2, "bounds": [0.25, 0.75]}
    schedule = draw(TWO | {"reliability": [0.6, 0.4], "drift": drift}, 200)
    assert stats.kstest(schedule.mean[:, -1].ravel(), "uniform", (0.25, 0.5)).pvalue > 1e-4
    assert (schedule.best == schedule.mean.argmax(axis=3)).all()


def test_files_are_read_beside_the_design_and_travel_in_it(tmp_path):
    (tmp_path / "pay.csv").write_text("a;b\n1,5;-2\n3;4\n")
    (tmp_path / "ties.csv").write_text("from,to,weight\nAda,Bo,0.5\nBo,Cy,1\nCy,Bo,0\n")
    path = tmp_path / "task.toml"
    path.write_text('options = ["a", "b"]\npayoff_file = "pay.csv"\nnetwork = "ties.csv"')
    design = Design.parse(json.loads(sl.designs.load(path).model_dump_json()))
    assert (design.network, design.ties) == (((2,), (1, 3), ()), ((0.5,), (0.5, 1), ()))
    assert delivered(design, 1)[::3].tolist() == [[1.5, -2], [3, 4]]
    levels = {"sparse": {"network": tmp_path / "ties.csv"}, "full": {"group_size": 3}}
    assert "ties.csv" not in Design.parse(SURE | {"conditions": {"c": levels}}).model_dump_json()
    chances = {"a": {"chance": "p"}, "b": {"chance": 0.5}}
    design = Design(options=["a", "b"], payoffs=chances, payoff_file=pd.DataFrame({"p": [0, 1]}))
    assert draw(design).mean[0, :, 0].tolist() == [[0, 0.5], [1, 0.5]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [("Ada,Bo,1\nbo,Cy,1", "may be one"), ("Ada,Bo,\nBo,Cy,1", "empty"), ("Ada,2,1", "mixes")],
)
def test_a_table_of_ties_that_may_hold_a_slip_is_refused(tmp_path, rows, message):
    (tmp_path / "ties.csv").write_text(f"from,to,weight\n{rows}\n")
    with pytest.raises(sl.InputError, match=message):
        Design.parse(SURE | {"network": tmp_path / "ties.csv"})


def test_all_that_speaks_of_an_option_follows_it_when_the_labels_are_shuffled():
    keys = {
        "options": ["x", "y", "z"],
        "phases": [{"rounds": 4}, {"rounds": 4}],
        "payoffs": {"x": {"mean": 1, "sd": 5}, "y": {"values": [0, 4]}, "z": 3},
        "offered": [["x", "y"]],
        "demonstrators": [{"choices": ["x"]}],
        "initial_attractions": [[1, 2, 3]],
    }
    schedule = draw(keys | {"fresh": True, "shuffle_options": True}, 50)
    mean = schedule.mean[:, :, 0]
    assert (mean[:, 0] != mean[:, 4]).any() and len(np.unique(mean[:, 0], axis=0)) == 6
    assert (schedule.offered == (mean < 3)).all()
    assert (schedule.sd[:, schedule.phase] == 5 * (mean == 1)).all()
    assert (schedule.deviations.any(axis=3)[:, schedule.phase] == (mean == 2)).all()
    assert (schedule.best[..., 0] == (mean == 2).argmax(axis=2)).all()
    assert (schedule.scripted_choice[..., 0, 0] == mean.argmin(axis=2)).all()
    assert (schedule.covariates["initial_y"][..., 0] == mean[..., 1]).all()


def test_scripted_demonstrators_have_their_skill_and_frequency():
    schedule = draw(sl.designs.imitation().variants[0], 300)
    choice, best = schedule.scripted_choice[:, :, 0], schedule.best[:, schedule.phase]
    condition = schedule.covariates["demonstrator"][0, :, 0]
    assert (choice[:, condition == "none"] < 0).all()
    for name, skill in ("skilled", 0.8), ("unskilled", 0.2):
        made = (choice >= 0) & (condition == name)[:, None]
        assert made.sum() / (300 * 80) == pytest.approx(0.96, abs=0.02)
        assert (choice == best)[made].mean() == pytest.approx(skill, abs=0.01)
        paid = schedule.scripted_payoff[:, :, 0][made].mean()
        assert paid == pytest.approx(0.4 * (2 * skill - 1), abs=0.025)


def test_newcomers_replace_each_seat_in_turn():
    design = Design.parse(SURE | {"group_size": 2, "rounds": 7, "turnover_every": 2})
    schedule = draw(design)
    assert schedule.individual.T.tolist() == [[0, 0, 2, 2, 2, 2, 4], [1, 1, 1, 1, 3, 3, 3]]
    assert schedule.experience.T.tolist() == [[1, 2, 1, 2, 3, 4, 1], [1, 2, 3, 4, 1, 2, 3]]
    assert schedule.choice_shown[2, :, 0].tolist() == [True, False]
    assert design.size(3) == (15, 42)


def test_covariates_are_drawn_for_their_own_unit():
    covariates = {
        "age": {"mean": 30, "sd": 5},
        "drug": {"levels": ["yes", "no"], "by": "group"},
        "rank": [4, 3, 2, 1],
    }
    drawn = draw(sl.designs.farming(covariates=covariates), 500).covariates
    assert stats.kstest(drawn["age"].ravel(), "norm", (30, 5)).pvalue > 1e-4
    treated = (drawn["drug"] == "yes").reshape(-1, 4).sum(axis=1)
    assert np.bincount(treated).tolist() == [500, 0, 0, 0, 500]
    assert (drawn["rank"] == [4, 3, 2, 1] * 2).all()


def test_conditions_and_orders_share_the_sessions_equally():
    phases = [{"rounds": 2, "conditions": {"load": each}} for each in ("low", "high")]
    sizes = {"three": {"group_size": 3}, "one": {}}
    keys = SURE | {"rounds": 4, "phases": phases, "counterbalance": True}
    table = sl.simulate(Design.parse(keys | {"conditions": {"size": sizes}}), sessions=8, seed=1)
    sessions = table.groupby("session").agg(
        size=("size", "first"), people=("individual", "nunique"), first=("load", "first")
    )
    assert sessions.astype(object).value_counts().to_dict() == {
        (size, people, first): 2
        for size, people in (("three", 3), ("one", 1))
        for first in ("low", "high")
    }
    assert table.groupby("individual").size().tolist() == [4] * 16


@pytest.mark.parametrize("name", sl.designs.NAMES)
def test_a_schedule_survives_json(name):
    stored = json.loads(json.dumps(draw(sl.designs.load(name).variants[0], 2).to_json(1)))
    assert Schedule.from_json(stored).to_json() == stored


@pytest.mark.parametrize("change", [{"network": "ring"}, {"timing": "previous"}])
def test_conditions_that_differ_in_what_is_seen_are_each_read_as_played(change):
    design = sl.designs.reversal(5, 5, timing="live", conditions={"c": {"a": {}, "b": change}})
    table = sl.simulate(design, seed=1)
    seen = table.filter(regex="seen_choice").count(axis=1).groupby(table.session).sum()
    assert sl.read(table).counts.reshape(2, -1).sum(axis=1).tolist() == seen.tolist()


@pytest.mark.parametrize("name", sl.designs.NAMES)
def test_the_default_agents_play_every_named_design(name):
    design = sl.designs.load(name)
    assert len(sl.read(sl.simulate(design))) == design.size(len(design.variants))[1]


def test_dots_reach_into_tables_and_lists():
    design = sl.designs.reversal().replace(**{"phases.2.rounds": 50, "drift.sd": 0.1})
    assert (design.rounds, design.drift.sd) == (650, 0.1)
    assert sl.designs.four_arms(**{"payoffs.risky.sd": 3}).payoffs["risky"].sd == 3


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"payoffs": {"a": 1}}, "b is missing"),
        ({"payoffs": {"a": 1, "b": {"mean": [1, 2]}}}, "one for each of the 50 rounds"),
        ({"payoffs": {"a": 1, "b": {"values": [1, 2], "chances": [0.5, 0.2]}}}, "add up to 0.7"),
        ({"payoffs": {"a": 1, "b": {"mean": 0.5, "sd": 0.1}}, "decimals": 0}, "would change"),
        ({"reliability": [1, 0]}, "reliability: does not apply"),
        ({"offered": [["a", "c"]]}, "unknown option 'c'"),
        ({"shows": ["age"]}, "unknown attribute 'age'"),
        ({"visible": "counts", "shows": ["who"]}, "nothing is seen of any one"),
        ({"group_size": 2, "network": [[2], [1]], "ties": [[3], [1]]}, "cannot be 3"),
        ({"covariates": {"trial": [1]}}, "another column of that name"),
        ({"types": ["x", "y"]}, "a group has 1 seats"),
        ({"conditions": {"c": {"x": {}, "y": {"group_size": 0}}}}, "conditions: y.*group_size"),
        ({"conditions": {"c": {"x": {}, "y": {"options": ["c", "d"]}}}}, "the same in every"),
    ],
)
def test_parts_that_contradict_each_other_are_refused(changes, message):
    with pytest.raises(sl.InputError, match=message):
        Design.parse(SURE | changes)
