"""One whole gradient on the farming data, beside plain Stan and vectorised JAX.

python -m benchmarks.gradient

Needs CmdStan, with CMDSTAN naming its folder. Rounds take turns, so that a passing load on the
machine falls on all alike; each figure is the median over rounds.
"""

import numpy as np

import sociallearn as sl
from benchmarks import common
from benchmarks.peers import ewa_jax, stan

ROUNDS = 3


def main():
    data = sl.read(common.farming_file(common.parser(__doc__).parse_args()))
    print(f"{'ms a gradient':14}{'ours':>8}{'Stan':>8}{'×':>6}{'JAX':>8}{'×':>6}")
    for name in common.MODELS:
        posterior = common.posterior_of(sl.EWA.named(name), data)
        rounds = [
            (
                common.seconds_per_gradient(posterior, 1.5),
                stan.seconds_per_gradient(name, data, 1.5),
                ewa_jax.seconds_per_gradient(data, 1.5) if name == "baseline" else np.nan,
            )
            for _ in range(ROUNDS)
        ]
        ours, *peers = 1e3 * np.median(rounds, axis=0)
        beside = "".join(f"{each:8.3f}{each / ours:6.1f}" for each in peers if each > 0)
        print(f"{name:14}{ours:8.3f}{beside}", flush=True)


if __name__ == "__main__":
    main()
