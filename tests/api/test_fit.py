import pickle
import shutil
from pathlib import Path

import h5netcdf
import numpy as np
import oracle
import pandas as pd
import pytest
from scipy.special import expit, logsumexp
from studies import QUICK, random_table, read_table

import sociallearn as sl
from sociallearn.results import scores

MODEL = {
    "social_weight": "age + sex + (1 | individual)",
    "sensitivity": "monotonic(rank) + (1 | individual)",
    "learning_rate": "gp(rank) + (1 | room)",
    "conformity": 2.0,
    "contrasts": {"m - f": [{"sex": "m"}, {"sex": "f"}]},
}


@pytest.fixture(scope="module")
def table():
    table = random_table(7)
    return table.assign(person=table.person.replace({"p01": "=1+1", "p02": "<script>$x$"}))


@pytest.fixture(scope="module")
def fit(table):
    return sl.EWA(**MODEL).fit(read_table(table), **QUICK)


@pytest.fixture(scope="module")
def folder(fit, tmp_path_factory):
    path = tmp_path_factory.mktemp("fit") / "run"
    fit.save(path)
    return path


def draws_of(fit, kind, parameter, term):
    return fit.draws.pooled[
        :, [each[:3] for each in fit.bound.quantities].index((kind, parameter, term))
    ]


def test_typical_values_contrasts_and_curves_follow_from_the_effects(fit):
    a, age, sex = (
        draws_of(fit, "effect", "social_weight", term) for term in ("Intercept", "age", "sex[m]")
    )
    female = a + age * fit.data.table.age.mean()
    means = fit.summary().set_index(["kind", "parameter", "term"])["mean"].sort_index()
    assert means["typical", "social_weight", "sex[f]"].item() == pytest.approx(expit(female).mean())
    difference = expit(female + sex) - expit(female)
    assert means["contrast", "social_weight", "m - f"].item() == pytest.approx(difference.mean())
    assert fit.contrast({"sex": "m"}, {"sex": "f"}).p_positive.item() == (difference > 0).mean()
    youngest = fit.curves("age").iloc[0]
    assert youngest["mean"] == pytest.approx(expit(a + age * youngest.x).mean())
    first, last = (np.exp(draws_of(fit, "effect", "sensitivity", end)) for end in ("first", "last"))
    third = first + (last - first) * draws_of(fit, "progress", "sensitivity", "rank[3]")
    assert means["typical", "sensitivity", "rank[3]"].item() == pytest.approx(third.mean())


def test_an_individuals_value_is_its_curve_averaged_over_its_trials(fit):
    curves = fit.curves("rank", individuals=True).query("parameter == 'sensitivity'")
    trials = fit.data.table.astype({"individual": str, "rank": float}).merge(
        curves, left_on=["individual", "rank"], right_on=["individual", "x"]
    )
    found = fit.individuals().query("parameter == 'sensitivity'").set_index("individual")["mean"]
    np.testing.assert_allclose(found, trials.groupby("individual")["mean"].mean()[found.index])


def test_trials_say_how_likely_each_choice_was_copied(table):
    data = read_table(table)
    fixed = {"conformity": 2.0, "sensitivity": 0.3, "learning_rate": 0.4}
    fit = sl.EWA(social_weight="1", **fixed).fit(data, draws=8, chains=1, progress=False)
    weights, rows = expit(fit.draws.pooled[:, 0]), np.flatnonzero(data.scored)

    def chance(weight):
        every = oracle.probabilities(data, lambda _: fixed | {"social_weight": weight})
        return np.array(list(every), float)[rows, data.choice[rows]]

    watching = data.counts.any(axis=1)[rows]
    copied = np.mean([watching * weight * chance(1) / chance(weight) for weight in weights], axis=0)
    trials = fit.trials()
    np.testing.assert_allclose(trials.copied[rows], copied, atol=1e-10)
    assert trials.copied[~data.scored].isna().all()


