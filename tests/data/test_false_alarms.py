"""Data that are as they should be raise no serious doubt."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sociallearn as sl

EXAMPLES = Path(__file__).parents[2] / "examples"
KEYS = {"individual": "person", "choice": "choice", "payoff": "payoff", "trial": "round"}
GROUPS = KEYS | {"group": "room", "simultaneous": True}
NAJAR = {"individual": "expid", "choice": "cgb", "payoff": "out", "trial": "trial"}
NAJAR |= {"block": ["session", "state"], "keep_rows": "id != 'dem'"}
PUBLISHED = {
    "barrett2017/panama_data_14days.csv": {"study": EXAMPLES / "barrett2017/study.toml"},
    "canteloup2021/Peanut_Vervet_20min.csv": {"study": EXAMPLES / "canteloup2021/study.toml"},
    "toyokawa2022/two_arms.csv": {"study": EXAMPLES / "toyokawa2022/study.toml"},
    "deffner2020/data.csv.gz": {},
    "deffner2020/data_Ind.csv.gz": {},
    "najar2020/task1.csv": NAJAR,
    "najar2020/task2.csv": NAJAR,
    "charpentier2024/data_study1.csv": {
        **{"individual": "subNb", "choice": "choiceColor", "payoff": "outcome"},
        **{"trial": "trialNb", "block": "blockNb"},
    },
    "aplin2017/WythamUnequal.rda": {
        **{"individual": "bird", "choice": "solve_hi", "counts": {0: "low", 1: "high"}},
        "columns": {"high": "max(s_prop, 0)", "low": "where(s_prop < 0, 0, 1 - s_prop)"},
    },
}


@pytest.fixture(scope="module")
def tutorial():
    return pd.read_csv(sl.example_path())


@pytest.mark.parametrize("name", PUBLISHED)
def test_published_files(name, shared):
    assert not sl.check(shared / "data" / name, **PUBLISHED[name]).serious


@pytest.mark.parametrize("name", ["two_arms", "four_arms"])
def test_toyokawas_counts_pass_only_as_what_they_are(name, shared):
    path = shared / "data/toyokawa2022" / f"{name}.csv"
    study = (
        EXAMPLES / "toyokawa2022/study.toml" if name == "two_arms" else path.with_suffix(".toml")
    )
    assert not sl.check(path, study).doubts
    (doubt,) = sl.check(path, study, counts_include_self=False).serious
    assert doubt.lines == ("counts_include_self = true",)


@pytest.mark.parametrize("design", ["farming", "farming-solo", "reversal"])
@pytest.mark.parametrize("sessions", [1, 5])
def test_our_own_tables(design, sessions):
    assert not sl.check(sl.simulate(design, sessions=sessions, seed=1)).serious


PAYOFFS = {
    "log-normal": lambda rng, risky: rng.lognormal(2, 2, len(risky)).round(),
    "pareto": lambda rng, risky: rng.pareto(1, len(risky)).round() + 1,
    "cauchy": lambda rng, risky: rng.standard_cauchy(len(risky)).round() + 10,
    "jackpot": lambda rng, risky: np.where(rng.random(len(risky)) < 0.01, 1000, 1),
    "prize of 999": lambda rng, risky: np.where(risky, 999 * (rng.random(len(risky)) < 0.05), 40),
    "prize of 99": lambda rng, risky: 99 * (rng.random(len(risky)) < 0.3 + 0.3 * risky),
    "fine of 99": lambda rng, risky: np.where(risky & (rng.random(len(risky)) < 0.1), -99, 20),
    "win or lose 1": lambda rng, risky: rng.choice([-1, 1], len(risky)),
    "-1, 0 or 1": lambda rng, risky: rng.choice([-1, 0, 1], len(risky)),
    "0 to 99": lambda rng, risky: rng.integers(0, 100, len(risky)),
    "capped at 99": lambda rng, risky: rng.normal(80, 20, len(risky)).round().clip(1, 99),
    "around 5": lambda rng, risky: rng.normal(5, 2, len(risky)).round(),
    "certain": lambda rng, risky: 1.0 + risky,
}


@pytest.mark.parametrize("kind", PAYOFFS)
def test_heavy_tailed_and_lottery_payoffs(kind, tutorial):
    for seed in range(3):
        payoff = PAYOFFS[kind](
            np.random.default_rng(seed), (tutorial["choice"] == "red").to_numpy()
        )
        assert not sl.check(tutorial.assign(payoff=payoff), **GROUPS).serious


@pytest.mark.parametrize(
    "labels",
    [[-1, 0, 1], [0, 1, 2], [1, 2, 9], [12, 45, 99], [",", ".", "/"], ["go", "stay", "pass"]],
)
def test_real_options_with_odd_names(labels, tutorial):
    frame = tutorial.assign(choice=np.array(labels)[pd.factorize(tutorial["choice"])[0]])
    assert not sl.check(frame, **GROUPS).doubts


@pytest.mark.parametrize("label", ["yellow", "green2", "reed bed"])
def test_a_rare_but_real_option_is_only_mentioned(label, tutorial):
    frame = tutorial.assign(choice=tutorial["choice"].mask(tutorial.index % 500 == 3, label))
    review = sl.check(frame, **GROUPS)
    assert [(doubt.name, doubt.serious) for doubt in review.doubts] == [("rare-option", False)]


def test_a_listed_option_is_an_option(tutorial):
    frame = tutorial.replace({"choice": {"red": "none"}})
    assert not sl.check(frame, **GROUPS, options=["blue", "green", "none"]).doubts


def test_traits_that_divide_a_group_are_no_sessions(tutorial):
    frame = tutorial.assign(room=(tutorial["room"].str[1:].astype(int) - 1) // 2)
    number = frame["person"].str[1:].astype(int)
    frame = frame.assign(sex=number % 2, treatment=number % 2, native=number % 3 == 0, session=1)
    assert not sl.check(frame, **GROUPS).serious


def test_individuals_who_really_change_groups(tutorial):
    number = tutorial["person"].str[1:].astype(int)
    moved = tutorial.assign(room=(number + tutorial["round"] // 10 * (number % 5)) // 5 % 12)
    assert not sl.check(moved, **GROUPS).serious
    log = GROUPS | {"simultaneous": False, "trial": None, "time": "round", "window": 1}
    assert not sl.check(moved, **log).serious


def test_sessions_within_people(tutorial):
    frame = tutorial[tutorial["room"] == "r01"].drop(columns="room")
    frame = frame.assign(session=frame["round"] // 20, person=frame["person"].str[1:].astype(int))
    assert not sl.check(frame, **KEYS, block="session").doubts


def test_an_opt_out_that_pays_nothing_and_a_rare_loss_are_only_mentioned(tutorial):
    rare = tutorial.index % 50 == 3
    opting = tutorial.assign(
        choice=tutorial["choice"].mask(rare, "rest"), payoff=tutorial["payoff"] * ~rare
    )
    losing = tutorial.assign(payoff=np.where(rare, -1, tutorial["payoff"] > 12))
    for frame, name in ((opting, "missed-label"), (losing, "missing-code")):
        assert [(d.name, d.serious) for d in sl.check(frame, **GROUPS).doubts] == [(name, False)]
