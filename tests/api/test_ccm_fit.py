"""The CCM from simulation to fit and back, as any other model."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import logit
from unsampled import fit_at

import sociallearn as sl
from sociallearn.cli.main import main

DESIGN = sl.designs.reversal(25, 25, group_size=3)
RATES = {"nonsocial_rate": 0.05, "social_rate": 0.1}
FREE = {"default": "1", "exploration": "1", "scale": "1"}


def scores(table, model, point, **keys):
    """Each session's slope of the log-likelihood, in standard errors of their mean."""
    data = sl.read(table, **keys)
    model = model.on(data)
    session, point = data.table["session"].cat.codes, np.array(point)
    steps = 1e-5 * np.eye(len(point))
    rows = np.array(
        list(model.likelihood(data).pointwise(np.vstack([point + steps, point - steps])))
    )
    slopes = pd.DataFrame((rows[: len(point)] - rows[len(point) :]).T).groupby(session).sum()
    return (slopes.mean() / slopes.sem()).to_numpy()


@pytest.mark.parametrize("column", ["tick", "order"])
def test_the_score_has_mean_zero_at_the_values_that_raced(column):
    table = sl.simulate(DESIGN, sl.CCM(**RATES), sessions=300, seed=1)
    truth = np.array([*logit([0.05, 0.1, 0.05]), np.log(0.2)])
    assert abs(scores(table, sl.CCM(**FREE), truth, within_trial=column)).max() < 3.5
    wrong = truth + np.array([0, 0.5, 0, 0])
    assert scores(table, sl.CCM(**FREE), wrong, within_trial=column)[1] < -3.5


def test_so_it_has_with_formulas_on_a_network_with_fresh_options_and_tests():
    phases = [{"rounds": 15}, {"rounds": 5, "feedback": "none"}, {"rounds": 15, "fresh": True}]
    design = sl.designs.Design(
        options=["A", "B"], group_size=4, network="ring", phases=phases, reliability=(0.9, 0.2),
        rewards=(2, -1),
    )  # fmt: skip
    agents = {
        "ccm": {"nonsocial_rate": 0.05, "social_rate": "1 + phase_trial", "exploration": 0.05},
        "effects": {"social_rate.Intercept": -3, "social_rate.phase_trial": 0.1},
    }
    table = sl.simulate(design, agents, sessions=300, seed=1)
    model = sl.CCM(nonsocial_rate="1", social_rate="1 + phase_trial", exploration=0.05)
    assert abs(scores(table, model, [logit(0.05), -3, 0.1])).max() < 3.5
    assert scores(table, model, [logit(0.05), -3, 0.0])[2] > 3.5


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ccm")
    sl.simulate(DESIGN, sl.CCM(**RATES), sessions=12, seed=1).to_csv(
        folder / "rats.csv", index=False
    )
    (folder / "study.toml").write_text('[ccm]\nscale = "1"\n[formulas]\ndefault = "1"\n')
    words = [folder / "rats.csv", "--study", folder / "study.toml", "--out", folder / "fit"]
    result = CliRunner().invoke(main, ["fit", *map(str, words), "--draws", "150", "--chains", "1"])
    assert result.exit_code == 0, result.output
    return folder


def test_a_study_file_gives_a_fit_that_is_saved_loaded_and_reported(folder):
    fit = sl.load(folder / "fit")
    assert isinstance(fit, sl.Fit) and isinstance(fit.model, sl.CCM)
    assert fit.was_fitted_to(sl.read(folder / "rats.csv", folder / "study.toml"))
    typical = fit.summary().query("kind == 'typical'").set_index("parameter")
    true = pd.Series(RATES | {"exploration": 0.05, "scale": 0.2})
    assert ((typical["mean"] - true).abs() < 3.5 * typical["sd"]).all()
    assert "Conspecific Cue Model" in (folder / "fit" / "report.html").read_text()
    assert {"strength[A]", "prediction_error"} <= {*fit.trials()}


def test_its_agents_play_and_pass_its_own_checks(folder):
    checks = sl.predictive_checks(folder / "fit", studies=40)
    assert {*checks.table.check} == {"one step ahead", "whole groups"}
    assert (checks.misses.outside <= checks.misses.points / 2).all()
    assert sl.simulate(DESIGN, folder / "fit", seed=1)["tick"].min() >= 1


def test_a_rival_sees_the_same_choices_and_loses(folder):
    fit = sl.load(folder / "fit")
    rival = sl.EWA(default="1").on(fit.data)
    draws = np.random.default_rng(1).normal([0, 0, 0, -1], 0.01, (100, 4))
    ranking = sl.compare({"ccm": fit, "ewa": fit_at(rival, fit.data, draws)}, progress=False)
    assert ranking.model.tolist() == ["ccm", "ewa"]
    first = fit.data.table["order"] == 1
    assert not fit.data.counts[first].any() and fit.data.counts[~first].any(axis=1).all()
