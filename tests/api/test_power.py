import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import norm

import sociallearn as sl
from sociallearn.api.power import power, recover, recover_models
from sociallearn.cli.main import main
from sociallearn.studies import scenario as replicate
from sociallearn.studies.performance import Claim, accuracy, chance, tails
from sociallearn.studies.workers import Job

DESIGN = sl.designs.farming(rounds=30)
AGENTS = {
    "formulas": {"default": "1"},
    "typical": {"social_weight": 0.5, "conformity": 3, "sensitivity": 0.2, "learning_rate": 0.6},
}
QUICK = {"replicates": 2, "draws": 40, "chains": 1, "workers": 1, "progress": False}


def run(design=DESIGN, agents=AGENTS, **changes):
    return power(design, agents, **{"test": "conformity > 1", "sessions": 1} | QUICK | changes)


def saved(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("replicates/*.json")}


def test_power_grows_with_the_study_and_is_the_share_of_intervals_past_the_null():
    """Standard errors near 0.06 and 0.009 put the true powers near 0.2 and 1."""
    result = run(
        test=["social_weight > 0.46", "conformity < 1"], vary={"sessions": [60, 1]}, replicates=6
    )
    table, rows = result.table.set_index(["test", "sessions"]), result.recovery.estimates
    weights = rows[rows.quantity == "social_weight"]
    grows = table.loc["social_weight > 0.46"]
    assert (
        grows.power.tolist() == (weights.tail_low > 0.46).groupby(weights.sessions).mean().tolist()
    )
    assert grows.power[1] < 0.8 <= grows.power[60]
    assert grows.width[60] < grows.width[1] / 2
    assert grows.true.tolist() == pytest.approx([0.5, 0.5])
    assert result.smallest[["test", "sessions"]].values.tolist() == [["social_weight > 0.46", 60]]
    assert "no design reaches 80%" in result.conclusions[1]
    # Forty draws cannot converge.
    assert (table.unconverged == 6).all() and table.power_if_converged.isna().all()
    assert "12 of 12 replicates did not converge" in str(result)


def test_monte_carlo_errors_match_closed_forms():
    found = chance("power", 81, 263)  # the first example of Newcombe (1998), Stat. Med. 17:857
    assert [found["power_low"], found["power_high"]] == pytest.approx([0.2553, 0.3662], abs=1e-4)
    assert found["power_se"] == pytest.approx((81 * 182 / 263**3) ** 0.5)
    rows = pd.DataFrame({"true": [1.0, 1], "mean": [2.0, 4], "low": [0.0, 3], "high": [3.0, 4]})
    assert accuracy(rows) == pytest.approx(
        {"true": 1, "estimate": 3, "bias": 2, "bias_se": 1}
        | {"coverage": 0.5, "coverage_se": 0.5, "width": 2, "width_se": 1}
    )


def test_effects_and_contrasts_have_their_true_values():
    agents = AGENTS | {"formulas": {"default": "1", "social_weight": "1 + after_migration"}}
    agents["effects"] = {"social_weight.after_migration": 1.5}
    model = sl.EWA(
        default="1",
        social_weight="1 + after_migration + after_change",
        conformity="1 + after_change + (1 | individual)",
        contrasts={"moved": [{"after_migration": 1}, {"after_migration": 0}]},
    )
    tests = ["social_weight.after_migration > 0", "social_weight.moved != 0"]
    result = run(agents=agents, model=model, test=tests, replicates=1)
    true = result.recovery.table.set_index("quantity").true
    share = sl.simulate(DESIGN).after_migration.mean()
    intercept = logit(0.5) - 1.5 * share
    assert result.table.true.tolist() == pytest.approx(
        [1.5, expit(intercept + 1.5) - expit(intercept)]
    )
    assert true["social_weight.Intercept"] == pytest.approx(intercept)
    assert true[["social_weight.after_change", "sd.conformity"]].tolist() == [0, 0]
    assert true["conformity"] == pytest.approx(3)

    wrong = sl.EWA(default="1", social_weight="1 + experience")
    result = run(agents=agents, model=wrong, test="social_weight.experience < 0", replicates=1)
    assert result.table[["true", "bias", "coverage"]].isna().all(axis=None)
    assert "no true value" in result.conclusions[0]


def test_each_replicate_of_a_prior_is_one_population_that_the_fit_finds():
    model = sl.EWA(social=[], default="1", priors={"*": "Normal(-1, 0.7)"})
    result = recover(DESIGN, model, sessions=10, **QUICK | {"replicates": 8})
    assert result.table.set_index("quantity").correlation["sensitivity"] > 0.9
    assert len(result.plot().axes) == 2


