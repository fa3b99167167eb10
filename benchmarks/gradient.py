"""One whole gradient on the farming data, beside plain Stan and vectorised JAX.

python -m benchmarks.gradient

Stan is left out unless CMDSTAN names CmdStan's folder. Rounds take turns, so that a passing load on
the machine falls on all alike; each figure is the median over rounds.
"""

import os
from functools import partial

import numpy as np

import sociallearn as sl
from benchmarks import common
from benchmarks.peers import ewa_jax
from sociallearn.compiler.lanes import DOUBLE

ROUNDS, SECONDS = 5, 1.0


def main():
    parser = common.parser(__doc__)
    parser.add_argument("models", nargs="*", default=common.MODELS)
    options = parser.parse_args()
    data = sl.read(common.farming_file(options))
    for name in options.models:
        model = sl.EWA.named(name)
        sampled, double = (
            common.posterior_of(model, data, **each) for each in ({}, {"precision": DOUBLE})
        )
        timers = {
            "ours, as sampled": partial(common.seconds_per_gradient, sampled, SECONDS),
            "ours, double": partial(common.seconds_per_gradient, double, SECONDS),
        }
        if "CMDSTAN" in os.environ:
            from benchmarks.peers import stan

            timers["Stan"] = partial(stan.seconds_per_gradient, name, data, SECONDS)
        if name == "baseline":
            timers["JAX, double"] = partial(ewa_jax.seconds_per_gradient, data, SECONDS)
            timers["JAX, single"] = partial(
                ewa_jax.seconds_per_gradient, data, SECONDS, single=True
            )
        medians = 1e3 * np.median([[each() for each in timers.values()] for _ in range(ROUNDS)], 0)
        print(f"{name:20}      ms  × as sampled  × double")
        for label, ms in zip(timers, medians, strict=True):
            print(
                f"  {label:18}{ms:8.4f}{ms / medians[0]:14.1f}{ms / medians[1]:10.1f}", flush=True
            )


if __name__ == "__main__":
    main()
