"""What several benchmarks share."""

import argparse
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from sociallearn.inference.sampling import Approach, Sampling, run_pilot

COMMAND = [sys.executable, "-m", "sociallearn"]
MODELS = ["baseline", "contrasts", "monotonic", "gp"]
_ENVIRONMENT = dict(os.environ)  # before a peer changes it for itself


def parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the published data")
    return parser


def asked_for(label):
    return any(word in label for word in sys.argv[1:] or [""])


def farming_file(options):
    return options.shared / "data/deffner2020/data.csv.gz"


def posterior_of(model, data, **changes):
    """As the sampler has it after its pilot run."""
    likelihood = model.on(data).likelihood(data)
    approach = run_pilot(Approach().posterior(likelihood), Sampling())
    return replace(approach, **changes).posterior(likelihood)


def timed(work, *arguments, **keywords):
    began = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - began, result


def median_seconds(work, budget=3.0, calls=1):
    """Of one call, after a first that may compile."""
    work()
    times = []
    while sum(times) < budget or len(times) < 3:
        began = time.perf_counter()
        for _ in range(calls):
            work()
        times.append(time.perf_counter() - began)
    return float(np.median(times)) / calls


def seconds_per_gradient(posterior, budget=3.0):
    """The whole gradient, called from Python as the sampler calls it."""
    density, position = posterior.log_density(), posterior.starting_point(1)
    return median_seconds(lambda: density(position), budget, calls=50)


def run_process(arguments, limit=3600, status=0):
    """Wall seconds and peak memory in MB. It must exit with `status`, unless stopped at `limit`."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(list(map(str, arguments)), env=_ENVIRONMENT, **quiet)
    timer = threading.Timer(limit, process.kill)
    timer.start()
    _, ending, usage = os.wait4(process.pid, 0)
    timer.cancel()
    seconds = time.perf_counter() - began
    if os.waitstatus_to_exitcode(ending) != status and seconds < limit:
        raise SystemExit(f"Failed: {' '.join(map(str, arguments))}")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
