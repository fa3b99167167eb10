"""What is done with a fit, and with an experiment.

Only the smallest study is sampled. Larger ones get its draws, with its individuals' effects
repeated, so each has as many stored draws as a converged fit without the wait. Every command
adds the same start to its call, so only some are run as commands too.
"""

import sys
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np

import sociallearn as sl
from benchmarks.features.feature import Work
from sociallearn.experiment import records
from sociallearn.experiment.project import Project
from sociallearn.results.saving import write_draws

SEATS = 8  # in a session
MODELS = {
    "social": sl.EWA(social_weight="1 + hard + experience + (1 | individual)"),
    "alone": sl.EWA(social=[]),
}


@cache
def choices(folder, individuals):
    path = folder / f"for-results-{individuals}.csv"
    sl.simulate("farming", sessions=individuals // SEATS, seed=1).to_csv(path, index=False)
    return path


@cache
def sampled(name):
    data = sl.read(sl.simulate("farming", sessions=3, seed=1))
    return MODELS[name].fit(data, draws=250, strangers=False, progress=False)


@cache
def saved(folder, individuals, name):
    small, data = sampled(name), sl.read(choices(folder, individuals))
    effects = small.draws.varying.reshape(*small.draws.varying.shape[:2], -1, 3 * SEATS)
    varying = effects[..., np.arange(individuals) % (3 * SEATS)].reshape(*effects.shape[:2], -1)
    draws = replace(small.draws, varying=varying)
    (path := folder / f"fit-{name}-{individuals}").mkdir()
    write_draws(replace(small, model=MODELS[name].on(data), data=data, draws=draws), path)
    return path


def of_fit(call, *command, out=""):
    """`call` gets a fit that has worked nothing out yet, and a path. The command loads it too."""

    def feature(folder, individuals):
        path, target = saved(folder, individuals, "social"), folder / f"result{out}"
        fit, (name, *options) = sl.load(path), command or [None]
        arguments = [name, path, *options, "--out", target, "--overwrite"] if name else ()
        return Work(lambda: call(replace(fit), target), arguments)

    return feature


def export(what, out=".csv", by_command=False):
    def call(fit, path):
        table = sl.export(fit, what)
        if out in (".tex", ".docx"):
            sl.typeset(table, path, overwrite=True)
        else:
            sl.output.write_table(table, path)

    return of_fit(call, *["export", "--what", what] * by_command, out=out)


def plot(draw, *command):
    return of_fit(lambda fit, path: draw(fit).write(path), *command, out=".pdf")


def loglik(folder, individuals):
    """That of 2,400 is refused under the memory cap."""
    return export("loglik", ".parquet")(folder, min(individuals, 240))


def load(folder, individuals):
    return Work(partial(sl.load, saved(folder, individuals, "social")))


def compare(folder, individuals):
    paths, out = [saved(folder, individuals, name) for name in MODELS], folder / "comparison"
    return Work(
        partial(sl.compare_individuals, paths, by="hard", progress=False, out=out, overwrite=True),
        ["compare", *paths, "--by", "hard", "--report", out, "--overwrite"],
    )


def priors(folder, individuals):
    data = sl.read(choices(folder, individuals))
    return Work(lambda: sl.prior_checks(sl.EWA(), data).plot().write(folder / "priors.pdf"))


def new_experiment(folder, individuals):
    out, schedules = folder / "lab", individuals // SEATS
    return Work(
        partial(sl.experiment.new, out, schedules=schedules, overwrite=True),
        ["experiment", "new", out, "--schedules", schedules, "--overwrite"],
    )


@cache
def played_game():
    """In the tests' room, which needs no server. Everyone opens every box."""
    sys.path.insert(0, str(Path(__file__).parents[2] / "tests/experiment"))
    from rooms import Study

    study = Study(sl.designs.farming(), schedules=1)
    study.play_out(study.arrive(SEATS))
    return {
        "schedule": study.store.contents[1],
        "rounds": study.store.records[1],
        "bots": [False] * SEATS,
        "pilot": False,
        "started_as": "full",
        "is_whole": True,
    }


def export_experiment(folder, individuals):
    """From the stored games to the files. Reading the database needs oTree, and is left out."""
    games = [
        played_game() | {"session": 1 + first // SEATS, "first_individual": 1 + first}
        for first in range(0, individuals, SEATS)
    ]
    people = [{"individual": 1 + each, "pilot": False} for each in range(individuals)]

    def call():
        tables = records.tables({"games": games, "people": people}, Project(folder))
        for name, table in tables._asdict().items():
            sl.output.write_table(table, folder / f"played-{name}.csv")

    return Work(call)


FEATURES = {
    "load": load,
    "summary": of_fit(lambda fit, _: fit.summary()),
    "save, with the report": of_fit(lambda fit, path: fit.save(path, overwrite=True)),
    "predict": of_fit(lambda fit, _: fit.predict({"experience": range(1, 21)})),
    "individuals' curves": of_fit(lambda fit, _: fit.curves("experience", individuals=True)),
    "conditions": of_fit(lambda fit, _: sl.conditions(fit)),
    "to_arviz": of_fit(lambda fit, _: fit.to_arviz()),
    "export draws": export("draws", by_command=True),
    "export effects to Parquet": export("effects", ".parquet"),
    "export loglik, of 240 individuals at most": loglik,
    "export trials to Parquet": export("trials", ".parquet"),
    "export individuals": export("individuals"),
    "export estimates to LaTeX": export("estimates", ".tex", by_command=True),
    "export summary to Word": export("summary", ".docx"),
    "export methods": of_fit(
        lambda fit, path: sl.typeset(sl.methods(fit), path, overwrite=True), out=".txt"
    ),
    "plot estimates": plot(sl.Fit.plot, "plot", "--what", "estimates"),
    "plot curves": plot(lambda fit: fit.plot("experience")),
    "plot priors": plot(sl.plot_priors),
    "plot an individual": plot(lambda fit: sl.plot_individuals(fit, 1)),
    "priors": priors,
    "compare, with frequencies and report": compare,
    "experiment new": new_experiment,
    "experiment export": export_experiment,
}
