"""How the work grows with the shape of a study and the kind of model.

python -m benchmarks.scaling
"""

import time

import numpy as np

import sociallearn as sl
from benchmarks import common


def study(individuals=200, options=4, group=4, rounds=100, ragged=False):
    names = [f"o{n}" for n in range(options)]
    design = sl.designs.Design.parse(
        {
            "options": names,
            "group_size": group,
            "rounds": rounds,
            "best_mean": 15,
            "gap": 3,
            "sd": 2,
        }
    )
    table = sl.simulate(design, sessions=-(-individuals // group), seed=1)
    if ragged:
        last = np.exp(np.random.default_rng(1).uniform(0, np.log(rounds), individuals + group))
        table = table[table.trial <= last[table.individual - 1]]
    return table.assign(x=np.random.default_rng(2).normal(size=len(table)), era=table.trial // 5)


SHAPES = {
    "200 individuals, 4 options, groups of 4": {},
    "20 individuals": {"individuals": 20},
    "2,000 individuals (200,000 rows)": {"individuals": 2000},
    "5,000 individuals, 400 trials (2,000,000 rows)": {"individuals": 5000, "rounds": 400},
    "2 options": {"options": 2},
    "10 options": {"options": 10},
    "100 options": {"options": 100},
    "groups of 2": {"group": 2},
    "groups of 30": {"group": 30},
    "ragged, 1 to 600 trials": {"rounds": 600, "ragged": True},
    "ragged, 30 individuals": {"individuals": 30, "rounds": 600, "ragged": True},
}
MODELS = {rule: {"learning": rule} for rule in ("delta", "relative", "kalman", "best-option")} | {
    term: {"social_weight": f"{term} + (1 | individual)"}
    for term in (
        "x",
        "(0 + x | individual)",
        "monotonic(era)",
        "gp(era)",
        "gp(trial)",
        "(1 | session)",
    )
}


def report(label, table, **model):
    began = time.perf_counter()
    data = sl.read(table)
    posterior = common.posterior_of(sl.EWA(social=["conformity", "experience"], **model), data)
    prepared = time.perf_counter() - began
    seconds = common.seconds_per_gradient(posterior, 0.3)
    print(
        f"{label:48}{len(data):>11,}{prepared:12.2f}{seconds / len(data) * 1e9:14.1f}", flush=True
    )


def main():
    print(f"{'':48}{'rows':>11}{'prepare, s':>12}{'gradient, ns a row':>20}")
    for label, shape in SHAPES.items():
        report(label, study(**shape))
    for label, model in MODELS.items():
        report(label, study(), **model)


if __name__ == "__main__":
    main()