def test_a_rerun_resumes_and_a_grown_grid_keeps_its_replicates(tmp_path, readable):
    first = run(out=tmp_path)
    before = saved(tmp_path)
    more = run(out=tmp_path, vary={"sessions": [1, 2]}, replicates=3, test="conformity > 2")
    assert len(before) == 2 and len(saved(tmp_path)) == 6
    assert before.items() <= saved(tmp_path).items()
    again = more.recovery.estimates.query("sessions == 1 and replicate <= 2")
    pd.testing.assert_frame_equal(again, first.recovery.estimates)
    assert len(pd.read_csv(tmp_path / "power.csv")) == 2
    assert "with one chain" in (tmp_path / "report.html").read_text(encoding="utf-8")
    readable(tmp_path / "report.html")

    other = AGENTS | {"typical": AGENTS["typical"] | {"conformity": 3.01}}
    changes = {
        "seed": {"seed": 2},
        "design": {"design": DESIGN.replace(gap=4)},
        "agents": {"agents": other},
        "model": {"model": sl.EWA(default="1", lapse=0.01)},
        "sampling": {"draws": 41},
    }
    before = saved(tmp_path)
    for name, change in changes.items():
        with pytest.raises(sl.InputError, match=f"differs in its {name}"):
            run(out=tmp_path, **change)
    assert saved(tmp_path) == before


def test_other_files_are_not_overwritten(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(sl.InputError, match="already exists"):
        run(out=tmp_path)
    assert (tmp_path / "report.html").read_text() == "mine"


def test_an_interrupted_fit_is_not_saved(tmp_path, monkeypatch):
    fits = []

    def interrupt_the_second(*arguments, fit=replicate.fit_model, **keywords):
        fits.append(fit(*arguments, **keywords))
        ending = "interrupted" if len(fits) == 2 else "fixed"
        return replace(fits[-1], draws=replace(fits[-1].draws, ending=ending))

    monkeypatch.setattr(replicate, "fit_model", interrupt_the_second)
    with pytest.raises(KeyboardInterrupt):
        run(out=tmp_path)
    assert [name[-7:] for name in saved(tmp_path)] == ["-1.json"]


def test_groups_of_different_sessions_are_not_analysed_as_one():
    with pytest.raises(sl.InputError, match=r"\(1 \| session:group\)"):
        run(model=sl.EWA(default="1", sensitivity="1 + (1 | group)"), sessions=2)


def test_a_replicate_that_cannot_be_fitted_counts_against_power(monkeypatch):
    calls = []

    def refuse_the_first(*arguments, fit=replicate.fit_model, **keywords):
        calls.append(1)
        if len(calls) == 1:
            raise sl.InputError("Some choices are impossible.")
        return fit(*arguments, **keywords)

    monkeypatch.setattr(replicate, "fit_model", refuse_the_first)
    result = run(test="social_weight > 0.01")
    assert result.table.power.tolist() == [0.5] and not result.outcome.trusted
    assert "Some choices are impossible" in str(result)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"test": "conformty > 1"}, "Did you mean 'conformity'"),
        ({"test": "conformity"}, "then a number"),
        ({"test": "social_weight > 0"}, "whatever the data"),
        ({"vary": {"session": [1]}}, "Did you mean 'sessions'"),
        ({"vary": {"sessions": [0, 1]}}, "sessions"),
        ({"vary": {"group_size": [2.5]}}, "group_size"),
        ({"vary": {"group_size": [1, 4]}}, "With sessions = 1, group_size = 1"),
        ({"target": 80}, "target"),
        ({"draws": 2}, "draws"),
        ({"replicate": 2}, "Did you mean 'replicates'"),
        ({"agents": sl.CCM(social_rate=[0] * 8)}, "Give a model"),
        ({"vary": {"sd.conformty": [1]}}, "unknown setting 'sd.conformty'"),
        ({"vary": {"social_weight": [0, 0.5]}}, "social_weight must lie between 0 and 1"),
        ({"vary": {"conformity": ["high"]}}, "conformity needs a list of numbers"),
        ({"vary": {"network": ["rign"]}}, "network"),
        ({"test": "share_correct > 0.25"}, "only one session"),
        ({"test": "share_correct[grop] > 0.25"}, "unknown condition 'grop'"),
        ({"test": "share_correct > much"}, "against a number or another"),
        ({"test": "trials_to_criterion > 0"}, "a number above 0"),
        ({"test": "trials_to_criterion < 9"}, "no phase of this design has a criterion"),
        ({"agents": AGENTS | {"typical": AGENTS["typical"] | {"social_weight": 2}}}, "social_w"),
    ],
)
def test_bad_input_is_named_before_anything_is_written(tmp_path, change, message):
    with pytest.raises(sl.InputError, match=message):
        run(out=tmp_path / "run", **change)
    assert not (tmp_path / "run").exists()


