"""A `BoundModel` from formulas and frozen covariates, with default priors in the data's units."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.sparse.csgraph import connected_components

from sociallearn.regression import columns as design
from sociallearn.regression.bound_model import (
    CENTRED,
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
from sociallearn.regression.columns import CentredColumn, Column
from sociallearn.regression.covariates import Covariates, label
from sociallearn.regression.formula import INTERCEPT, Formula, Term, Varying
from sociallearn.regression.priors import Prior, PriorBook, default
from sociallearn.regression.standardising import as_written, standardise
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError, blaming

MOST_LEVELS = 200  # of a monotonic term or a Gaussian process


class Regression(NamedTuple):
    """What is asked of one parameter."""

    link: str
    formula: Formula | float
    unit: float = 1.0  # the size of the parameter on its standard scale
    centre: float = 0.0  # of its default prior, on that scale
    width: float = 1.0


def bind(
    regressions: Mapping[str, Regression],
    priors: Mapping[str, str],
    covariates: Covariates,
    individual: Ints | None,
    reshapes_varying: bool = True,
) -> BoundModel:
    """`individual` says whose each row is. Without it, the groupings' names must tell.

    Unless it `reshapes_varying`, varying terms are neither centred nor split by condition.
    """
    binder = _Binder(covariates, PriorBook(priors), individual, reshapes_varying)
    parameters = {}
    for name, regression in regressions.items():
        with blaming(f"In the formula for {name}"):
            parameters[name] = binder.parameter(name, regression)
    groupings = {":".join(key): binder.grouping(key) for key in binder.varying}
    binder.book.refuse_unused()
    return BoundModel(
        parameters, binder.quantities, binder.priors, binder.centring, groupings, covariates
    )


class _Bar(NamedTuple):
    """The varying terms of one bracket of a formula, for one predictor."""

    parameter: str
    names: list[str]  # as the quantities are called
    columns: list[Column | CentredColumn]
    priors: list[Prior]
    uncentring: Floats
    block: Hashable  # bars with the same one are correlated; None if even its own terms are not
    predictor: Predictor


@dataclass
class _Binder:
    covariates: Covariates
    book: PriorBook
    individual: Ints | None
    reshapes_varying: bool
    quantities: list[Quantity] = field(default_factory=list)
    priors: dict[int, Prior] = field(default_factory=dict)
    centring: list[tuple[int, int, float]] = field(default_factory=list)
    varying: dict[Term, list[_Bar]] = field(default_factory=dict)

    def parameter(self, name: str, regression: Regression) -> ParameterModel:
        link, formula, unit, centre, width = regression
        if not isinstance(formula, Formula):
            return ParameterModel("identity", [], [], fixed=formula)
        # A change of units shifts a log and stretches anything else.
        origin, scale = (math.log(unit) + centre, 1.0) if link == "log" else (centre * unit, unit)
        ends = ("first", "last") if formula.monotonic else ("",)
        predictors = [self._predictor(name, formula, end, origin, scale, width) for end in ends]
        monotonic = None
        if formula.monotonic:
            prior = self.book.find(["steps", name], default("Dirichlet", concentration=2))
            monotonic = MonotonicTerm(
                self._levels("progress", name, "", formula.monotonic[0]), prior
            )
        return ParameterModel(link, predictors, formula.covariates, 0.0, monotonic, unit)

    def _predictor(
        self, parameter: str, formula: Formula, end: str, origin: float, scale: float, width: float
    ) -> Predictor:
        columns = design.expand(formula.terms, self.covariates)
        design.refuse_aliases(columns, self.covariates.rows)
        predictor = Predictor(self._effects(parameter, columns, end, origin, scale, width), [], [])
        for varying in formula.varying:
            bar = self._bar(parameter, self._by_condition(varying), end, scale, predictor)
            self.varying.setdefault(varying.grouping, []).append(bar)
        partner = predictor.effects[0][1] if INTERCEPT in formula.terms else None
        for x in formula.gp:
            predictor.processes.append(self._process(parameter, end, x, partner, scale))
            partner = None  # only one process can take the intercept over
        return predictor

    def _effects(
        self,
        parameter: str,
        columns: Sequence[Column],
        end: str,
        origin: float,
        scale: float,
        width: float,
    ) -> list[tuple[Column, int]]:
        """A default prior is on the effect given the later ones; a stated one is not."""
        if not columns:
            return []
        standard, first = standardise(columns, self.covariates), len(self.quantities)
        for place, column in enumerate(columns):
            term = _term_name(end, column)
            mean, sd = origin * standard.level[place], scale * standard.scale[place]
            sd *= width if standard.level[place] else 1.0
            prior = self.book.find([parameter, term], default("Normal", mean=mean, sd=sd))
            self._add(Quantity("effect", parameter, term), prior)
        for place, later in np.argwhere(np.triu(standard.mixing, 1))[::-1].tolist():
            if self.priors[first + place].is_default:
                self.centring.append((first + place, first + later, standard.mixing[place, later]))
        return [(column, first + place) for place, column in enumerate(columns)]

    def _by_condition(self, varying: Varying) -> Varying:
        """No level has both an intercept and a difference between conditions if it is in only one
        of them. The data then show an SD for each condition, so that is how the terms are coded."""
        rows, variables = self.covariates.rows, self.covariates.variables
        categories = [
            each[0] for each in varying.terms if len(each) == 1 and variables[each[0]].levels
        ]
        if not (categories and self.reshapes_varying and self.individual is not None):
            return varying
        level = design.group_levels(varying.grouping, rows)[0]
        if not nesting(level, rows[categories[0]].cat.codes.to_numpy())[0]:
            return varying
        return replace(varying, terms=tuple(each for each in varying.terms if each != INTERCEPT))

    def _bar(
        self, parameter: str, varying: Varying, end: str, scale: float, predictor: Predictor
    ) -> _Bar:
        grouping, columns = (
            ":".join(varying.grouping),
            design.expand(varying.terms, self.covariates),
        )
        names = [_term_name(end, column) for column in columns]

        def priors(scales: Floats) -> list[Prior]:
            return [
                self.book.find(
                    ["sd", grouping, parameter, name],
                    default("Exponential", rate=1 / (scale * each)),
                )
                for name, each in zip(names, scales, strict=True)
            ]

        mixing, scales, _ = as_written(columns, self.covariates)
        stated = not all(each.is_default for each in [*priors(scales), self._correlation(grouping)])
        if self.reshapes_varying and varying.block is not None and not stated and len(columns) > 1:
            design.refuse_aliases(columns, self.covariates.rows)
            mixing, scales = _centred(columns, self.covariates)
        uncentring = np.linalg.inv(mixing).astype(float)
        block = varying.block and (parameter, varying.block)
        return _Bar(
            parameter,
            [
                name + CENTRED * bool(np.count_nonzero(row) > 1)
                for name, row in zip(names, mixing, strict=True)
            ],
            [_combined(columns, weights) for weights in uncentring.T],
            priors(scales),
            uncentring,
            block,
            predictor,
        )

    def _correlation(self, grouping: str) -> Prior:
        return self.book.find(["correlation", grouping], default("LKJ", eta=4))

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
        variable = self.covariates.variables[factor]
        if variable.levels is not None:
            raise InputError(f"gp() and monotonic() need numbers, but {factor} holds categories.")
        # Through their labels, so that 0.3 and 0.1 + 0.2 are one level.
        found = self.covariates.rows[factor].dropna().unique().tolist()
        values = np.unique([float(label(each)) for each in found])
        if len(values) > MOST_LEVELS:
            raise InputError(
                f"{factor} has {len(values):,} different values, and gp() and monotonic() take at "
                f"most {MOST_LEVELS}. Round it in [data.columns]."
            )
        levels = Levels(factor, values, len(self.quantities), variable.mean)
        for value in values[kind == "progress" :]:
            self._add(Quantity(kind, parameter, f"{end and end + ':'}{factor}[{label(value)}]"))
        return levels

    def grouping(self, factors: Term) -> Grouping:
        name, first, bars = ":".join(factors), len(self.quantities), self.varying[factors]
        level, labels = design.group_levels(factors, self.covariates.rows)
        terms = [(bar, place) for bar in bars for place in range(len(bar.names))]
        prior = self._correlation(name)
        members = (
            self._correlated(terms, level)
            if prior.family != "none"
            else [[n] for n in range(len(terms))]
        )
        order = [term for block in members for term in block]
        for row, (bar, place) in enumerate(terms[term] for term in order):
            quantity = Quantity("sd", bar.parameter, bar.names[place], name)
            if quantity.uncentred in [each.uncentred for each in self.quantities[first:]]:
                raise InputError(
                    f"In the formula for {bar.parameter}: {quantity.uncentred.term} varies by "
                    f"{name} twice."
                )
            self._add(quantity, bar.priors[place])
            bar.predictor.varying.append((bar.columns[place], name, row))
        ends = np.cumsum([0, *map(len, members)]).tolist()
        uncentring = block_diag(*(bar.uncentring for bar in bars))[np.ix_(order, order)]
        blocks = [self._block(range(*each), first, prior) for each in pairwise(ends)]
        return Grouping(
            factors,
            list(dict.fromkeys(labels)),
            range(first, first + len(order)),
            blocks,
            self.book.find(["varying", name], default("Normal")),
            uncentring,
            *self._nesting(factors, level),
        )

    def _correlated(self, terms: list[tuple[_Bar, int]], level: Ints) -> list[list[int]]:
        """The terms of each block. Those that no level shares, such as the conditions of a
        between-individual design, have no correlation to estimate."""
        keys = [bar.block for bar, _ in terms]
        linked = np.array([[one is not None and one == other for other in keys] for one in keys])
        if self.reshapes_varying:
            linked &= design.share_a_level(
                [bar.columns[n] for bar, n in terms], self.covariates.rows, level
            )
        component = connected_components(linked, directed=False)[1]
        blocks = [np.flatnonzero(component == each).tolist() for each in dict.fromkeys(component)]
        return sorted(blocks, key=lambda block: keys[block[0]] is None)

    def _block(self, rows: range, first_sd: int, prior: Prior) -> Block:
        block, sds = Block(rows, len(self.quantities), prior), self.quantities[first_sd + rows[0] :]
        for later, earlier in zip(*np.tril_indices(len(rows), -1), strict=True):
            one, other = sds[earlier], sds[later]
            self._add(
                one._replace(kind="correlation", parameter2=other.parameter, term2=other.term)
            )
        return block

    def _nesting(self, factors: Term, level: Ints) -> tuple[bool, bool]:
        if self.individual is None:
            return "individual" in factors, factors == ("individual",)
        return nesting(level, self.individual)

    def _add(self, quantity: Quantity, prior: Prior | None = None) -> None:
        self.quantities.append(quantity)
        if prior:
            self.priors[len(self.quantities) - 1] = prior


def nesting(level: Ints, individual: Ints) -> tuple[bool, bool]:
    """Whether each level belongs to one individual, and whether the levels are individuals."""
    owner = np.empty(level.max() + 1, np.int64)
    owner[level] = individual
    within = bool((owner[level] == individual).all())
    return within, within and len(owner) == individual.max() + 1


def _centred(columns: Sequence[Column], covariates: Covariates) -> tuple[Floats, Floats]:
    """Where each level of a category stands in for the intercept, the levels stay apart."""
    mixing, scales, _ = standardise(columns, covariates)
    levels = [all(part.level is not None for part in each.parts) for each in columns]
    if not columns[0].parts:
        return mixing, scales
    if not any(levels) or levels != sorted(levels, reverse=True):
        return as_written(columns, covariates)[:2]
    count = sum(levels)
    mixing[:count] = np.linalg.solve(mixing[:count, :count], mixing[:count]).round(12)
    scales[:count] = 1.0
    return mixing, scales


def _combined(columns: Sequence[Column], weights: Floats) -> Column | CentredColumn:
    pairs = tuple((each, weight) for each, weight in zip(columns, weights, strict=True) if weight)
    return CentredColumn(pairs) if len(pairs) > 1 else pairs[0][0]


def _term_name(end: str, column: Column) -> str:
    return f"{end}:{column.name}" if end and column.parts else end or column.name
