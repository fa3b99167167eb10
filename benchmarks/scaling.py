"""How a default fit's time grows with the shape of a study and the kind of model.

python -m benchmarks.scaling [WORD ...]

Each row is fitted until it converges, without the strangers check or a report.
With WORDs, only the rows that hold one are run.
"""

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
    "200 individuals": {},
    "20 individuals": {"individuals": 20},
    "1,000 individuals": {"individuals": 1000},
    "2 options": {"options": 2},
    "10 options": {"options": 10},
    "groups of 2": {"group": 2},
    "groups of 30": {"group": 30},
    "ragged, 1 to 600 trials": {"rounds": 600, "ragged": True},
    "ragged, 30 individuals": {"individuals": 30, "rounds": 600, "ragged": True},
}
RULES = {
    **{rule: {"learning": rule} for rule in ("delta", "relative", "kalman")},
    "stickiness, forgetting": {"stickiness": True, "forget_at": ["after_change"]},
    "value-shaping": {"social": ["value-shaping"]},
    "experience": {"social": ["experience"]},
    "asocial": {"social": []},
}
TERMS = ("x", "(0 + x | individual)", "monotonic(era)", "gp(era)", "gp(trial)", "(1 | session)")
GRADIENT_ONLY = {
    "2,000,000 rows": {"individuals": 5000, "rounds": 400},
    "100 options": {"options": 100},
}


def gradient(model, data):
    seconds = common.seconds_per_gradient(common.posterior_of(model, data), 0.3)
    return f"{seconds / len(data) * 1e9:10.1f}"


def whole_fit(model, data):
    seconds, fit = common.timed(model.fit, data, strangers=False, progress=False)
    return (
        f"{seconds:8.1f}{fit.draws.population.shape[1]:8}{'  not converged' * (not fit.converged)}"
    )


def main():
    rows = {label: (shape, {}) for label, shape in (SHAPES | GRADIENT_ONLY).items()}
    rows |= {label: ({}, rules) for label, rules in RULES.items()}
    # With all its parameters varying, these data leave best-option too vague to converge.
    few = {
        "default": "1",
        "sensitivity": "1 + (1 | individual)",
        "social_weight": "1 + (1 | individual)",
    }
    rows["best-option"] = {}, {"learning": "best-option", **few}
    for term in TERMS:
        rows[term] = {}, {"social_weight": f"{term} + (1 | individual)"}
    print(f"{'':26}  ns a row   fit s   draws")
    for label, (shape, keys) in rows.items():
        if common.asked_for(label):
            model, data = sl.EWA(**keys), sl.read(study(**shape))
            figures = gradient(model, data)  # first, since it compiles
            figures += "" if label in GRADIENT_ONLY else whole_fit(model, data)
            print(f"{label:26}{figures}", flush=True)


if __name__ == "__main__":
    main()
