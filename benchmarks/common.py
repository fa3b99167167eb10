"""What several benchmarks share."""

import argparse
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from sociallearn.compiler.lanes import SINGLE
from sociallearn.inference.chains import Chains
from sociallearn.inference.density import Posterior
from sociallearn.inference.run import Window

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


def posterior_of(model, data, precision=SINGLE):
    """As the sampler has it, with partial centring learnt from a short warm-up."""
    likelihood = model.on(data).likelihood(data)
    with ThreadPoolExecutor(1) as pool:
        chains = Chains(likelihood, 1, True, pool)
        run = chains.start(1, (Window(10, 8), Window(10, 8), Window(30, 8), Window(1, 1)), 0.8)
        while run.warm_up:
            run = chains.adapt(run, lambda _: None)[0]
    return Posterior(likelihood, run.tuning.centring, precision)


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
    """The whole gradient, with the cost of a call from Python, which the sampler does not pay."""
    density, position = posterior.log_density(), posterior.starting_point(1)
    return median_seconds(lambda: density(position), budget, calls=50)


def run_process(arguments, limit=3600, status=0, source=None):
    """Wall seconds and peak memory in MB. It must exit with `status`, unless stopped at `limit`.

    `source` is a folder that holds another version of the package, to be run instead."""
    began = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    environment = _ENVIRONMENT | ({"PYTHONPATH": str(source)} if source else {})
    process = subprocess.Popen(list(map(str, arguments)), env=environment, **quiet)
    timer, ended, peak = threading.Timer(limit, process.kill), threading.Event(), 0

    def watch():
        """The system's own figure would count this process too, from which it was forked."""
        nonlocal peak
        while not ended.wait(0.1):
            with suppress(psutil.Error):
                peak = max(peak, psutil.Process(process.pid).memory_info().rss)

    for thread in (timer, threading.Thread(target=watch)):
        thread.start()
    process.wait()
    seconds = time.perf_counter() - began
    timer.cancel()
    ended.set()
    if process.returncode not in np.atleast_1d(status) and seconds < limit:
        raise SystemExit(f"Failed: {' '.join(map(str, arguments))}")
    return seconds, peak / 1e6
