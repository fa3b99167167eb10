"""A real study as a design."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scores import assert_score_has_mean_zero
from studies import QUICK

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.simulation.play import play_replay

EXAMPLES = Path(__file__).parents[2] / "examples"
VALUES = {"social_weight": 0.4, "conformity": 2.0, "sensitivity": 0.2, "learning_rate": 0.5}
AGENTS = {"formulas": VALUES}
SMALL = sl.designs.farming(rounds=24, phase_rounds=6)


def group_study(sessions=12, **keys):
    """In a lab's own columns, with absent rows, missed trials and one who is left out."""
    own = sl.simulate(SMALL, AGENTS, sessions, seed=3)
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {
            "person": "p" + own.individual.astype(str),
            "room": own.session.astype(str) + "/" + own.group.astype(str),
            "round": own.trial,
            "crop": own.choice.astype(object).where(rng.random(len(own)) > 0.03, "miss"),
            "points": own.payoff,
            "age": own.individual % 7,
            "drug": np.where(own.session % 3, "no", "yes"),
        }
    )
    table = table[(rng.random(len(own)) > 0.03) & ((own.individual > 1) | (own.trial < 5))]
    layout = {"individual": "person", "choice": "crop", "payoff": "points", "trial": "round"}
    layout |= {"group": "room", "simultaneous": True, "missed": "miss", "min_trials": 10}
    return sl.read(table, **layout | keys)


def real(shared, name):
    data, study = {
        "vervets": ("canteloup2021/Peanut_Vervet_20min.csv", "canteloup2021/study.toml"),
        "farmers": ("deffner2020/data.csv.gz", None),
        "najar": ("najar2020/task2.csv", "najar2020/task2.toml"),
        "capuchins": ("barrett2017/panama_data_14days.csv", "barrett2017/study.toml"),
    }[name]
    return sl.read(shared / "data" / data, study and EXAMPLES / study)


def assert_same(one, other):
    for name in ("choice", "payoff", "starts", "fitted", "counts", "offered", "payoffs", "paid"):
        np.testing.assert_equal(getattr(one, name), getattr(other, name), name)
    assert one.cues.keys() == other.cues.keys()
    for name, values in one.cues.items():
        np.testing.assert_allclose(values, other.cues[name], atol=1e-12)
    if seen := one.demonstrations:
        np.testing.assert_equal(seen.choice, other.demonstrations.choice)
        for name in seen.attributes.keys() - {"who"}:
            np.testing.assert_equal(seen.attributes[name], other.demonstrations.attributes[name])


@pytest.fixture(scope="module", params=["vervets", "farmers", "najar", "capuchins"])
def study(request, shared):
    return request.param, real(shared, request.param)


def test_its_own_choices_rebuild_a_real_study_and_its_table_reads_back(study):
    name, data = study
    replay = sl.replay(data, forced=True)
    assert_same(play_replay(replay, AGENTS, seed=1), data)
    assert_same(sl.read(sl.simulate(replay, AGENTS, seed=1)), data)
    stays = {"najar": "demonstrators are not among", "capuchins": "only ready-made counts"}
    assert stays.get(name, "rebuilt from the agents' own choices") in replay.notes[0]
    assert name in stays or data.counts.sum() == (replay.data.demonstrations.source >= 0).sum()


def test_on_the_vervets_log_the_score_has_mean_zero_and_others_are_seen_anew(shared):
    data, rules = real(shared, "vervets"), {"social": ["cues"], "option_cues": ["payoff"]}
    values = {"social_weight": 0.5, "payoff_bias": 2, "sensitivity": 3, "learning_rate": 0.3}
    table = sl.simulate(sl.replay(data), {"model": rules, "formulas": values}, seed=1)
    assert_score_has_mean_zero(replayed := sl.read(table), rules, values)
    # The new choices, in the authors' own file and read by its study file.
    raw = pd.read_csv(shared / "data/canteloup2021/Peanut_Vervet_20min.csv").set_index("obs_index")
    raw[["technique", "succeed"]] = table.set_index("obs_index")[["technique", "succeed"]]
    assert_same(sl.read(raw, EXAMPLES / "canteloup2021/study.toml"), replayed)
    assert (replayed.counts != data.counts).any(axis=1).mean() > 0.3


