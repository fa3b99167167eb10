"""Log-likelihoods from the authors' own code, through the study files in examples/."""

import json
import runpy
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit

import sociallearn as sl

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def reference(shared):
    return json.loads((shared / "reference/field_loglik.json").read_text())


def log_likelihood(data, study, values, **changes):
    tables = tomllib.loads(study.read_text(encoding="utf-8"))
    model = sl.EWA(**tables["model"] | changes, formulas=values).on(data)
    return next(model.likelihood(data).pointwise(np.zeros((1, 0)))).sum()


@pytest.mark.parametrize("task", ["task1", "task2"])
@pytest.mark.parametrize(
    ("name", "rule", "rate"),
    [
        ("no imitation", None, None),
        ("decision biasing", "decision-biasing", "biasing_rate"),
        ("value shaping", "shaping-by-error", "shaping_rate"),
        ("learnt imitation rate", "learnt-imitation", "imitation_learning_rate"),
    ],
)
def test_najar(shared, reference, task, name, rule, rate):
    study, values = EXAMPLES / f"najar2020/{task}.toml", dict(reference["najar2020"]["parameters"])
    alpha, data = values.pop("alpha"), sl.read(shared / f"data/najar2020/{task}.csv", study)
    found = log_likelihood(
        data, study, values | ({rate: alpha} if rule else {}), social=[rule] * bool(rule)
    )
    assert found == pytest.approx(reference["najar2020"][task][name], abs=1e-5, rel=0)


@pytest.mark.parametrize("name", ["experiential", "observational", "fixed weight", "arbitration"])
def test_charpentier(shared, reference, name):
    runpy.run_path(str(EXAMPLES / "charpentier2024/rules.py"))
    study, given = EXAMPLES / "charpentier2024/study.toml", reference["charpentier2024"]
    values = dict(given["parameters"])
    weights = {"experiential": 0, "observational": 1, "fixed weight": values.pop("w")}
    values["social_weight"] = weights.get(name, expit(values.pop("d")))
    social = ["observational"] + ["arbitration"] * (name == "arbitration")
    data = sl.read(shared / "data/charpentier2024/data_study1.csv", study)
    found = log_likelihood(data, study, values, social=social)
    assert found == pytest.approx(given["data_study1"][name], abs=1e-5, rel=0)


def test_aplin(shared, reference):
    study, given = EXAMPLES / "aplin2017/study.toml", reference["aplin2017"]
    names = {"y": "best_weight", "high payoff": "payoff_1"}
    values = {names.get(name, name): value for name, value in given["parameters"].items()}
    data = sl.read(shared / "data/aplin2017/WythamUnequal.rda", study)
    found = log_likelihood(data, study, values | {"sensitivity": 1})
    assert found == pytest.approx(given["WythamUnequal"], abs=1e-5, rel=0)
