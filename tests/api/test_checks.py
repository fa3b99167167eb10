from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from unsampled import fit_with

import sociallearn as sl
from sociallearn.api.checks import predictive_checks, what_if
from sociallearn.report.fit_page import add_checks
from sociallearn.report.page import Page
from sociallearn.results.saving import write_draws
from sociallearn.studies import behaviour
from sociallearn.studies.outcomes import OUTCOMES
from sociallearn.studies.recognition import recognise

AGENTS = {
    "formulas": {"default": "1"},
    "typical": {"social_weight": 0.5, "conformity": 3, "sensitivity": 0.2, "learning_rate": 0.6},
}
QUICK = {"draws": 50, "chains": 1, "progress": False}


@pytest.fixture(scope="module")
def table():
    return sl.simulate("farming", AGENTS, 5, seed=1)


@pytest.fixture(scope="module")
def fit(table):
    return sl.EWA(default="1").fit(sl.read(table), **QUICK)


def curves_of(situations, choice):
    curves = behaviour.Curves(situations, behaviour.time_bins(situations))
    return curves.points.assign(share=curves.shares(choice)).dropna()


def test_curves_match_a_count_by_hand():
    rows = pd.DataFrame(
        {
            "who": list("pppqqqq"),
            "choice": ["a", "a", "b", "b", None, "a", "a"],
            "payoff": [1, 1, 0, 0, None, 1, 1],
            "a": [0, 2, 1, 0, 1, 1, 2],
            "b": [0, 0, 1, 0, 1, 1, 0],
        }
    )
    keys = {"individual": "who", "choice": "choice", "payoff": "payoff"}
    data = sl.read(rows, counts={"a": "a", "b": "b"}, **keys)
    situations, stand_in = behaviour.situations_of(data)
    found = curves_of(situations, data.choice).groupby("measure")[["x", "occasions", "share"]]
    assert stand_in == "a"
    assert {name: each.values.tolist() for name, each in found} == {
        "best": [[1, 2, 0.5], [2, 1, 1], [3, 2, 0.5], [4, 1, 1]],
        "switching": [[2, 1, 0], [3, 1, 1], [4, 1, 0]],
        "following": [[0, 2, 0], [0.5, 4, 0.5], [1, 2, 1]],
    }


@pytest.mark.parametrize(
    ("options", "optimal", "best", "correct"),
    [
        ([1, 2], [2, 2, None, 1], [1, 1, -1, 0], 2 / 3),
        ([1, 2], [1, 0, 1, 0], [1] * 4, None),  # marks of correct choices, not options
        ([0, 1], [1, 0, 1, 0], [1] * 4, None),
    ],
)
def test_optimal_counts_only_where_it_names_options(options, optimal, best, correct):
    rows = {"who": "p", "choice": np.take(options, [1, 0, 1, 0]), "payoff": [5, 1, 5, 1]}
    keys = {"individual": "who", "choice": "choice", "payoff": "payoff"}
    data = sl.read(pd.DataFrame(rows | {"optimal": optimal}), **keys)
    assert behaviour.situations_of(data)[0].best.tolist() == best
    if correct:
        assert np.nanmean(OUTCOMES["share_correct"](data)) == pytest.approx(correct)


@pytest.mark.parametrize(
    "design",
    [
        sl.designs.farming(),
        sl.designs.reversal(60, 60, criterion=0.6, window=10, group_size=3),
        sl.designs.load("imitation"),
        sl.designs.load("four-arms"),
    ],
)
def test_simulations_are_measured_as_data_are(design):
    table = sl.simulate(design, AGENTS, 3 * len(design.variants), seed=2)
    data = sl.read(table)
    pd.testing.assert_frame_equal(
        curves_of(*behaviour.simulated_situations(table, design.variants[0].members)),
        curves_of(behaviour.situations_of(data)[0], data.choice),
    )


def test_the_true_model_passes_and_an_asocial_one_fails(fit):
    right = predictive_checks(fit, studies=60).misses.groupby("check")[["points", "outside"]].sum()
    assert len(right) == 2 and (right.outside < 0.3 * right.points).all()
    wrong = predictive_checks(sl.EWA(social=[], default="1").fit(fit.data, **QUICK), studies=20)
    unanimous = wrong.table.query("measure == 'following' and x == 1")
    assert len(unanimous) == 2 and (unanimous.data > unanimous.high + 0.05).all()


def test_without_a_design_groups_replay_the_study_and_tell_the_models_apart(table, fit):
    data = sl.read(table.drop(columns="played_design"))
    right = predictive_checks(replace(fit, data=data), by="hard", studies=40)
    misses = right.misses.query("check == 'whole groups'")
    assert right.design is None and misses.level.nunique() == 2
    assert misses.outside.sum() < 0.3 * misses.points.sum()
    no_copying = fit_with(data, {"social_weight.Intercept": -20}, default="1")
    wrong = predictive_checks(no_copying, studies=20).table
    unanimous = wrong.query("check == 'whole groups' and measure == 'following' and x == 1")
    assert unanimous.data.item() > unanimous.high.item() + 0.05


