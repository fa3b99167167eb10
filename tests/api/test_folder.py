"""A fit's folder: what is stored, what is replaced, and what survives."""

import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.models import registry
from sociallearn.report import fit_folder
from sociallearn.results import saving
from sociallearn.results.folder import FILES, reserve_for_fit
from sociallearn.rules import LEARNING_RATE, SENSITIVITY, LearningRule, Parameter, register

QUICK = {"draws": 30, "chains": 1, "progress": False}
LAPSE = Parameter("slip", ("logit",))
DESIGN = sl.designs.farming(rounds=12)


@pytest.fixture(scope="module")
def table():
    table = sl.simulate(DESIGN, sessions=1, seed=1)
    return table.assign(
        email=table.individual.map("person{}@example.org".format),
        postcode=table.individual.map(str).where(table.individual != 3, "SECRET 3AB"),
        salary=table.individual + 123456.789,
        age=20.0 + table.individual,
        site="north",
    )


@pytest.fixture(scope="module")
def fit(table):
    data = sl.read(table, columns={"decades": "age / 10"}, keep_columns=["site"])
    return sl.EWA(default="1", social_weight="1 + decades + (1 | individual)").fit(data, **QUICK)


@pytest.fixture(scope="module")
def saved(fit, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    fit.save(folder)
    return folder


@pytest.fixture
def no_report(monkeypatch):
    monkeypatch.setattr(fit_folder, "write_results", lambda *_: None)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_unused_columns_leave_no_trace(table, saved):
    kept = set(sl.load(saved).data.table)
    assert set(table) - kept == {"email", "postcode", "salary"} and "decades" in kept
    assert {path.name for path in saved.iterdir()} == set(FILES)
    for content in contents(saved).values():
        for secret in (b"example.org", b"SECRET", b"postcode", np.float64(123457.789).tobytes()):
            assert secret not in content


def test_a_loaded_fit_gives_the_same_results_without_them(fit, saved, tmp_path):
    loaded = sl.load(saved)
    for ask in (
        lambda each: each.contrast({"age": 21}, {"age": 27}),
        lambda each: sl.simulate(DESIGN, each, 2, seed=1),
        lambda each: sl.predictive_checks(each, DESIGN, studies=20).table,
    ):
        pd.testing.assert_frame_equal(ask(loaded), ask(fit))
    loaded.save(tmp_path)
    for name in ("summary.csv", "individuals.csv", "report.html"):
        assert (tmp_path / name).read_text() == (saved / name).read_text(), name


def test_damage_anywhere_is_refused(saved, tmp_path):
    whole = (saved / "fit.nc").read_bytes()
    zeroed = (
        whole[:start] + bytes(len(whole[start : start + 4096])) + whole[start + 4096 :]
        for start in range(0, len(whole), 4096)
    )
    flipped = bytearray(whole)
    flipped[len(whole) // 2] ^= 1
    for content in {*zeroed, bytes(flipped), whole[:-1], whole[:-72], b""} - {whole}:
        (tmp_path / "fit.nc").write_bytes(content)
        with pytest.raises(sl.InputError, match="damaged"):
            sl.load(tmp_path)


def test_other_programs_still_read_the_file(saved):
    with xr.open_datatree(saved / "fit.nc") as tree:
        assert tree["posterior"].sizes["draw"] == 30 and tree.attrs["sociallearn_format"] == 2


@pytest.mark.parametrize(
    ("command", "mine"),
    [
        ("fit data.csv --out", "summary.csv"),
        ("fit data.csv --out", "fit.nc"),
        ("demo --out", "choices.csv"),
        ("demo --out", "report.html"),
        ("power farming --test conformity>1 --out", "replicates/mine.json"),
        ("power farming --test conformity>1 --out", "run.json"),
        ("reproduce gildea2025 --out", "claims.csv"),
        ("reproduce gildea2025 --out", "figure3_linear.png"),
        ("experiment new", "README.md"),
        ("experiment new", "schedules/week1.txt"),
    ],
)
def test_overwrite_never_replaces_a_users_file(tmp_path, command, mine):
    (tmp_path / mine).parent.mkdir(exist_ok=True)
    (tmp_path / mine).write_text("mine")
    result = CliRunner().invoke(main, [*command.split(), str(tmp_path), "--overwrite"])
    assert result.exit_code == 1 and "will not be replaced" in result.output
    assert contents(tmp_path) == {tmp_path / mine: b"mine"}


def test_overwrite_replaces_an_earlier_fit_and_nothing_beside_it(fit, saved, tmp_path, no_report):
    for path, content in contents(saved).items():
        (tmp_path / path.name).write_bytes(content)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(sl.InputError, match="overwrite=True"):
        fit.save(tmp_path)
    fit.save(tmp_path, overwrite=True)
    assert {path.name for path in tmp_path.iterdir()} == {"fit.nc", "notes.txt"}


def test_a_summary_that_the_user_wrote_is_not_taken_for_ours(fit, tmp_path):
    fit.summary().to_csv(tmp_path / "summary.csv", index=False)
    with pytest.raises(sl.InputError, match="will not be replaced"):
        fit.save(tmp_path, overwrite=True)


def test_a_reserved_folder_stops_a_command_and_loses_no_fit(fit, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with reserve_for_fit(tmp_path / "run", False) as folder:
        result = CliRunner().invoke(main, ["fit", "data.csv", "--out", str(folder), "--overwrite"])
        assert result.exit_code == 1 and "Another run" in result.output
        with pytest.raises(sl.InputError, match="Another run") as refusal:
            fit.save(folder, overwrite=True)
    rescued = re.search(r"saved as (.*)\.$", str(refusal.value))[1]
    np.testing.assert_array_equal(sl.load(rescued).draws.whole, fit.draws.whole)


def test_a_folder_that_cannot_be_written_loses_no_fit(fit, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "run").write_text("a file has taken the folder's place")
    with pytest.raises(OSError, match="not lost"):
        saving.write_draws(fit, tmp_path / "run")
    assert sl.load(next(tmp_path.glob("sociallearn-fit-*"))).complete


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_until_the_draws_are_saved(fit, tmp_path, monkeypatch, stop):
    def interrupted(*arguments, write=saving.write_fit):
        signal.raise_signal(stop)
        write(*arguments)

    monkeypatch.setattr(saving, "write_fit", interrupted)
    before = signal.signal(stop, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit.save(tmp_path)
    finally:
        signal.signal(stop, before)
    np.testing.assert_array_equal(sl.load(tmp_path).draws.whole, fit.draws.whole)


KILLED = """
import os, sys
from sociallearn.results.folder import reserve_for_fit
from sociallearn.support.files import atomic
with reserve_for_fit(sys.argv[1], False) as folder, atomic(folder / "fit.nc") as draft:
    draft.write_text("half")
    os._exit(9)
"""


def test_a_killed_save_does_not_block_the_next(fit, tmp_path, no_report):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path], check=False).returncode == 9
    assert list(tmp_path.iterdir())
    fit.save(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["fit.nc"]


def define(step, own=(SENSITIVITY, LEARNING_RATE)):
    @register
    class Mine(LearningRule):
        name, parameters = "mine", own

        def learn(self, state, chosen, payoff, parameters):
            old = state["attractions"]
            return {"attractions": old + step(parameters["learning_rate"], chosen * payoff - old)}


def test_an_edited_rule_is_refused_and_a_reworded_one_is_not(table, tmp_path, no_report):
    define(lambda rate, error: rate * error)
    try:
        sl.EWA(learning="mine", social=[], default="1").fit(sl.read(table), **QUICK).save(tmp_path)
        define(lambda rate, error: error - (1 - rate) * error)
        assert sl.load(tmp_path).complete
        for edit in (
            [lambda rate, error: 0.999 * rate * error],
            [lambda rate, error: rate * error, (SENSITIVITY, LEARNING_RATE, LAPSE)],
        ):
            define(*edit)
            with pytest.raises(sl.InputError, match="'mine' has changed"):
                sl.load(tmp_path)
    finally:
        del registry._added["mine"]


@pytest.mark.parametrize("name", ["format1", "format1_formulas"])
def test_a_released_fit_can_be_saved_again_unchanged(tmp_path, no_report, name):
    released = sl.load(Path(__file__).parent / name)
    released.save(tmp_path)
    again = sl.load(tmp_path)
    pd.testing.assert_frame_equal(again.summary(), released.summary())
    assert str(again.model) == str(released.model)
    assert again.to_arviz().posterior.inference_library_version == "0.1.0"


def test_a_log_likelihood_that_would_fill_the_memory_is_refused(fit, saved, monkeypatch):
    size = sl.export(saved, "loglik").memory_usage().sum()
    monkeypatch.setattr("sociallearn.results.export.available_memory", lambda: size)
    for ask in (lambda: sl.export(fit, "loglik"), lambda: fit.to_arviz(log_likelihood=True)):
        with pytest.raises(sl.InputError, match="no room"):
            ask()


def test_a_lone_folder_is_not_compared_letter_by_letter(saved):
    with pytest.raises(sl.InputError, match="two or more"):
        sl.compare(str(saved))


def test_a_study_file_without_its_data_is_not_passed_over(saved, tmp_path):
    options = ["--what", "checks", "--study", "study.toml", "--out", str(tmp_path / "a.png")]
    result = CliRunner().invoke(main, ["plot", str(saved), *options])
    assert result.exit_code == 2 and "--data" in result.output
