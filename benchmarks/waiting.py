"""What users wait for besides gradients: start-up, compilation, chains side by side, the report.

python -m benchmarks.waiting
"""

import pickle
import sys
import tempfile
from pathlib import Path

import numpy as np

import sociallearn as sl
from benchmarks import common

# Runs the command, and leaves at the moment when the chains have made their first draws.
UNTIL_SAMPLING = """
import os, sys
if cache := sys.argv.pop(1):
    os.environ["NUMBA_CACHE_DIR"] = cache
from sociallearn.cli.main import main
from sociallearn.inference.chains import Chains
adapt = Chains.adapt
Chains.adapt = lambda self, run, _: adapt(self, run, lambda _: os._exit(0))
main()
"""

# Runs the command, with the draws of a saved fit in place of sampling.
ALL_BUT_SAMPLING = """
import pickle, sys
from sociallearn.cli.main import main
def start(*arguments, draws=sys.argv.pop(1), begin=main.callback, **keywords):
    begin(*arguments, **keywords)
    from sociallearn.results import unfinished
    unfinished.sample = lambda *_: pickle.load(open(draws, "rb"))
main.callback = start
main()
"""


def steps_a_second(data, cores):
    model = sl.EWA.named("baseline")
    seconds, fit = common.timed(model.fit, data, draws=100, cores=cores, progress=False)
    return fit.draws.statistics["n_steps"].sum() / seconds


def main():
    file = common.farming_file(common.parser(__doc__).parse_args())
    data = sl.read(file)
    _, one, two = (steps_a_second(data, cores) for cores in (2, 1, 2))
    print(f"Four chains on two cores, against one core: {two / one:.2f}×")
    with tempfile.TemporaryDirectory() as folder:
        fit = ["fit", file, "--model", "baseline", "--out", f"{folder}/run"]
        stored = sl.EWA.named("baseline").fit(data, draws=250, strangers=False, progress=False)
        (draws := Path(folder) / "draws").write_bytes(pickle.dumps(stored.draws))
        around = [sys.executable, "-c", ALL_BUT_SAMPLING, draws, *fit, "--no-strangers"]
        for label, arguments, times in (
            ("--help", [*common.COMMAND, "--help"], 5),
            (
                "Until sampling starts, first use",
                [sys.executable, "-c", UNTIL_SAMPLING, folder, *fit],
                1,
            ),
            ("Until sampling starts", [sys.executable, "-c", UNTIL_SAMPLING, "", *fit], 3),
            ("All but sampling, with 1,000 draws", [*around, "--overwrite"], 3),
            ("Demo", [*common.COMMAND, "demo", "--out", f"{folder}/demo", "--overwrite"], 1),
        ):
            seconds = np.median([common.run_process(arguments)[0] for _ in range(times)])
            print(f"{label}: {seconds:.2f} s", flush=True)


if __name__ == "__main__":
    main()
