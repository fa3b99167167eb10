"""The strangers check that a fit makes of itself."""

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import norm, ttest_1samp
from unsampled import fit_with

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.report import fit_page
from sociallearn.results.saving import write_draws
from sociallearn.results.validation import strangers
from sociallearn.results.validation.control import chance_above
from sociallearn.results.validation.lead import lead

QUICK = {"draws": 10, "chains": 1, "progress": False, "strangers": True}


def test_copiers_are_clearly_above_their_strangers(copiers):
    weight = copiers.strangers.table.set_index("parameter").loc["social_weight"]
    assert copiers.strangers.passed and weight.high < 0.15
    assert weight.verdict == "clearly above strangers" and weight.verdict in str(copiers)
    assert str(copiers).startswith(copiers.verdict.lines[0])


def test_loners_who_seem_to_copy_are_exposed_before_anything_else_is_said(loners):
    assert loners.summary().set_index(["kind", "parameter"]).low["typical", "social_weight"] > 0.05
    assert loners.strangers.passed is False
    assert str(loners).startswith("The social weight is not clearly above the strangers'")
    assert "option_biases" in str(loners)


def test_the_report_warns_first_and_names_the_other_checks(loners, monkeypatch):
    for part in ("_figures", "add_behaviour", "add_checks", "_individuals", "_priors", "_details"):
        monkeypatch.setattr(fit_page, part, lambda *_: None)
    text = fit_page.fit_page(loners).html()
    assert text.index("is not clearly above the strangers") < text.index(loners.verdict.lines[0])
    assert loners.strangers.rows[0].estimate in text and "sociallearn validate" in text


def test_the_check_is_stored_with_the_fit_and_leaves_its_draws_alone(loners, tmp_path):
    write_draws(loners, tmp_path)
    assert sl.load(tmp_path).strangers == loners.strangers
    plain = loners.model.fit(loners.data, **loners.sampling.model_dump(), strangers=False)
    assert plain.strangers is None and np.array_equal(plain.draws.pooled, loners.draws.pooled)


def test_an_interrupt_during_the_check_loses_only_the_check(copiers, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(strangers, "short_run", interrupt)
    fit = copiers.model.fit(copiers.data, **QUICK)
    assert fit.complete and fit.strangers.passed is None and "interrupted" in str(fit.strangers)


def test_the_command_says_why_one_group_has_none_unless_told_not_to_check(tmp_path, monkeypatch):
    monkeypatch.setattr("sociallearn.report.fit_folder.write_results", lambda *_: None)
    sl.simulate(sl.designs.farming(rounds=25), seed=1).to_csv(tmp_path / "one.csv", index=False)
    words = ["fit", str(tmp_path / "one.csv"), "--draws", "10", "--chains", "1", "--out"]
    checked = CliRunner().invoke(main, [*words, str(tmp_path / "a")])
    plain = CliRunner().invoke(main, [*words, str(tmp_path / "b"), "--no-strangers"])
    assert checked.exit_code == plain.exit_code == 0
    assert "There are no strangers" in checked.output and "strangers" not in plain.output


@pytest.mark.parametrize(
    ("model", "strengths"),
    [
        ({"social": ["conformity", "experience"]}, {"social_weight": ["social_weight"]}),
        ({"social": ["value-shaping"]}, {"shaping": ["shaping"]}),
        ({"social_weight": 0.3}, {}),
        ({"social_weight": "1 + gp(experience)"}, {"social_weight": ["social_weight"]}),
        (
            {"social_weight": "monotonic(experience)"},
            {"social_weight": ["social_weight, first", "social_weight, last"]},
        ),
    ],
)
def test_the_verdict_rests_on_the_parameters_that_act_by_themselves(copiers, model, strengths):
    assert fit_with(copiers.data, {}, default="1", **model).social.strengths == strengths


def test_the_chance_of_a_difference_is_that_of_two_normal_posteriors():
    standard = norm.ppf((np.arange(2000) + 0.5) / 2000)
    assert chance_above(3 + 2 * standard, standard) == pytest.approx(norm.cdf(3 / 5**0.5), abs=1e-3)


def test_a_better_fit_with_ones_own_group_is_a_paired_t_test(copiers):
    gaps = np.random.default_rng(1).normal(0, 1, len(copiers.data.individuals))
    for shift in np.linspace(0, 1, 11):
        test = ttest_1samp(gaps + shift, 0, alternative="greater")
        found = lead(copiers.data, gaps + shift, 0 * gaps)  # with four sessions, by individual
        assert found.size / found.error == pytest.approx(test.statistic)
        assert found.clear == (test.pvalue < 0.01)


def test_copiers_whose_weight_is_matched_by_strangers_pass_by_fitting_better(copiers):
    record = strangers.fit_strangers(copiers.social, 1)
    record["draws"] = copiers.social.of(copiers.draws.pooled)
    found = strangers.judge_strangers(copiers.social, copiers.draws, [record], 0.89)
    assert found.passed and found.warns and "own group predicts better" in found.rows[0].verdict