def test_a_saved_fit_loads_whole_and_opens_in_arviz(fit, folder):
    assert {each.name for each in folder.iterdir()} == {
        "fit.nc",
        "summary.csv",
        "individuals.csv",
        "report.html",
    }
    loaded = sl.load(folder)
    pd.testing.assert_frame_equal(loaded.summary(), fit.summary())
    pd.testing.assert_frame_equal(loaded.trials(), fit.trials())
    assert str(loaded.model) == str(fit.model) and loaded.sampling == fit.sampling
    arviz = pytest.importorskip("arviz")  # the run on the lowest versions lacks it
    assert arviz.from_netcdf(folder / "fit.nc").posterior["effect"].shape[:2] == (2, 40)


def test_a_fit_stored_in_format_1_still_gives_the_same_tables():
    stored = Path(__file__).parent / "format1"
    loaded = sl.load(stored)
    individuals = pd.read_csv(stored / "individuals.csv")
    np.testing.assert_allclose(loaded.individuals()["mean"], individuals["mean"], rtol=1e-9)
    # The typical value was the first level's under another name, and the correlation with payoff
    # left out the sampling of people.
    then = pd.read_csv(stored / "summary.csv", keep_default_na=False).query(
        "kind != 'payoff_correlation'"
    )
    then.loc[0, "term"] = "sex[f]"
    both = then.merge(
        loaded.summary(), on=["kind", "parameter", "term", "grouping", "parameter2", "term2"]
    )
    assert len(both) == len(then)
    np.testing.assert_allclose(both.mean_x, both.mean_y, rtol=1e-9)


def test_names_from_the_data_stay_text_and_the_verdict_comes_first(folder):
    assert "'=1+1" in (folder / "individuals.csv").read_text(encoding="utf-8")
    page = (folder / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page
    assert page.index("Do not trust") < page.index("Estimates")


def test_labels_of_categories_stay_text_in_the_report(table, tmp_path):
    odd = table.assign(
        sex=table.sex.map({"f": "!", "m": r"<script>$\x$"}),
        choice=table.choice.replace({"a": r"$\x$"}),
    )
    sl.EWA(social_weight="sex").fit(read_table(odd), **QUICK).save(tmp_path)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<script>" not in page and r"&lt;script&gt;$\x$" in page


def test_saving_never_overwrites_unasked(fit, folder):
    with pytest.raises(sl.InputError, match="already exists"):
        fit.save(folder)


def test_a_damaged_or_newer_file_is_refused(folder, tmp_path):
    shutil.copy(folder / "fit.nc", tmp_path)
    with h5netcdf.File(tmp_path / "fit.nc", "a") as file:
        file.attrs["sociallearn_format"] = 99
    with pytest.raises(sl.InputError, match="Upgrade"):
        sl.load(tmp_path)
    (tmp_path / "fit.nc").write_bytes((folder / "fit.nc").read_bytes()[:5000])
    with pytest.raises(sl.InputError, match="damaged"):
        sl.load(tmp_path)


def test_exported_draws_are_numbered_as_r_expects(fit):
    for what in ("draws", "effects", "loglik"):
        index = sl.export(fit, what).iloc[[0, 39, 40, -1], :3]
        assert index.to_dict("list") == {
            ".chain": [1, 1, 2, 2],
            ".iteration": [1, 40, 1, 40],
            ".draw": [1, 40, 41, 80],
        }
    assert sl.export(fit, "loglik").shape[1] == 3 + fit.data.scored.sum()


@pytest.fixture(scope="module")
def pooled(table):
    return sl.EWA(social=[], sensitivity="1", learning_rate=0.5).fit(
        read_table(table), draws=1000, chains=2, progress=False
    )


def test_loo_agrees_with_leaving_each_trial_out_by_quadrature(pooled):
    prior, grid = pooled.bound.priors[0], np.linspace(-5, 5, 401)
    values = prior.location + prior.scale * grid[:, None]
    trials = np.array(list(pooled.likelihood.pointwise(values)))[:, pooled.data.scored]
    joint = trials.sum(axis=1) - grid**2 / 2
    exact = logsumexp(joint) - logsumexp(joint[:, None] - trials, axis=0)
    score = scores.leave_one_trial_out(pooled.likelihood, pooled.draws.whole)
    np.testing.assert_allclose(score.elpd, exact, atol=0.03)


def test_a_held_out_individuals_effects_are_integrated_out(table):
    data = read_table(table)
    fit = sl.EWA(social=[], learning_rate=0.5).fit(data, **QUICK)
    whole = np.zeros((401, fit.bound.size))
    whole[:, :2] = -2, 0.8
    grid = np.linspace(-6, 6, 401)
    whole[:, 2:] = 0.8 * grid[:, None]
    series = np.array(
        [np.bincount(data.individual, each) for each in fit.likelihood.pointwise(whole)]
    )
    exact = logsumexp(series.T - grid**2 / 2, axis=1) - logsumexp(-(grid**2) / 2)
    score = scores.held_out_individuals(fit.likelihood, whole, np.random.default_rng(0))
    np.testing.assert_allclose(score.elpd, exact, atol=0.05)


def test_clustered_errors_are_those_of_the_clusters_totals():
    values = np.random.default_rng(0).normal(size=(10, 7))
    error = scores.clustered_error(values.ravel(), np.repeat(np.arange(10), 7))
    assert error == pytest.approx(np.sqrt(10) * values.sum(axis=1).std(ddof=1))


def test_compare_finds_social_learners_on_both_scores():
    agents = {
        "typical": {"social_weight": 0.6, "conformity": 3, "sensitivity": 0.2, "learning_rate": 0.5}
    }
    data = sl.read(sl.simulate(sl.designs.farming(rounds=20, phase_rounds=5), agents, 6, seed=1))
    fits = {
        name: sl.EWA(social=social, default="1").fit(data, **QUICK)
        for name, social in (("alone", []), ("social", ["conformity"]))
    }
    table = sl.compare(fits, folds=2, progress=False)
    assert table.model.tolist() == ["social", "alone"] * 2
    assert (table.difference < -4 * table.difference_se).tolist() == [False, True] * 2
    assert set(table.clustered_by) == {"session"}


def test_compare_refuses_fits_of_different_rows(table, pooled):
    other = pooled.model.fit(read_table(table[table.person != "p05"]), **QUICK)
    with pytest.raises(sl.InputError, match="different rows"):
        sl.compare([pooled, other])


def test_a_fit_can_be_pickled_and_still_score_its_trials():
    fit = sl.EWA().fit(read_table(random_table(1)), **QUICK)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(fit)).trials(), fit.trials())


