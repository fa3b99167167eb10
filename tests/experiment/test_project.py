"""Writing a project, and the commands around it."""

import json
import os
import re
import signal
import socket

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from experiment.lab import ONE_WORKER, PATIENCE, SHORT, Lab, Web, free_port, listens, running, until

from sociallearn import InputError, designs, experiment
from sociallearn.cli.main import main
from sociallearn.experiment.pool import read_entry
from sociallearn.experiment.project import Project
from sociallearn.experiment.served import Served
from sociallearn.experiment.server import Site, serve

pytestmark = ONE_WORKER


ANOTHER_APP = """
from otree.api import *
class C(BaseConstants): NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "extra", None, 1
class Subsession(BaseSubsession): pass
class Group(BaseGroup): pass
class Player(BasePlayer): pass
class Hello(Page): pass
page_sequence = [Hello]
"""


def refusal(*arguments):
    result = CliRunner().invoke(main, ["experiment", *map(str, arguments)])
    assert result.exit_code == 1 and isinstance(result.exception, SystemExit)
    return result.stderr


@pytest.mark.parametrize("name", ["farming", "restless"])
def test_the_pool_holds_the_design_s_own_schedules(tmp_path, name):
    pool = experiment.new(tmp_path, name, schedules=3, seed=7) / "schedules"
    drawn = designs.load(name).schedule(3, np.random.default_rng(7)).to_json(2)
    stored = read_entry(pool, "layout")["conditions"][""] | read_entry(pool, "7-00003")
    assert {key: stored[key] for key in drawn} == json.loads(json.dumps(drawn))


@pytest.mark.parametrize(("name", "rate"), [("farming", 0.005), ("four-arms", 0.0005)])
def test_the_rate_suits_the_size_of_the_payoffs(tmp_path, name, rate):
    settings = (experiment.new(tmp_path, name, schedules=1) / "settings.py").read_text()
    assert f'_per_point": {rate},' in settings  # the best play earns 1,600 and 14,000 points
    assert len(set(re.findall(r'"code_\w+": "([0-9A-F]{8})"', settings))) == 4


def test_each_project_has_its_own_secrets_and_schedules(tmp_path):
    first, second = (Project.open(experiment.new(tmp_path / n, schedules=1)) for n in "ab")
    for name in "OTREE_ADMIN_PASSWORD", "OTREE_SECRET_KEY", "OTREE_REST_KEY":
        assert first.variables()[name] != second.variables()[name]
    assert os.name == "nt" or (first.folder / ".env").stat().st_mode & 0o077 == 0
    names = [{path.name for path in each.pool.iterdir()} for each in (first, second)]
    assert names[0] & names[1] == {"layout.json"}


def test_designs_that_people_cannot_play_are_refused(tmp_path):
    for key, value in ("turnover_every", 5), ("covariates", {"age": {"mean": 30, "sd": 5}}):
        with pytest.raises(InputError, match=key):
            experiment.new(tmp_path / "a", designs.reversal().replace(**{key: value}))
    with pytest.raises(InputError, match="too large"):
        experiment.new(tmp_path / "a", designs.farming(rounds=100_000))
    assert "schedules must be" in refusal("new", tmp_path / "a", "--schedules", 10**9)
    assert not (tmp_path / "a").exists()


def test_nothing_is_overwritten_unasked_and_a_database_never(tmp_path, monkeypatch):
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
    with monkeypatch.context() as patch:
        patch.setenv("DATABASE_URL", "postgresql://lab@127.0.0.1/lab")
        assert "database" in refusal("new", tmp_path, "--overwrite")
    (tmp_path / "db.sqlite3").touch()  # as oTree leaves it, also after a run on PostgreSQL
    assert "database" in refusal("new", tmp_path, "--overwrite")


def test_mistakes_are_named(make_project, tmp_path, monkeypatch):
    folder = make_project(SHORT, schedules=1).folder
    assert "not an experiment" in refusal("run", tmp_path)
    assert "No round has been finished" in refusal("export", folder, "--out", tmp_path / "a.csv")
    assert "has 8 seats" in refusal("run", folder, "--bots", 9)
    assert "Cannot read" in refusal("run", folder, "--bots", 1, "--agents", tmp_path / "no.toml")
    assert "Valid: de, en" in refusal("run", folder, "--port", 0, "--language", "fr")
    assert "such as https://" in refusal("run", folder, "--online", "study.example.org")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Cannot listen" in refusal("run", folder, "--port", taken.getsockname()[1])
    with serve(Project.open(folder), "127.0.0.1", 0) as server:
        assert "served already" in refusal("run", folder, "--port", 0)
        for settings, problem in [
            ({}, "1 unused schedules are left, and 2 are needed"),
            ({"when_too_few": "wait"}, "Valid: smaller, bots, solo, pay"),
            ({"waiting_fee": -1}, "waiting_fee must be a number"),
            ({"return_url": "javascript:0"}, "return_url must start"),
        ]:
            with pytest.raises(InputError, match=problem):
                Served(server).open(16, settings)
        assert server.rest("sessions") == []
    monkeypatch.setenv("DATABASE_URL", "sqlite:///other.db")
    assert "DATABASE_URL" in refusal("run", folder)


