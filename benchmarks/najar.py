"""Model frequencies in the second experiment of Najar et al. (2020), beside the authors' own.

They fitted each person alone and took AIC as the evidence. Ours is each person's PSIS-LOO score
under a multilevel fit.
"""

from pathlib import Path

import sociallearn as sl
from benchmarks import common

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


if __name__ == "__main__":
    parser = common.parser(__doc__)
    parser.add_argument("--out", type=Path, help="a folder for the fits and the report")
    parser.add_argument("--cores", type=int)
    options = parser.parse_args()
    data = sl.read(options.shared / "data/najar2020/task2.csv", STUDY)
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
