"""Typical values, contrasts, curves and predictions on the tutorial's data."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from unsampled import fit_with

import sociallearn as sl
from sociallearn.regression.bound_model import Quantity
from sociallearn.results.individuals import payoff_correlation
from sociallearn.results.summary import summary_table

STUDY = sl.example_path().with_suffix(".toml")
TABLE = pd.read_csv(sl.example_path()).assign(half=lambda t: np.where(t.room > "r06", "B", "A"))
AGE = TABLE.age.mean()


def weight(effects, formula, table=TABLE, **keys):
    effects = {f"social_weight.{name}": value for name, value in effects.items()}
    return fit_with(sl.read(table, STUDY, **keys), effects, default="1", social_weight=formula)


def typical(fit):
    return (
        fit.summary()
        .query("kind == 'typical' and parameter == 'social_weight'")
        .set_index("term")["mean"]
    )


@pytest.mark.parametrize(
    ("formula", "columns", "one", "other", "expected", "tolerance"),
    [  # from the released version, for spellings that it got right; give or take a third of an SD
        (
            "half * center(age)",
            {},
            {"half": "B", "age": 60},
            {"half": "A", "age": 20},
            -0.46,
            0.025,
        ),
        ("age + age2", {"age2": "age**2"}, {"age": 60}, {"age": 20}, -0.44, 0.02),
    ],
)
def test_fitted_contrasts(formula, columns, one, other, expected, tolerance):
    model = sl.EWA(social_weight=f"{formula} + (1 | individual)")
    fit = model.fit(sl.read(TABLE, STUDY, columns=columns), draws=250, chains=2, progress=False)
    assert fit.contrast(one, other)["mean"].item() == pytest.approx(expected, abs=tolerance)


def test_means_and_sds_stay_those_of_the_fitted_data_everywhere():
    fit = weight({"scale(age)": -1.0}, "scale(age)")

    def expected(age):
        return expit(-(age - AGE) / TABLE.age.std())

    assert fit.predict_draws("social_weight", {"age": 20})[0] == pytest.approx(expected(20))
    curve = fit.curves("age")
    np.testing.assert_allclose(curve["mean"], expected(curve.x))
    people = fit.individuals().query("parameter == 'social_weight'")
    np.testing.assert_allclose(people["mean"], expected(TABLE.groupby("person").age.first()))


def test_agents_keep_the_fitted_scale_on_a_shorter_design():
    effects = {"Intercept": 0.0, "scale(round)": 3.0}
    mean, sd = TABLE["round"].mean(), TABLE["round"].std()
    fits = (
        weight(effects, "scale(round)"),
        weight({"early": 3.0}, "early", columns={"early": "scale(round)"}),
        weight({"Intercept": -3 * mean / sd, "round": 3 / sd}, "round"),
    )
    design = sl.designs.farming(rounds=10, phase_rounds=10)
    first, *others = (sl.simulate(design, fit, 20, seed=1).choice for fit in fits)
    assert all(first.equals(each) for each in others)


def test_each_cell_has_a_named_typical_value_curve_and_contrast():
    table = TABLE.assign(stage=np.where(TABLE["round"] > 25, "late", "early"))
    cells = [f"half[{h}]:stage[{s}]" for h in "AB" for s in ("early", "late")]
    effects = dict(zip(cells, [-2.0, -1.0, 0.0, 1.0], strict=True))
    fit = weight(effects, "0 + half:stage", table)
    assert typical(fit).to_dict() == pytest.approx({name: expit(x) for name, x in effects.items()})
    curves = fit.curves("stage").set_index(["cell", "x"])["mean"]
    assert curves["half[B]", "late"] == pytest.approx(expit(1))
    contrast = fit.contrast({"stage": "late"}, {"stage": "early"}).set_index("cell")["mean"]
    assert contrast.to_dict() == pytest.approx(
        {"half[A]": expit(-1) - expit(-2), "half[B]": expit(1) - 0.5}
    )
    assert [each.get_text() for each in fit.plot("stage").axes[0].get_xticklabels()] == [
        "early",
        "late",
    ]


@pytest.fixture(scope="module")
def partly_alone():
    alone = TABLE.room < "r04"
    return TABLE.assign(
        condition=np.where(alone, "alone", TABLE.half),
        room=TABLE.room.mask(alone, TABLE.person),
        together=1 - alone,
    )


@pytest.mark.parametrize(
    ("formula", "cells", "effects"),
    [
        ("0 + condition", ["condition[A]", "condition[B]"], ["condition[A]", "condition[B]"]),
        ("factor(condition, ref='alone')", 2, []),
        ("condition", ["condition[A]", "condition[B]"], ["Intercept", "condition[B]"]),
        ("together", ["together[1]"], []),
    ],
)
def test_what_no_trial_informs_has_no_estimate(partly_alone, formula, cells, effects):
    fit = weight({}, formula, partly_alone)
    assert cells in (list(typical(fit).index), len(typical(fit)))
    assert (
        fit.summary().query("kind == 'effect' and parameter == 'social_weight'").term.tolist()
        == effects
    )
    assert (fit.individuals().parameter == "social_weight").sum() == 45
    assert "no estimate for social_weight" in repr(fit)


def test_no_prediction_or_contrast_is_made_where_no_trial_informs_it(partly_alone):
    fit = weight({}, "0 + condition", partly_alone)
    found = fit.predict({"condition": ["alone", "A"]}).query("parameter == 'social_weight'")
    assert found["mean"].isna().tolist() == [True, False]
    with pytest.raises(sl.InputError, match="say nothing"):
        fit.contrast({"condition": "A"}, {"condition": "alone"})


def test_conformity_has_no_estimate_in_pairs():
    pairs = TABLE.assign(room=TABLE.person.factorize()[0] // 2)
    assert "conformity" not in set(weight({}, "1", pairs).summary().parameter)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"age": -1}, r"log\(age\) has no finite value where age = -1"),
        ({"Age": 30}, "Did you mean 'age'"),
        ({"half": "C"}, "unknown level 'C'"),
        ({"age": "old"}, "age is a number, not 'old'"),
        ({"age": np.nan}, "must have a finite value"),
        ({"age": 30, "age2": 100}, "age2 follows from age"),
        ({"age": [1, 2], "half": ["A", "A", "B"]}, "equal length"),
    ],
)
def test_a_setting_that_cannot_be_used_names_its_cause(table, message):
    fit = weight({}, "log(age) + age2 + half", columns={"age2": "age ** 2"})
    with pytest.raises(sl.InputError, match=message):
        fit.predict(table)


def test_predictions_for_named_individuals_hold_their_own_effects():
    fit = weight({}, "(1 | person)")
    fit.draws.varying[..., 2] = 1.0
    found = fit.predict({"person": ["p01", "p03"]}).query("parameter == 'social_weight'")
    np.testing.assert_allclose(found["mean"], [0.5, expit(1)])


@pytest.mark.parametrize("room_size", [20, 4])
def test_the_correlation_with_payoff_errs_at_its_stated_rate(room_size):
    rng, misses, replicates = np.random.default_rng(0), 0, 400
    rows = pd.DataFrame(
        {"who": np.repeat(np.arange(20), 2), "t": [1, 2] * 20, "pick": ["a", "b"] * 20}
    )
    rows = rows.assign(room=rows.who // room_size, pay=rng.normal(size=40))
    data = sl.read(
        rows,
        individual="who",
        trial="t",
        choice="pick",
        payoff="pay",
        group="room",
        simultaneous=True,
    )
    quantity = Quantity("payoff_correlation", "learning_rate", "Intercept", "individual")
    for _ in range(replicates):
        spread = np.exp(rng.normal(size=(200, 1)))  # how far individuals differ is uncertain too
        values = rng.normal(size=20) + spread * rng.normal(size=(200, 20))
        row = summary_table({quantity: payoff_correlation(data, values)[None]}, 0.89).iloc[0]
        misses += not row.low < 0 < row.high
    assert abs(misses / replicates - 0.11) < 3 * np.sqrt(0.11 * 0.89 / replicates)


def test_a_released_fit_with_a_wrong_contrast_opens_with_the_right_one():
    """Its formula is half * center(age) + young + (1 | individual) + (0 + round | individual), with
    young = "scale(age) ** 2", and those over 60 only demonstrate."""
    fit = sl.load(Path(__file__).parent / "format1_formulas")
    draws = sl.export(fit, "draws").filter(like="effect.social_weight.")
    everyone = TABLE[(TABLE.room < "r04") | (TABLE.room == "r07")].query("round <= 10").age

    def at(age, b):
        centred, young = (
            age - fit.data.table.age.mean(),
            ((age - everyone.mean()) / everyone.std()) ** 2,
        )
        return expit(draws.to_numpy() @ [1, b, centred, young, b * centred])

    found = fit.summary().query("kind == 'contrast'")["mean"].item()
    assert found == pytest.approx((at(60, 1) - at(20, 0)).mean())
    assert (fit.summary().kind == "correlation").sum() == 1
