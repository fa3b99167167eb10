"""The true value of each quantity that a model estimates from simulated agents."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd

from sociallearn.models.specification import Specification
from sociallearn.regression.bound_model import BoundModel, Quantity
from sociallearn.regression.columns import design_matrix
from sociallearn.regression.covariates import Covariates
from sociallearn.regression.parameters import LINKS
from sociallearn.results.predictions import Predictions
from sociallearn.results.quantities import contrast_cells, reported
from sociallearn.simulation.population import Population
from sociallearn.support.arrays import Floats


class Truth:
    """Of one population, in the terms of a fitted model. NaN where there is no counterpart."""

    def __init__(
        self, population: Population, specification: Specification, fitted: BoundModel
    ) -> None:
        own, theirs = population.bound.covariates, fitted.covariates.variables
        # scale(x) was frozen on other rows for the fit than for the agents, so it is not shared.
        self._shared = [
            name
            for name, each in own.variables.items()
            if name in theirs
            and (not each.definition or theirs[name].definition in ("", each.definition))
        ]
        # Typical values stand at the covariates' means, which must be those of the fitted data.
        means = {
            name: replace(own.variables[name], mean=theirs[name].mean) for name in self._shared
        }
        covariates = Covariates({**own.variables, **means}, own.rows)
        self._own = replace(population.bound, covariates=covariates)
        self._fitted, self._contrasts = fitted, specification.contrasts
        self._draws = population.draws[:1]
        self._stated = reported(Predictions(self._own), {}, self._draws)
        self._effects = {name: self._restated_effects(name) for name in fitted.parameters}

    def of(self, quantity: Quantity) -> float:
        kind, name = quantity.kind, quantity.parameter
        submodel = self._own.parameters.get(name)
        if submodel is None:
            return math.nan
        if kind == "contrast":
            return self._contrast(quantity)
        if kind == "typical" and not submodel.covariates:
            return float(self._at(name, pd.DataFrame(index=[0]))[0])
        if kind == "typical":
            found = self._stated.get(quantity, self._stated.get(quantity._replace(cell="")))
            return math.nan if found is None else float(found[0])
        if (effects := self._effects[name]) is None:
            return math.nan
        if kind == "effect":
            return effects[quantity]
        if not all(map(self._same_terms, filter(None, (name, quantity.parameter2)))):
            return math.nan
        if quantity in self._stated:
            return float(self._stated[quantity][0])
        # A term that the fit lacks would hand its variation to those that the fit has.
        own, fitted = self._varying_terms(name)
        return 0.0 if kind == "sd" and own <= fitted else math.nan

    def _contrast(self, quantity: Quantity) -> float:
        name, settings = quantity.parameter, self._contrasts[quantity.term]
        sides = contrast_cells(Predictions(self._fitted), *settings)[name]
        if quantity.cell not in sides[0].names:
            return math.nan
        one, other = (self._at(name, each.settings) for each in sides)
        return float((one - other)[sides[0].names.index(quantity.cell)])

    def _at(self, parameter: str, settings: pd.DataFrame) -> Floats:
        """NaN if the agents do not know a derived setting by the same meaning."""
        fitted, own = self._fitted.covariates, self._own.covariates
        for name in (name for name in settings if name not in self._shared):
            if set(fitted.same_trial([name])) & set(own.variables):
                return np.full(len(settings), math.nan)
        known = settings[[name for name in settings if name in self._shared]]
        return np.asarray(Predictions(self._own).draws(parameter, known, self._draws, {})[0])

    def _restated_effects(self, parameter: str) -> dict[Quantity, float] | None:
        """The fitted effects that make the agents' linear predictor, if any do."""
        own, fitted = self._own.parameters.get(parameter), self._fitted.parameters[parameter]
        if own is None or not fitted.predictors or not self._same_shape(parameter):
            return None
        rows, covariates = self._fitted.covariates.rows, self._own.covariates
        needed = covariates.ancestry(own.covariates, given=self._shared)
        if any(
            n not in self._shared
            and (covariates.variables[n].lag or not covariates.variables[n].sources)
            for n in needed
        ):
            return None
        own_rows = covariates.on(rows[self._shared], None, own.covariates)
        found: dict[Quantity, float] = {}
        for place, predictor in enumerate(fitted.predictors):
            if own.predictors:
                effects = own.predictors[min(place, len(own.predictors) - 1)].effects
                weights = self._draws[0, [index for _, index in effects]]
                linear = design_matrix([column for column, _ in effects], own_rows) @ weights
            elif LINKS[fitted.link].lowest < own.fixed < LINKS[fitted.link].highest:
                linear = np.full(len(rows), LINKS[fitted.link].forward(own.fixed))
            else:
                return None
            matrix = design_matrix([column for column, _ in predictor.effects], rows)
            values = np.linalg.lstsq(matrix, linear)[0]
            if not np.allclose(matrix @ values, linear, atol=1e-7):
                return None
            quantities = (self._fitted.quantities[index] for _, index in predictor.effects)
            found |= dict(zip(quantities, values.round(12).tolist(), strict=True))
        return found

    def _same_shape(self, parameter: str) -> bool:
        """Whether the fit has the agents' link, and their monotonic and Gaussian-process terms."""
        own, fitted = self._own.parameters[parameter], self._fitted.parameters[parameter]
        terms = (self._own.quantities[n] for n in self._own.indices("offset", "progress"))
        return (not own.predictors or own.link == fitted.link) and all(
            each in self._fitted.quantities for each in terms if each.parameter == parameter
        )

    def _varying_terms(self, parameter: str) -> list[set[Quantity]]:
        """The agents', and the fit's."""
        sds = (
            [each.quantities[n] for n in each.indices("sd")] for each in (self._own, self._fitted)
        )
        return [{sd.uncentred for sd in each if sd.parameter == parameter} for each in sds]

    def _same_terms(self, parameter: str) -> bool:
        """Whether the varying terms that the fit shares with the agents mean the same."""
        own, fitted = self._varying_terms(parameter)
        slopes = {each for each in own if each.term != "Intercept"}
        unshared = set(self._own.covariates.variables) - set(self._shared)
        return parameter in self._own.parameters and not any(
            name in each.term for each in slopes & fitted for name in unshared
        )
