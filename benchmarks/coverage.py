"""Do 89% intervals cover truths drawn from the prior 89% of the time?

python -m benchmarks.coverage

Each quantity's count of covering intervals is binomial if simulation and inference agree. The band
is simultaneous by Bonferroni's rule, which holds however the quantities depend on each other.
"""

import argparse
import time

from scipy.stats import binom

import sociallearn as sl
from sociallearn.api.power import recover

INTERVAL, BAND = 0.89, 0.99
DESIGN = sl.designs.farming(rounds=40, phase_rounds=20)
SESSIONS = 2
# Default priors adapt to the data, so these are stated: the agents and the fit must share them.
MODEL = sl.EWA(
    social=["conformity", "experience"],
    priors={
        "*.Intercept": "Normal(0, 1)",
        "sensitivity.Intercept": "Normal(-1, 1)",
        "sd": "Exponential(2)",
        "correlation": "LKJ(4)",
    },
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=200)
    parser.add_argument(
        "--draws", type=int, help="for each fit; by default it runs until converged"
    )
    parser.add_argument("--workers", type=int)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--out", help="a folder to save to and resume from")
    options = parser.parse_args()
    wall = time.perf_counter()
    result = recover(DESIGN, MODEL, sessions=SESSIONS, interval=INTERVAL, **vars(options))
    table, count = result.table, options.replicates
    tail = (1 - BAND) / 2 / len(table)
    low, high = binom.ppf([tail, 1 - tail], count, INTERVAL) / count
    table = table.assign(inside=table.coverage.between(low - 1e-9, high + 1e-9))
    shown = table[["quantity", "coverage", "inside", "bias", "bias_se", "correlation"]]
    print(shown.to_string(index=False, float_format="{:.3f}".format))
    print(f"\n{count} replicates in {time.perf_counter() - wall:.0f} s.", *result.outcome.verdict)
    print(f"{result.replicates.failed.sum()} diverged, got stuck or could not be fitted.")
    print(f"Simultaneous {BAND:.0%} band for {len(table)} quantities: {low:.3f} to {high:.3f}.")
    print(
        f"Coverage is {table.coverage.mean():.3f} on average, from {table.coverage.min():.3f} to "
        f"{table.coverage.max():.3f}; {(~table.inside).sum()} outside the band."
    )
    raise SystemExit(0 if table.inside.all() else 1)


if __name__ == "__main__":
    main()
