"""Real servers on loopback, sharing one oTree environment."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from experiment.lab import SHORT, Lab, free_port

from sociallearn import experiment
from sociallearn.experiment.project import Project
from sociallearn.experiment.server import serve


@pytest.fixture(scope="package", autouse=True)
def _no_settings_from_outside():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name == "DATABASE_URL" or name.startswith("OTREE_"):
                patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def with_otree(request, tmp_path_factory):
    """Lends a project the one environment, which pytest's cache keeps for later runs."""
    cache = getattr(request.config, "cache", None)
    environment = cache.mkdir("otree") if cache else tmp_path_factory.mktemp("otree")

    def lend(folder):
        (folder / ".venv").symlink_to(environment, target_is_directory=True)
        return Project.open(folder)

    return lend


@pytest.fixture(scope="session")
def make_project(with_otree, tmp_path_factory):
    def make(design, schedules=5):
        folder = tmp_path_factory.mktemp("project")
        return with_otree(experiment.new(folder, design, schedules=schedules, seed=1))

    return make


@pytest.fixture(scope="package")
def shared_lab(make_project, _no_settings_from_outside):
    with serve(make_project(SHORT, schedules=60), "127.0.0.1", 0) as server:
        yield Lab(server)


@pytest.fixture
def lab(shared_lab):
    """One server for the short design, on which each test opens its own session."""
    yield shared_lab
    shared_lab.send_everyone_home()


@pytest.fixture
def postgres():
    """The address of a new PostgreSQL cluster."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=0
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def control(*arguments):
            command = [found, "--silent", "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, timeout=120)

        control("initdb", "-o", "--auth=trust --username=lab --encoding=UTF8 --no-sync")
        control("start", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield f"postgresql://lab@127.0.0.1:{port}/postgres"
        finally:
            control("stop", "-m", "immediate")
