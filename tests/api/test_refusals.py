"""Mistakes that are refused with a message that is true."""

import pytest
from click.testing import CliRunner

import sociallearn as sl
from sociallearn.cli.main import main

FARMING = sl.designs.farming(rounds=30)
QUICK = {"draws": 30, "chains": 1, "progress": False}
TEST = {"test": "sensitivity > 0.1", "replicates": 1, "workers": 1} | QUICK


def fitted(table, formula="1", **keys):
    model = sl.EWA(social=[], default="1", sensitivity=formula)
    return model.fit(sl.read(table, **keys), **QUICK)


@pytest.fixture(scope="module")
def table():
    return sl.simulate(FARMING, sessions=1, seed=1)


@pytest.fixture(scope="module")
def in_hundreds(table):
    return fitted(table.assign(payoff=table.payoff / 100))


@pytest.mark.parametrize(
    "play",
    [
        lambda fit: sl.simulate(FARMING, fit),
        lambda fit: sl.power(FARMING, fit, **TEST),
        lambda fit: sl.predictive_checks(fit, FARMING),
        lambda fit: sl.what_if(fit, {"same": FARMING}, FARMING),
        lambda fit: sl.simulate("reversal", fit),
    ],
)
def test_agents_are_refused_payoffs_in_other_units(in_hundreds, play):
    with pytest.raises(sl.InputError, match=r"different units: .* 0\.1\d+ in the fitted data"):
        play(in_hundreds)


def test_units_are_those_before_payoff_scale_wherever_they_were_changed(table, in_hundreds):
    derived = fitted(table, columns={"cents": "payoff * 10"}, payoff="cents")
    with pytest.raises(sl.InputError, match="different units"):
        sl.simulate(FARMING, derived)
    scaled = fitted(table, payoff_scale=0.01)
    small = FARMING.replace(best_mean=0.16, gap=0.03, sd=0.02, whole_points=False)
    with pytest.raises(sl.InputError, match="different units"):
        sl.what_if(scaled, {"small": small}, FARMING, sessions=1, studies=20)
    assert len(sl.simulate(small, in_hundreds)) == 240
    for changes in ({}, {"gap": 1}, {"gap": 7}, {"best_mean": 30, "gap": 20}):
        assert len(sl.simulate(FARMING.replace(**changes), scaled)) == 240


def test_rare_rewards_are_in_their_own_units():
    design = sl.designs.reversal(50, 50, reliability=[0.05, 0.01])
    assert len(sl.simulate(design, fitted(sl.simulate(design, seed=1)))) == 1000


def test_only_simulate_recommends_covariates(table):
    fit = fitted(table.assign(noise=table.trial % 3), "1 + noise")
    with pytest.raises(sl.InputError, match="pass it in `covariates`"):
        sl.simulate(FARMING, fit)
    for call in (
        lambda: sl.power(FARMING, fit, **TEST),
        lambda: sl.what_if(fit, {"same": FARMING}, FARMING),
        lambda: sl.predictive_checks(fit, FARMING),
    ):
        with pytest.raises(sl.InputError, match="noise") as refusal:
            call()
        assert "`covariates`" not in str(refusal.value)


@pytest.mark.parametrize("model", [sl.CCM(), sl.EWA()], ids=["CCM", "EWA"])
@pytest.mark.parametrize(
    "call",
    [
        lambda model: sl.simulate(model),
        lambda model: sl.simulate("farming", covariates=model),
        lambda model: sl.plot_schedule(model),
        lambda model: sl.power(model, **TEST),
        lambda model: sl.power("farming", study=model, **TEST),
        lambda model: sl.power("farming", vary=model, **TEST),
        lambda model: sl.power("farming", test=model),
        lambda model: sl.recover_models("farming", models=model),
        lambda model: sl.what_if(None, {"a": model}, "farming"),
        lambda model: sl.predictive_checks(model),
        lambda model: sl.load(model),
        lambda model: sl.compare({"a": model, "b": model}),
        lambda model: sl.export(model, "draws"),
        lambda model: sl.read(sl.simulate("farming"), model),
        lambda model: sl.experiment.new(model),
        lambda model: sl.experiment.export(model, "choices.csv"),
    ],
)
def test_a_model_in_the_wrong_argument_is_named(model, call):
    with pytest.raises(sl.InputError, match=type(model).__name__) as refusal:
        call(model)
    assert "\n" not in str(refusal.value)


def test_advice_is_spelt_for_where_it_is_given(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    assert "pass --overwrite." in CliRunner().invoke(main, ["demo", "--out", str(tmp_path)]).output
    for call in (
        lambda: sl.power("farming", out=tmp_path, **TEST),
        lambda: sl.experiment.new(tmp_path),
    ):
        with pytest.raises(sl.InputError, match=r"pass overwrite=True\.$"):
            call()
    project = sl.experiment.new(tmp_path / "lab", schedules=1)
    with pytest.raises(sl.InputError, match=r"^bots is 99"):
        sl.experiment.run(project, bots=99)


def test_too_many_replicates_are_refused_before_anything_is_simulated(monkeypatch):
    monkeypatch.setattr("sociallearn.studies.scenario.play_design", None)
    many = {"replicates": 60_000}
    for call in (
        lambda: sl.power("farming", test="conformity > 1", vary={"sessions": [1, 2]}, **many),
        lambda: sl.recover("farming", replicates=100_001),
        lambda: sl.recover_models("farming", **many),
    ):
        with pytest.raises(sl.InputError, match="at most 100,000"):
            call()
