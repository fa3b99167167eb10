import numpy as np
import pytest
from studies import random_table, read_table

import sociallearn as sl


@pytest.fixture(scope="module")
def data():
    table = random_table(1).assign(site="lab", months=lambda t: 12 * t.age + 3)
    return read_table(table.assign(height=table.age.where(table.index != 7)))


def names(data, formula, kind="effect"):
    bound = sl.EWA(social=[], default="1", sensitivity=formula).on(data).bound
    return [each.name for each in bound.quantities if each[:2] == (kind, "sensitivity")]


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
        ("gp(sex)", "need numbers"),
        ("age:gp(rank)", "term of its own"),
        ("monotonic(age) + monotonic(rank)", "only one"),
    ],
)
def test_a_bad_formula_names_its_cause(data, formula, message):
    with pytest.raises(sl.InputError, match=f"sensitivity.*{message}"):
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
