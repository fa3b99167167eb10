"""All four checks together, and the two that are statistics of their own."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.stats import norm
from unsampled import fit_at, fit_with

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.results.saving import write_draws
from sociallearn.results.validation.prior import prior_sensitivity
from sociallearn.studies.validation import replays
from sociallearn.studies.validation.recovery import judge_recovery

FEW = {"replicates": 5, "workers": 1, "progress": False}
STANDARD = norm.ppf((np.arange(1000) + 0.5) / 1000)


def test_the_command_passes_copiers_and_resumes(copiers, tmp_path, monkeypatch, readable):
    write_draws(copiers, tmp_path)
    out = tmp_path / "checks"
    words = ["validate", str(tmp_path), "--replicates", "5", "--workers", "1", "--out", str(out)]
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 0 and "This looks like social learning" in result.stdout
    table = pd.read_csv(out / "validation.csv", keep_default_na=False)
    assert list(table) == ["check", "parameter", "mean", "low", "high", "verdict"]
    weight = table[table.parameter == "social_weight"].set_index("check")
    assert list(weight.index) == ["fit", "strangers", "null", "recovery", "prior"]
    assert (weight.low < 0.3)[["fit", "recovery", "prior"]].all()
    assert (weight.high > 0.3)[["fit", "recovery", "prior"]].all()
    assert (weight.high < 0.15)[["strangers", "null"]].all()
    assert weight.verdict["null"] == "clearly above null replays"
    readable(out / "report.html")

    monkeypatch.setattr(replays, "short_run", None)
    monkeypatch.setattr("sociallearn.report.validation.write_validation", lambda *_: None)
    pd.testing.assert_frame_equal(sl.validate(copiers, out=out, **FEW).table, table)
    with pytest.raises(sl.InputError, match="differs in its seed"):
        sl.validate(copiers, out=out, seed=2, **FEW)


def test_null_replay_exposes_a_shared_bias_where_there_are_no_strangers(loners):
    one_group = replace(loners.data, community=np.zeros(len(loners.data), int))
    found = sl.validate(replace(loners, data=one_group), **FEW)
    assert found.passed is False and found.checks["null"].passed is False
    strangers = found.table[found.table.check == "strangers"]
    assert strangers["mean"].isna().all() and strangers.verdict.str.contains("no strangers").all()


def test_a_fit_without_social_parameters_is_refused(copiers):
    with pytest.raises(sl.InputError, match="no social parameter"):
        sl.validate(fit_with(copiers.data, {}, default="1", social=[]))


@pytest.mark.parametrize(
    ("shift", "scatter", "prior_sd", "verdict"),
    [
        (0, 1, 5, "recovered"),
        (1, 1, 5, "overestimated"),
        (-1, 1, 5, "underestimated"),
        (0, 1, 1.1, "hardly determined by such data"),
        (0, 3, 5, "less certain than its interval says"),
    ],
)
def test_recovery_names_what_is_wrong(shift, scatter, prior_sd, verdict):
    errors = shift + scatter * STANDARD[25::50]
    found = judge_recovery([STANDARD + x for x in errors], np.zeros(20), prior_sd * STANDARD, 0.89)
    assert found == (verdict, (np.abs(errors) < STANDARD[945]).sum())


@pytest.mark.parametrize(("observed", "precision", "sensitive"), [(4, 2, True), (0.5, 400, False)])
def test_power_scaling_gives_the_conjugate_posterior(copiers, observed, precision, sensitive):
    """Under a Normal(0, 1) prior to the power a, the mean is observed·precision/(precision + a)."""
    fixed = {"sensitivity": 0.2, "learning_rate": 0.5, "priors": {"shaping": "Normal(0, 1)"}}
    model = sl.EWA(social=["value-shaping"], shaping="1", **fixed).on(copiers.data)
    draws = (observed * precision + STANDARD * np.sqrt(precision + 1)) / (precision + 1)
    fit = fit_at(model, copiers.data, np.random.default_rng(1).permutation(draws)[:, None])
    found = prior_sensitivity(fit.social, fit.draws.pooled, 0.89)
    assert found.rows[0].mean == pytest.approx(observed * precision / (precision + 0.8), abs=0.01)
    assert found.passed is not sensitive