def test_on_a_group_study_the_score_has_mean_zero(tmp_path):
    cues = {"payoff": {"from": "points"}, "alike": {"same": "age"}}
    data = group_study(40, cues=cues, payoff_scale=0.1, attributes="age", fit_only="round > 2")
    rules = {"social": ["conformity", "age"], "option_cues": ["payoff", "alike"]}
    values = VALUES | {"sensitivity": 2, "payoff_bias": 0.2, "alike_bias": 1}
    values |= {"demonstrator_weight": 0.4, "age_bias": 0.5}
    replay, agents = sl.replay(data), {"model": rules, "formulas": values}
    assert_same(play_replay(sl.replay(data, forced=True), agents, seed=1), data)
    sl.simulate(replay, agents, seed=1).to_csv(tmp_path / "replay.csv", index=False)
    replayed = sl.read(tmp_path / "replay.csv")
    assert_same(replayed, play_replay(replay, agents, seed=1))
    assert_score_has_mean_zero(replayed, rules, values)
    assert (replayed.choice == data.choice)[~data.scored].all()
    assert "were not fitted" in replay.notes[1]


def test_who_watched_whom_is_found_in_our_own_tables():
    design = sl.designs.reversal(20, 20, group_size=5, network="ring", look_at_choice=0.7)
    replay = sl.replay(sl.read(sl.simulate(design, AGENTS, 2, seed=1)))
    data, seen = replay.data, replay.data.demonstrations
    assert set((data.individual[seen.source] - data.individual[seen.watcher]) % 5) == {1, 4}
    assert (data.position[seen.source] == data.position[seen.watcher] - 1).all()
    assert "own schedule" in replay.notes[1]


def test_sightings_that_were_not_kept_are_worked_out_again(shared):
    for data in real(shared, "vervets"), group_study(2, min_trials=1):
        found = sl.replay(replace(data, demonstrations=None)).data.demonstrations
        np.testing.assert_equal(found.source, data.demonstrations.source)
    left_out = sl.replay(replace(group_study(2), demonstrations=None))
    assert "were not kept" in left_out.notes[0]


def test_more_sessions_are_whole_copies_that_keep_their_condition():
    replay = sl.replay(group_study(3))
    varied = {"typical": VALUES, "sd": {"social_weight": 1}}
    data = play_replay(replay, varied, sessions=7, seed=1)
    sessions = data.table.groupby("session").agg(
        n=("individual", "nunique"), drugs=("drug", "nunique")
    )
    assert len(sessions) == 7 and set(sessions.n) <= {7, 8} and (sessions.drugs == 1).all()
    seen, inside = data.demonstrations, data.demonstrations.source >= 0
    watcher, source = seen.watcher[inside], seen.source[inside]
    assert (data.table.room.to_numpy()[watcher] == data.table.room.to_numpy()[source]).all()
    assert (data.choice[source] == seen.choice[inside]).all()


def test_covariates_that_follow_from_play_follow_the_new_play():
    data = group_study(2, columns={"won": "lag(points) > 14"})
    agents = {
        "formulas": {
            "social_weight": 0,
            "conformity": 1,
            "learning_rate": 1,
            "sensitivity": "1 + won",
        },
        "effects": {"sensitivity.Intercept": -20, "sensitivity.won": 25},
    }
    replayed = play_replay(sl.replay(data), agents, seed=1)
    won = (np.roll(replayed.payoff, 1) > 14) & ~replayed.starts & replayed.scored
    stays = replayed.choice == np.roll(replayed.choice, 1)
    assert stays[won].all() and stays[~won].mean() < 0.4


def bandit(chance, rows=200, people=30):
    """Learners who leave an option as soon as it fails, which makes bad luck look typical."""
    rng, found = np.random.default_rng(1), []
    for person in range(people):
        choice = 0
        for trial in range(rows):
            paid = float(rng.random() < chance(person, trial, choice))
            found.append((person, trial, choice, paid, ("easy", "hard")[person % 2]))
            choice = choice if paid else 1 - choice
    table = pd.DataFrame(found, columns=["id", "trial", "choice", "payoff", "task"])
    return sl.read(table, individual="id", choice="choice", payoff="payoff", trial="trial")


