import json

import numpy as np
import oracle
import pytest
from studies import (
    assert_gradient_matches_differences,
    centred,
    log_prior,
    posterior_of,
    random_table,
    read_table,
)

import sociallearn as sl
from sociallearn.compiler.lanes import DOUBLE, SINGLE
from sociallearn.regression.parameters import LINKS

RULES = {
    "default": {},
    "asocial delta": {"social": [], "learning": "delta", "initial_attractions": 2.0},
    "offset": {
        "social": ["conformity", "rank"],
        "learning": "delta",
        "first_payoff_updates_all": True,
        "count_offset": 0.1,
        "lapse": 0.05,
    },
    "cues": {"option_cues": ["gain"], "social_from_trial": 3},
    "cues alone": {"social": ["cues"], "option_cues": ["gain"]},
    "two attributes": {
        "social": ["age", "rank"],
        "initial_attractions": ["prior_a", "prior_b", "prior_c"],
    },
    "shaping": {
        "social": ["value-shaping", "conformity"],
        "stickiness": True,
        "forget_at": ["changed"],
    },
}


def check_against_oracle(data, rules):
    posterior = posterior_of(sl.EWA(**rules), data)
    bound, position = posterior.bound, posterior.starting_point(1)
    values = posterior.values(position)
    place = {key[:2]: index for index, key in enumerate(bound.quantities)}
    own = bound.varying_effects(values, "individual")

    def parameters(row):
        return {
            name: LINKS[submodel.link].inverse(
                values[place["effect", name]] + own[n, data.individual[row]]
            )
            for n, (name, submodel) in enumerate(bound.parameters.items())
        }

    expected = float(oracle.log_likelihood(data, parameters, **rules))
    prior = log_prior(posterior, position)
    assert posterior.log_density()(position)[0] - prior == pytest.approx(expected, abs=1e-9)
    assert next(posterior.likelihood.pointwise(values[None])).sum() == pytest.approx(
        expected, abs=1e-9
    )
    chances = np.array(list(oracle.probabilities(data, parameters, **rules)), float)
    details = next(posterior.likelihood.details(values[None]))
    np.testing.assert_allclose(details[:, -1 - len(data.options) : -1], chances, atol=1e-11)
    assert_gradient_matches_differences(posterior)
    # Each of some hundred trials is rounded to a few parts in ten million.
    single, double = (centred(posterior, each).log_density()(position) for each in (SINGLE, DOUBLE))
    assert 0 < abs(single[0] - double[0]) < 1e-4
    np.testing.assert_allclose(single[1], double[1], rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", RULES)
def test_every_rule_agrees_with_its_equations(name):
    check_against_oracle(read_table(random_table(len(name)), block="game"), RULES[name])


def test_many_options_and_more_demonstrators_than_can_be_pooled():
    table = random_table(5, people=20, room_size=20, options=10, longest=6)
    check_against_oracle(read_table(table), {"social": ["conformity", "age"]})


@pytest.mark.parametrize("seed", range(5))
def test_packing_gives_every_row_one_place_and_wastes_little(seed):
    data = read_table(random_table(seed, people=180, longest=60))
    packing = posterior_of(sl.EWA(), data).likelihood.packing
    assert sorted(packing.row[packing.row >= 0]) == list(range(len(data)))
    assert packing.row.size < 1.3 * len(data)


@pytest.fixture(scope="module")
def published(shared):
    reference = json.loads((shared / "reference/deffner2020_loglik.json").read_text())
    return sl.read(shared / "data/deffner2020/data.csv.gz"), reference


@pytest.mark.parametrize("name", ["baseline", "contrasts", "monotonic", "gp"])
def test_log_likelihood_equals_that_of_the_authors_programs(published, name):
    data, reference = published
    given, model = reference[name], sl.EWA.named(name).on(data)
    bound, values = model.bound, np.zeros(model.bound.size)
    order = [reference["individuals"].index(each) for each in data.individuals]
    for row, index in enumerate(bound.indices("sd")):
        _, parameter, term, *_ = bound.quantities[index]
        effects = given["per_individual"][
            parameter if name == "baseline" else f"{parameter}:{term}"
        ]
        bound.varying_effects(values, "individual")[row] = np.array(effects)[order]
    for parameter in bound.parameters:
        levels = [
            n
            for n in bound.indices("progress", "offset")
            if bound.quantities[n].parameter == parameter
        ]
        if name == "monotonic":
            values[levels] = np.cumsum(given["steps"][parameter])
        elif name == "gp":
            values[levels] = given["per_experience_level"][parameter]
    likelihood = model.likelihood(data)
    total = next(likelihood.pointwise(values[None])).sum()
    assert total == pytest.approx(given["log_likelihood"], abs=1e-5, rel=0)


@pytest.mark.parametrize("name", ["baseline", "contrasts", "monotonic", "gp"])
def test_the_sampler_sees_that_same_likelihood(published, name):
    posterior = posterior_of(sl.EWA.named(name), published[0])
    position = posterior.starting_point(3)
    prior = log_prior(posterior, position)
    expected = next(posterior.likelihood.pointwise(posterior.values(position)[None])).sum()
    assert posterior.log_density()(position)[0] - prior == pytest.approx(expected, abs=1e-7, rel=0)
