"""Effective samples a second on the baseline, whole process, beside NumPyro and JAX under nutpie.

python -m benchmarks.sampling [--before FOLDER] [SAMPLER ...]

The figure is the smallest bulk ESS among the six effects and six SDs over the wall time, and the
median over seeds. Ours is the default command, with its report. A peer runs a chain on each of two
cores, each in a process of its own, and writes only its draws. One that overruns counts as 0.
"""

import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import common
from sociallearn.inference.diagnostics import mixing

CHAINS, WARM_UP = 2, 400


def ours(options, seed, folder, source=None):
    words = ["fit", common.farming_file(options), "--model", "baseline", "--seed", seed]
    words += [] if source else ["--no-strangers"]  # a second fit, which the others do not make
    seconds, memory = common.run_process([*common.COMMAND, *words, "--out", folder], source=source)
    rows = pd.read_csv(folder / "summary.csv").query("kind in ['effect', 'sd']")
    return rows.ess_bulk.min(), rows.r_hat.max(), seconds, memory


def peer(sampler, precision, options, seed, folder):
    def chain(number):
        words = [sys.executable, "-m", "benchmarks.peers.ewa_jax", common.farming_file(options)]
        words += ["--sampler", sampler, "--precision", precision, "--seed", CHAINS * seed + number]
        words += ["--tune", WARM_UP, "--draws", options.draws, "--out", folder / f"{number}.npz"]
        return common.run_process([*words, "--centred", options.centred], options.limit)

    with ThreadPoolExecutor(CHAINS) as pool:
        seconds, memory = np.transpose(list(pool.map(chain, range(CHAINS))))
    if seconds.max() >= options.limit:
        return 0, np.nan, seconds.max(), memory.sum()
    files = map(np.load, sorted(folder.glob("*.npz")))
    ess, r_hat = mixing(
        np.array([np.hstack([each["effect"], each["sd"]]) for each in files], float)
    )
    return ess.min(), r_hat.max(), seconds.max(), memory.sum()


def main():
    parser = common.parser(__doc__)
    parser.add_argument("samplers", nargs="*", help="ours, before, nutpie-single and so on")
    parser.add_argument("--before", type=Path, help="the src folder of an earlier version")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--draws", type=int, default=3000, help="for each chain of a peer")
    parser.add_argument("--centred", type=int, default=3, help="parameters that a peer centres")
    parser.add_argument("--limit", type=float, default=600, help="seconds for a peer")
    options = parser.parse_args()
    samplers = {"ours": ours}
    if options.before:
        samplers["before"] = partial(ours, source=options.before)
    for sampler, precision in product(("nutpie", "numpyro"), ("single", "double")):
        samplers[f"{sampler}-{precision}"] = partial(peer, sampler, precision)
    rates = {name: [] for name in options.samplers or samplers}
    for seed, name in product(options.seeds, rates):
        with tempfile.TemporaryDirectory() as folder:
            ess, r_hat, seconds, memory = samplers[name](options, seed, Path(folder))
        rates[name].append(ess / seconds)
        print(
            f"{name:15} seed {seed}: ESS {ess:4.0f}, R-hat {r_hat:.3f}, "
            f"{seconds:5.1f} s, {memory:5.0f} MB",
            flush=True,
        )
    for name, rate in rates.items():
        print(f"{name:15} {np.median(rate):5.2f} a second")


if __name__ == "__main__":
    main()