@pytest.mark.parametrize(
    ("chance", "words"),
    [
        (lambda person, trial, option: 0.7 - 0.4 * option, "anywhere in the study"),
        (lambda person, trial, option: 0.8 - 0.6 * (option == (trial < 100)), "2 spans of time"),
        (lambda person, trial, option: 0.8 - 0.6 * (option == person % 2), "the same task"),
    ],
)
def test_estimated_payoffs_find_what_the_real_ones_depend_on(chance, words):
    replay = sl.replay(data := bandit(chance))
    drawn = replay.payoffs.draw(np.arange(len(data)), np.random.default_rng(1))
    true = chance(data.individual[:, None], data.position[:, None] - 1, np.arange(2))
    true = np.broadcast_to(true, drawn.shape)
    for value in np.unique(true):
        assert drawn[true == value].mean() == pytest.approx(value, abs=0.04)
    assert words in replay.notes[0]


@pytest.mark.parametrize("options", [(0, 1), ("a", "b")])
def test_a_column_that_marks_correct_choices_does_not_settle_the_payoffs(options):
    rng = np.random.default_rng(1)
    person, trial = np.divmod(np.arange(4000), 100)
    best = rng.integers(2, size=40)[person]
    choice = rng.integers(2, size=4000)
    correct = 1 * (choice == best)
    table = {"id": person, "trial": trial, "choice": np.take(options, choice), "optimal": correct}
    table = pd.DataFrame(table | {"payoff": correct})
    data = sl.read(table, individual="id", choice="choice", payoff="payoff", trial="trial")
    drawn = sl.replay(data).payoffs.draw(np.arange(4000), rng)
    assert (drawn == (np.arange(2) == best[:, None])).mean() > 0.98


def test_copies_of_individuals_without_groups_still_watch_their_partners():
    person, trial = np.divmod(np.arange(60), 10)
    choice = np.random.default_rng(1).choice(["a", "b"], 60)
    saw = np.where(trial > 0, choice[(person ^ 1) * 10 + trial - 1], None)
    table = {"id": person, "trial": trial, "choice": choice, "saw": saw, "partner": person ^ 1}
    keys = {"individual": "id", "choice": "choice", "trial": "trial"}
    data = sl.read(pd.DataFrame(table), **keys, neighbours={"choice": "saw", "who": "partner"})
    study = sl.replay(data)
    more, rows = study.resized(7, np.random.default_rng(1))
    seen = more.data.demonstrations
    assert study.sessions == 3 and len(more.data.individuals) == 14 and seen.source.min() >= 0
    assert (person[rows[seen.source]] == person[rows[seen.watcher]] ^ 1).all()
    assert (trial[rows[seen.source]] == trial[rows[seen.watcher]] - 1).all()


def test_payoffs_can_be_stated_or_come_from_those_that_were_shown():
    data = bandit(lambda *_: 0.5, rows=20, people=4)
    stated = {0: {"chance": "task == 'easy'"}, 1: {"chance": 0}}
    table = sl.simulate(
        sl.replay(data, payoffs=stated), {"model": {"social": []}, "formulas": {"default": 0.5}}
    )
    assert (table.payoff == ((table.task == "easy") & (table.choice == "0"))).all()
    data = sl.read(sl.simulate(SMALL.replace(feedback="full"), AGENTS, seed=1))
    replayed = play_replay(sl.replay(data), AGENTS, seed=2)
    assert (replayed.payoffs == data.payoffs).all() and (replayed.choice != data.choice).any()


def test_a_fit_s_folder_is_a_design_whose_replay_its_study_file_fits(tmp_path):
    data = group_study(3)
    fit = sl.EWA(sensitivity="drug + (1 | individual)").fit(data, **QUICK)
    fit.save(tmp_path / "fit")
    out = tmp_path / "replay.csv"
    result = CliRunner().invoke(main, ["simulate", str(tmp_path / "fit"), "--out", str(out)])
    assert result.exit_code == 0, result.output
    replayed = sl.read(out, **data.description["data"])
    assert_same(replayed, sl.read(sl.simulate(fit, seed=1)))
    assert replayed.table.drug.equals(data.table.drug)
    larger = sl.what_if(fit, {"larger": SMALL.replace(group_size=6)}, studies=20)
    assert "a replay of the fitted study" in larger.notes[0] and "of 3 sessions" in larger.notes[1]
    on_a_design = sl.simulate(SMALL, fit, 30, seed=1).groupby("session").drug
    assert (on_a_design.nunique() == 1).all() and (on_a_design.first() == "yes").sum() in (10, 11)
    pd.read_csv(out)[1:].to_csv(out, index=False)
    with pytest.raises(sl.InputError, match="says how to read it is lost"):
        sl.read(out)
