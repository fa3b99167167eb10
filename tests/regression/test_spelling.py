"""The same model, however it is spelt, gives the same answers. No test here samples."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from unsampled import fit_at

import sociallearn as sl
from sociallearn.regression.population import draw_population

quick = settings(
    max_examples=15, deadline=None, derandomize=True, database=None, phases=[Phase.generate]
)


def study():
    rng, people, trials = np.random.default_rng(0), 24, 12
    person = np.repeat(np.arange(people), trials)
    return pd.DataFrame(
        {
            "individual": person,
            "round": np.tile(np.arange(trials), people),
            "choice": rng.choice(list("abc"), len(person)),
            "payoff": rng.integers(0, 10, len(person)),
            "x": rng.uniform(19, 25, people)[person],
            "z": rng.gamma(3, size=len(person)),
            "f": np.array(["u", "v", "v"])[person % 3],
            "g": rng.choice(["p", "q", "r"], len(person), p=[0.5, 0.3, 0.2]),
        }
    )


TABLE = study()
# Each is closed under shifts of x and z, so that a shift leaves the model the same.
NUMBERS = {
    "x": ["x", "center(x)", "scale(x)", "(x + I(x ** 2))"],
    "z": ["z", "scale(z)", "lag(z)", "I(2 * z - mean(z))"],
}
VARYING = [
    "",
    "(1 | individual)",
    "(1 + z | individual)",
    "(z * g | individual)",
    "(0 + g + g:z | individual)",
]


@st.composite
def formulas(draw):
    """Main effects, with two- and three-way interactions among them."""
    names = draw(st.lists(st.sampled_from("xzfg"), min_size=1, max_size=3, unique=True))
    factors = [draw(st.sampled_from(NUMBERS.get(name, [name]))) for name in names]
    text = factors[0]
    for factor in factors[1:]:
        text += draw(st.sampled_from([" + ", " * ", " * "])) + factor
    return " + ".join(filter(None, [text, draw(st.sampled_from(VARYING))]))


def bound_to(formula, table, **keys):
    data = sl.read(
        table, individual="individual", choice="choice", payoff="payoff", trial="round", **keys
    )
    return sl.EWA(social=[], learning_rate=0.4, sensitivity=formula).on(data), data


def loadings(model, varying=False):
    """The design matrix of the population's effects, or of an individual's."""
    predictor, rows = (
        model.bound.parameters["sensitivity"].predictors[0],
        model.bound.covariates.rows,
    )
    terms = predictor.varying if varying else predictor.effects
    return np.reshape([each[0].values(rows) for each in terms], (-1, len(rows))).T


def corresponding(one, other):
    """Draws for `one`, and those for `other` that give every trial the same sensitivity."""
    rng = np.random.default_rng(1)
    first, second = np.zeros((8, one.bound.size)), np.zeros((8, other.bound.size))
    count = len(one.bound.quantities)
    first[:, :count] = 0.1 * draw_population(one.bound, 8, rng)
    second[:, :count] = first[:, :count]
    first[:, count:] = rng.normal(0, 0.05, first[:, count:].shape)
    effects = one.bound.indices("effect")
    second[:, effects] = np.linalg.lstsq(loadings(other), loadings(one) @ first[:, effects].T)[0].T
    if one.bound.groupings:
        change = np.linalg.lstsq(loadings(other, True), loadings(one, True))[0]
        second[:, count:] = (change @ one.bound.varying_effects(first, "individual")).reshape(8, -1)
    return first, second


def assert_same_answers(one, other, restate):
    """`restate` turns a table of the first spelling's covariates into the second's."""
    fits = [
        fit_at(*each, draws)
        for each, draws in zip((one, other), corresponding(one[0], other[0]), strict=True)
    ]
    np.testing.assert_allclose(*(sl.export(fit, "loglik") for fit in fits), rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(*(fit.individuals()["mean"] for fit in fits), rtol=1e-5)
    used = [
        name
        for name in "xzfg"
        if name in fits[0].bound.covariates.same_trial(fits[0].bound.factors)
    ]
    rows = pd.DataFrame({"x": [20.0, 26.0], "z": [1.0, 4.5], "f": ["u", "v"], "g": ["r", "p"]})
    for names in filter(
        None, (used, used[:1])
    ):  # what is left open is at its mean, or in every cell
        tables = rows[names], restate(rows)[names]
        predicted = (
            np.sort(fit.predict(table)["mean"]) for fit, table in zip(fits, tables, strict=True)
        )
        np.testing.assert_allclose(*predicted, rtol=1e-6)
        contrasts = (
            np.sort(fit.contrast(*table.to_dict("records"))["mean"])
            for fit, table in zip(fits, tables, strict=True)
        )
        np.testing.assert_allclose(*contrasts, rtol=1e-5, atol=1e-9)


def prior_on_predictions(model):
    """The mean and a root of the covariance of the linear predictor, from the bound priors."""
    bound = model.bound
    effects = bound.indices("effect")
    mean = np.array([bound.priors[n].location for n in effects])
    root = np.diag([bound.priors[n].scale for n in effects])
    for effect, other, weight in bound.centring:
        mean[effect] -= weight * mean[other]
        root[effect] -= weight * root[other]
    root = loadings(model) @ root
    return loadings(model) @ mean, root @ root.T


def assert_same_prior(one, other, varying=True):
    for first, second in zip(*map(prior_on_predictions, (one, other)), strict=True):
        np.testing.assert_allclose(first, second, atol=1e-5)
    scaled = (
        loadings(each, True) * [each.bound.priors[n].scale for n in each.bound.indices("sd")]
        for each in (one, other)
    )
    if varying:
        np.testing.assert_allclose(*scaled, atol=1e-6)


@quick
@given(formulas(), st.sampled_from([0, -22, 2000]), st.sampled_from([1, 0.01, 365]))
def test_shifting_and_scaling_covariates(formula, shift, scale):
    def restate(table):
        return table.assign(x=(table.x + shift) * scale, z=(table.z + shift / 10) / scale)

    one, other = bound_to(formula, TABLE), bound_to(formula, restate(TABLE))
    assert_same_prior(one[0], other[0])
    assert_same_answers(one, other, restate)


@quick
@given(formulas())
def test_recoding_categories(formula):
    def restate(table):
        return table.assign(
            f=table.f.map({"u": "z", "v": "a"}), g=table.g.map({"p": "m", "q": "n", "r": "b"})
        )

    one, other = bound_to(formula, TABLE), bound_to(formula, restate(TABLE))
    assert_same_prior(one[0], other[0], varying=False)
    assert_same_answers(one, other, restate)


@quick
@given(formulas())
def test_moving_expressions_into_derived_columns(formula):
    calls = ["center(x)", "scale(x)", "I(x ** 2)", "scale(z)", "lag(z)", "I(2 * z - mean(z))"]
    moved, columns = formula, {}
    for place, call in enumerate(calls):
        moved, columns[f"made{place}"] = moved.replace(call, f"made{place}"), call
    one, other = bound_to(formula, TABLE), bound_to(moved, TABLE, columns=columns)
    assert_same_prior(one[0], other[0])
    assert_same_answers(one, other, lambda table: table)


@quick
@given(formulas())
def test_splitting_the_data_into_parts(formula):
    model, data = bound_to(formula, TABLE)
    likelihood, draws = model.likelihood(data), corresponding(model, model)[0][:1]
    parts = [next(part.pointwise(draws)) for part in likelihood.in_parts(40)]
    np.testing.assert_allclose(np.concatenate(parts), next(likelihood.pointwise(draws)))


@pytest.mark.parametrize(
    "spellings",
    [
        ("x * f", "center(x) * f"),
        ("x * f", "0 + f + f:x"),
        ("f * g", "0 + f:g"),
        ("f + g", "0 + g + factor(f, ref='v')"),
        ("f * x", "I(f == 'u') * scale(x)"),
        ("x + I(x ** 2)", "I(center(x) ^ 2) + center(x)"),
    ],
)
def test_spellings_of_one_model_have_one_prior(spellings):
    assert_same_prior(*(bound_to(each, TABLE)[0] for each in spellings))


def test_sds_and_correlations_of_varying_slopes_are_reported_at_zero_as_in_lme4():
    model, data = bound_to("(1 + z | individual)", TABLE)
    draws = np.zeros((8, model.bound.size))
    draws[:, 1:4] = 0.5, 0.2, 0.3  # at the mean of z
    found = fit_at(model, data, draws).summary().set_index(["kind", "term"])["mean"]
    z = TABLE.z.mean()
    at_zero = np.sqrt(0.5**2 - 2 * z * 0.3 * 0.5 * 0.2 + (z * 0.2) ** 2)
    assert found["sd", "Intercept"] == pytest.approx(at_zero)
    assert found["sd", "z"] == pytest.approx(0.2)
    assert found["correlation", "Intercept"] == pytest.approx((0.3 * 0.5 - z * 0.2) / at_zero)


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("1 + f:g", "f * g"),
        ("z + z:f:g", "z + z:f + z:g + z:f:g"),
        ("f + f:g:factor(round > 5)", "f * g * factor(round > 5)"),
        ("0 + f:g + g:factor(round > 5)", "f * g + g * factor(round > 5)"),
    ],
)
def test_an_interaction_without_its_margins_is_the_model_that_has_them(short, full):
    one, other = (bound_to(each, TABLE)[0] for each in (short, full))
    assert loadings(one).shape == loadings(other).shape
    assert_same_prior(one, other, varying=False)
