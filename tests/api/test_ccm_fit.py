"""The CCM from simulation to fit and back, as any other model."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import logit
from unsampled import fit_at

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.simulation.play import play_replay

DESIGN = sl.designs.reversal(25, 25, group_size=3)
RATES = {"nonsocial_rate": 0.05, "social_rate": 0.1}
FREE = {"default": "1", "exploration": "1", "scale": "1"}


def scores(data, model, point):
    """Each session's slope of the log-likelihood, in standard errors of their mean."""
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
    data = sl.read(table, within_trial=column)
    truth = np.array([*logit([0.05, 0.1, 0.05]), np.log(0.2)])
    assert abs(scores(data, sl.CCM(**FREE), truth)).max() < 3.5
    wrong = truth + np.array([0, 0.5, 0, 0])
    assert scores(data, sl.CCM(**FREE), wrong)[1] < -3.5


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
    data = sl.read(sl.simulate(design, agents, sessions=300, seed=1))
    model = sl.CCM(nonsocial_rate="1", social_rate="1 + phase_trial", exploration=0.05)
    assert abs(scores(data, model, [logit(0.05), -3, 0.1])).max() < 3.5
    assert scores(data, model, [logit(0.05), -3, 0.0])[2] > 3.5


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


def test_a_study_file_gives_a_fit_that_is_saved_loaded_and_reported(folder, readable):
    fit = sl.load(folder / "fit")
    assert isinstance(fit, sl.Fit) and isinstance(fit.model, sl.CCM)
    assert fit.was_fitted_to(sl.read(folder / "rats.csv", folder / "study.toml"))
    typical = fit.summary().query("kind == 'typical'").set_index("parameter")
    true = pd.Series(RATES | {"exploration": 0.05, "scale": 0.2})
    assert ((typical["mean"] - true).abs() < 3.5 * typical["sd"]).all()
    report = (folder / "fit" / "report.html").read_text()
    assert "Conspecific Cue Model" in report and "conformity" not in report
    assert {"strength[A]", "prediction_error"} <= {*fit.trials()}
    readable(folder / "fit" / "report.html")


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


def test_a_replay_races_anew_and_the_score_has_mean_zero():
    """With missed trials, absent rows, and a first phase whose choices stay as they were."""
    table = sl.simulate(DESIGN, sl.CCM(), sessions=200, seed=1).sample(frac=0.95, random_state=1)
    table.loc[table.index[::20], ["choice", "tick"]] = None
    data = sl.read(table, fit_only="trial > 5")
    again = play_replay(sl.replay(data), sl.CCM(**RATES).agents, seed=1)
    kept = ~data.scored
    assert (again.choice == data.choice)[kept].all() and (again.tick != data.tick)[~kept].any()
    truth = [*logit([0.05, 0.1, 0.05]), np.log(0.2)]
    assert abs(scores(again, sl.CCM(**FREE), truth)).max() < 3.5


def test_power_takes_a_fit_as_its_design(folder, tmp_path):
    tests = ["social_rate > 0.03", "mean(tick) < 3"]
    settings = {"test": tests, "replicates": 1, "draws": 40, "workers": 1, "progress": False}
    result = sl.power(folder / "fit", vary={"social_rate": [0.005, 0.2]}, out=tmp_path, **settings)
    rates = result.table[result.table.test == tests[0]]
    assert rates.power.tolist() == [0, 1] and rates.true.tolist() == pytest.approx([0.005, 0.2])
    assert (result.table[["sessions", "individuals"]] == [12, 36]).all(axis=None)
    assert "rebuilt from the agents' own choices" in str(result)
    with pytest.raises(sl.InputError, match="a replay keeps the real study's group_size"):
        sl.power(folder / "fit", vary={"group_size": [2]}, **settings)
