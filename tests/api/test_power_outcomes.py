"""Power for behaviour, and over the agents' own values. Nothing here fits a model."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import logit

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.simulation.sources import agents_for
from sociallearn.studies.session_test import session_difference
from sociallearn.studies.variation import varied

DESIGN = """
options = ["A", "B"]
group_size = 4
best = [[1, 2]]
reliability = [1, 0]
criterion_by = "individual"
phases = [{rounds = 14, criterion = 0.75, window = 10}, {rounds = 10}]
conditions.housing = {group = {}, alone = {group_size = 1}}
"""
RATS = sl.CCM(nonsocial_rate=0.005, social_rate=0.005)
QUICK = {"workers": 1, "progress": False}


@pytest.fixture
def design(tmp_path):
    (tmp_path / "design.toml").write_text(DESIGN)
    return tmp_path / "design.toml"


@settings(derandomize=True, deadline=None, max_examples=20)
@given(st.integers(0, 10**6), st.integers(2, 12), st.integers(2, 12))
def test_the_test_is_welchs_between_sessions_and_the_paired_one_within(seed, count, others):
    rng = np.random.default_rng(seed)
    one, paired = (pd.Series(rng.normal(size=count)) for _ in range(2))
    apart = pd.Series(rng.normal(0, 3, others), np.arange(others) + count)
    for other, expected in (
        (apart, stats.ttest_ind(one, apart, equal_var=False)),
        (paired, stats.ttest_rel(one, paired)),
        (None, stats.ttest_1samp(one, 0)),
    ):
        found = session_difference(one, other).interval(0.89)
        assert found == pytest.approx(tuple(expected.confidence_interval(0.89)))


def test_sessions_that_are_all_alike_show_nothing():
    assert np.isnan(session_difference(pd.Series([0.1] * 3), pd.Series([0.3] * 3, [4, 5, 6])).error)


def test_trials_to_criterion_in_groups_against_alone_match_the_table(design):
    test = "trials_to_criterion[group] != trials_to_criterion[alone]"
    result = sl.power(design, RATS, test=test, sessions=8, replicates=3, **QUICK)
    shown = []
    for row in result.behaviour.itertuples():
        table = result.scenarios[0].replicate(row.replicate, 1, {}).data().table
        first = table[table.phase == 1].assign(right=lambda x: x.choice == x.optimal)

        def trials(right):
            met = np.flatnonzero(right.rolling(10).sum() > 7.5)
            return met[0] + 1 if len(met) else 14

        own = first.groupby(["housing", "session", "individual"], observed=True).right.agg(trials)
        means = np.log(own.astype(float)).groupby(level=[0, 1], observed=True).mean()
        expected = stats.ttest_ind(means["group"], means["alone"], equal_var=False)
        assert [row.low, row.high] == pytest.approx(list(expected.confidence_interval(0.89)))
        shown.append(expected.pvalue < 0.11)
    assert result.table.power.tolist() == [np.mean(shown)]
    assert result.table.individuals.tolist() == [20] and 0 < result.table.censored[0] < 1
    assert "converge" not in str(result) and "never met" in str(result)


def test_the_command_varies_agents_and_any_key_and_resumes(design, tmp_path, readable):
    (tmp_path / "rats.toml").write_text("[ccm]\nnonsocial_rate = 0.02\n")
    words = ["power", str(design), "--agents", str(tmp_path / "rats.toml"), "--sessions", "6"]
    words += ["--vary", "nonsocial_rate=0,.2", "--vary", "reliability=[1,0],[0.5,0.4]"]
    words += ["--test", "share_correct[phase == 1, phase_trial > 3] > 0.7", "--workers", "1"]
    words += ["--replicates", "2", "--out", str(tmp_path / "run")]
    result = CliRunner().invoke(main, words)
    assert result.exit_code == 0, result.output
    table = pd.read_csv(tmp_path / "run" / "power.csv").set_index(["nonsocial_rate", "reliability"])
    assert table.power[0.2, "1, 0"] == 1 and not table.power[0].any()
    assert "if nonsocial_rate = 0.2: the smallest design" in result.output
    saved = {each: each.stat().st_mtime_ns for each in tmp_path.glob("run/replicates/*")}
    assert "0 to run, 8 already saved" in CliRunner().invoke(main, words).output
    assert saved == {each: each.stat().st_mtime_ns for each in saved}
    readable(tmp_path / "run" / "report.html")


def test_varying_a_value_is_the_same_as_writing_it_in_the_agents_file():
    def agents(typical, effect, sd, fixed):
        formula = "1 + after_migration + (1 | individual)"
        tables = {
            "formulas": {"default": 0.5, "social_weight": formula, "conformity": fixed},
            "typical": {"social_weight": typical},
            "effects": {"social_weight.after_migration": effect},
            "sd": {"social_weight": sd},
        }
        return agents_for(sl.designs.farming(), tables, 1)

    base = agents(0.3, 1, 0.5, 1)
    for values, expected in (
        ({"social_weight.after_migration": -2}, agents(0.3, -2, 0.5, 1)),
        ({"sd.social_weight": 0, "conformity": 3}, agents(0.3, 1, 0, 3)),
        (
            {"typical.social_weight": 0.6, "effects.social_weight.after_migration": 0},
            agents(0.6, 0, 0.5, 1),
        ),
    ):
        found, wanted = varied(base, values).types[0], expected.types[0]
        np.testing.assert_allclose(found.draws, wanted.draws, atol=1e-12)
        assert found.specification == wanted.specification
        assert found.bound.parameters["conformity"].fixed == values.get("conformity", 1)
    assert found.draws[0, 0] == pytest.approx(logit(0.6))


def test_a_design_key_that_shares_its_name_with_a_column_is_told_apart():
    design = sl.designs.farming(rounds=5)
    result = sl.power(design, test="mean_payoff > 0", vary={"sd": [1, 2]}, replicates=1, **QUICK)
    assert result.table["design.sd"].tolist() == [1, 2]
    assert [each.design.sd for each in result.scenarios] == [(1,), (2,)]
