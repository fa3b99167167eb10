"""One population of parameter values, worked out for the trials that its members play."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.expressions import Previous, previous_rows
from sociallearn.data.grouping import codes_of
from sociallearn.models.specification import Specification
from sociallearn.regression.bound_model import BoundModel, Loading
from sociallearn.regression.columns import group_levels
from sociallearn.regression.population import draw_varying
from sociallearn.simulation.teams import Columns
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError, blaming, unknown
from sociallearn.support.progress import say_once

STARTS = "the first trial of a series"  # among the columns, under a name that no formula can have


def flat_table(
    columns: Columns, names: Iterable[str], like: Any = None, order: tuple[int, ...] = (0, 1, 2)
) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """The named columns as a table with no more rows than they and `like` need, and the shape of
    its rows. They run through the axes in that `order`."""
    names = list(dict.fromkeys(names))
    for name in names:
        if name not in columns:
            raise unknown("covariate", name, columns, "This design")
    shape = np.broadcast_shapes((1, 1, 1), np.shape(like), *(columns[x].shape for x in names))
    flat = {x: np.broadcast_to(columns[x], shape).transpose(order).ravel() for x in names}
    return pd.DataFrame(flat, index=range(np.prod(shape))), shape


def previous_trials(shape: tuple[int, ...], starts: Bools) -> Previous:
    """For the rows of a `flat_table` that is like `starts`."""

    def previous() -> Ints:
        rows = np.roll(np.arange(np.prod(shape)).reshape(shape), 1, axis=1)
        return np.where(starts, -1, rows).ravel()

    return previous


@dataclass(frozen=True, eq=False)
class Population:
    specification: Specification
    bound: BoundModel
    draws: Floats  # a row for each population that it might be; each session picks one
    name: str = ""
    share: float = 1.0
    people: pd.DataFrame = field(default_factory=pd.DataFrame)  # covariates of fitted individuals
    # To play the fitted individuals themselves: their levels, with their effects in `draws`.
    levels: Mapping[str, Ints] | None = None
    # Of `people`: those with the same number share every covariate that was assigned by group.
    condition: Ints | None = None

    def seat(self, seats: Ints, rng: np.random.Generator) -> Ints:
        """Which fitted individual each agent takes after. A session stays within one condition."""
        count = max(len(self.people), 1)
        is_same = self.levels is not None
        if self.condition is None:
            return seats % count if is_same else rng.integers(count, size=seats.shape)
        sizes, by_condition = np.bincount(self.condition), np.argsort(self.condition, kind="stable")
        if is_same:
            first, place = by_condition.argsort()[seats[:, :1] % count], seats - seats[:, :1]
        else:  # conditions are dealt in their proportions, as an experimenter would
            evenly = (rng.permutation(len(seats)) + rng.random()) * count / len(seats)
            first = evenly.astype(np.int64)[:, None]
            place = rng.integers(sizes[self.condition[by_condition[first]]], size=seats.shape)
        own = self.condition[by_condition[first]]
        start = (sizes.cumsum() - sizes)[own]
        return np.asarray(by_condition[start + (first - start + place) % sizes[own]])

    def parameters(self, columns: Columns, person: Ints, rng: np.random.Generator) -> list[Floats]:
        bound = self.bound
        picked = rng.integers(len(self.draws), size=(len(person), 1, 1))
        varying = {
            name: self._varying(name, columns, picked, person, rng) for name in bound.groupings
        }

        def contribution(shape: tuple[int, ...], loading: Loading) -> Any:
            if loading.grouping:
                return loading.weight.reshape(shape) * varying[loading.grouping][:, loading.unknown]
            index = (
                np.reshape(loading.unknown, shape) if np.ndim(loading.unknown) else loading.unknown
            )
            return loading.weight.reshape(shape) * self.draws[picked, index]

        values, table_of = [], cache(partial(self._covariates, columns))
        for submodel in bound.parameters.values():
            table, shape = table_of(tuple(submodel.covariates))
            for factor, levels in submodel.time_covariates.items():
                if not np.isin(table[factor].dropna().unique(), levels).all():
                    say_once(
                        f"The agents know nothing of some values of {factor}, and take the nearest."
                    )
            with np.errstate(
                over="ignore", invalid="ignore"
            ):  # `draw_parameters` refuses the result
                values.append(submodel.natural(table, partial(contribution, shape)))
        return values

    def covariates_on(self, table: pd.DataFrame, starts: Bools) -> pd.DataFrame:
        """Every variable that the model reads, on the rows of a real study."""
        bound, covariates = self.bound, self.bound.covariates
        for name in covariates.ancestry(covariates.variables, given=table):
            if name not in table and not covariates.variables[name].sources:
                raise unknown("covariate", name, table, "The replayed study")
        read = covariates.ancestry([*bound.factors, *self.specification.model.columns])
        # What only groups the individuals may have levels that the agents never met.
        groups = [name for name in covariates.variables if name in table and name not in read]
        with blaming("The replayed study does not suit the agents' formulas"):
            rest = (name for name in covariates.variables if name not in groups)
            return covariates.on(table, previous_rows(starts), rest).assign(**table[groups])

    def parameters_on(self, rows: pd.DataFrame, rng: np.random.Generator) -> Floats:
        """(parameters, rows), for one population. `rows` are from `covariates_on`."""
        bound, values, varying = self.bound, self.draws[rng.integers(len(self.draws), size=1)], {}
        for name, grouping in bound.groupings.items():
            if self.levels is not None:
                varying[name] = bound.varying_effects(values, name)[0][:, grouping.level_of(rows)]
            else:
                level = group_levels(grouping.factors, rows)[0][None]
                varying[name] = draw_varying(
                    grouping, values[:, : len(bound.quantities)], level, rng
                )[0]

        def contribution(loading: Loading) -> Any:
            return loading.weight * varying.get(loading.grouping, values[0])[loading.unknown]

        with np.errstate(over="ignore", invalid="ignore"):  # `refuse_overflow` sees to it
            found = [each.natural(rows, contribution) for each in bound.parameters.values()]
        return np.stack([np.broadcast_to(each, len(rows)) for each in found])

    def own_column(self, columns: Columns, name: str) -> Floats:
        if name not in self.bound.covariates.variables:
            return np.asarray(columns[name])
        table, shape = self._covariates(columns, (name,))
        return np.asarray(table[name].astype(float)).reshape(shape)

    def _covariates(
        self, columns: Columns, factors: tuple[str, ...]
    ) -> tuple[pd.DataFrame, tuple[int, ...]]:
        covariates = self.bound.covariates
        needed = covariates.ancestry(factors, given=columns)
        read = [
            name for name in needed if name in columns or not covariates.variables[name].sources
        ]
        starts = columns.get(STARTS, np.array(True))
        lags = any(map(covariates.lookback, factors))
        table, shape = flat_table(columns, read, starts if lags else None)
        with blaming("This design does not suit the agents' formulas"):
            rows = covariates.on(table, previous_trials(shape, starts), factors)
            for name in factors:
                gaps = rows[name].isna().any() and not covariates.lookback(name)
                if gaps or rows[name].isin([-np.inf, np.inf]).any():
                    raise InputError(f"{name} is missing or not finite on some of its trials.")
        return rows, shape

    def _varying(
        self, name: str, columns: Columns, picked: Ints, person: Ints, rng: np.random.Generator
    ) -> Floats:
        """(sessions, terms, trials or 1, members or 1)"""
        grouping = self.bound.groupings[name]
        if self.levels is not None:
            effects = self.bound.varying_effects(self.draws, name)
            return np.moveaxis(effects[picked, :, self.levels[name][person]], -1, 1)
        # A grouping that the design lacks, such as a room, is new in every session.
        names = [each if each in columns else "session" for each in grouping.factors]
        names = names * (not grouping.is_individual) + ["individual"] * grouping.within_individuals
        names += ["session"] * ("group" in names)  # a design numbers groups within each session
        table, shape = flat_table(columns, names)
        level = codes_of(*(table[each] for each in table)).reshape(shape)
        level = np.broadcast_to(level, (len(person), *shape[1:])).reshape(len(person), -1)
        population = self.draws[picked.ravel(), : len(self.bound.quantities)]
        return draw_varying(grouping, population, level, rng).reshape(len(person), -1, *shape[1:])