def test_one_step_ahead_averages_the_trial_probabilities(fit):
    trials = fit.trials()
    probability = trials.filter(like="probability[").to_numpy()
    best = probability[np.arange(len(trials)), fit.data.table.optimal.cat.codes]
    expected = pd.Series(best).groupby((trials.trial - 1) // 5).mean()
    found = predictive_checks(fit, studies=50).table.query("check == 'one step ahead'")
    found = found.query("measure == 'best' and over == 'trial'")
    assert np.allclose(found["mean"], expected, atol=4 * 0.5 / np.sqrt(200 * 50))


@pytest.mark.parametrize("ending", [".csv", ".parquet"])
@pytest.mark.parametrize(
    "design",
    [
        sl.designs.farming(gap=4, network="ring", look_at_choice=0.5),
        sl.designs.farming_solo(whole_points=False),
        sl.designs.reversal(60, 60, criterion=0.6, window=10, group_size=3),
    ],
)
def test_the_design_travels_through_a_file_in_any_order_of_rows(tmp_path, design, ending):
    table, path = sl.simulate(design, AGENTS, 4, seed=3), tmp_path / f"choices{ending}"
    sl.output.write_table(table.sample(frac=1, random_state=1), path)
    assert table.played_design.count() == 1
    assert recognise(sl.read(path, payoff_scale=0.1))[0] == design
    assert "played_design" not in str(sl.check(path).notes)


def test_the_design_travels_into_a_saved_fit(fit, tmp_path):
    write_draws(fit, tmp_path)
    assert predictive_checks(tmp_path, studies=20).design == sl.designs.farming()


def test_counting_every_box_shown_makes_the_agents_look_at_all(table):
    found, _ = recognise(sl.read(table, shown=True))
    assert found == sl.designs.farming(look_at_choice=1, look_at_experience=1)


@pytest.mark.parametrize(
    ("change", "keys", "reason"),
    [
        (lambda table: table.drop(columns="played_design"), {}, "do not carry"),
        (lambda table: table[table.session < 5], {}, "filtered or edited"),
        (lambda table: table[table.trial < 100], {}, "filtered or edited"),
        (lambda table: table.assign(payoff=table.payoff + (table.index == 9)), {}, "edited"),
        (lambda table: table.assign(optimal=table.choice), {}, "edited"),
        (lambda table: table.assign(seen_choice3=None, seen_experience3=None), {}, "edited"),
        (lambda table: table.assign(experience=1), {}, "edited"),
        (lambda table: table.assign(played_design=table.played_design.str[:50]), {}, "be read"),
        (
            lambda t: pd.concat([t, t.assign(individual=t.individual + 99, session=9)]),
            {},
            "several",
        ),
        (lambda table: table, {"keep_rows": "trial <= 50"}, "filtered or edited"),
        (lambda table: table, {"fit_only": "trial <= 50"}, "only some rows"),
        (lambda table: table, {"block": "phase"}, "blocks"),
    ],
)
def test_rows_that_are_no_longer_the_designs_are_not_taken_for_it(table, change, keys, reason):
    with pytest.raises(sl.InputError, match=reason):
        recognise(sl.read(change(table), **keys))


@pytest.mark.parametrize(("file", "name"), [("data", "farming"), ("data_Ind", "farming-solo")])
def test_the_published_data_are_recognised_only_whole(shared, file, name):
    raw = sl.farming.load(shared / f"data/deffner2020/{file}.csv.gz")
    found, words = recognise(sl.read(raw))
    assert f"the {name} design" in words and found.members == sl.designs.load(name).members
    assert found.look_at_choice == pytest.approx(sl.designs.load(name).look_at_choice, abs=0.02)
    with pytest.raises(sl.InputError, match="do not carry"):
        recognise(sl.read(raw[raw.Round <= 75]))


def test_ragged_asocial_data_with_missed_trials_and_many_options():
    rng = np.random.default_rng(1)
    who = np.repeat(np.arange(6), [1, 2, 5, 20, 60, 200])
    rows = pd.DataFrame({"who": who, "choice": rng.choice(list("abcdefgh<"), len(who))})
    rows = rows.assign(payoff=rng.random(len(who))).mask(
        pd.DataFrame({"who": False, "choice": rng.random(len(who)) < 0.1, "payoff": False})
    )
    data = sl.read(rows, individual="who", choice="choice", payoff="payoff")
    fit, page = sl.EWA(default="1").fit(data, **QUICK), Page("", [])
    checks = predictive_checks(fit, studies=20)
    assert checks.design is None and set(checks.table.measure) == {"best", "switching"}
    assert checks.table.query("measure == 'best'").occasions.sum() == 2 * data.scored.sum()
    add_checks(page, fit)
    assert "replayed the study" in page.html() and checks.table.check.nunique() == 2
    with pytest.raises(sl.InputError, match="options"):
        predictive_checks(fit, "farming")


def test_what_if_pairs_each_design_with_the_original(fit):
    others = {"same": "farming", "easy": sl.designs.farming(gap=12, whole_points=False)}
    result = what_if(fit, others, "farming", sessions=5, studies=20)
    best = result.table[result.table.measure == "best"].set_index("design")
    assert best.difference_low["same"] == best.difference_high["same"] == 0
    assert best.difference_low["easy"] > 0
    assert best.difference["easy"] == pytest.approx(best["mean"]["easy"] - best["mean"]["original"])
    assert len(result.plot().axes) == 5
    assert "that the data carry" in str(
        what_if(fit, {"alone": "farming-solo"}, sessions=1, studies=20)
    )


def test_what_if_gives_chance_levels_for_agents_who_guess():
    guessing = {"model": {"social": []}, "formulas": {"sensitivity": 0, "learning_rate": 0.5}}
    result = what_if(guessing, {"two": "reversal"}, "farming", sessions=5, studies=20)
    found = result.table.set_index(["design", "measure"])["mean"]
    assert found["original"].tolist() == pytest.approx([1 / 4, 16 - 3 * 3 / 4, 3 / 4], rel=0.025)
    assert found["two"].tolist() == pytest.approx([1 / 2] * 3, rel=0.025)
