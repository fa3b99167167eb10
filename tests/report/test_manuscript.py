import re
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from studies import read_table
from unsampled import fit_with

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.results.from_priors import prior_fit, prior_quantities


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def test_conditions_are_the_inverse_link_of_their_effects(table):
    effects = {"social_weight.Intercept": -1, "social_weight.changed": 2, "conformity.site": 0.5}
    model = {"default": "1", "social_weight": "changed", "conformity": "site"}
    fit = fit_with(read_table(table), effects, **model)
    found = sl.conditions(fit)
    assert list(found.condition) == ["changed = 0", "changed = 1", "site = 0", "site = 1"]
    np.testing.assert_allclose(found["mean"], [expit(-1), expit(1), 1, np.exp(0.5)])
    assert set(sl.conditions(fit, "site").parameter) == {"conformity"}
    with pytest.raises(sl.InputError, match="assumes that conditions do not differ"):
        sl.conditions(fit, "sex")


def test_the_priors_that_are_drawn_are_those_that_were_stated(fit):
    priors = {(key.kind, key.parameter): draws for key, draws in prior_quantities(fit).items()}
    logged = np.log(priors["typical", "conformity"])
    assert (logged.mean(), logged.std()) == pytest.approx((0.5, 0.25), abs=0.012)
    assert priors["sd", "conformity"].mean() == pytest.approx(1, abs=0.05)
    panel = next(
        x for x in sl.plot_priors(fit).axes if x.get_title() == "conformity\ntypical value"
    )
    x, height = panel.collections[0].get_paths()[0].vertices.T
    assert x[height.argmax()] == pytest.approx(np.exp(0.5), rel=0.1)


def test_individuals_from_the_priors_vary_by_their_own_populations_sd(fit):
    drawn = prior_fit(fit.model, fit.data, 400, 0.89, seed=1)
    effects = fit.bound.varying_effects(drawn.draws.whole, "individual")
    sds = drawn.draws.pooled[:, fit.bound.groupings["individual"].sds, None]
    assert (effects / sds).std() == pytest.approx(1, abs=0.03)


def test_a_prior_check_exposes_priors_that_rule_the_data_out():
    agents = {
        "formulas": {"default": "1"},
        "typical": {
            "social_weight": 0.5,
            "conformity": 3,
            "sensitivity": 0.2,
            "learning_rate": 0.6,
        },
    }
    data = sl.read(sl.simulate("farming", agents, 2, seed=1))
    wide, narrow = (
        sl.prior_checks(sl.EWA(default="1", priors=priors), data, studies=40).misses
        for priors in ({}, {"social_weight": "Normal(-6, 0.1)"})
    )
    wide, narrow = (each.query("measure == 'following'").outside for each in (wide, narrow))
    assert len(wide) == 2 and wide.sum() < narrow.sum() and (narrow >= 3).all()


def test_an_individuals_panel_shows_its_own_choices_and_probabilities(fit):
    figure, trials = sl.plot_individuals(fit, ["p05", "p01"]), fit.trials()
    for name, axes in zip(["p05", "p01"], figure.axes, strict=True):
        own = trials[trials.individual == name].reset_index()
        assert name in axes.get_title()
        for option, line, marks in zip(
            fit.data.options, axes.lines[::2], axes.lines[1::2], strict=True
        ):
            np.testing.assert_allclose(line.get_ydata(), own[f"probability[{option}]"], atol=1e-9)
            assert list(marks.get_xdata()) == list(own.index[own.choice == option] + 1)
    with pytest.raises(sl.InputError, match="Did you mean 'p01'"):
        sl.plot_individuals(fit, "P01")


@pytest.mark.parametrize("by", ["sex", "changed", "age", "individual"])
def test_split_checks_add_up_to_the_whole(fit, by):
    whole, split = (
        sl.predictive_checks(fit, by=each, studies=20).table.query("check == 'one step ahead'")
        for each in (None, by)
    )
    assert split.level.nunique() == {"age": 4, "individual": 16}.get(by, 2)
    for column in ("data", "mean"):
        totals = [(x[column] * x.occasions).groupby(x.measure).sum() for x in (whole, split)]
        np.testing.assert_allclose(*totals)


def test_a_level_of_a_split_check_matches_a_count_by_hand(fit, table):
    found = sl.predictive_checks(fit, by="changed", studies=20).table
    found = found.query("measure == 'switching' and level == 'changed: 1'")
    found = found[found.check == "one step ahead"]
    before = table.groupby("person").choice.shift()
    rows = table.choice.notna() & before.notna() & (table.changed == 1)
    assert (found.data * found.occasions).sum() == pytest.approx(
        (table.choice != before)[rows].sum()
    )


def test_a_saved_fit_is_split_by_a_column_that_it_lacks_if_given_its_data(folder, table):
    with pytest.raises(sl.InputError, match="keep_columns"):
        sl.predictive_checks(folder, by="site")
    checks = sl.predictive_checks(folder, by="site", data=read_table(table), studies=20)
    assert set(checks.misses.level) == {"site: 0", "site: 1"}
    with pytest.raises(sl.InputError, match="not the data of this fit"):
        sl.predictive_checks(folder, by="site", data=read_table(table.iloc[:-1]))


