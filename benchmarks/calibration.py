"""Simulation-based calibration of a covariate, a monotonic term and a Gaussian process.

python -m benchmarks.calibration

Each replicate draws a truth from the priors, simulates, fits, and ranks the truth among thinned
draws. The band on the ranks' distribution functions is simultaneous over all quantities and all
cut points, by Bonferroni's rule.
"""

import argparse

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import binom

import sociallearn as sl
from sociallearn.simulation.preview import DesignPreview
from sociallearn.simulation.sources import resolve

DESIGN = sl.designs.farming(rounds=30, phase_rounds=6)
SESSIONS, DRAWS, THINNED, CUTS, BAND = 2, 990, 99, 10, 0.99
MODEL = sl.EWA(
    social_weight="1 + monotonic(phase_trial) + (1 | individual)",
    conformity="1 + after_migration",
    sensitivity="1",
    learning_rate="1 + gp(phase_trial)",
    priors={
        "*": "Normal(0, 1)",
        "sensitivity": "Normal(-1.5, 0.5)",
        "sd": "Exponential(2)",
        "gp": "Normal(-2, 1)",
    },
)


def replicate(seed):
    rng = np.random.default_rng(seed)
    agents = resolve(MODEL.specification, DesignPreview(DESIGN), rng).one_population(rng)
    table = sl.simulate(DESIGN, agents, SESSIONS, seed=int(rng.integers(2**32)))
    fit = MODEL.fit(
        sl.read(table), seed=int(rng.integers(2**32)), chains=1, draws=DRAWS, progress=False
    )
    truth = dict(zip(agents.types[0].bound.quantities, agents.types[0].draws[0], strict=True))
    thinned = fit.draws.pooled[:: DRAWS // THINNED].T
    return {
        f"{each.kind} {each.name}": (draws < truth[each]).sum()
        for each, draws in zip(fit.bound.quantities, thinned, strict=True)
        if np.ptp(draws) > 0  # progress at the last level is always 1
    }, fit.verdict.failed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replicates", type=int, default=400)
    count = parser.parse_args().replicates
    ranks, failed = zip(
        *Parallel(-1)(delayed(replicate)([1, n]) for n in range(count)), strict=True
    )
    names, shares = list(ranks[0]), np.arange(1, CUTS) / CUTS
    tail = (1 - BAND) / 2 / len(names) / len(shares)
    low, high = binom.ppf(tail, count, shares), binom.isf(tail, count, shares)
    outside = 0
    for name in names:
        below = (
            np.array([each[name] for each in ranks])[:, None] < shares * (THINNED + 1) - 1e-9
        ).sum(axis=0)
        inside = ((low <= below) & (below <= high)).all()
        outside += not inside
        print(
            f"{name:64} largest gap {abs(below / count - shares).max():.3f}",
            "OUTSIDE" * (not inside),
        )
    print(f"{count} replicates, {sum(failed)} with divergences or a stuck chain, all counted.")
    print(f"{outside} of {len(names)} quantities leave the simultaneous {BAND:.0%} band.")
    raise SystemExit(bool(outside))


if __name__ == "__main__":
    main()
