import math

import numpy as np
import pytest
from unsampled import fit_with

import sociallearn as sl
from sociallearn.studies.agent_source import AgentSource
from sociallearn.studies.truth import Truth

DESIGN = sl.designs.farming_solo(rounds=20)
ALONE = {"social": [], "learning_rate": 0.5}


def truths(agents, model, **keys):
    source = AgentSource(agents, seed=1)
    players = source.on(DESIGN)
    data = sl.read(
        sl.simulate(DESIGN, players, 12, seed=1), **source.data_keys(None, DESIGN) | keys
    )
    fitted = sl.EWA(**ALONE, **model).on(data)
    truth = Truth(players.types[0], fitted.specification, fitted.bound)
    return {(each.kind, each.term): truth.of(each) for each in fitted.bound.quantities}


def test_effects_have_true_values_where_a_study_has_its_own_name_for_the_trial():
    table = sl.simulate(DESIGN, sessions=12, seed=2)[["individual", "trial", "choice", "payoff"]]
    table = table.rename(columns={"trial": "round"}).assign(age=20 + table.individual)
    data = sl.read(table, individual="individual", trial="round", choice="choice", payoff="payoff")
    model = {"sensitivity": "scale(round) + age"}
    fit = fit_with(
        data, {"sensitivity.scale(round)": 0.3, "sensitivity.age": 0.02}, **ALONE, **model
    )
    found = truths(fit, model)
    assert found["effect", "scale(round)"] == pytest.approx(0.3)
    assert found["effect", "age"] == pytest.approx(0.02)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("1 + (1 + trial || individual)", [0.7, 0]),
        ("1 + (0 + trial | individual)", [math.nan]),
        ("1 + (1 | session)", [math.nan]),
    ],
)
def test_an_unstated_sd_is_zero_only_if_the_fit_has_all_the_agents_terms(formula, expected):
    agents = {
        "model": {"social": []},
        "formulas": {"learning_rate": 0.5},
        "typical": {"sensitivity": 0.2},
        "sd": {"sensitivity": 0.7},
    }
    found = truths(agents, {"sensitivity": formula})
    np.testing.assert_allclose([found[key] for key in found if key[0] == "sd"], expected)