def test_trials_join_the_users_table_on_its_own_keys(table):
    table = table.rename(columns={"game": "row"}).sample(frac=1, random_state=0)
    data = read_table(table, block="row")
    trials = fit_with(data, {}, default="1").trials()  # so the learning rate is a half
    both = table.merge(
        trials, left_on=["person", "room", "row", "round"],
        right_on=["person", "room", "row_in_file", "round"], validate="1:1",
    )  # fmt: skip
    assert len(both) == len(table) and both.payoff_x.equals(both.payoff_y.astype(float))
    made = both[both.choice_x.notna()]
    expected = [row.payoff_x - row[f"attraction[{row.choice_x}]"] for _, row in made.iterrows()]
    np.testing.assert_allclose(made.prediction_error, expected, atol=1e-9)
    assert both.prediction_error[both.choice_x.isna()].isna().all()


def test_the_summary_has_arvizs_tail_ess(fit):
    key = next(each for each in fit.quantities if each.kind == "sd")
    expected = array_stats.ess(fit.quantities[key], method="tail", prob=(0.05, 0.95))
    assert fit.summary().query("kind == 'sd'").ess_tail.iloc[0] == pytest.approx(expected)


def test_the_methods_are_those_of_this_fit(fit, table):
    text = sl.methods(fit).text
    for fact in (
        f"{table.choice.count()} choices among 3 options by 16 individuals",
        f"{table.choice.isna().sum()} missed trials",
        "fixed sensitivity at 0.3",
        "~ monotonic(rank) for learning_rate",
        "Normal(0.5, 0.25) for the intercept of conformity",
        "2 chains of 40 draws",
        "had not converged",
    ):
        assert fact in text


def test_only_what_a_fit_used_is_cited(fit, table):
    alone = fit_with(read_table(table), {}, learning="delta", social=[], default="1")
    old = sl.load(Path(__file__).parents[1] / "api/format1")
    authors = [
        {re.match(r"\w+", each)[0] for each in sl.methods(x).references} for x in (alone, fit, old)
    ]
    assert authors[0] == {"Rescorla", "Duane"}
    assert authors[1] == {"Deffner", "McElreath", "Duane", "Vehtari"}
    assert "Hoffman" in authors[2] and "Duane" not in authors[2]
    assert "no social learning" in sl.methods(alone).text
    assert "Metropolis" not in sl.methods(alone).text
    for each, names in zip((alone, fit, old), authors, strict=True):
        assert all(name in sl.methods(each).text for name in names)


def test_the_command_writes_tables_for_latex_and_word(fit, folder, tmp_path):
    for name in ("table.tex", "table.docx"):
        assert (
            run("export", folder, "--what", "conditions", "--out", tmp_path / name).exit_code == 0
        )
    expected = sl.rounded(sl.conditions(fit))
    (word,) = docx.Document(tmp_path / "table.docx").tables
    assert [[cell.text for cell in row.cells] for row in word.rows] == [
        list(expected),
        *expected.to_numpy().tolist(),
    ]
    latex = (tmp_path / "table.tex").read_text(encoding="utf-8")
    assert rf"social\_weight & {' & '.join(expected.iloc[0, 1:])} \\" in latex
    assert r"89\% highest-density" in latex and "had not converged" in latex
    again = run("export", folder, "--what", "summary", "--out", tmp_path / "table.tex")
    assert "already exists" in again.output
    assert ".csv" in run("export", folder, "--what", "draws", "--out", tmp_path / "d.tex").output
    run("export", folder, "--what", "methods", "--out", tmp_path / "methods.txt")
    assert (tmp_path / "methods.txt").read_text(encoding="utf-8").startswith(sl.methods(fit).text)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_command_draws_figures(folder, tmp_path):
    out = tmp_path / "figure.svg"
    run("plot", folder, "--what", "individuals", "--individuals", "p03", "--out", out)
    assert "Individual p03" in out.read_text(encoding="utf-8")
    checks = run("plot", folder, "--what", "checks", "--by", "changed", "--out", out, "--overwrite")
    assert "changed: 1" in checks.stdout and "changed: 1" in out.read_text(encoding="utf-8")
    assert run("plot", folder, "--what", "priors", "--by", "sex", "--out", out).exit_code == 2


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.text("\\{}$&#^_%~[*<>|\n\x00ab -1", max_size=12))
def test_any_text_stays_one_cell_of_text_in_latex(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("latex") / "table.tex"
    sl.typeset(pd.DataFrame({"a": [text], "b": ["x"]}), path)
    row = path.read_text(encoding="utf-8").partition("\\midrule\n")[2].partition(" & x \\\\\n")[0]
    safe = r"\\[&%$#_{}]|\\text(backslash|asciicircum)\{\}|\$([<>|-]|\\sim)\$|\{[\[*]\}|[ab 1-]"
    assert re.fullmatch(f"({safe})*", row)
