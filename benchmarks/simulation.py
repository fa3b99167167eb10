"""Simulated choice tables: beside plain Mesa and vectorised NumPy, by size, and by kind of design.

python -m benchmarks.simulation [peers] [scaling] [kinds] [replays]
"""

import tracemalloc
from pathlib import Path

import numpy as np

import sociallearn as sl
from benchmarks import common
from benchmarks.peers import ewa_farming, ewa_mesa, ewa_numpy
from sociallearn.simulation.play import play_replay

SESSIONS, MESA_SESSIONS, TURNS, ROWS = 10_000, 20, 7, 1_000_000
EXAMPLES = Path(__file__).parents[1] / "examples"
TYPICAL = {"social_weight": 0.3, "conformity": 2, "sensitivity": 0.1, "learning_rate": 0.4}
AGENTS = {"typical": TYPICAL, "sd": dict.fromkeys(TYPICAL, 0.5)}


def peers():
    design = sl.designs.farming()
    looks = design.look_at_choice, design.look_at_experience
    settings = 1, ewa_farming.TYPICAL, ewa_farming.SD, *looks
    entries = {
        "sociallearn": lambda: sl.simulate(design, sessions=SESSIONS, seed=1),
        "NumPy": lambda: ewa_numpy.simulate(SESSIONS, *settings),
        f"Mesa, scaled from {MESA_SESSIONS}": lambda: ewa_mesa.simulate(MESA_SESSIONS, *settings),
    }
    seconds, shares = {name: [] for name in entries}, {}
    for _ in range(1 + TURNS):  # in turn, since fresh memory can cost more than the work itself
        for name, simulate in entries.items():
            took, table = common.timed(simulate)
            seconds[name].append(took * SESSIONS / table.session.nunique())
            shares[name] = (table.choice == table.optimal).mean()
            del table
    ours = np.median(seconds["sociallearn"][1:])
    for name, (_, *times) in seconds.items():
        print(
            f"{name:24}{np.median(times):8.2f} s ({min(times):.2f} to {max(times):.2f})"
            f"{np.median(times) / ours:8.1f}×   share optimal {shares[name]:.3f}"
        )


def scaling():
    sl.simulate("farming", seed=1)
    for sessions in (1_000, 10_000, 40_000):
        seconds = common.timed(sl.simulate, "farming", sessions=sessions, seed=1)[0]
        tracemalloc.start()
        rows = len(sl.simulate("farming", sessions=sessions, seed=1))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{rows:12,} rows {seconds / rows * 1e9:6.0f} ns and {peak / rows:4.0f} bytes a row")


def kinds():
    farming, rng = sl.designs.farming(), np.random.default_rng(1)
    others = [[k for k in range(1, 21) if k != seat] for seat in range(1, 21)]
    by_round = {
        name: {"mean": rng.normal(10, 3, 100).tolist(), "sd": 1} for name in farming.options
    }
    criterion = {"criterion": 0.5, "window": 20, "group_size": 5, "criterion_by": "individual"}
    designs = {name: sl.designs.load(name) for name in sl.designs.NAMES} | {
        "a schedule of means": farming.replace(payoffs=by_round),
        "subsets, full feedback": farming.replace(offered=3, feedback="full"),
        "live, groups of 4": farming.replace(timing="live"),
        "live, groups of 10": farming.replace(timing="live", group_size=10),
        "weighted network of 20": farming.replace(
            group_size=20, network=others, ties=rng.random((20, 19)).tolist()
        ),
        "turnover": farming.replace(turnover_every=5),
        "a covariate that is shown": farming.replace(
            covariates={"age": {"mean": 30, "sd": 5}}, shows=["age", "payoff", "who"]
        ),
        "two conditions": farming.replace(conditions={"size": {"4": {}, "2": {"group_size": 2}}}),
        "individual criteria": sl.designs.reversal(100, 100, **criterion),
    }
    for name, design in designs.items():
        sessions = max(round(ROWS * 6 / design.size(6)[1]), 1)
        sl.simulate(design, AGENTS, seed=1)
        small = common.timed(sl.simulate, design, AGENTS, 24, seed=1)[0]
        seconds, table = common.timed(sl.simulate, design, AGENTS, sessions, seed=1)
        print(f"{name:28}24 sessions {small:6.3f} s; {seconds / len(table) * 1e9:6.0f} ns a row")


def replays():
    folder = Path("../shared/data")
    vervets = folder / "canteloup2021/Peanut_Vervet_20min.csv"
    studies = {
        "Deffner et al.": sl.read(folder / "deffner2020/data.csv.gz"),
        "the vervets' log": sl.read(vervets, EXAMPLES / "canteloup2021/study.toml"),
        "Najar et al.": sl.read(folder / "najar2020/task2.csv", EXAMPLES / "najar2020/task2.toml"),
        "simulated farmers": sl.read(sl.simulate("farming", sessions=ROWS // 800, seed=1)),
    }
    for name, data in studies.items():
        sl.replay(studies["the vervets' log"])  # so that nothing is left to compile
        prepared, replay = common.timed(sl.replay, data)
        play_replay(replay, AGENTS, seed=1)
        seconds = common.timed(play_replay, replay, AGENTS, seed=1)[0]
        print(f"{name:20}{len(data):10,} rows: {prepared:6.2f} s once, {seconds:6.3f} s a replay")
        print("   ", replay.notes[-1])


if __name__ == "__main__":
    for part in (peers, scaling, kinds, replays):
        if common.asked_for(part.__name__):
            part()
