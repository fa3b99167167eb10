"""A model that has met its data: its quantities, and how they make each parameter on each row.

All of them lie in one parameter vector, in the user's own units. The population's come first, one
for each `Quantity`. Each grouping's varying effects follow, as a (terms, levels) matrix.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sociallearn.regression.columns import CentredColumn, Column, group_levels
from sociallearn.regression.covariates import Covariates
from sociallearn.regression.formula import Term
from sociallearn.regression.parameters import LINKS
from sociallearn.regression.priors import Prior
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import unknown

LEVEL_TERMS = ("Intercept", "first", "last")  # the terms that give a level rather than a change
CENTRED = " (centred)"  # marks a varying term that is taken at the mean of the slopes' covariates


class Quantity(NamedTuple):
    kind: str  # effect, sd, correlation, progress, gp or offset
    parameter: str
    term: str
    grouping: str = ""
    parameter2: str = ""
    term2: str = ""
    cell: str = ""  # the levels of the categories at which a typical value or a contrast is taken

    @property
    def full_term(self) -> str:
        if self.cell and self.term == "Intercept":
            return self.cell
        return ":".join(filter(None, (self.term, self.cell)))

    @property
    def name(self) -> str:
        name = ".".join(filter(None, (self.grouping, self.parameter, self.full_term)))
        return f"{name}, {self.parameter2}.{self.term2}" if self.parameter2 else name

    @property
    def uncentred(self) -> "Quantity":
        return self._replace(
            term=self.term.removesuffix(CENTRED), term2=self.term2.removesuffix(CENTRED)
        )


@dataclass(frozen=True, eq=False)
class Levels:
    """The sorted values of a covariate, each with an unknown of its own from `first` on."""

    factor: str
    values: Floats
    first: int
    mean: float  # stands in where the covariate has no value

    def nearest(self, table: pd.DataFrame) -> Ints:
        between = (self.values[1:] + self.values[:-1]) / 2
        return np.searchsorted(between, np.asarray(table[self.factor].fillna(self.mean), float))


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """Covariance η²·exp(−ρ²·distance²) + s²·I. The three logs start at `settings`."""

    levels: Levels
    settings: int
    intercept: int | None  # the effect that they trade off against
    origin: float  # where offset + intercept is expected, give or take `scale`
    scale: float


@dataclass(frozen=True, eq=False)
class MonotonicTerm:
    """How far a monotonic term has come at each level but the first."""

    levels: Levels
    prior: Prior

    def loading(self, table: pd.DataFrame) -> "Loading":
        level = self.levels.nearest(table)
        return Loading((level > 0).astype(float), self.levels.first + np.maximum(level - 1, 0))


@dataclass(frozen=True)
class Block:
    """Varying terms of one grouping that are correlated with each other and with no others."""

    terms: range  # rows of the grouping's matrix; their SDs are adjacent too
    first_correlation: int  # the lower triangle, row by row
    correlation: Prior

    def correlations(self, population: Floats) -> Floats:
        """(draws, terms, terms)"""
        matrix = np.tile(np.eye(len(self.terms)), (len(population), 1, 1))
        rows, columns = np.tril_indices(len(self.terms), -1)
        pairs = population[:, self.first_correlation :][:, : len(rows)]
        matrix[:, rows, columns] = matrix[:, columns, rows] = pairs
        return matrix


@dataclass(frozen=True, eq=False)
class Grouping:
    factors: Term
    labels: list[str]
    sds: range
    blocks: list[Block]
    distribution: Prior
    uncentring: Floats  # (terms, terms): turns the effects into those of the terms as written
    within_individuals: bool  # each level belongs to one individual
    is_individual: bool  # and each individual has one level

    def level_of(self, table: pd.DataFrame) -> Ints:
        codes, labels = group_levels(self.factors, table)
        place = {label: index for index, label in enumerate(self.labels)}
        for label in filter(lambda each: each not in place, labels):
            raise unknown("level", label, self.labels, ":".join(self.factors))
        return np.array([place[label] for label in labels])[codes]


class Loading(NamedTuple):
    """`weight` times an unknown, or times that row of a grouping's varying effects."""

    weight: Floats
    unknown: Any
    grouping: str = ""


@dataclass(frozen=True, eq=False)
class Predictor:
    effects: list[tuple[Column, int]]
    varying: list[tuple[Column | CentredColumn, str, int]]
    processes: list[GaussianProcess]

    def loadings(self, table: pd.DataFrame) -> Iterator[Loading]:
        for column, index in self.effects:
            yield Loading(column.values(table), index)
        for varying, grouping, row in self.varying:
            yield Loading(varying.values(table), row, grouping)
        for process in self.processes:
            yield Loading(np.ones(len(table)), process.levels.first + process.levels.nearest(table))


