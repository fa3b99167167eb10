"""Model frequencies, and the comparison by individual."""

from dataclasses import replace
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import beta

import sociallearn as sl
from sociallearn.results.model_frequencies import model_frequencies


def test_with_decisive_evidence_frequencies_follow_the_beta_binomial():
    found = model_frequencies(np.array([[0.0, -np.inf]] * 9 + [[-80.0, 0.0]] * 3))
    equal, differ = 0.5**12, 1 / (13 * comb(12, 3))
    risk, exceeds = equal / (equal + differ), beta(10, 4).sf(0.5)
    assert found.mean == pytest.approx([10 / 14, 4 / 14])
    assert found.omnibus_risk == pytest.approx(risk)
    assert found.protected_exceedance[0] == pytest.approx(exceeds * (1 - risk) + risk / 2, abs=1e-4)


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(2, 5))
def test_exceedance_is_how_often_a_draw_of_the_frequencies_puts_that_model_first(seed, models):
    rng = np.random.default_rng(seed)
    scores = rng.normal(0, 3, (20, models))
    found = model_frequencies(scores + rng.normal(0, 100, (20, 1)))
    first = rng.dirichlet(found.concentration, 100_000).argmax(axis=1)
    assert found.exceedance == pytest.approx(np.bincount(first, None, models) / 1e5, abs=0.007)
    assert found.mean == pytest.approx(model_frequencies(scores).mean)


@pytest.fixture(scope="module")
def fits():
    """Sessions of copiers, and sessions of people who ignore each other."""
    typical = {"sensitivity": 0.2, "learning_rate": 0.6, "conformity": 2.0}
    copy, ignore = (
        sl.simulate("farming", {"typical": typical | {"social_weight": weight}}, seed=1)
        for weight in (0.5, 1e-6)
    )
    ignore = ignore.assign(session=2, individual=ignore.individual + 8)
    data = sl.read(pd.concat([copy.assign(kind="copy"), ignore.assign(kind="ignore")]))
    settings = {"draws": 50, "chains": 1, "progress": False}
    return {
        "social": sl.EWA(default="1", social_weight=0.5).fit(data, **settings),
        "alone": sl.EWA(default="1", social=[]).fit(data, **settings),
    }


def test_each_condition_is_won_by_the_model_that_made_it(fits, tmp_path, readable):
    found = sl.compare_individuals(fits, by="kind", out=tmp_path)
    table = found.frequencies.set_index(["condition", "model"])
    assert table.wins["copy", "social"] == table.wins["ignore", "alone"] == 8
    assert table.protected_exceedance["ignore", "alone"] > 0.9
    ranking = found.ranking.set_index("model")
    assert list(ranking.wins) == [8, 8] and ranking.protected_exceedance.max() < 0.6
    totals = pd.read_csv(tmp_path / "scores.csv").groupby("model").elpd.sum()
    assert totals.to_dict() == pytest.approx(ranking.elpd.to_dict())
    with pytest.raises(sl.InputError, match="already exists"):
        sl.compare_individuals(fits, out=tmp_path)
    readable(tmp_path / "report.html")


def test_a_tie_is_nobodys_win(fits):
    table = sl.compare([fits["alone"], replace(fits["alone"])])
    assert not table.wins.any() and table.protected_exceedance.tolist() == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize(
    ("by", "folds", "words"),
    [("kinds", 0, "Did you mean 'kind'"), ("trial", 0, "at most 12"), ("phase", 2, "whole series")],
)
def test_a_column_that_cannot_split_the_scores_is_refused(fits, by, folds, words):
    with pytest.raises(sl.InputError, match=words):
        sl.compare_individuals(fits, folds, by=by)