def test_arviz_reads_the_draws_and_agrees_with_our_summary_and_score(fit):
    arviz = pytest.importorskip("arviz")  # the run on the lowest versions lacks it
    ours = fit.summary().query("kind == 'effect'").iloc[0]
    plain = arviz.from_datatree(fit.to_arviz())
    assert plain.groups() == ["posterior", "sample_stats"]
    theirs = arviz.summary(plain, round_to="none").loc[f"effect.{ours.parameter}.{ours.term}"]
    assert theirs[["mean", "sd"]].tolist() == pytest.approx([ours["mean"], ours.sd])
    assert theirs.ess_bulk == pytest.approx(ours.ess_bulk, rel=0.02)
    assert np.isfinite(arviz.bfmi(plain)).all()
    whole = arviz.from_datatree(fit.to_arviz(log_likelihood=True))
    assert whole.posterior.draw.equals(whole.log_likelihood.draw)
    assert whole.log_likelihood.row.size == fit.data.scored.sum()
    score = scores.leave_one_trial_out(fit.likelihood, fit.draws.whole, None)
    assert arviz.loo(whole, reff=1.0).elpd_loo == pytest.approx(score.elpd.sum(), rel=1e-3)


def test_a_fits_model_prints_its_priors_and_can_be_used_as_any_model(fit, folder):
    for model in fit.model, sl.load(folder).model, pickle.loads(pickle.dumps(fit)).model:
        assert isinstance(model, sl.EWA) and str(model) == str(sl.EWA(**MODEL).on(fit.data))
        assert model.tables()["formulas"]["conformity"] == 2.0
    assert np.array_equal(model.fit(fit.data, **QUICK).draws.population, fit.draws.population)
