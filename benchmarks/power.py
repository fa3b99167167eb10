"""A replicate's fixed overhead at five farming sessions, and two workers against one.

python -m benchmarks.power

Overhead is all of a replicate's time outside the sampler: simulating, reading, preparing the
density, judging, summarising and saving. Fits run until they converge, as they do by default.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

from sociallearn.api.power import power, recover
from sociallearn.inference.sampling import sample
from sociallearn.results.fitting import fit_model


def overhead(replicates):
    sampling = 0.0

    def timed_sample(*arguments):
        nonlocal sampling
        start = time.perf_counter()
        draws = sample(*arguments)
        sampling += time.perf_counter() - start
        return draws

    recover("farming", replicates=1, draws=10, progress=False)  # imports and compiled code
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("sociallearn.studies.scenario.fit_model", partial(fit_model, sampler=timed_sample)),
        patch("sociallearn.report.study_pages.write_recovery"),  # once a run, not once a replicate
    ):
        start = time.perf_counter()
        recover("farming", replicates=replicates, workers=1, out=Path(folder), progress=False)
        fixed = time.perf_counter() - start - sampling
    print(
        f"Five sessions, each replicate: {sampling / replicates:.2f} s sampling, "
        f"{fixed / replicates:.3f} s overhead ({fixed / sampling:.1%})."
    )


def scaling(replicates, draws):
    def timed(workers, count, draws):
        start = time.perf_counter()
        result = power(
            "farming", test="conformity > 1", replicates=count, draws=draws, workers=workers,
            progress=False,
        )  # fmt: skip
        return time.perf_counter() - start, result.recovery.estimates

    one, alone = timed(1, replicates, draws)
    starting, _ = timed(2, 4, 10)
    two, shared = timed(2, replicates, draws)
    print(
        f"{replicates} replicates of {draws} draws: one worker {one:.1f} s, two {two:.1f} s "
        f"({one / two:.2f}×), with equal results: {alone.equals(shared)}. Starting the two workers "
        f"took at most {starting:.1f} s more, once ({one / (two + starting):.2f}× with it)."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--converged", type=int, default=5, help="replicates for the overhead")
    parser.add_argument("--replicates", type=int, default=36, help="replicates for the scaling")
    parser.add_argument("--draws", type=int, default=500)
    options = parser.parse_args()
    overhead(options.converged)
    scaling(options.replicates, options.draws)


if __name__ == "__main__":
    main()
