"""Real worker processes, a real Dask scheduler on loopback, and real kills."""

import runpy
import socket
import subprocess
import sys
import threading
import time

import dask
import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

import sociallearn as sl
from sociallearn.api.power import power
from sociallearn.models import registry

pytestmark = pytest.mark.xdist_group("power_workers")

# A user's own rule, which no worker can import.
RULE = """
from sociallearn.rules import LEARNING_RATE, SENSITIVITY, LearningRule, register

@register
class Fading(LearningRule):
    name = "fading"
    parameters = (SENSITIVITY, LEARNING_RATE)

    def learn(self, state, chosen, payoff, parameters):
        old = state["attractions"]
        return {"attractions": old + parameters["learning_rate"] * (chosen * payoff - old)}
"""
AGENTS = """
model = { learning = "fading" }
formulas = { default = "1" }
typical = { social_weight = 0.5, conformity = 3, sensitivity = 0.2, learning_rate = 0.6 }
"""
REPLICATES = 16


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (folder / "rule.py").write_text(RULE)
    (folder / "agents.toml").write_text(AGENTS)
    runpy.run_path(str(folder / "rule.py"))
    yield folder
    del registry._added["fading"]


def run(files, **where):
    quick = {"replicates": REPLICATES, "draws": 20, "progress": False}
    result = power(
        "farming", files / "agents.toml", test="conformity > 1", sessions=1, **quick | where
    )
    return result.recovery.estimates


@pytest.fixture(scope="module")
def local(files):
    return run(files, workers=1)


def saved(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("replicates/*.json")}


def wait_for_replicates(folder, count):
    deadline = time.monotonic() + 180
    while len(saved(folder)) < count:
        assert time.monotonic() < deadline
        time.sleep(0.005)


def test_dask_equals_local_also_when_a_worker_is_killed(files, local, tmp_path):
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    settings["scheduler_kwargs"] = {"dashboard": False}
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        address, victim = cluster.scheduler_address, psutil.Process(cluster.workers[0].pid)
        pd.testing.assert_frame_equal(run(files, scheduler=address), local, check_exact=True)
        done_at_the_kill = []

        def kill_midway():
            wait_for_replicates(tmp_path, 3)
            victim.kill()
            done_at_the_kill.append(len(saved(tmp_path)))

        killer = threading.Thread(target=kill_midway, daemon=True)
        killer.start()
        survived = run(files, scheduler=address, out=tmp_path)
        killer.join()
    assert done_at_the_kill[0] < REPLICATES
    pd.testing.assert_frame_equal(survived, local, check_exact=True)


def test_a_killed_run_repeats_no_finished_replicate(files, local, tmp_path):
    words = (
        "-m sociallearn --rules rule.py power farming --agents agents.toml --sessions 1 --draws 20 "
        f"--replicates {REPLICATES} --workers 2"
    )
    command = [sys.executable, *words.split(), "--test", "conformity > 1", "--out", tmp_path]
    with subprocess.Popen(command, cwd=files) as process:
        try:
            wait_for_replicates(tmp_path, 3)
        finally:
            parent = psutil.Process(process.pid)
            for each in [parent, *parent.children(recursive=True)]:
                each.kill()
    before = saved(tmp_path)
    assert 3 <= len(before) < REPLICATES
    resumed = run(files, workers=2, out=tmp_path)
    assert before.items() <= saved(tmp_path).items()
    pd.testing.assert_frame_equal(resumed, local, check_exact=True)


def test_an_edited_rule_is_not_resumed(files, tmp_path):
    run(files, replicates=1, out=tmp_path / "run")
    (tmp_path / "edited.py").write_text(RULE.replace("chosen * payoff", "chosen * payoff / 2"))
    runpy.run_path(str(tmp_path / "edited.py"))
    try:
        with pytest.raises(sl.InputError, match="rules' code"):
            run(files, replicates=1, out=tmp_path / "run")
    finally:
        runpy.run_path(str(files / "rule.py"))


def test_a_scheduler_that_does_not_answer_is_named(files):
    with socket.socket() as closed, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(sl.InputError, match="scheduler: cannot reach"):
            run(files, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")
