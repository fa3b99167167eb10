"""One curve of Figure 3 (1,000 runs × 10 agents × 1,200 trials), beside Mesa and NumPy.

python -m benchmarks.ccm
"""

import argparse
import os
import time
from functools import partial

import numpy as np

import sociallearn as sl
from benchmarks.peers import ccm_mesa, ccm_numpy

RUNS, SIZE, SOCIAL_RATE, ACQUISITION, REVERSAL = 1000, 10, 0.001, 600, 600


def ours(threads, runs):
    design = sl.designs.reversal(ACQUISITION, REVERSAL, group_size=SIZE)
    phases = sl.CCM(social_rate=SOCIAL_RATE).curves(design, runs, seed=1, threads=threads).phases
    return phases["share_correct"].to_numpy(), phases["share_correct_se"].to_numpy()


def peer(module, runs):
    curves = module.share_correct(runs, SIZE, SOCIAL_RATE, ACQUISITION, REVERSAL, seed=1)
    means = np.array([part.mean(axis=1) for part in np.split(curves, [ACQUISITION], axis=1)])
    return means.mean(axis=1), means.std(axis=1, ddof=1) / np.sqrt(runs)


def timed(simulate, runs):
    """The best of three, in wall and CPU seconds for RUNS runs, and the result."""
    times = []
    for _ in range(3):
        wall, cpu = time.perf_counter(), time.process_time()
        result = simulate(runs)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return *np.min(times, axis=0) * RUNS / runs, result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mesa-runs", type=int, default=30, help="its time is scaled to 1,000")
    mesa_runs = parser.parse_args().mesa_runs
    ours(1, 2)  # compile
    entries = {
        f"sociallearn, {os.cpu_count()} threads": (partial(ours, None), RUNS),
        "sociallearn, 1 thread": (partial(ours, 1), RUNS),
        "NumPy": (partial(peer, ccm_numpy), RUNS),
        f"Mesa, scaled from {mesa_runs} runs": (partial(peer, ccm_mesa), mesa_runs),
    }
    print(f"{'':28}{'wall s':>8}{'CPU s':>8}{'× ours':>8}  share correct: acquisition, reversal")
    first = None
    for name, (simulate, runs) in entries.items():
        wall, cpu, (mean, se) = timed(simulate, runs)
        first_wall, first_mean, first_se = first = first or (wall, mean, se)
        shares = ", ".join(f"{m:.4f} ± {s:.4f}" for m, s in zip(mean, se, strict=True))
        print(f"{name:28}{wall:8.2f}{cpu:8.2f}{wall / first_wall:8.1f}  {shares}")
        if (abs(mean - first_mean) > 4 * np.hypot(se, first_se)).any():
            raise SystemExit(f"{name} disagrees by more than four standard errors.")


if __name__ == "__main__":
    main()