def test_every_unfinished_game_resumes_after_a_crash_and_an_edit(make_project, tmp_path):
    project, log, port = make_project(designs.farming(rounds=8)), tmp_path / "log", free_port()
    options, lab = ("--bots", 7, "--port", port), Lab(Site(project, f"http://127.0.0.1:{port}"))
    with running(project, log, *options) as (process, [link]):
        assert project.variables()["OTREE_ADMIN_PASSWORD"] in log.read_text()
        assert re.search(f"P1 game 1 seat 1 +{link}", log.read_text())
        person = lab.person(link.removeprefix(lab.url)).arrive()
        assert 'class="pilot"' in person.text
        for trial in range(1, 5):
            person.choose(trial, 0)
        lab.open()  # as if in the admin
    until(lambda: not listens(port))  # the server does not outlive the command
    edit(project.folder / "settings.py", '"absent_seconds": 90', '"absent_seconds": 91')
    with running(project, log, *options) as (process, links):
        assert links == [link] and "not those in settings.py, of: absent_seconds" in log.read_text()
        person.join()
        for trial in range(5, 9):
            person.choose(trial, 0)
        until(lambda: "The bots have finished" in log.read_text())
        process.send_signal(signal.SIGINT)
        assert process.wait(PATIENCE) == 0
    experiment.export(project.folder, tmp_path / "choices.parquet")
    table = pd.read_parquet(tmp_path / "choices.parquet")
    assert table["bot"].tolist() == [0, *[1] * 7] * 8
    assert table["choice"].notna().all() and table["pilot"].all()
    bots = table[table["bot"] == 1]
    assert bots["response_ms"].isna().all() and bots["choice"].nunique() > 1
    assert 0 < bots["seen_choice1"].count() < bots["shown_choice1"].count()


def test_a_solo_study_is_edited_and_run_again_the_next_day(make_project, tmp_path):
    project, log, port = make_project(designs.farming_solo(rounds=1)), tmp_path / "log", free_port()
    options, lab = ("--sessions", 2, "--port", port), Lab(Site(project, f"http://127.0.0.1:{port}"))

    def take_part(link, **answers):
        person = lab.person(link.removeprefix(lab.url)).arrive()
        person.choose(1, 0)
        person.finish(**answers)

    with running(project, log, *options) as (_, first):
        lab.person(first[0].removeprefix(lab.url)).consent(False)
        early = experiment.export(project.folder, tmp_path / "choices.csv")
        assert early.choices.empty and early.people["outcome"].tolist() == [
            "declined",
            "never came",
        ]
        take_part(first[1], comments="kept")
    until(lambda: not listens(port))
    app = project.folder / "farming/__init__.py"
    edit(
        app,
        "comments = models.LongStringField(blank=True, max_length=2000)",
        "hand = models.StringField()",
    )
    edit(app, '"comments")', '"hand")')
    edit(app.with_name("Survey.html"), '"comments" label=t.survey.comments', '"hand"')
    (project.folder / "extra").mkdir()
    (project.folder / "extra/__init__.py").write_text(ANOTHER_APP)
    (project.folder / "extra/Hello.html").write_text("{{ block content }}Hello{{ endblock }}")
    extra = '{"name": "extra", "app_sequence": ["extra"], "num_demo_participants": 1}'
    extra += " | dict(participation_fee=0, real_world_currency_per_point=0)"
    edit(project.folder / "settings.py", "ROOMS =", f"SESSION_CONFIGS += [{extra}]\nROOMS =")
    with running(project, log, *options) as (_, second):
        other = lab.site.rest("sessions", session_config_name="extra", num_participants=1)
        assert "Hello" in Web().open(other["session_wide_url"])
        assert len(second) == 2 and not set(first) & set(second)
        take_part(second[0], hand="left")
    people = experiment.export(project.folder, tmp_path / "choices.csv", overwrite=True).people
    assert people[["comments", "hand"]].fillna("").sum(axis=1).tolist() == ["", "kept", "left", ""]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
