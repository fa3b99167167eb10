"""Fit the three published studies in examples/: python -m benchmarks.studies"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd

import sociallearn as sl

EXAMPLES = Path(__file__).parents[1] / "examples"
FILES = {
    "toyokawa2022": "two_arms.csv",
    "canteloup2021": "Peanut_Vervet_20min.csv",
    "barrett2017": "panama_data_14days.csv",
}
# Toyokawa & Gaissmaier's population means on the link scale: mean, 5% and 95%.
PUBLISHED = {
    "learning_rate": (-2.18, -2.83, -1.54),
    "sensitivity": (1.35, 1.07, 1.64),
    "social_weight": (-2.41, -3.12, -1.80),
    "conformity": (1.43, 0.58, 2.31),
}


def compare_with_published(summary):
    means = summary[summary["kind"] == "effect"].set_index("parameter")["mean"]
    table = pd.DataFrame(PUBLISHED, index=["published", "5%", "95%"]).T.assign(ours=means)
    print(table.assign(inside=table["ours"].between(table["5%"], table["95%"])).round(2))


def compare_counts(path, study):
    untrimmed = pd.read_csv(path).replace(r"^(\w+) +$", r"\1_", regex=True)
    for name, choices in {
        "by default": sl.read(path, study),
        "with names matched untrimmed": sl.read(untrimmed, study),
        "with sees_self = false": sl.read(path, study, sees_self=False),
    }.items():
        same = np.all(choices.counts == choices.table[["freq1", "freq2", "freq3"]], axis=1)
        print(f"Counts equal the published ones in {same.sum():,} of {len(same):,} rows {name}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    parser.add_argument("--only", choices=FILES)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else FILES:
        path, study = arguments.shared / "data" / name / FILES[name], EXAMPLES / name / "study.toml"
        wall, cpu = time.perf_counter(), time.process_time()
        fit = sl.EWA.from_study(study).fit(sl.read(path, study), seed=1)
        print(
            f"\n{name}: {time.perf_counter() - wall:.0f} s, {time.process_time() - cpu:.0f} s CPU"
        )
        print(fit.verdict)
        summary = fit.summary()
        shown = summary[summary["kind"].isin(["effect", "typical", "sd"])]
        columns = ["parameter", "term", "kind", "mean", "low", "high", "ess_bulk", "r_hat"]
        print(shown[columns].round(3).to_string(index=False))
        if name == "toyokawa2022":
            compare_with_published(summary)
        if name == "canteloup2021":
            compare_counts(path, study)


if __name__ == "__main__":
    main()
