"""Reading and checking data, finding strangers, laying out designs and preparing replays."""

from functools import cache, partial

import numpy as np
import pandas as pd
import pyreadstat
import rdata

import sociallearn as sl
from benchmarks.features.feature import Work
from benchmarks.reading import BASICS, CUES, GROUP, LOG, OPTIONS, log
from sociallearn.data.strangers.swap import with_strangers
from sociallearn.data.wording import toml
from sociallearn.designs.replay.table import table_of

TRIALS, ROOM = 100, 4
BOXES = range(1, ROOM)


@cache
def experiment(individuals):
    """Rooms in which the best option is their own, and changes half way."""
    rng = np.random.default_rng(1)
    person, trial = np.divmod(np.arange(individuals * TRIALS), TRIALS)
    room = person // ROOM
    best = (room + 2 * trial // TRIALS) % len(OPTIONS)
    choice = np.where(rng.random(len(best)) < 0.5, best, rng.integers(len(OPTIONS), size=len(best)))
    columns = {"person": person, "room": room, "round": trial + 1, "age": 18 + person % 50}
    columns |= {"choice": OPTIONS[choice], "tick": rng.random(len(best)).round(4)}
    return pd.DataFrame(columns | {"payoff": rng.normal(10 + 5 * (choice == best), 2).round(2)})


def with_neighbours(individuals):
    table = experiment(individuals).copy()
    for box in BOXES:
        other = table["room"] * ROOM + (table["person"] + box) % ROOM
        before = table["choice"].to_numpy()[other * TRIALS + table["round"] - 2]
        table[f"who{box}"], table[f"saw{box}"] = other, np.where(table["round"] > 1, before, None)
    return table


def with_counts(individuals):
    table = with_neighbours(individuals)
    return table.assign(**{x: table.filter(like="saw").eq(x).sum(axis=1) for x in OPTIONS})


def with_offers(individuals):
    table = experiment(individuals)
    other = np.roll(OPTIONS, 1)[np.searchsorted(OPTIONS, table["choice"])]
    paid = {f"paid_{x}": table["payoff"] for x in OPTIONS}
    return table.assign(left=table["choice"], right=other, **paid)


def with_survey(individuals):
    table = experiment(individuals)
    answers = np.random.default_rng(1).integers(1, 6, (60, individuals))[:, table["person"]]
    return table.assign(**{f"question{n}": each for n, each in enumerate(answers)})


def events(individuals):
    return pd.DataFrame(log(individuals * TRIALS, troops=max(individuals // 20, 2)))


AUDIENCE = LOG | {"audience": ["w1", "w2", "w3"]}
NEIGHBOURS = {"choice": [f"saw{n}" for n in BOXES], "who": [f"who{n}" for n in BOXES]}
DERIVED = {"z": "scale(age)", "won": "lag(payoff) > 12", "kept": "lag(choice) == lag(choice, 2)"}
OFFERS = {"offered": ["left", "right"], "payoffs": {x: f"paid_{x}" for x in OPTIONS}}
LAYOUTS = {
    "groups": (experiment, GROUP),
    "derived columns and missing codes": (experiment, GROUP | {"columns": DERIVED, "missing": -9}),
    "offers and every payoff": (with_offers, GROUP | OFFERS | {"payoff": None}),
    "60 survey answers": (with_survey, GROUP),
    "ticks": (experiment, {"trial": "round", "group": "room", "within_trial": "tick"}),
    "counts": (with_counts, {"trial": "round", "counts": {x: x for x in OPTIONS}}),
    "neighbours": (with_neighbours, {"trial": "round", "group": "room", "neighbours": NEIGHBOURS}),
    "observed rows": (experiment, {"trial": "round", "observed": "round % 2 == 1", **CUES}),
    "a log with an audience": (events, AUDIENCE),
    "a log of troops": (events, LOG | {"group": "troop", "present": {"from": "first row"}}),
}


def data_of(layout, individuals):
    table, keys = LAYOUTS[layout]
    return sl.read(table(individuals), **BASICS | keys)


def write_folder(table, path):
    path.mkdir()
    for person, rows in table.groupby("person"):
        rows.to_csv(path / f"{person}.csv", index=False)


def write_otree(table, path):
    wide = table.pivot(index=["person", "room"], columns="round", values=["choice", "payoff"])
    wide.columns = [f"game.{number}.player.{field}" for field, number in wide.columns]
    wide.to_csv(path)


OTREE = {"choice": "player.choice", "payoff": "player.payoff", "trial": "subsession.round_number"}
FORMATS = {
    "CSV": ("table.csv", partial(pd.DataFrame.to_csv, index=False)),
    "CSV with decimal commas": ("commas.csv", partial(pd.DataFrame.to_csv, sep=";", decimal=",")),
    "text with spaces": ("table.txt", partial(pd.DataFrame.to_csv, sep=" ", index=False)),
    "Excel": ("table.xlsx", partial(pd.DataFrame.to_excel, index=False)),
    "Parquet": ("table.parquet", pd.DataFrame.to_parquet),
    "Feather": ("table.feather", pd.DataFrame.to_feather),
    "Stata": ("table.dta", pd.DataFrame.to_stata),
    "SPSS": ("table.sav", pyreadstat.write_sav),
    "R": ("table.rds", lambda x, path: rdata.write_rds(path, x.astype({"choice": "category"}))),
    "a file for each individual": ("people", write_folder),
    "oTree's wide export": ("wide.csv", write_otree),
}


def file_of(kind, folder, individuals):
    name, write = FORMATS[kind]
    if not (folder / name).exists():
        write(experiment(individuals), folder / name)
    return folder / name


def read_format(kind, folder, individuals):
    keys = BASICS | GROUP | (OTREE if "oTree" in kind else {})
    return Work(partial(sl.read, file_of(kind, folder, individuals), **keys))


def read_layout(layout, folder, individuals):
    table, keys = LAYOUTS[layout]
    table(individuals).to_csv(path := folder / "layout.csv", index=False)
    return Work(partial(sl.read, path, **BASICS | keys))


def check(layout, folder, individuals):
    table, keys = LAYOUTS[layout]
    path, study = folder / "checked.csv", folder / "checked.toml"
    table(individuals).to_csv(path, index=False)
    study.write_text(
        "\n".join(["[data]", *(f"{k} = {toml(x)}" for k, x in (BASICS | keys).items())])
    )
    return Work(lambda: str(sl.check(path, study)), ["check", path, "--study", study], (0, 1))


def check_own_table(folder, individuals):
    table = sl.simulate("farming", sessions=individuals // 8, seed=1)
    table.to_csv(path := folder / "farming.csv", index=False)
    return Work(lambda: str(sl.check(path)), ["check", path])


def init(folder, individuals):
    path = file_of("CSV", folder, individuals)
    return Work(partial(sl.starter_study, path), ["init", path])


def strangers(layout, _, individuals):
    return Work(partial(with_strangers, data_of(layout, individuals), ["age"], 1))


def replay(layout, _, individuals):
    return Work(partial(sl.replay, data_of(layout, individuals)))


def resized_replay(_, individuals):
    study, rng = sl.replay(data_of("groups", individuals)), np.random.default_rng(1)
    return Work(lambda: table_of(study.resized(2 * study.sessions, rng)[0].data, study.notes))


DESIGNS = {name: partial(sl.designs.load, name) for name in sl.designs.NAMES} | {
    "a ring with turnover and covariates": partial(
        sl.designs.farming,
        network="ring",
        turnover_every=10,
        covariates={"x": {"between": [5, 9]}},
    ),
    "200 conditions": partial(
        sl.designs.restless, conditions={"length": {n: {"rounds": n} for n in range(1, 201)}}
    ),
}


def schedule(name, _, individuals):
    sessions, rng = max(individuals // DESIGNS[name]().members, 1), np.random.default_rng(1)
    return Work(lambda: DESIGNS[name]().schedules(sessions, rng))


def network(folder, individuals):
    """One group of a tenth of the individuals, in which each is tied to a third of the others."""
    size, rng = individuals // 10 + 2, np.random.default_rng(1)
    ties = [(a + 1, b + 1, rng.random()) for a in range(size) for b in range(a)[::3]]
    pd.DataFrame(ties, columns=["a", "b", "tie"]).to_csv(path := folder / "ties.csv", index=False)
    return Work(lambda: sl.designs.restless(network=path, group_size=size).schedule(10, rng))


LINKED = "groups", "ticks", "neighbours", "a log with an audience"
FEATURES = {
    **{f"read {kind}": partial(read_format, kind) for kind in FORMATS},
    **{f"read {x}": partial(read_layout, x) for x in LAYOUTS if x != "groups"},
    **{f"check {x}": partial(check, x) for x in ("groups", "a log with an audience")},
    "check our own table": check_own_table,
    "init": init,
    **{f"strangers for {x}": partial(strangers, x) for x in LINKED},
    **{f"prepare a replay of {x}": partial(replay, x) for x in (*LINKED, "60 survey answers")},
    "a replay with twice the sessions, as a table": resized_replay,
    **{f"schedule {name}": partial(schedule, name) for name in DESIGNS},
    "schedule a network from a file": network,
}
