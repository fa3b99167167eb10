"""`compare` on two fits of 500,000 rows, and its scores beside ArviZ's on the first of them.

python -m benchmarks.scoring

The draws are made up around plausible values, since the time does not depend on where they came
from. A converged fit of a large study stores between 1,000 and 2,000.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from arviz_stats.base import array_stats

import sociallearn as sl
from benchmarks import common
from sociallearn.api.fit import Fit
from sociallearn.inference.draws import Draws
from sociallearn.inference.sampling import Sampling
from sociallearn.results.scores import leave_one_trial_out
from sociallearn.results.store import write_fit

CHAINS, CHECKED = 4, 2000  # rows


def made_up(data, social, draws):
    model = sl.EWA(social=social, default="1", sensitivity="1 + (1 | individual)").on(data)
    bound, rng = model.bound, np.random.default_rng(1)
    centre = [bound.priors[n].location + 0.3 for n in range(len(bound.quantities))]
    population = rng.normal(centre, 0.01, (CHAINS, draws // CHAINS, len(centre)))
    varying = rng.normal(0, 0.15, (*population.shape[:2], bound.size - len(centre)))
    statistics, kept = {"diverging": np.zeros(population.shape[:2], bool)}, range(draws // CHAINS)
    found = Draws(population, statistics, np.array(kept), varying.astype(np.float32), "fixed")
    return Fit(model, data, found, Sampling(), 0.89)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, nargs="+", default=[1000, 2000])
    parser.add_argument("--sessions", type=int, default=625, help="of 800 rows")
    options = parser.parse_args()
    data = sl.read(sl.simulate("farming", sessions=options.sessions, seed=1))
    for draws in options.draws:
        fits = [made_up(data, social, draws) for social in ([], ["conformity"])]
        for fit in fits:  # this also compiles
            part, whole = next(fit.likelihood.in_parts(CHECKED)), fit.draws.whole
            matrix = np.array(list(part.pointwise(whole))).T[part.choices.scored]
            varies, score = np.ptp(matrix, axis=1) > 1e-6, leave_one_trial_out(part, whole)
            elpd, pareto_k, _ = array_stats.loo(matrix[varies, None])
            gaps = (
                abs(score.elpd[varies] - elpd).max(),
                abs(score.pareto_k[varies] - pareto_k).max(),
            )
            print("Largest gap from ArviZ: {:.0e} in a score, {:.0e} in Pareto k".format(*gaps))
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder) / f"{n}.nc" for n in range(2)]
            for fit, path in zip(fits, paths, strict=True):
                about = fit.model.stored() | {"sampling": {}, "interval": fit.interval}
                write_fit(path, fit.bound, fit.draws, data, about)
            seconds, memory = common.run_process([*common.COMMAND, "compare", *paths])
        print(f"{len(data):,} rows, {draws:,} draws: {seconds:.1f} s, {memory:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
