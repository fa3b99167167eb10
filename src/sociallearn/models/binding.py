"""A specification meets its data: what the formulas may read, and in which units."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.data.expressions import Previous, previous_rows
from sociallearn.models.observations import schema_of, units
from sociallearn.models.specification import Specification
from sociallearn.models.timing import after_choice, refuse_hindsight
from sociallearn.models.trial import trial_for
from sociallearn.regression.binding import Regression, bind, nesting
from sociallearn.regression.bound_model import BoundModel
from sociallearn.regression.columns import group_levels
from sociallearn.regression.covariates import Covariates, label
from sociallearn.regression.formula import SHARED, Formula
from sociallearn.support.errors import InputError, blaming

Units = Mapping[str, float]  # the standard scale of payoffs, cues and attributes
Formulas = dict[str, Formula]


def bind_to_choices(specification: Specification, data: Choices) -> BoundModel:
    rules, formulas = specification.model, _formulas(specification)
    trial = trial_for(rules, schema_of(data, rules))
    covariates = _freeze_choices(specification, data)
    late, checked = after_choice(covariates, data), set[str]()
    for name, formula in formulas.items():
        factors = [each for each in formula.factors if each not in checked]
        checked.update(factors)
        with blaming(f"In the formula for {name}"):
            _refuse_gaps(factors, covariates, late, data)
            _refuse_constants(factors, covariates)
    refuse_hindsight(trial, formulas, covariates, late)
    formulas = _one_name_for_individuals(formulas, covariates, data)
    regressions = _regressions(specification, formulas, units(data, rules.cues, rules.needs))
    return bind(regressions, specification.priors, covariates, data.individual)


def bind_format_1(specification: Specification, data: Choices) -> BoundModel:
    """As the draws in a fit of format 1 are laid out: uncentred, with every `|` term correlated."""
    formulas = _formulas(specification)
    for name, formula in formulas.items():
        varying = [replace(each, block=each.block and SHARED) for each in formula.varying]
        formulas[name] = replace(formula, varying=varying)
    rules = specification.model
    regressions = _regressions(specification, formulas, units(data, rules.cues, rules.needs))
    covariates = _freeze_choices(specification, data)
    return bind(regressions, specification.priors, covariates, data.individual, False)


def bind_to_design(
    specification: Specification,
    trials: pd.DataFrame,
    previous: Previous,
    definitions: Mapping[str, str],
    units: Units | None,
) -> BoundModel:
    """Without `units` there are no priors to draw from, and terms are taken as they are written."""
    formulas = _formulas(specification)
    covariates = _freeze(specification, trials, previous, definitions)
    for name, formula in formulas.items():
        with blaming(f"In the formula for {name}"):
            _refuse_constants(formula.covariates, covariates)
    regressions = _regressions(specification, formulas, units or {})
    return bind(regressions, specification.priors, covariates, None, units is not None)


def _formulas(specification: Specification) -> Formulas:
    stated = {each.name: specification.formula(each) for each in specification.model.parameters}
    return {name: each for name, each in stated.items() if isinstance(each, Formula)}


def _regressions(
    specification: Specification, formulas: Formulas, units: Units
) -> dict[str, Regression]:
    return {
        each.name: Regression(
            specification.link(each),
            formulas.get(each.name, specification.formula(each)),
            units.get(each.unit or "", 1.0) ** each.power,
            each.centre,
            each.width,
        )
        for each in specification.model.parameters
    }


def _freeze_choices(specification: Specification, data: Choices) -> Covariates:
    definitions = data.description.get("definitions", {})
    return _freeze(specification, data.table, previous_rows(data.starts), definitions)


def _freeze(
    specification: Specification,
    table: pd.DataFrame,
    previous: Previous,
    definitions: Mapping[str, str],
) -> Covariates:
    with blaming("In [model]"):
        own = specification.model.columns
        covariates = Covariates({}, table[[]]).including(own, table, previous, definitions)
    for name, formula in _formulas(specification).items():
        with blaming(f"In the formula for {name}"):
            covariates = covariates.including(formula.factors, table, previous, definitions)
    return covariates


def _refuse_gaps(
    factors: Iterable[str], covariates: Covariates, late: Mapping[str, str], data: Choices
) -> None:
    """Only what cannot have a value may lack one: lag() on a first trial, or a missed payoff."""
    missed = ~data.paid
    unreadable = data.description.get("unreadable", {})
    for factor in factors:
        excused = missed & bool(late.keys() & set(covariates.same_trial([factor])))
        for back in range(1, covariates.lookback(factor) + 1):
            excused |= (data.position == back) | np.roll(missed, back)
        values = covariates.rows[factor]
        bad = values.isna() & ~excused | values.isin([-np.inf, np.inf])
        if not bad.any() and values.notna().any():
            continue
        sources = covariates.ancestry([factor])
        for name in filter(unreadable.__contains__, sources):
            raise InputError(unreadable[name])
        bad = bad if bad.any() else values.isna()
        cause = next(
            name
            for name in [*sources, factor]
            if name == factor or covariates.rows[name][bad].isna().any()
        )
        raise InputError(
            f"{cause} is missing or not finite in row {data.source_row[bad].min()} "
            f"({bad.sum():,} in all). Fill it in, leave those individuals out with fit_only, or "
            "list a category in missing_as_level."
        )


def _refuse_constants(factors: Iterable[str], covariates: Covariates) -> None:
    for factor in factors:
        values = covariates.rows[factor].dropna()
        if len(values) and (values == values.iloc[0]).all():
            raise InputError(
                f"{factor} has the single level {label(values.iloc[0])!r}, so it can have no "
                "effect. Remove it."
            )


def _one_name_for_individuals(
    formulas: Formulas, covariates: Covariates, data: Choices
) -> Formulas:
    """`(1 | person)` and `(1 | room:individual)` are one grouping, so their effects correlate."""
    used = [[each.grouping for each in formula.varying] for formula in formulas.values()]
    names = [
        grouping
        for grouping in dict.fromkeys(each for groupings in used for each in groupings)
        if nesting(group_levels(grouping, covariates.rows)[0], data.individual)[1]
    ]
    if len(names) < 2 or any(len(set(names) & set(groupings)) > 1 for groupings in used):
        return formulas
    kept = ("individual",) if ("individual",) in names else names[0]
    return {
        name: replace(
            formula,
            varying=[
                replace(each, grouping=kept) if each.grouping in names else each
                for each in formula.varying
            ],
        )
        for name, formula in formulas.items()
    }
