"""The schedules of a project that version 0.1.0 wrote."""

import shutil
from pathlib import Path

import pytest

import sociallearn as sl
from sociallearn.experiment.pool import read_entry, to_schedule

POOL = Path(__file__).parent / "released" / "schedules"


def test_its_schedules_open():
    schedule = to_schedule(read_entry(POOL, "layout") | read_entry(POOL, "1-00001"))
    assert schedule.shape == (1, 5, 8) and schedule.whole_points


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
