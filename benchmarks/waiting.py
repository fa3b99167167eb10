"""What users wait for besides gradients: start-up, compilation, chains side by side, the demo.

python -m benchmarks.waiting
"""

import sys
import tempfile
import time

import numpy as np

import sociallearn as sl
from benchmarks import common
from sociallearn.inference.chains import Chains

# Runs the command, and leaves at the moment when the chains have been started.
UNTIL_SAMPLING = """
import os, sys
if cache := sys.argv.pop(1):
    os.environ["NUMBA_CACHE_DIR"] = cache
from sociallearn.cli.main import main
from sociallearn.inference.chains import Chains
Chains.wait = lambda *_: os._exit(0)
main()
"""


def steps_a_second(posterior, chains):
    running = Chains(posterior, chains, None, tune=300, cap=700, seed=1)
    while running.available < 1:
        running.wait(0.02)
    began = time.perf_counter()
    while running.available < 700:
        running.wait(0.02)
    seconds = time.perf_counter() - began
    steps = running.finish(700, "fixed").statistics["n_steps"].sum()
    return steps / seconds


def main():
    file = common.farming_file(common.parser(__doc__).parse_args())
    posterior = common.posterior_of(sl.EWA.named("baseline"), sl.read(file))
    one, two, four = np.median(
        [[steps_a_second(posterior, n) for n in (1, 2, 4)] for _ in range(3)], axis=0
    )
    print(
        f"Leapfrog steps a second: {one:.0f} for one chain; "
        f"{two / one:.2f}× for two, {four / one:.2f}× for four"
    )
    with tempfile.TemporaryDirectory() as folder:
        fit = ["fit", file, "--model", "baseline", "--out", f"{folder}/run"]
        for label, arguments, times in (
            ("--help", [*common.COMMAND, "--help"], 5),
            (
                "Until sampling starts, first use",
                [sys.executable, "-c", UNTIL_SAMPLING, folder, *fit],
                1,
            ),
            ("Until sampling starts", [sys.executable, "-c", UNTIL_SAMPLING, "", *fit], 3),
            ("Demo", [*common.COMMAND, "demo", "--out", f"{folder}/demo", "--overwrite"], 1),
        ):
            seconds = np.median([common.run_process(arguments)[0] for _ in range(times)])
            print(f"{label}: {seconds:.2f} s", flush=True)


if __name__ == "__main__":
    main()
