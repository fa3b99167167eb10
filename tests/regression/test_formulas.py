import numpy as np
import pytest
from studies import random_table, read_table

import sociallearn as sl
from sociallearn.regression.population import draw_population


@pytest.fixture(scope="module")
def data():
    table = random_table(1).assign(site="lab", months=lambda t: 12 * t.age + 3)
    return read_table(table.assign(height=table.age.where(table.index != 7)))


def names(data, formula, kind="effect"):
    bound = sl.EWA(social=[], default="1", sensitivity=formula).on(data).bound
    return [each.uncentred.name for each in bound.quantities if each[:2] == (kind, "sensitivity")]


@pytest.mark.parametrize(
    ("formula", "terms"),  # as R's model.matrix expands them
    [
        ("age", ["Intercept", "age"]),
        ("0 + sex", ["sex[f]", "sex[m]"]),
        ("age - 1", ["age"]),
        ("age * sex", ["Intercept", "age", "sex[m]", "age:sex[m]"]),
        ("age:sex", ["Intercept", "age:sex[f]", "age:sex[m]"]),
        ("age * sex - age:sex", ["Intercept", "age", "sex[m]"]),
        ("sex / age", ["Intercept", "sex[m]", "sex[f]:age", "sex[m]:age"]),
        ("log(age) + I(age ** 2)", ["Intercept", "log(age)", "I(age ** 2)"]),
        ("factor(game)", ["Intercept", "factor(game)[2]"]),
        ("C(game)", ["Intercept", "C(game)[2]"]),
        ("factor(sex, ref='m')", ["Intercept", "factor(sex, ref = 'm')[f]"]),
        ('relevel(sex, ref = "m")', ["Intercept", "relevel(sex, ref = 'm')[f]"]),
        ("C(game, Treatment(2))", ["Intercept", "C(game, Treatment(2))[1]"]),
        ("I(age^2) + I(round%2)", ["Intercept", "I(age ^ 2)", "I(round % 2)"]),
        ("I(round//4)", ["Intercept", "I(round // 4)"]),
        ("I(age>30 and not sex=='f')", ["Intercept", "I(age > 30 and not sex == 'f')"]),
        ("I(-age*(rank+.5))", ["Intercept", "I(-age * (rank + 0.5))"]),
        ("scale(age) + I(room == '1')", ["Intercept", "scale(age)", "I(room == '1')"]),
        ("lag(choice)", ["Intercept", "lag(choice)[b]", "lag(choice)[c]"]),
        ("age + monotonic(rank)", ["first", "first:age", "last", "last:age"]),
    ],
)
def test_terms(data, formula, terms):
    assert names(data, formula) == [f"sensitivity.{term}" for term in terms]


def test_only_terms_with_one_bar_are_correlated(data):
    assert len(names(data, "(age | individual) + (0 + rank || individual)", "sd")) == 3
    assert names(data, "(age | individual) + (0 + rank || individual)", "correlation") == [
        "individual.sensitivity.Intercept, sensitivity.age"
    ]


@pytest.mark.parametrize(
    "formula", ["(1 | room) + (0 + age | room)", "(0 + age | room) + (1 | room)"]
)
def test_separate_brackets_are_uncorrelated_as_in_lme4(data, formula):
    assert names(data, formula, "correlation") == []
    assert names(data, "(1 | room) + (0 + age + rank | room)", "correlation") == [
        "room.sensitivity.age, sensitivity.rank"
    ]


@pytest.mark.parametrize("spelling", ["person", "room:individual"])
def test_other_names_for_the_individuals_are_one_grouping(data, spelling):
    bound = sl.EWA(social=[], sensitivity=f"(1 | {spelling})").on(data).bound
    assert list(bound.groupings) == ["individual"] and len(bound.indices("correlation")) == 1
    alone = sl.EWA(social=[], default=f"(1 | {spelling})").on(data).bound
    assert alone.groupings[spelling].is_individual


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"sensitivity": "payoff"}, r"sensitivity: payoff holds the payoff.*lag\(payoff\)"),
        ({"social_weight": "age:choice"}, r"lag\(choice\)"),
        ({"conformity": "I(payoff > 3)"}, "is made from payoff"),
        ({"sensitivity": "won"}, r"won is made from payoff.*lag\(payoff\)"),
        ({"sensitivity": "(1 | choice)"}, r"lag\(choice\)"),
        ({"sensitivity": "cents"}, "cents holds the payoff"),
        ({"sensitivity": "took_a"}, "took_a holds the choice"),
        ({"forget_at": ["won"]}, r"\[model\]: won is made from payoff"),
    ],
)
def test_a_trials_outcome_cannot_predict_its_own_choice(keywords, message):
    table = random_table(1).dropna()
    table = table.assign(cents=100 * table.payoff + 1, took_a=table.choice == "a")
    with pytest.raises(sl.InputError, match=message):
        sl.EWA(**keywords).on(read_table(table, columns={"won": "payoff > 4"}))


def test_a_learning_rate_may_use_the_outcome_and_anything_may_use_the_last_one(data):
    model = sl.EWA(learning_rate="payoff + choice", sensitivity="lag(payoff, 2)").on(data)
    earlier = data.table.groupby("individual", observed=True).payoff.shift(2)
    column, _ = model.bound.parameters["sensitivity"].predictors[0].effects[1]
    np.testing.assert_allclose(
        column.values(model.likelihood(data).rows), earlier.fillna(earlier.mean())
    )


