"""Every row of the tick-by-tick reference table, against the same number of our runs.

python -m benchmarks.ccm_reference [--shared ../shared]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import sociallearn as sl

ACQUISITION, REVERSAL, WINDOW = 600, 1000, 50
DUMMIES = {"fixed_dummies": 4, "random_dummies": 9}


def compare(reference, group_runs=500, lone_runs=4000):
    """`reference` with our share correct, and the gap in combined standard errors."""
    parts = []
    conditions = reference.groupby(["response", "condition", "social_rate"], dropna=False)
    for seed, ((response, condition, rate), rows) in enumerate(conditions):
        group = condition == "group"
        cues = {"social_rate": rate} if group else {condition: DUMMIES[condition]}
        design = sl.designs.reversal(ACQUISITION, REVERSAL, group_size=10 if group else 1)
        runs = group_runs if group else lone_runs
        table = (
            sl.CCM(response=response, **cues).curves(design, runs, window=WINDOW, seed=seed).table
        )
        table.index = table["first_trial"] + ACQUISITION * (table["phase"] - 1)
        mean, se = (
            table.loc[rows["first_trial"], ["share_correct", "share_correct_se"]].to_numpy().T
        )
        parts.append(
            rows.assign(ours=mean, z=(mean - rows["share_correct"]) / np.hypot(se, rows["se"]))
        )
    return pd.concat(parts).sort_index()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    table = compare(pd.read_csv(parser.parse_args().shared / "reference" / "ccm.csv"))
    print(table.round(4).to_string(index=False))
    within = table["z"].abs() < 4
    print(f"{within.sum()} of {len(table)} rows are within four combined standard errors;")
    print(f"the largest gap is {table['z'].abs().max():.2f}, and their SD {table['z'].std():.2f}.")
    raise SystemExit(0 if within.all() else 1)


if __name__ == "__main__":
    main()
