"""Time and memory of reading large CSV files, and many small ones: python -m benchmarks.reading"""

import argparse
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sociallearn.api.read import read
from sociallearn.data import prepare
from sociallearn.data.doubts import doubts_of_rows, raise_doubts
from sociallearn.models.specification import Specification

BASICS = {"individual": "person", "choice": "choice", "payoff": "payoff"}
CUES = {"cues": {"success": {"from": "payoff"}}}
GROUP = {"trial": "round", "group": "room", "simultaneous": True, **CUES}
LOG = {"time": "time", "window": "20min", **CUES}
OPTIONS = np.array(["a", "b", "c", "d"])


def experiment(rows, ragged):
    """Rooms of five, with 100 trials for each person or with 1 to 600."""
    rng = np.random.default_rng(1)
    lengths = np.exp(rng.uniform(0, np.log(600), rows)).astype(int) if ragged else [100] * rows
    ends = np.cumsum(lengths)
    person = np.searchsorted(ends, np.arange(rows), side="right")
    return {
        "person": person,
        "room": person // 5,
        "round": np.arange(rows) - np.append(0, ends)[person] + 1,
        "choice": rng.choice(OPTIONS, rows),
        "payoff": rng.normal(10, 3, rows).round(2),
    }


def log(rows, troops=50):
    """Troops of 20, each with an event every 6 s on average and three watchers an event."""
    rng = np.random.default_rng(1)
    troop = rng.integers(troops, size=rows)
    seats = (rng.integers(20, size=rows) + np.array([[0], [1], [7], [12]])) % 20
    seconds = rng.integers(rows * 6 // troops, size=rows).astype("timedelta64[s]")
    who = dict(zip(["person", "w1", "w2", "w3"], troop * 20 + seats, strict=True))
    return who | {
        "troop": troop,
        "sex": seats[0] % 2,
        "time": np.datetime64("2020-01-01") + seconds,
        "choice": rng.choice(OPTIONS, rows),
        "payoff": rng.integers(2, size=rows),
    }


def write(make, arguments, path):
    columns = pd.DataFrame(make(*arguments)).sample(frac=1, random_state=1)
    pyarrow.csv.write_csv(pa.Table.from_pandas(columns, preserve_index=False), str(path))


def peak_megabytes():
    """NaN on systems without /proc."""
    status = Path("/proc/self/status")
    return (
        int(status.read_text().split("VmHWM:")[1].split()[0]) / 1e3 if status.exists() else np.nan
    )


def measure(path, keys):
    """Also the CPU time of all doubts, on reading and before a fit, over that of the rest."""
    spent = []

    def timed(function, *arguments, **keywords):
        start = time.process_time()
        result = function(*arguments, **keywords)
        spent.append(time.process_time() - start)
        return result

    prepare.doubts_of_rows = partial(timed, doubts_of_rows)
    before, wall, cpu = peak_megabytes(), time.perf_counter(), time.process_time()
    choices = read(path, **BASICS, **keys)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    memory = peak_megabytes() - before
    timed(raise_doubts, choices, Specification(), show=False, simulated=True)
    return wall, cpu, memory, choices.counts.sum() / len(choices), sum(spent) / (cpu - spent[0])


def write_small_files(folder, extra_columns):
    """1,000 participants with 100 trials each."""
    frame = pd.DataFrame(experiment(100_000, False))
    frame = frame.assign(**{f"screen{n}.started": frame["payoff"] for n in range(extra_columns)})
    for person, rows in frame.groupby("person"):
        rows.to_csv(folder / f"{person}.csv", index=False)


def in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def show(name, rows, wall, cpu, memory, seen, doubts):
    print(f"{name:28}{rows:10,}{wall:8.2f}{cpu:8.2f}{memory:8.0f}{seen:12.1f}{doubts:+8.0%}")


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    groups = {"groups": GROUP, "groups, an attribute": GROUP | {"attributes": "payoff"}}
    audience = LOG | {"audience": ["w1", "w2", "w3"]}
    logs = {"log, audience": audience, "log, whole troop": LOG | {"group": "troop"}}
    paired = {"log, audience, cue of pairs": audience | {"cues": {"alike": {"same": "sex"}}}}
    groups["groups, keep_rows"] = GROUP | {"keep_rows": "person % 10 > 0"}
    files = [
        (experiment, (200_000, False), groups),
        (experiment, (2_000_000, False), groups),
        (experiment, (2_000_000, True), {"groups, ragged": GROUP}),
        (log, (200_000,), logs),
        (log, (1_000_000,), logs | paired),
        (log, (2_000_000,), logs),
    ]
    print(f"{'shuffled CSV':28}{'rows':>10}{'wall s':>8}{'CPU s':>8}{'+MB':>8}{'seen':>12}  doubts")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "choices.csv"
        for make, arguments, studies in files:
            write(make, arguments, path)
            for name, keys in studies.items():
                show(name, arguments[0], *in_new_process(measure, path, keys))
        path.unlink()
        for extra in (0, 55):
            write_small_files(Path(folder), extra)
            name = f"1,000 files of {5 + extra} columns"
            show(name, 100_000, *in_new_process(measure, folder, GROUP))


if __name__ == "__main__":
    main()