@dataclass(frozen=True, eq=False)
class ParameterModel:
    """How one parameter is made: fixed, from one predictor, or moving between two."""

    link: str
    predictors: list[Predictor]
    covariates: list[str]
    fixed: float = 0.0
    monotonic: MonotonicTerm | None = None
    unit: float = 1.0  # its size on the standard scale

    @property
    def time_covariates(self) -> dict[str, Floats]:
        """The levels of each covariate in gp() or monotonic()."""
        levels = [process.levels for each in self.predictors for process in each.processes]
        levels += [self.monotonic.levels] if self.monotonic else []
        return {each.factor: each.values for each in levels}

    @property
    def groupings(self) -> set[str]:
        return {name for each in self.predictors for _, name, _ in each.varying}

    def natural(self, table: pd.DataFrame, contribution: Callable[[Loading], Any]) -> Any:
        """The parameter on each row, given what each loading adds on the link scale."""
        if not self.predictors:
            return np.float64(self.fixed)
        first, *last = (
            LINKS[self.link].inverse(sum(map(contribution, predictor.loadings(table))))
            for predictor in self.predictors
        )
        if self.monotonic is None:
            return first
        return self.blend(first, last[0], contribution(self.monotonic.loading(table)))

    @staticmethod
    def blend(first: Any, last: Any, progress: Any) -> Any:
        return first + (last - first) * progress


@dataclass(frozen=True, eq=False)
class BoundModel:
    parameters: Mapping[str, ParameterModel]
    quantities: list[Quantity]
    priors: Mapping[int, Prior]  # of effects, SDs and the settings of Gaussian processes
    # In order, (effect, other, x): the effect's prior is on itself plus x times the other. That
    # puts an intercept's at the covariates' means.
    centring: list[tuple[int, int, float]]
    groupings: Mapping[str, Grouping]
    covariates: Covariates

    @cached_property
    def varying_slices(self) -> dict[str, slice]:
        sizes = [len(each.sds) * len(each.labels) for each in self.groupings.values()]
        ends = np.cumsum([len(self.quantities), *sizes]).tolist()
        return dict(zip(self.groupings, map(slice, ends, ends[1:]), strict=True))

    @cached_property
    def size(self) -> int:
        return max(
            [len(self.quantities), *(int(each.stop) for each in self.varying_slices.values())]
        )

    @property
    def processes(self) -> list[GaussianProcess]:
        predictors = (each for submodel in self.parameters.values() for each in submodel.predictors)
        return [process for predictor in predictors for process in predictor.processes]

    @property
    def monotonic_terms(self) -> list[MonotonicTerm]:
        return [submodel.monotonic for submodel in self.parameters.values() if submodel.monotonic]

    @property
    def factors(self) -> list[str]:
        """Of every formula, groupings aside."""
        return list(dict.fromkeys(x for each in self.parameters.values() for x in each.covariates))

    @property
    def columns(self) -> list[str]:
        """The factors and all that they are made from. With lag() that includes the trial."""
        names = self.covariates.ancestry(self.factors)
        return names + ["trial"] * any(map(self.covariates.lookback, names))

    def varies_by_individual(self, parameter: str) -> bool:
        names = self.parameters[parameter].groupings
        return any(self.groupings[name].within_individuals for name in names)

    def indices(self, *kinds: str) -> list[int]:
        return [index for index, each in enumerate(self.quantities) if each.kind in kinds]

    def varying_effects(self, values: NDArray[Any], grouping: str) -> NDArray[Any]:
        """(..., terms, levels)"""
        shape = (*values.shape[:-1], len(self.groupings[grouping].sds), -1)
        return values[..., self.varying_slices[grouping]].reshape(shape)

    def varying_index(self, loading: Loading, level: Ints) -> Ints:
        levels = len(self.groupings[loading.grouping].labels)
        index: Ints = self.varying_slices[loading.grouping].start + loading.unknown * levels + level
        return index

    def natural(
        self, parameter: str, table: pd.DataFrame, values: Floats, levels: Mapping[str, Ints]
    ) -> Floats:
        """(draws, rows). Groupings that `levels` leaves out have their effects at zero."""

        def contribution(loading: Loading) -> Any:
            index = loading.unknown
            if loading.grouping in levels:
                index = self.varying_index(loading, levels[loading.grouping])
            elif loading.grouping:
                return 0.0
            return loading.weight * values[:, np.atleast_1d(index)]

        natural = self.parameters[parameter].natural(table, contribution)
        return np.broadcast_to(natural, (len(values), len(table)))
