"""How a default fit's time grows with the shape of a study and the kind of model.

python -m benchmarks.scaling [WORD ...]

Each row is fitted from a CSV file to a saved report, in Python and again through the command.
With WORDs, only the rows that hold one are run.
"""

import json
import tempfile
from pathlib import Path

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
    "5,000 individuals": {"individuals": 5000},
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


def whole_fit(table, tables, folder):
    file, settings = folder / "choices.csv", folder / "study.toml"
    table.to_csv(file, index=False)
    settings.write_text(
        "".join(
            f"{name}.{key} = {json.dumps(value)}\n"
            for name, keys in tables.items()
            for key, value in keys.items()
        )
    )
    model = sl.EWA.from_study(settings)
    reading, data = common.timed(sl.read, file, settings)
    per_row = gradient(model, data)  # first, since it compiles
    sampling, fit = common.timed(model.fit, data, progress=False)
    saving, _ = common.timed(fit.save, folder / "python")
    command = [*common.COMMAND, "fit", file, "--study", settings, "--out", folder / "command"]
    whole, _ = common.run_process(command, status=3 * fit.verdict.failed)
    return (
        f"{per_row}{reading:8.1f}{sampling:8.1f}{saving:8.1f}{whole:9.1f}"
        f"{fit.draws.population.shape[1]:8}{'' if fit.converged else '  not converged'}"
    )


def main():
    rows = {label: (shape, {}) for label, shape in (SHAPES | GRADIENT_ONLY).items()}
    rows |= {label: ({}, {"model": rules}) for label, rules in RULES.items()}
    # With all its parameters varying, these data leave best-option too vague to converge.
    few = {
        "default": "1",
        "sensitivity": "1 + (1 | individual)",
        "social_weight": "1 + (1 | individual)",
    }
    rows["best-option"] = {}, {"model": {"learning": "best-option"}, "formulas": few}
    for term in TERMS:
        rows[term] = {}, {"formulas": {"social_weight": f"{term} + (1 | individual)"}}
    print(f"{'':26}  ns a row  read s   fit s  save s  command   draws")
    for label, (shape, tables) in rows.items():
        if common.asked_for(label):
            with tempfile.TemporaryDirectory() as folder:
                if label in GRADIENT_ONLY:
                    figures = gradient(sl.EWA(), sl.read(study(**shape)))
                else:
                    figures = whole_fit(study(**shape), tables, Path(folder))
            print(f"{label:26}{figures}", flush=True)


if __name__ == "__main__":
    main()
