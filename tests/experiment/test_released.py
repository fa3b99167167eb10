"""Projects that version 0.1.0 wrote.

played.tar.gz holds one with its database, and that version's export of it: a finished game, a demo,
and a game with seven bots that stopped in round 3.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from experiment.lab import ONE_WORKER, PATIENCE, free_port, running, until
from experiment.rooms import choice
from websockets.sync.client import connect

import sociallearn as sl
from sociallearn.experiment.format1 import LiveClient

POOL = Path(__file__).parent / "released" / "schedules"


def test_a_design_that_is_now_refused_still_opens(tmp_path, capsys):
    layout = Path(shutil.copytree(POOL, tmp_path / "schedules")) / "layout.json"
    layout.write_text(layout.read_text().replace('"gap":3.0', '"gap":13.0'))
    with pytest.raises(sl.InputError, match="has 8 seats"):
        sl.experiment.run(tmp_path, bots=9)
    assert "the gap would be" in capsys.readouterr().err


def test_overwrite_replaces_its_schedules_and_keeps_the_users_files(tmp_path):
    pool = Path(shutil.copytree(POOL, tmp_path / "schedules"))
    (pool / "notes.json").write_text("mine")
    sl.experiment.new(tmp_path, schedules=1, seed=2, overwrite=True)
    assert {path.name for path in pool.iterdir()} == {"layout.json", "2-00001.json", "notes.json"}


def test_an_export_replaces_no_file_that_only_shares_a_name(tmp_path):
    shutil.copytree(POOL, tmp_path / "schedules")
    (tmp_path / "out-people.csv").write_text("mine")
    with pytest.raises(sl.InputError, match="will not be replaced"):
        sl.experiment.export(tmp_path, tmp_path / "out.csv", overwrite=True)


@ONE_WORKER
def test_a_played_project_exports_whole_takes_a_new_field_and_resumes(with_otree, tmp_path):
    shutil.unpack_archive(POOL.with_name("played.tar.gz"), tmp_path)
    project, log, port = with_otree(tmp_path / "project"), tmp_path / "log", free_port()
    app = project.folder / "farming/__init__.py"
    source = app.read_text().replace('"comments")', '"comments", "hand")')
    app.write_text(source.replace("    age = ", "    hand = models.StringField()\n    age = "))
    sl.experiment.export(project.folder, tmp_path / "now.csv")
    for part in "", "-people", "-boxes":
        then, now = (pd.read_csv(tmp_path / f"{name}{part}.csv") for name in ("choices", "now"))
        pd.testing.assert_frame_equal(now[then.columns], then)
    with pytest.raises(sl.InputError, match="has no lobby"):
        sl.experiment.run(project.folder, online="https://study.example.org")

    with running(project, log, "--bots", 7, "--port", port) as (_, [link]):
        assert "Resuming" in log.read_text()
        address = LiveClient.address(f"http://127.0.0.1:{port}", link.rpartition("/")[2])
        with connect(address, proxy=None) as socket:
            socket.send('{"type": "join"}')
            while (state := json.loads(socket.recv(PATIENCE))["live_method_payload"])[
                "view"
            ] != "over":
                if state["view"] == "choose":
                    socket.send(json.dumps(choice(state["trial"], 0)))
        until(lambda: "The bots have finished" in log.read_text())
    table = sl.experiment.export(project.folder, tmp_path / "now.csv", overwrite=True).choices
    assert table.groupby("session")["choice"].count().tolist() == [35, 2, 40]
    assert table.groupby("session")["pilot"].max().tolist() == [0, 1, 1]
