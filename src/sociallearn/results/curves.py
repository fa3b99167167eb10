"""Tables of predictions: at a user's own rows, or over the values of one covariate."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd

from sociallearn.inference.draws import Draws
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.parameter_layout import distinct
from sociallearn.results.predictions import Predictions
from sociallearn.results.summary import describe, individuals_table
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError, blaming, unknown

_POINTS = 30
_MOST_DRAWS = 8000
_MOST_AT_ONCE = 4_000_000  # draws × rows


def prediction_table(
    predictions: Predictions, table: pd.DataFrame, draws: Draws, interval: float
) -> pd.DataFrame:
    """For each row and parameter, with the covariates that the row leaves open filled in."""
    bound, table = predictions.bound, table.reset_index(drop=True)
    settings, levels = read_settings(predictions, table)
    values, parts = draws.whole if levels else draws.pooled, []
    for name, submodel in bound.parameters.items():
        cells = predictions.cells(name, settings).settings
        own = {grouping: level[cells.index] for grouping, level in levels.items()}
        rows = predictions.rows(name, cells)
        filled = rows[predictions.covariates.free(submodel.covariates, settings)]
        numbers = _described(predictions, name, cells, values, own, interval)
        part = pd.concat([filled, numbers.assign(parameter=name)], axis=1)
        parts.append(part.set_axis(cells.index))
    found = pd.concat(parts).sort_index(kind="stable")
    results = ["parameter", "mean", "sd", "low", "high"]
    given = table.rename(columns={name: f"{name}_given" for name in found})
    found = given.join(found[[*found.columns.drop(results), *results]])
    return found.reset_index(drop=True)


def read_settings(
    predictions: Predictions, table: pd.DataFrame
) -> tuple[pd.DataFrame, dict[str, Ints]]:
    """A user's rows as covariates, and as levels of those groupings that they name."""
    bound = predictions.bound
    named = {
        name: each for name, each in bound.groupings.items() if set(each.factors) <= set(table)
    }
    with blaming("predict"):
        if not len(table):
            raise InputError("the table has no rows.")
        for name in (factor for each in named.values() for factor in each.factors):
            if table[name].isna().any():
                raise InputError(f"{name} must have a value on every row, or be left out.")
        levels = {name: each.level_of(table) for name, each in named.items()}
        return predictions.checked(table, strict=False), levels


def population_curves(
    predictions: Predictions, x: str, population: Floats, interval: float
) -> pd.DataFrame:
    """For a Gaussian process, `mean_low` and `mean_high` give the interval without its offsets."""
    bound, grid, tables = predictions.bound, _grid(predictions, x), []
    population = population[:: 1 + len(population) // _MOST_DRAWS]
    level = population.copy()
    level[:, bound.indices("offset")] = 0
    for name in _depending_on(predictions, x):
        settings, cells = predictions.cells(name, grid)
        labels = pd.DataFrame({"parameter": name, "x": settings[x].to_numpy()})
        table = labels.join(_described(predictions, name, settings, population, {}, interval))
        if any(each.processes for each in bound.parameters[name].predictors):
            flat = _described(predictions, name, settings, level, {}, interval)
            table = table.assign(mean_low=flat["low"], mean_high=flat["high"])
        table = table.assign(cell=cells).dropna(subset="mean")
        tables.append(table.iloc[np.argsort(pd.factorize(table.cell)[0], kind="stable")])
    return pd.concat(tables, ignore_index=True)


def individual_curves(
    likelihood: Likelihood, predictions: Predictions, x: str, whole: Floats, interval: float
) -> pd.DataFrame:
    """Each individual keeps its own covariates and groups, where these do not change."""
    choices, covariates = likelihood.choices, predictions.covariates
    grid, first = _grid(predictions, x), choices.first_rows
    traits = [
        name
        for name in covariates.same_trial(predictions.bound.factors)
        if x not in covariates.same_trial([name])
        and choices.is_trait(likelihood.rows[name].factorize()[0])
    ]
    people = likelihood.rows[traits].iloc[first]
    levels = {
        name: level[first] for name, level in likelihood.levels.items() if choices.is_trait(level)
    }
    found = (
        (
            {"parameter": name, "x": value},
            predictions.draws(name, people.assign(**{x: value}), whole, levels),
        )
        for value, name in product(grid[x], _depending_on(predictions, x))
    )
    return individuals_table(choices.individuals, found, interval)


def _described(
    predictions: Predictions,
    parameter: str,
    settings: pd.DataFrame,
    values: Floats,
    levels: Mapping[str, Ints],
    interval: float,
) -> pd.DataFrame:
    """Each distinct row is worked out once, and only so many at a time."""
    codes = (settings[name].factorize()[0] for name in settings)
    cell, first = distinct([*codes, *levels.values()], len(settings))
    parts = []
    for rows in np.array_split(
        first, min(len(first), 1 + len(first) * len(values) // _MOST_AT_ONCE)
    ):
        own = {name: level[rows] for name, level in levels.items()}
        draws = predictions.draws(parameter, settings.iloc[rows], values, own)
        parts.append(pd.DataFrame(describe(draws, interval)))
    return pd.concat(parts).iloc[cell].reset_index(drop=True)


def _depending_on(predictions: Predictions, x: str) -> list[str]:
    return [
        name
        for name, submodel in predictions.bound.parameters.items()
        if x in predictions.covariates.same_trial(submodel.covariates)
    ]


def _grid(predictions: Predictions, x: str) -> pd.DataFrame:
    bound, covariates = predictions.bound, predictions.covariates
    if x not in (usable := covariates.same_trial(bound.factors)):
        raise unknown("covariate", x, usable, "curves")
    if (levels := covariates.variables[x].levels) is not None:
        return pd.DataFrame({x: levels})
    values = np.sort(covariates.rows[x].dropna().unique())
    stepped = (name for each in bound.parameters.values() for name in each.time_covariates)
    categories = (name for name in bound.factors if covariates.variables[name].levels)
    if len(values) > _POINTS and x not in covariates.same_trial([*stepped, *categories]):
        values = np.linspace(values[0], values[-1], _POINTS)
    return pd.DataFrame({x: values})