def test_the_command_takes_a_study_written_for_other_data(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(
        '[data]\nindividual = "person"\n[data.columns]\nlate = "trial / 10"\n'
        '[formulas]\ndefault = "1"\nsocial_weight = "1 + late"\n'
    )
    words = "power farming --vary rounds=10,20 --vary sessions=1 --replicates 1 --draws 20"
    more = ["--workers", "1", "--test", "social_weight.late != 0", "--study", str(study)]
    result = CliRunner().invoke(main, [*words.split(), *more, "--out", str(tmp_path / "run")])
    assert result.exit_code == 0, result.output
    table = pd.read_csv(tmp_path / "run" / "power.csv")
    assert table.choices.tolist() == [80, 160] and table.true.tolist() == [0, 0]
    assert json.loads((tmp_path / "run" / "run.json").read_text())["format version"] == 2


def test_model_recovery_tells_social_from_asocial_learners(tmp_path, readable):
    alone = {"sensitivity": 0.2, "learning_rate": 0.6}
    agents = {"asocial": AGENTS | {"model": {"social": []}, "typical": alone}, "social": AGENTS}
    models = {"asocial": sl.EWA(social=[], default="1"), "social": sl.EWA(default="1")}
    result = recover_models(DESIGN, agents, models, sessions=2, out=tmp_path, **QUICK)
    table = result.table.set_index(["agents", "model"])
    assert table.clearly_best["social", "social"] == 1
    assert table.clearly_best["asocial", "social"] == 0
    assert np.allclose(table.best.groupby("agents").sum(), 1)
    assert (tmp_path / "model_recovery.png").exists()
    ((_, low), (_, high)) = result.plot().axes[0].collections[0].get_segments()[0]
    assert [low, high] == pytest.approx(table[["best_low", "best_high"]].iloc[0].tolist())
    readable(tmp_path / "report.html")


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 10**6), st.integers(20, 400), st.sampled_from([0.5, 0.89, 0.95]))
def test_a_test_gives_one_answer_on_any_scale_and_in_either_direction(seed, count, interval):
    rng = np.random.default_rng(seed)
    draws = rng.normal(rng.normal(0, 2, 50), 1, (count, 50))

    def shown(sign, null, values):
        return Claim("x", sign, null).shown_by(*tails(values, interval).values()).tolist()

    above = shown(">", 0, draws)
    assert above == shown(">", 1, np.exp(draws)) == shown("<", 0.5, expit(-draws))
    beyond, rate = (draws <= 0).mean(axis=0), (1 - interval) / 2
    assert (beyond[above] <= rate).all()
    assert (beyond[~np.array(above)] > rate - 1 / count).all()


@pytest.mark.parametrize(("sign", "rate"), [(">", 0.055), ("<", 0.055), ("!=", 0.11)])
def test_a_skewed_posterior_errs_at_the_stated_rate(sign, rate):
    """The exact posterior of a log-normal median of 1, over the quantiles of its estimate."""
    grid = norm.ppf((np.arange(1000) + 0.5) / 1000)
    claim = Claim("x", sign, 1)
    shown = claim.shown_by(
        *tails(np.exp(norm.ppf(np.arange(1, 1000) / 1000)[:, None] + grid), 0.89).values()
    )
    assert shown.mean() == pytest.approx(rate, abs=0.002)
    assert claim.error_rate(0.89) == pytest.approx(rate)


@pytest.mark.parametrize(
    ("sessions", "critical"),
    [(5, 2.776), (10, 2.262), (1, 2.365)],  # Student's t; one session has its 8 individuals
)
def test_a_clear_lead_is_judged_by_the_t_distribution(monkeypatch, sessions, critical):
    def lead_by_about_the_critical_value(job):
        lead = critical + (0.01 if job.name.endswith("-1") else -0.01)
        rows = [("a", 0, 0), ("b", -lead, 1)]
        rows = [
            dict(zip(("model", "difference", "difference_se"), row, strict=True)) for row in rows
        ]
        return job.name, {"converged": True, "failed": False, "error": "", "rows": rows}

    monkeypatch.setattr(Job, "__call__", lead_by_about_the_critical_value)
    models = dict.fromkeys("ab", sl.EWA(default="1"))
    result = recover_models(DESIGN, {"any": AGENTS}, models, sessions=sessions, **QUICK)
    assert result.table.clearly_best.tolist() == [0.5, 0]


def test_overwrite_removes_the_earlier_run_and_none_of_the_users_files(tmp_path):
    run(out=tmp_path)
    mine = [tmp_path / "scores.csv", tmp_path / "replicates" / "notes.json"]
    for path in mine:
        path.write_text("mine")
    run(out=tmp_path, replicates=1, seed=2, overwrite=True)
    assert len(saved(tmp_path)) == 2 and all(path.read_text() == "mine" for path in mine)
    with pytest.raises(sl.InputError, match=r"scores\.csv .* will not be replaced"):
        recover_models(DESIGN, out=tmp_path, overwrite=True, **QUICK)
