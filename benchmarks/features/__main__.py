"""Each feature through Python and through the command, at three sizes and under a memory cap.

python -m benchmarks.features [--individuals N ...] [WORD ...]

With WORDs, only the features whose label holds one are run. Python's time is that of a call in a
running process, whose code is already compiled. A command's includes its start and its files.
"""

import argparse
import resource
import tempfile
from importlib import import_module
from pathlib import Path

from benchmarks import common

MODULES = "inputs", "agents", "results"
CAP = 4 * 2**30  # bytes of data, for this process and for each command


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--individuals", type=int, nargs="+", default=[24, 240, 2400])
    parser.add_argument("--modules", nargs="+", default=MODULES)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (CAP, CAP))
    print("| Feature |", *(f"{each:,} individuals |" for each in options.individuals), "MB |")
    with tempfile.TemporaryDirectory() as folder:
        for module in options.modules:
            for label, feature in import_module(f"benchmarks.features.{module}").FEATURES.items():
                if any(word in label for word in options.words):
                    print(
                        f"| {label} |", *row(feature, Path(folder), options.individuals), flush=True
                    )


def row(feature, folder, sizes):
    """For each size the seconds in Python and by command, and then the last command's memory."""
    for individuals in sizes:
        (own := folder / str(individuals)).mkdir(exist_ok=True)
        work = feature(own, individuals)
        if individuals == sizes[0]:
            work.call()  # which may compile
        cell, memory = f"{common.timed(work.call)[0]:.2f}", ""
        if work.command:
            seconds, peak = common.run_process([*common.COMMAND, *work.command], status=work.status)
            cell, memory = f"{cell} / {seconds:.1f}", f"{peak:.0f}"
        yield f"{cell} |"
    yield f"{memory} |"


if __name__ == "__main__":
    main()
