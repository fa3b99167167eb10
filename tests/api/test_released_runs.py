"""Folders that version 0.1.0 wrote, without their figures."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import sociallearn as sl

RELEASED = Path(__file__).parent / "released"
AGENTS = {"model": {"social": []}, "typical": {"sensitivity": 0.3, "learning_rate": 0.5}}
SETTINGS = {"draws": 200, "workers": 1, "progress": False}


def copy(name, tmp_path):
    return Path(shutil.copytree(RELEASED / name, tmp_path / name))


def stored(folder):
    paths = (folder / "run.json", *folder.glob("replicates/*"))
    return {path.name: path.read_bytes() for path in paths}


def power(out, **changes):
    settings = {"test": "learning_rate > 0.3", "sessions": 6, "replicates": 3} | SETTINGS | changes
    return sl.power(sl.designs.farming_solo(rounds=25), AGENTS, out=out, **settings)


def test_a_power_folder_opens_whole_and_its_powers_are_marked(tmp_path):
    folder = copy("power", tmp_path)
    result = power(folder)
    before = pd.read_csv(RELEASED / "power" / "power.csv")
    pd.testing.assert_frame_equal(pd.read_csv(folder / "power.csv")[before.columns], before)
    assert stored(folder) == stored(RELEASED / "power")
    assert "unreliable" in result.table.judged_by[0] and result.table.error_rate.isna().all()
    for text in (str(result), (folder / "report.html").read_text()):
        assert "Do not rely on these powers" in text and "fitted by sociallearn 0.1.0" in text
    with pytest.raises(sl.InputError, match="differs in its seed"):
        power(folder, seed=2)


def test_new_replicates_never_join_old_ones_and_the_old_are_kept(tmp_path):
    folder = copy("power", tmp_path)
    result = power(folder, replicates=4)
    assert result.recovery.estimates.tail_low.notna().all() and not result.outcome.caveats
    assert stored(folder / "format1") == stored(RELEASED / "power")
    assert power(folder / "format1").outcome.caveats


def test_a_model_recovery_folder_opens_whole(tmp_path):
    one = {"social": [], "default": "1"}
    models = {"one": sl.EWA(**one), "two": sl.EWA(**one, learning_rate=0.5)}
    folder, design = copy("models", tmp_path), sl.designs.farming(rounds=10)
    result = sl.recover_models(
        design, {"a": AGENTS}, models, sessions=2, replicates=2, out=folder, **SETTINGS
    )
    before = pd.read_csv(RELEASED / "models" / "model_recovery.csv")
    assert result.table.best.tolist() == before.best.tolist()
    assert stored(folder) == stored(RELEASED / "models")


def test_a_run_on_a_design_that_is_now_refused_opens_but_cannot_grow(tmp_path):
    design, folder = tmp_path / "design.toml", copy("coarse", tmp_path)
    design.write_text('options = ["a", "b"]\nrounds = 20\nbest_mean = 1\ngap = 1\nsd = 3\n')
    settings = SETTINGS | {"test": "learning_rate > 0.3", "sessions": 3, "draws": 50, "out": folder}
    assert "paid other than it says" in str(sl.power(design, AGENTS, replicates=1, **settings))
    with pytest.raises(sl.InputError, match="whole_points = false"):
        sl.power(design, AGENTS, replicates=2, **settings)
    assert stored(folder) == stored(RELEASED / "coarse")


def test_a_run_of_agents_from_a_fit_with_covariates_opens(tmp_path):
    folder, fit = copy("fitted", tmp_path), RELEASED.parent / "format1_formulas"
    settings = SETTINGS | {"test": "conformity > 1", "sessions": 2, "draws": 20, "replicates": 1}
    result = sl.power(sl.designs.farming(rounds=10), fit, out=folder, **settings)
    assert "cannot be checked" in str(result) and stored(folder) == stored(RELEASED / "fitted")
