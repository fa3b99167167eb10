"""Model frequencies in the second experiment of Najar et al. (2020), beside the authors' own.

They fitted each person alone and took AIC as the evidence. Ours is each person's PSIS-LOO score
under a multilevel fit. To tell the method from the arithmetic, their way is followed here too.
"""

from pathlib import Path

import numpy as np
from scipy.optimize import minimize

import sociallearn as sl
from benchmarks import common
from sociallearn.results.model_frequencies import model_frequencies

STUDY = Path(__file__).parents[1] / "examples/najar2020/task2.toml"
SKILL = "group.demskill"
RULES = {
    "decision biasing": ("decision-biasing", "biasing_rate"),
    "value shaping": ("shaping-by-error", "shaping_rate"),
    "learnt imitation": ("learnt-imitation-smooth", "imitation_learning_rate"),
}
PUBLISHED = {
    ("skilled.dem", "value shaping"): 0.997,
    ("unskilled.dem", "no imitation"): 0.63,
    ("unskilled.dem", "value shaping"): 0.37,
}


def models():
    learner = {"learning": "symmetric", "stickiness": True}
    yield "no imitation", sl.EWA(**learner, social=[])
    for name, (rule, rate) in RULES.items():
        formulas = {rate: f"0 + {SKILL} + (0 + {SKILL} | individual)"}
        priors = {rate: "Normal(0, 3)"}
        yield name, sl.EWA(**learner, social=[rule], formulas=formulas, priors=priors)


def by_aic(data, model, starts=6):
    """Each person's maximum log-likelihood, less the number of parameters."""
    pooled = sl.EWA(**model.tables()["model"], default="1").on(data)
    everyone, size, rng = pooled.likelihood(data), pooled.bound.size, np.random.default_rng(1)

    def loss(values, alone):
        totals, gradients = alone.gradients(values[None], alone.buffers)
        return -totals[0], -gradients[0]

    for person in np.eye(len(data.individuals), dtype=bool):
        settings = {"args": everyone.part(person), "jac": True, "bounds": [(-8, 5)] * size}
        yield -size - min(
            minimize(loss, x, **settings).fun for x in rng.normal(size=(starts, size))
        )


def as_the_authors(data):
    scores = {name: list(by_aic(data, model)) for name, model in models()}
    skill, evidence = data.table[SKILL].to_numpy()[data.first_rows], np.array([*scores.values()]).T
    for level in np.unique(skill):
        found = model_frequencies(evidence[skill == level])
        print(f"By AIC, {level}: {list(scores)}")
        print(
            "  frequency",
            found.mean.round(3),
            "without the prior",
            found.membership.mean(0).round(3),
        )
        print("  protected exceedance", found.protected_exceedance.round(3), flush=True)


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("--out", type=Path, help="a folder for the fits and the report")
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    data = sl.read(options.shared / "data/najar2020/task2.csv", STUDY)
    as_the_authors(data)
    fits = {}
    for name, model in models():
        out = options.out and options.out / name
        fits[name] = model.fit(data, cores=options.cores, out=out, overwrite=True)
        print(name, fits[name].verdict.lines[0], fits[name].strangers, sep="\n", flush=True)
    out = options.out and options.out / "comparison"
    comparison = sl.compare_individuals(fits, by=SKILL, out=out, overwrite=True)
    table = comparison.frequencies.drop(columns="score")
    table["published"] = [PUBLISHED.get(x) for x in zip(table.condition, table.model, strict=True)]
    print(comparison.ranking.round(2).to_string(), table.round(3).to_string(), sep="\n")