def test_levels_get_a_levels_prior_and_differences_a_differences():
    table = random_table(2).assign(
        payoff=lambda t: 100 * t.payoff, site=lambda t: t.game.map(str) + "x"
    )
    data, origin = read_table(table), -np.log(np.nanstd(table.payoff))
    for formula in ("0 + site + sex", "0 + site:sex"):
        bound = sl.EWA(social=[], default="1", sensitivity=formula).on(data).bound
        draws = draw_population(bound, 40_000, np.random.default_rng(0))
        logs = np.log(bound.natural("sensitivity", bound.covariates.rows, draws, {}))
        np.testing.assert_allclose(logs.mean(axis=0), origin, atol=0.03)
        np.testing.assert_allclose(logs.mean(axis=1).std(), 1, atol=0.02)
    text = str(sl.EWA(social=[], sensitivity="0 + site + sex").on(data))
    assert "sensitivity.sex[m] ~ Normal(0, 1)" in text
    assert f"sensitivity.site[1x] ~ Normal({origin:.4g}, " in text


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("1 + agee", "unknown column 'agee'. Did you mean 'age'"),
        ("(1 | rom)", "Did you mean 'room'"),
        ("height", r"height is missing or not finite in row \d+"),
        ("log(changed)", "not finite"),
        ("site", "single level 'lab'"),
        ("(1 | site)", "single level"),
        ("age + months", "months cannot be told apart from age"),
        ("1 + age sex", "operator is missing before 'sex'"),
        ("1 | individual", "own brackets"),
        ("(1 | individual) + (1 | individual)", "twice"),
        ("(1 + age", "cannot read"),
        ("", "cannot read"),
        ("0", "no terms"),
        ("rate ~ 1 + age", "only the right-hand side"),
        ("age^2", r"I\(x \*\* 2\)"),
        ("age > 30", r"inside I\(\)"),
        ("poly(age, 2)", r"Write x \+ I"),
        ("ifelse(age > 3, 1, 0)", "Write where"),
        ("factor(sex, ref='x')", "unknown level 'x'"),
        ("factor(sex, levels='m')", "reference level as in"),
        ("I(sex == 'x')", "unknown label 'x'"),
        ("lag(height)", "height is missing|lag.height. is missing"),
        ("lag(age, 0)", "whole n"),
        ("gp(sex)", "need numbers"),
        ("age:gp(rank)", "term of its own"),
        ("monotonic(age) + monotonic(rank)", "only one"),
    ],
)
def test_a_bad_formula_names_its_cause(data, formula, message):
    with pytest.raises(sl.InputError, match=f"sensitivity.*({message})"):
        names(data, formula)


@pytest.mark.parametrize(
    "call",
    [
        "open('{}', 'w')",
        "I(open('{}', 'w'))",
        "age.to_csv('{}')",
        "I(age.to_csv('{}'))",
        "exec(\"open('{}', 'w')\")",
    ],
)
def test_no_formula_runs_code(data, tmp_path, call):
    with pytest.raises(sl.InputError):
        names(data, call.format((tmp_path / "ran").as_posix()))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"social_wieght": "1"}, "Did you mean 'social_weight'"),
        ({"learning": "delat"}, "Did you mean 'delta'"),
        ({"social": ["conformty"]}, "Did you mean 'conformity'"),
        ({"option_cues": ["gian"]}, "Did you mean 'gain'"),
        ({"social": [], "option_cues": ["gain"]}, "option_cues need"),
        ({"learning_rate": 1.5}, "between 0 and 1"),
        ({"links": {"social_weight": "identity"}}, "only have the logit link"),
        ({"priors": {"sd": "Normal(0, 1)"}}, "HalfNormal"),
        ({"priors": {"*": "Normal(0)"}}, r"Normal\(mean, sd\)"),
        ({"priors": {"*": "Normal(0, -1)"}}, "above 0"),
        (
            {"priors": {"sensitivty.Intercept": "Normal(0, 1)"}},
            "Did you mean 'sensitivity.Intercept'",
        ),
    ],
)
def test_a_bad_model_names_its_cause(data, keywords, message):
    with pytest.raises(sl.InputError, match=message):
        sl.EWA(**keywords).on(data)


def test_printing_lists_each_prior_as_used_and_the_most_specific_key_wins(data):
    priors = {
        "conformity.*": "Normal(1, 2)",
        "*.Intercept": "Normal(0, 3)",
        "sd.*.conformity": "HalfNormal(1)",
    }
    text = str(sl.EWA(social_weight="age", priors=priors).on(data))
    for line in (
        "logit(social_weight) ~ age",
        "conformity.Intercept ~ Normal(1, 2)",
        "social_weight.Intercept ~ Normal(0, 3)\n",
        f"social_weight.age ~ Normal(0, {1 / np.std(data.table.age):.4g})",
        "sd.individual.conformity.Intercept ~ HalfNormal(1)",
        "sd.individual.sensitivity.Intercept ~ Exponential(1)",
        "correlation.individual ~ LKJ(4)",
    ):
        assert line in text
