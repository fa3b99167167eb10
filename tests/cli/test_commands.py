import os
import signal
import subprocess
import sys

import pandas as pd
import pytest
from click.testing import CliRunner

import sociallearn as sl
from sociallearn.cli.main import main

COMMAND = [sys.executable, "-m", "sociallearn"]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("cli") / "choices.csv"
    assert run("simulate", "farming", "--sessions", 1, "--out", path).exit_code == 0
    return path


def test_every_command_has_an_example_and_help_imports_nothing_heavy():
    for name in main.list_commands(None):
        assert "Example" in run(name, "--help").output, name
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "numpy" not in imports.stderr


def test_simulate_fit_compare_export_and_simulate_again(table, tmp_path):
    for model in ("baseline", "asocial"):
        result = run(
            "fit", table, "--model", model, "--draws", 20, "--chains", 2, "--out", tmp_path / model
        )
        assert result.exit_code == 0 and result.stdout.startswith("Do not trust")
    fit = tmp_path / "baseline"
    assert (
        "one more choice"
        in run("compare", fit, tmp_path / "asocial", "--out", tmp_path / "ranks.csv").stdout
    )
    assert len(pd.read_csv(tmp_path / "ranks.csv")) == 2
    run("export", fit, "--what", "trials", "--out", tmp_path / "trials.parquet")
    assert len(pd.read_parquet(tmp_path / "trials.parquet")) == 800
    run("simulate", "farming", "--agents", fit, "--sessions", 2, "--out", tmp_path / "again.csv")
    assert len(sl.read(tmp_path / "again.csv")) == 1600


def test_a_fit_that_reaches_the_cap_is_saved_and_fails(table, tmp_path):
    result = run("fit", table, "--max-draws", 20, "--out", tmp_path)
    assert result.exit_code == 3 and result.stdout.startswith("Do not trust")
    assert not sl.load(tmp_path).converged


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "absent.csv", "--out", "new"], "absent.csv"),
        (["fit", "{table}", "--model", "basline", "--out", "new"], "Did you mean 'baseline'"),
        (["fit", "{table}", "--out", "{table.parent}"], "already exists"),
        (["simulate", "farming", "--out", "{table}"], "already exists"),
        (["simulate", "farming", "--out", "table.txt"], ".csv"),
        (["export", "{table.parent}", "--what", "draws", "--out", "draws.csv"], "no fit"),
    ],
)
def test_a_mistake_is_one_line(table, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = run(*(each.format(table=table) for each in arguments))
    assert result.exit_code == 1 and message in result.stderr and result.stderr.count("\n") == 1
    assert not list(tmp_path.iterdir())


# Says when there are some draws, so that the test need not guess the time.
ANNOUNCE = """
from sociallearn.inference.chains import Chains
extend = Chains.extend
def announce(self, run, most):
    if run.length > 100:
        Chains.extend = extend
        print("sampling", flush=True)
    return extend(self, run, most)
Chains.extend = announce
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_fit_keeps_its_draws(table, tmp_path, stop):
    (tmp_path / "announce.py").write_text(ANNOUNCE)
    arguments = [
        "--rules",
        tmp_path / "announce.py",
        "fit",
        table,
        "--draws",
        90_000,
        "--out",
        tmp_path / "run",
    ]
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            assert process.stdout.readline() == "sampling\n"
            process.send_signal(stop)
            assert "incomplete" in process.communicate(timeout=120)[0]
        finally:
            process.kill()
    assert process.returncode == 3
    fit = sl.load(tmp_path / "run")
    assert not fit.complete and fit.draws.population.shape[1] > 99


def test_output_redirected_under_a_windows_code_page_keeps_every_character(tmp_path):
    table = sl.simulate("farming-solo", seed=1).assign(note="σ ≤ 1")
    table.to_csv(tmp_path / "choices.csv", index=False)
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.check_output(
        [*COMMAND, "check", tmp_path / "choices.csv"], env=environment
    )
    assert "σ ≤ 1" in printed.decode()


def test_a_seed_gives_the_same_draws_on_first_use_as_from_the_cache(tmp_path):
    sl.simulate("farming", sessions=10, seed=1).to_csv(tmp_path / "choices.csv", index=False)
    fit = "sl.EWA().fit(sl.read('choices.csv'), draws=8, chains=1, progress=False)"
    command = [sys.executable, "-c", f"import sociallearn as sl; print({fit}.draws.whole.sum())"]
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    first, later = (subprocess.check_output(command, cwd=tmp_path, env=environment) for _ in "12")
    assert first == later
