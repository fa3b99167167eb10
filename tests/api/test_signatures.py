"""`help()` must be enough to use anything that is public."""

import ast
import doctest
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest
from test_architecture import PUBLIC

import sociallearn as sl
from sociallearn.api.ccm import CCMCurves, Sweep
from sociallearn.api.checks import Checks, WhatIf
from sociallearn.api.comparison import Comparison
from sociallearn.api.power import ModelRecovery, Power, Recovery
from sociallearn.api.validate import Validation
from sociallearn.data.spec import DataSpec, FileSpec
from sociallearn.models.ccm.parameters import Parameters
from sociallearn.models.rules import Rules
from sociallearn.models.specification import Specification
from sociallearn.papers import deffner2020
from sociallearn.studies.runner import Running

RESULTS = [Comparison, Validation, CCMCurves, Sweep, Checks, WhatIf, ModelRecovery, Power, Recovery]
CONSTRUCTED = [sl.EWA, sl.CCM, sl.designs.Design, sl.report.Page]
# A rule's author overrides or is handed these, and the manual's page on rules describes them.
PROTOCOLS = [sl.rules.LearningRule, sl.rules.SocialRule, sl.rules.Seen, sl.rules.Demonstration]
OPEN_ENDED = [sl.EWA, sl.rules.check_rule, Sweep.versus]  # they take the names of parameters


def public_callables():
    modules = [import_module(name) for name in PUBLIC]
    for each in [getattr(module, name) for module in modules for name in module.__all__] + RESULTS:
        if inspect.isfunction(each) or any(each is kind for kind in CONSTRUCTED):
            yield each
        if inspect.isclass(each) and each not in PROTOCOLS:
            for name, method in inspect.getmembers(each, inspect.isfunction):
                if method.__module__.startswith("sociallearn") and not name.startswith("_"):
                    yield method


CALLABLES = list(dict.fromkeys(public_callables()))


def section(text, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(\n\n\w+\n-+\n|\Z)", text, re.M | re.S)
    return found[1] if found else ""


@pytest.mark.parametrize("function", CALLABLES, ids=lambda each: each.__qualname__)
def test_everything_public_shows_its_keywords_and_has_a_full_docstring(function):
    text, signature = inspect.getdoc(function) or "", inspect.signature(function)
    parameters = {name: each for name, each in signature.parameters.items() if name != "self"}
    if function not in OPEN_ENDED:
        assert all(each.kind != each.VAR_KEYWORD for each in parameters.values())
    heads = " ".join(re.findall(r"^\S[^:\n]*", section(text, "Parameters"), re.M))
    described = set(re.findall(r"\w+", heads))
    assert described <= parameters.keys()
    handed_on = "__signature__" in vars(function) and not inspect.isclass(function)
    if handed_on:  # the keys that it hands on are described where they belong
        code = function.__code__
        parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    assert {*parameters} - {"self"} <= described
    if not inspect.isclass(function) and signature.return_annotation not in (None, "None"):
        assert section(text, "Returns")
    examples = doctest.DocTestParser().get_examples(section(text, "Examples"))
    assert examples and all(ast.parse(each.source).body for each in examples)


@pytest.mark.parametrize(
    ("settings", "functions"),
    [
        (Rules, [sl.EWA, sl.rules.check_rule]),
        (DataSpec, [sl.read, sl.check]),
        (FileSpec, [sl.starter_study]),
        (sl.Sampling, [sl.EWA.fit, deffner2020.reproduce]),
        (Running, [sl.power, sl.recover, sl.recover_models]),
        (Parameters, [sl.CCM, sl.CCM.replace]),
        (sl.designs.Design, [sl.designs.farming, sl.designs.farming_solo, sl.designs.reversal]),
        (sl.designs.Design, [sl.designs.Design.replace]),
    ],
)
def test_signatures_list_every_key_of_their_settings_with_its_default(settings, functions):
    for function in functions:
        parameters = inspect.signature(function).parameters
        for key, field in settings.model_fields.items():
            assert repr(parameters[key].default) in ("...", repr(field.default)), (function, key)


def test_a_model_takes_every_table_of_a_study_file():
    assert Specification.model_fields.keys() - {"model"} <= {*inspect.signature(sl.EWA).parameters}


@pytest.mark.parametrize(
    ("call", "nearest"),
    [
        (lambda: sl.read("data.csv", indivdual="who"), "individual"),
        (lambda: sl.check("data.csv", indivdual="who"), "individual"),
        (lambda: sl.EWA().fit(None, drawz=10), "draws"),
        (lambda: sl.CCM(socal_rate=0), "social_rate"),
        (lambda: sl.power("farming", test="conformity > 1", replicats=1), "replicates"),
    ],
)
def test_a_misspelt_keyword_is_answered_with_the_nearest(call, nearest):
    with pytest.raises(sl.InputError, match=f"Did you mean '{nearest}'"):
        call()


def test_the_reference_names_all_that_is_public():
    text = (Path(__file__).parents[2] / "docs/reference.md").read_text(encoding="utf-8")
    assert not [name for name in sl.__all__ if f"sl.{name}" not in text]
    assert re.fullmatch(r"\d+\.\d+.*", sl.__version__)
