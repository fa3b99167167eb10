"""Real servers on loopback, sharing one oTree environment."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from experiment.lab import SHORT, Lab, stop_the_clock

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
def make_project(tmp_path_factory):
    environments = []

    def make(design, schedules=5):
        folder = tmp_path_factory.mktemp("project")
        project = Project.open(experiment.new(folder, design, schedules=schedules, seed=1))
        if environments:
            (folder / ".venv").symlink_to(environments[0], target_is_directory=True)
        else:
            environments.append(project.python().parents[1])
        return stop_the_clock(project)

    return make


@pytest.fixture(scope="package")
def lab(make_project, _no_settings_from_outside):
    """A server for the short design, on which each test opens its own session."""
    with serve(make_project(SHORT, schedules=60), "127.0.0.1", 0) as server:
        yield Lab(server)


@pytest.fixture
def postgres():
    """The address of a new PostgreSQL cluster."""
    found = shutil.which("pg_ctl") or max(
        Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=0
    )
    if not found:
        pytest.skip("PostgreSQL is not installed")
    user = "postgres" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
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
