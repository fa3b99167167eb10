import numpy as np
import pytest
from click.testing import CliRunner
from studies import random_table, read_table

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.inference import sampling
from sociallearn.inference.chains import Chains
from sociallearn.results.folder import CHECKPOINT

MODEL = sl.EWA(social=[])


@pytest.fixture(scope="module")
def data():
    return read_table(random_table(3, people=16, longest=30))


def assert_same(one, other):
    np.testing.assert_array_equal(one.population, other.population)
    np.testing.assert_array_equal(one.varying, other.varying)
    np.testing.assert_array_equal(one.statistics["energy"], other.statistics["energy"])


def stop_at(monkeypatch, method, call, error=KeyboardInterrupt):
    original, calls = getattr(Chains, method), iter(range(1, 10**6))

    def stopping(*arguments):
        result = original(*arguments)
        if next(calls) == call:
            raise error
        return result

    monkeypatch.setattr(Chains, method, stopping)


def test_a_capped_fit_goes_on_to_the_draws_of_an_unbroken_run(data, tmp_path):
    capped = MODEL.fit(data, max_draws=30, progress=False)
    capped.save(tmp_path)
    unbroken = MODEL.fit(data, progress=False)
    assert capped.verdict.failed and unbroken.converged
    for fit in (capped, capped, sl.load(tmp_path)):
        assert_same(fit.resume(max_draws=10_000, progress=False).draws, unbroken.draws)
    with pytest.raises(sl.InputError, match="neither interrupted nor capped"):
        unbroken.resume()
    (tmp_path / CHECKPOINT).write_bytes((tmp_path / CHECKPOINT).read_bytes()[:3000])
    with pytest.raises(sl.InputError, match="no checkpoint"):
        sl.load(tmp_path).resume(max_draws=100)


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.setattr("sociallearn.report.fit_folder.write_results", lambda *_: None)  # for speed
    table = sl.simulate(sl.designs.farming(rounds=20, phase_rounds=10), seed=1)
    table.to_csv(tmp_path / "data.csv", index=False)

    def run(out, *options):
        words = ["fit", tmp_path / "data.csv", "--model", "asocial", "--out", tmp_path / out]
        return CliRunner().invoke(main, list(map(str, [*words, *options])))

    return run


@pytest.mark.parametrize(
    ("method", "error"),
    [("adapt", KeyboardInterrupt), ("extend", KeyboardInterrupt), ("extend", MemoryError)],
)
def test_the_same_command_goes_on_after_an_interrupt_or_a_crash(
    command, tmp_path, monkeypatch, method, error
):
    command("unbroken")
    if error is MemoryError:
        monkeypatch.setattr(sampling, "_CHECKPOINT_SECONDS", 0)
    stop_at(monkeypatch, method, 3, error)
    assert command("run").exit_code != 0
    again = command("run", "--cores", 1)
    assert again.exit_code == 0 and "Going on from" in again.stderr
    assert_same(*(sl.load(tmp_path / name).draws for name in ("run", "unbroken")))
    assert not (tmp_path / "run" / CHECKPOINT).exists()
    assert "already exists" in command("run").stderr


def test_only_the_same_fit_goes_on_from_a_checkpoint(command, tmp_path):
    assert command("run", "--max-draws", 20).exit_code == 3
    before = (tmp_path / "run" / "fit.nc").read_bytes()
    assert "cannot go on from" in command("run", "--seed", 2).stderr
    table = sl.simulate(sl.designs.farming(rounds=20, phase_rounds=10), seed=1)
    table.assign(payoff=table.payoff + (table.index == 3)).to_csv(
        tmp_path / "data.csv", index=False
    )
    assert "cannot go on from" in command("run").stderr
    assert (tmp_path / "run" / "fit.nc").read_bytes() == before
    assert "Going on" not in command("run", "--overwrite").stderr
