"""A `BoundModel` from a specification and a table, with default priors in the data's units."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.models.specification import Specification
from sociallearn.regression import columns as design
from sociallearn.regression.bound_model import (
    Block,
    BoundModel,
    GaussianProcess,
    Grouping,
    Levels,
    MonotonicTerm,
    ParameterModel,
    Predictor,
    Quantity,
)
from sociallearn.regression.columns import Column
from sociallearn.regression.formula import INTERCEPT, Formula, Term
from sociallearn.regression.parameters import Parameter
from sociallearn.regression.priors import Prior, PriorBook, default
from sociallearn.support.errors import InputError

MOST_LEVELS = 200  # of a monotonic term or a Gaussian process


def bind(
    specification: Specification,
    data: Choices | pd.DataFrame,
    units: Mapping[str, float],
) -> BoundModel:
    """`data` are choices, or a design's trials. `units` gives the standard scale of payoffs, cues
    and attributes."""
    table, choices = (data.table, data) if isinstance(data, Choices) else (data, None)
    binder = _Binder(table, PriorBook(specification.priors), units, choices)
    parameters = {}
    for parameter in specification.model.parameters:
        formula = specification.formula(parameter)
        try:
            parameters[parameter.name] = binder.submodel(
                parameter, specification.link(parameter), formula
            )
        except InputError as error:
            raise InputError(f"In the formula for {parameter.name}: {error}") from None
    return binder.finish(parameters)


@dataclass
class _VaryingTerm:
    parameter: str
    term: str
    column: Column
    scale: float
    correlated: bool
    predictor: Predictor


@dataclass
class _Binder:
    table: pd.DataFrame
    book: PriorBook
    units: Mapping[str, float]
    choices: Choices | None
    quantities: list[Quantity] = field(default_factory=list)
    priors: dict[int, Prior] = field(default_factory=dict)
    centring: list[tuple[int, int, float]] = field(default_factory=list)
    varying: dict[Term, list[_VaryingTerm]] = field(default_factory=dict)
    sources: dict[str, list[str]] = field(default_factory=dict)
    typical: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(index=[0]))

    def submodel(self, parameter: Parameter, link: str, formula: Formula | float) -> ParameterModel:
        if not isinstance(formula, Formula):
            return ParameterModel("identity", [], [], fixed=formula)
        inside = {name: design.columns_inside(name, self.table) for name in formula.covariates}
        self.sources |= {name: columns for name, columns in inside.items() if columns}
        for factor in [*chain(*inside.values()), *formula.covariates]:
            values = self._usable(factor, may_be_constant=factor not in inside)
            self.typical[factor] = (
                values.mean()
                if design.is_numeric(values)
                else pd.Categorical(design.levels_of(values)[:1])
            )
            if inside.get(factor) and design.is_numeric(values):
                # log(x) is typical at the log of the mean of x, so that x and its calls agree.
                self.typical[factor] = design.read_factor(factor, self.typical.drop(columns=factor))
        for varying in formula.varying:
            for factor in varying.grouping if varying.grouping not in self.varying else ():
                self._usable(factor, may_be_constant=self.choices is None)
        unit = self.units.get(parameter.unit or "", 1.0) ** parameter.power
        # A change of units shifts a log and stretches anything else.
        origin, scale = (math.log(unit), 1.0) if link == "log" else (0.0, unit)
        ends = ("first", "last") if formula.monotonic else ("",)
        predictors = [self._predictor(parameter.name, formula, end, origin, scale) for end in ends]
        progress = None
        if formula.monotonic:
            prior = self.book.find(["steps", parameter.name], default("Dirichlet", concentration=2))
            progress = MonotonicTerm(
                self._levels("progress", parameter.name, "", formula.monotonic[0]), prior
            )
        return ParameterModel(link, predictors, formula.covariates, monotonic=progress)

    def finish(self, parameters: dict[str, ParameterModel]) -> BoundModel:
        groupings = {
            ":".join(key): self._grouping(key, terms) for key, terms in self.varying.items()
        }
        self.book.refuse_unused()
        return BoundModel(
            parameters,
            self.quantities,
            self.priors,
            self.centring,
            groupings,
            self.typical,
            self.sources,
        )

    def _usable(self, factor: str, may_be_constant: bool = False) -> pd.Series:
        values = design.read_factor(factor, self.table)
        bad = np.flatnonzero(~np.isfinite(values) if design.is_numeric(values) else values.isna())
        if len(bad):
            if self.choices and factor in self.choices.description.get("unreadable", {}):
                raise InputError(self.choices.description["unreadable"][factor])
            row = f"row {self.choices.source_row[bad].min()}" if self.choices else "a trial"
            raise InputError(
                f"{factor} is missing or not finite in {row} ({len(bad):,} in all). Fill it in, "
                "leave those individuals out with fit_only, or list a category in missing_as_level."
            )
        if not may_be_constant and (values == values.iloc[0]).all():
            only = design.label(values.iloc[0])
            raise InputError(
                f"{factor} has the single level {only!r}, so it can have no effect. Remove it."
            )
        return values

    def _predictor(
        self, parameter: str, formula: Formula, end: str, origin: float, scale: float
    ) -> Predictor:
        predictor = Predictor([], [], [])
        columns = design.expand(formula.terms, self.table)
        design.refuse_aliases(columns, self.table)
        for column in columns:
            term = _term_name(end, column)
            # Without an intercept, each level of the first category is one.
            is_level = (
                INTERCEPT not in formula.terms and len(column.parts) == 1 and column.parts[0][1]
            )
            mean = origin if is_level or not column.parts else 0.0
            prior = self.book.find(
                [parameter, term], default("Normal", mean=mean, sd=scale / self._spread(column))
            )
            predictor.effects.append(
                (column, self._add(Quantity("effect", parameter, term), prior))
            )
        if INTERCEPT in formula.terms and self.priors[predictor.effects[0][1]].is_default:
            (_, intercept), *slopes = predictor.effects
            self.centring += [
                (intercept, slope, column.values(self.typical)[0]) for column, slope in slopes
            ]
        for varying in formula.varying:
            self.varying.setdefault(varying.grouping, []).extend(
                _VaryingTerm(
                    parameter,
                    _term_name(end, column),
                    column,
                    scale / self._spread(column),
                    varying.correlated,
                    predictor,
                )
                for column in design.expand(varying.terms, self.table)
            )
        partner = predictor.effects[0][1] if INTERCEPT in formula.terms else None
        for x in formula.gp:
            predictor.processes.append(self._process(parameter, end, x, partner, scale))
            partner = None  # only one process can take the intercept over
        return predictor

    def _spread(self, column: Column) -> float:
        numeric = (factor for factor, level in column.parts if level is None)
        return math.prod(design.spread(design.read_factor(each, self.table)) for each in numeric)

    def _process(
        self, parameter: str, end: str, factor: str, intercept: int | None, scale: float
    ) -> GaussianProcess:
        levels = self._levels("offset", parameter, end, factor)
        first = len(self.quantities)
        variance = 2 * math.log(scale) - 2
        means = {
            "log_eta2": variance,
            "log_rho2": -2 * math.log(levels.values.std()),
            "log_s2": variance,
        }
        for setting, mean in means.items():
            prior = self.book.find(["gp", parameter, setting], default("Normal", mean=mean, sd=1))
            self._add(
                Quantity("gp", parameter, f"{end and end + ':'}gp({factor}).{setting}"), prior
            )
        origin = 0.0 if intercept is None else self.priors[intercept].location
        return GaussianProcess(levels, first, intercept, origin, scale)

    def _levels(self, kind: str, parameter: str, end: str, factor: str) -> Levels:
        column = design.read_factor(factor, self.table)
        if not design.is_numeric(column):
            raise InputError(f"gp() and monotonic() need numbers, but {factor} holds categories.")
        # Through their labels, so that 0.3 and 0.1 + 0.2 are one level.
        values = np.unique([float(design.label(each)) for each in column.unique().tolist()])
        if len(values) > MOST_LEVELS:
            raise InputError(
                f"{factor} has {len(values):,} different values, and gp() and monotonic() take at "
                f"most {MOST_LEVELS}. Round it in [data.columns]."
            )
        levels = Levels(factor, values, len(self.quantities))
        for value in values[kind == "progress" :]:
            self._add(
                Quantity(kind, parameter, f"{end and end + ':'}{factor}[{design.label(value)}]")
            )
        return levels

    def _grouping(self, factors: Term, terms: list[_VaryingTerm]) -> Grouping:
        name = ":".join(factors)
        terms = sorted(terms, key=lambda each: not each.correlated)
        first = len(self.quantities)
        for row, each in enumerate(terms):
            quantity = Quantity("sd", each.parameter, each.term, name)
            if quantity in self.quantities[first:]:
                raise InputError(
                    f"In the formula for {each.parameter}: {each.term} varies by {name} twice."
                )
            parts = ["sd", name, each.parameter, each.term]
            self._add(quantity, self.book.find(parts, default("Exponential", rate=1 / each.scale)))
            each.predictor.varying.append((each.column, name, row))
        prior = self.book.find(["correlation", name], default("LKJ", eta=4))
        together = sum(each.correlated for each in terms) * (prior.family != "none")
        rows = [range(together)] * bool(together) + [
            range(n, n + 1) for n in range(together, len(terms))
        ]
        blocks = [Block(each, len(self.quantities), prior) for each in rows]
        for later, earlier in zip(*np.tril_indices(together, -1), strict=True):
            one, other = terms[earlier], terms[later]
            self._add(
                Quantity("correlation", one.parameter, one.term, name, other.parameter, other.term)
            )
        distribution = self.book.find(["varying", name], default("Normal"))
        labels = list(dict.fromkeys(design.group_levels(factors, self.table)[1]))
        return Grouping(factors, labels, range(first, first + len(terms)), blocks, distribution)

    def _add(self, quantity: Quantity, prior: Prior | None = None) -> int:
        self.quantities.append(quantity)
        if prior:
            self.priors[len(self.quantities) - 1] = prior
        return len(self.quantities) - 1


def _term_name(end: str, column: Column) -> str:
    return f"{end}:{column.name}" if end and column.parts else end or column.name
