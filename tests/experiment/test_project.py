"""Writing a project, and the commands around it."""

import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from experiment.lab import ONE_WORKER, PATIENCE, SHORT, Lab, Person, until

from sociallearn import InputError, designs, experiment
from sociallearn.cli.main import main
from sociallearn.experiment.pool import read_entry, to_schedule
from sociallearn.experiment.project import Project
from sociallearn.experiment.server import Server, serve
from sociallearn.experiment.session import read_session

pytestmark = ONE_WORKER


def refusal(*arguments):
    result = CliRunner().invoke(main, ["experiment", *map(str, arguments)])
    assert result.exit_code == 1 and isinstance(result.exception, SystemExit)
    return result.stderr


@pytest.mark.parametrize("name", designs.NAMES[:3])
def test_the_pool_holds_the_design_s_own_schedules(tmp_path, name):
    pool = experiment.new(tmp_path, name, schedules=3, seed=7) / "schedules"
    drawn = designs.load(name).schedule(3, np.random.default_rng(7))
    stored = to_schedule(read_entry(pool, "layout") | read_entry(pool, "7-00003"))
    for field in fields(drawn):
        expected = getattr(drawn, field.name)
        by_session = field.name in ("best", "mean", "sd", "hard")
        np.testing.assert_equal(
            getattr(stored, field.name), expected[2:] if by_session else expected
        )


def test_each_project_has_its_own_secrets_and_schedules(tmp_path):
    first, second = (Project.open(experiment.new(tmp_path / n, schedules=1)) for n in "ab")
    for name in "OTREE_ADMIN_PASSWORD", "OTREE_SECRET_KEY", "OTREE_REST_KEY":
        assert first.variables()[name] != second.variables()[name]
    assert os.name == "nt" or (first.folder / ".env").stat().st_mode & 0o077 == 0
    names = [{path.name for path in each.pool.iterdir()} for each in (first, second)]
    assert names[0] & names[1] == {"layout.json"}


