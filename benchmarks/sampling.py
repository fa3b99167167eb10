"""Effective samples a second on the baseline, whole process, beside NumPyro and JAX under nutpie.

python -m benchmarks.sampling

The figure is the smallest bulk ESS among the six effects and six SDs over the process's wall time,
and the median of three seeds. Ours is the default command, with its report. The peers run a chain
on each of two cores, with 3,000 draws each, and so does ours once more. One that overruns is
stopped, and counts as 0.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import common
from sociallearn.inference.diagnostics import mixing

LIMIT = 200  # seconds


def ours(data, seed, folder, options=()):
    seconds, memory = common.run_process(
        [
            *common.COMMAND,
            "fit",
            data,
            "--model",
            "baseline",
            "--seed",
            seed,
            *options,
            "--out",
            folder,
        ]
    )
    rows = pd.read_csv(folder / "summary.csv").query("kind in ['effect', 'sd']")
    return rows.ess_bulk.min(), rows.r_hat.max(), seconds, memory


def peer(sampler):
    def run(data, seed, folder):
        settings = ["--sampler", sampler, "--seed", seed, "--tune", 500, "--draws", 3000]
        seconds, memory = common.run_process(
            [
                sys.executable,
                "-m",
                "benchmarks.peers.ewa_jax",
                data,
                *settings,
                "--out",
                folder / "draws.npz",
            ],
            LIMIT,
        )
        if seconds >= LIMIT:
            return 0, np.nan, seconds, memory
        ess, r_hat = mixing(np.stack(list(np.load(folder / "draws.npz").values()), axis=2))
        return ess.min(), r_hat.max(), seconds, memory

    return run


def main():
    data = common.farming_file(common.parser(__doc__).parse_args())
    samplers = {
        "sociallearn": ours,
        "as the peers": partial(ours, options=["--chains", 2, "--draws", 3000]),
        "NumPyro": peer("numpyro"),
        "JAX, nutpie": peer("nutpie"),
    }
    rates = {name: [] for name in samplers}
    for seed in (1, 2, 3):
        for name, run in samplers.items():
            with tempfile.TemporaryDirectory() as folder:
                ess, r_hat, seconds, memory = run(data, seed, Path(folder))
            rates[name].append(ess / seconds)
            print(
                f"{name:12} seed {seed}: ESS {ess:4.0f}, R-hat {r_hat:.3f}, "
                f"{seconds:4.0f} s, {memory:5.0f} MB",
                flush=True,
            )
    for name, rate in rates.items():
        print(
            f"{name:12} {np.median(rate):5.2f} a second; ours is "
            f"{np.median(rates['sociallearn']) / np.median(rate):.1f}×"
        )


if __name__ == "__main__":
    main()
