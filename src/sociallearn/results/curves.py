"""Parameters as functions of one covariate, with the others at their mean or first level."""

import numpy as np
import pandas as pd

from sociallearn.inference.likelihood import Likelihood
from sociallearn.regression.bound_model import BoundModel
from sociallearn.regression.columns import is_numeric, read_factor
from sociallearn.results.derived import rows_at, with_setting
from sociallearn.results.summary import describe
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown

_POINTS = 30
_MOST_DRAWS = 8000


def population_curves(
    bound: BoundModel, data: pd.DataFrame, x: str, population: Floats, interval: float
) -> pd.DataFrame:
    """For a Gaussian process, `mean_low` and `mean_high` give the interval without its offsets."""
    grid, tables = _grid(bound, data, x), []
    rows = rows_at(bound, x, grid)
    population = population[:: 1 + len(population) // _MOST_DRAWS]
    level = population.copy()
    level[:, bound.indices("offset")] = 0
    for name in _depending_on(bound, x):
        table = pd.DataFrame(
            {"parameter": name, "x": grid}
            | describe(bound.natural(name, rows, population, {}), interval)
        )
        if any(each.processes for each in bound.parameters[name].predictors):
            flat = describe(bound.natural(name, rows, level, {}), interval)
            table = table.assign(mean_low=flat["low"], mean_high=flat["high"])
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def individual_curves(
    likelihood: Likelihood, x: str, whole: Floats, interval: float
) -> pd.DataFrame:
    """Each individual keeps its own covariates and groups, where these do not change."""
    bound, choices = likelihood.bound, likelihood.choices
    grid, tables = _grid(bound, choices.table, x), []
    first = choices.first_rows
    people = bound.typical.iloc[[0] * len(first)].reset_index(drop=True)
    for name in bound.typical:
        if choices.is_trait(values := read_factor(name, choices.table)):
            people[name] = values.iloc[first].to_numpy()
    levels = {
        name: level[first] for name, level in likelihood.levels.items() if choices.is_trait(level)
    }
    for value in grid:
        rows = with_setting(bound, people, {x: value})
        for name in _depending_on(bound, x):
            draws = bound.natural(name, rows, whole, levels)
            labels = {
                "individual": choices.individuals,
                "parameter": name,
                "x": value,
                "median": np.median(draws, axis=0),
            }
            tables.append(pd.DataFrame(labels | describe(draws, interval)))
    return pd.concat(tables).sort_index(kind="stable").reset_index(drop=True)


def _depending_on(bound: BoundModel, x: str) -> list[str]:
    made = {x, *(name for name, sources in bound.sources.items() if x in sources)}
    return [name for name, submodel in bound.parameters.items() if made & set(submodel.covariates)]


def _grid(bound: BoundModel, data: pd.DataFrame, x: str) -> Floats:
    if x not in bound.typical:
        raise unknown("covariate", x, bound.typical, "curves")
    values = read_factor(x, data)
    if not is_numeric(values):
        raise InputError(f"{x} holds categories, so it has no curve. Ask for a contrast instead.")
    levels: Floats = np.sort(values.unique())
    if len(levels) <= _POINTS or any(
        x in each.time_covariates for each in bound.parameters.values()
    ):
        return levels
    return np.linspace(levels[0], levels[-1], _POINTS)
