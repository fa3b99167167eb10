"""Quantities on the natural scale, draw by draw."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.parameter_layout import distinct
from sociallearn.models.specification import Setting, Specification
from sociallearn.regression.bound_model import BoundModel, Quantity
from sociallearn.regression.columns import is_numeric, label, levels_of, read_factor
from sociallearn.regression.parameters import LINKS
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown

_MOST_AT_ONCE = 2_000_000  # draws × rows


def reported(
    specification: Specification, bound: BoundModel, data: pd.DataFrame, population: Floats
) -> dict[Quantity, Floats]:
    """Every quantity of a summary that follows from the population alone."""
    found = dict(_typical_values(bound, population))
    for name, settings in specification.contrasts.items():
        for parameter, draws in contrast(bound, data, population, *settings).items():
            found[Quantity("contrast", parameter, name)] = draws
    direct = bound.indices("effect", "sd", "gp", "correlation")
    return found | {bound.quantities[index]: population[:, index] for index in direct}


def _typical_values(bound: BoundModel, population: Floats) -> Iterator[tuple[Quantity, Floats]]:
    """With varying effects at zero and covariates at their mean or first level."""
    for name, submodel in bound.parameters.items():
        ends = ("first", "last") if submodel.monotonic else ("Intercept",)
        for end, predictor in zip(ends, submodel.predictors, strict=False):
            linear = np.zeros(len(population))
            for column, index in predictor.effects:
                linear += column.values(bound.typical)[0] * population[:, index]
            yield Quantity("typical", name, end), LINKS[submodel.link].inverse(linear)
        for factor, values in submodel.time_covariates.items():
            table = rows_at(bound, factor, values)
            for value, draws in zip(
                values, bound.natural(name, table, population, {}).T, strict=True
            ):
                yield Quantity("typical", name, f"{factor}[{label(value)}]"), draws


def rows_at(bound: BoundModel, factor: str, values: Floats) -> pd.DataFrame:
    """Typical rows, but with `factor` at each of `values`."""
    rows = bound.typical.iloc[[0] * len(values)].reset_index(drop=True)
    return with_setting(bound, rows, {factor: values})


def contrast(
    bound: BoundModel, data: pd.DataFrame, population: Floats, one: Setting, other: Setting
) -> dict[str, Floats]:
    """The typical value at `one` minus that at `other`, for each parameter that can differ."""
    rows = [
        with_setting(bound, bound.typical, _checked(bound, data, each)) for each in (one, other)
    ]
    changed = [name for name in bound.typical if rows[0][name].iloc[0] != rows[1][name].iloc[0]]
    if not changed:
        raise InputError("The two settings of a contrast are the same for every formula.")
    return {
        name: np.subtract(*(bound.natural(name, row, population, {})[:, 0] for row in rows))
        for name, submodel in bound.parameters.items()
        if set(changed) & set(submodel.covariates)
    }


def _checked(bound: BoundModel, data: pd.DataFrame, setting: Setting) -> dict[str, float | str]:
    checked: dict[str, float | str] = {}
    for factor, value in setting.items():
        if factor not in bound.typical:
            raise unknown("covariate", factor, bound.typical, "contrast")
        known = read_factor(factor, data)
        if is_numeric(known) and isinstance(value, str):
            raise InputError(f"contrast: {factor} is a number, not {value!r}.")
        checked[factor] = float(value) if is_numeric(known) else label(value)
        if not is_numeric(known) and label(value) not in (
            levels := list(map(label, levels_of(known)))
        ):
            raise unknown("level", label(value), levels, f"contrast: {factor}")
        for submodel in bound.parameters.values():
            if (
                factor in submodel.time_covariates
                and not np.isclose(submodel.time_covariates[factor], float(value)).any()
            ):
                raise unknown(
                    "level",
                    label(value),
                    map(label, submodel.time_covariates[factor]),
                    f"contrast: {factor}",
                )
    return checked


def with_setting(
    bound: BoundModel, rows: pd.DataFrame, setting: Mapping[str, Floats | float | str]
) -> pd.DataFrame:
    """Set some covariates, and work out again those made from them, such as log(x)."""
    rows = rows.copy()
    for name, value in setting.items():
        rows[name] = value
    for name, sources in bound.sources.items():
        if name not in setting and set(sources) & set(setting):
            rows[name] = read_factor(name, rows.drop(columns=name))
    return rows


def individual_values(likelihood: Likelihood, parameter: str, whole: Floats) -> Floats:
    """(draws, individuals): the parameter averaged over each individual's trials."""
    bound, choices = likelihood.bound, likelihood.choices
    covariates = (
        read_factor(name, choices.table).factorize()[0]
        for name in bound.parameters[parameter].covariates
    )
    cell, rows = distinct(
        [choices.individual, *likelihood.levels.values(), *covariates], len(choices)
    )
    table, owner = choices.table.iloc[rows], choices.individual[rows]
    levels = {name: level[rows] for name, level in likelihood.levels.items()}
    share = np.bincount(cell) / np.bincount(choices.individual)[owner]
    starts = np.flatnonzero(np.diff(owner, prepend=-1))
    batches = np.array_split(whole, min(len(whole), 1 + len(whole) * len(rows) // _MOST_AT_ONCE))
    return np.concatenate(
        [
            np.add.reduceat(bound.natural(parameter, table, batch, levels) * share, starts, axis=1)
            for batch in batches
        ]
    )


def payoff_correlation(likelihood: Likelihood, values: Floats) -> Floats:
    """Of individuals' values with their payoff per trial, as their numbers of trials may differ."""
    choices = likelihood.choices
    earned, trials = (
        np.bincount(choices.individual, each * choices.scored) for each in (choices.payoff, 1.0)
    )
    pair = [each - each.mean(axis=-1, keepdims=True) for each in (values, earned / trials)]
    with np.errstate(invalid="ignore"):
        correlation: Floats = (
            pair[0] @ pair[1] / np.linalg.norm(pair[0], axis=1) / np.linalg.norm(pair[1])
        )
    return correlation