def test_english_and_german_have_the_same_entries_and_placeholders(lab):
    def skeleton(value):
        if isinstance(value, dict):
            return {key: each if key == "only" else skeleton(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(skeleton, value))
        return set(re.findall(r"\{\w+\}", value)) if isinstance(value, str) else value

    assert skeleton(lab.texts("de")) == skeleton(lab.texts("en"))


def test_designs_that_people_cannot_play_are_refused(tmp_path):
    with pytest.raises(InputError, match="criterion"):
        experiment.new(tmp_path / "a", designs.reversal(criterion=0.75))
    with pytest.raises(InputError, match="too large"):
        experiment.new(tmp_path / "a", designs.farming(rounds=100_000))
    assert "schedules must be" in refusal("new", tmp_path / "a", "--schedules", 10**9)
    assert not (tmp_path / "a").exists()


def test_nothing_is_overwritten_unasked_and_a_database_never(tmp_path):
    experiment.new(tmp_path, SHORT, schedules=2)
    secrets = (tmp_path / ".env").read_text()
    assert "already exists" in refusal("new", tmp_path)
    experiment.new(tmp_path, SHORT, schedules=1, overwrite=True)
    assert len(list((tmp_path / "schedules").iterdir())) == 2
    assert (tmp_path / ".env").read_text() == secrets
    (tmp_path / "out-people.csv").write_text("kept")
    assert "out-people.csv already exists" in refusal(
        "export", tmp_path, "--out", tmp_path / "out.csv"
    )
    (tmp_path / "db.sqlite3").write_text("data")
    assert "database" in refusal("new", tmp_path, "--overwrite")


def test_mistakes_are_named(make_project, tmp_path, monkeypatch):
    folder = make_project(SHORT, schedules=1).folder
    assert "not an experiment" in refusal("run", tmp_path)
    assert "No round has been finished" in refusal("export", folder, "--out", tmp_path / "a.csv")
    assert "has 8 seats" in refusal("run", folder, "--bots", 9)
    assert "Cannot read" in refusal("run", folder, "--bots", 1, "--agents", tmp_path / "no.toml")
    assert "Valid: de, en" in refusal("run", folder, "--port", 0, "--language", "fr")
    assert "1 unused schedules are left" in refusal("run", folder, "--port", 0, "--sessions", 2)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in refusal("run", folder, "--port", taken.getsockname()[1])
    with serve(Project.open(folder), "127.0.0.1", 0) as server:
        assert "served already" in refusal("run", folder, "--port", 0)
        assert server.rest("sessions") == []
    monkeypatch.setenv("DATABASE_URL", "sqlite:///other.db")
    assert "DATABASE_URL" in refusal("run", folder)


def test_a_network_with_uneven_boxes_is_exported_as_it_was_shown(make_project):
    design = designs.farming(
        regions=1, group_size=3, network="star", rounds=2, best=None, migrate_every=None
    )
    with serve(make_project(design), "127.0.0.1", 0) as server:
        lab = Lab(server)
        session, people = lab.open(6)
        for person in people:
            person.arrive()
        for trial in 1, 2:
            for seat, person in enumerate(people):
                person.choose(trial, seat % 3, [["choice1", 0, 9, "mouse"]] * (trial - 1))
        table = lab.records(session).choices.query("trial == 2")
    assert session.seats[0].schedule != session.seats[3].schedule
    assert table["session"].tolist() == [1, 1, 1, 2, 2, 2]
    assert table["individual"].tolist() == [1, 2, 3, 4, 5, 6]
    assert table["shown_choice2"].notna().tolist() == [True, False, False] * 2
    assert table["seen_choice1"].iloc[[1, 2, 4, 5]].tolist() == ["wheat"] * 4


@contextmanager
def running(project, log, *options):
    """The real command. Yields its process, and the person whose link it prints."""
    command = [sys.executable, "-m", "sociallearn", "experiment", "run", project.folder, *options]
    with log.open("w") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file)
    try:
        until(lambda: "InitializeParticipant" in log.read_text() or process.poll() is not None)
        found = re.search(r"http://127.0.0.1:(\d+)/AdminReport/(\w+)", log.read_text())
        assert found, log.read_text()
        server = Server(project, "127.0.0.1", int(found[1]), process)
        seat = read_session(server, found[2]).seats[0]
        assert re.findall(r"\S+InitializeParticipant\S+", log.read_text()) == [
            server.url + seat.path
        ]
        yield process, Person(Lab(server), seat)
    finally:
        process.kill()
        process.wait()


def test_one_person_pilots_with_bots_across_a_crash(make_project, tmp_path):
    project, log = make_project(designs.farming(rounds=12)), tmp_path / "log"
    options = "--bots", "7", "--port", "0"
    with running(project, log, *options) as (process, person):
        assert project.variables()["OTREE_ADMIN_PASSWORD"] in log.read_text()
        person.arrive()
        for trial in range(1, 7):
            person.choose(trial, 0)
        person.expect("choose", 7)
    until(lambda: not listens(person.lab.server.port))  # the server does not outlive the command
    with running(project, log, *options) as (process, resumed):
        assert resumed.seat == person.seat
        resumed.join()
        for trial in range(7, 13):
            resumed.choose(trial, 0)
        until(lambda: "The bots have finished" in log.read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    experiment.export(project.folder, tmp_path / "choices.parquet")
    table = pd.read_parquet(tmp_path / "choices.parquet")
    assert table["bot"].tolist() == [0, *[1] * 7] * 12
    assert table["choice"].notna().all()
    bots = table[table["bot"] == 1]
    assert bots["response_ms"].isna().all() and bots["choice"].nunique() > 1
    assert 0 < bots["seen_choice1"].count() < bots["shown_choice1"].count()
    with pytest.raises(InputError, match="except with bots"):
        experiment.export(project.folder, tmp_path / "real.csv", pilots=False)


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
