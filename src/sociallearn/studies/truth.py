"""The true value of each quantity that a model estimates from simulated agents."""

import math
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from sociallearn.models.specification import Specification
from sociallearn.regression.bound_model import BoundModel, Quantity
from sociallearn.regression.parameters import LINKS
from sociallearn.results.derived import reported, with_setting
from sociallearn.simulation.agents import Population


class Truth:
    """Of one population, in the terms of a fitted model. NaN where there is no counterpart."""

    def __init__(
        self, population: Population, specification: Specification, fitted: BoundModel
    ) -> None:
        # Typical values stand at the covariates' means, which must be those of the fitted data.
        typical = population.bound.typical.copy()
        for name in typical.columns.intersection(fitted.typical.columns):
            typical[name] = fitted.typical[name]
        self._own = replace(population.bound, typical=typical)
        self._fitted, self._contrasts = fitted, specification.contrasts
        self._draws = population.draws
        plain = population.specification.model_copy(update={"contrasts": {}})
        self._stated = reported(plain, self._own, pd.DataFrame(), population.draws)

    def of(self, quantity: Quantity) -> float:
        kind, name = quantity.kind, quantity.parameter
        submodel = self._own.parameters.get(name)
        if submodel is None:
            return math.nan
        if kind == "contrast":
            one, other = (self._at(name, each.items()) for each in self._contrasts[quantity.term])
            return one - other
        if kind == "typical" and not submodel.covariates:
            return self._at(name, ())
        if kind != "typical" and not self._nested(name):
            return math.nan
        if quantity in self._stated:
            return float(self._stated[quantity][0])
        return self._left_out(quantity)

    def _left_out(self, quantity: Quantity) -> float:
        """The agents have no such term."""
        name = quantity.parameter
        if quantity.kind == "sd":
            return 0.0
        intercept = Quantity("effect", name, "Intercept")
        if quantity.kind != "effect" or intercept not in self._fitted.quantities:
            return math.nan
        if quantity != intercept:
            return 0.0
        link, submodel = LINKS[self._fitted.parameters[name].link], self._own.parameters[name]
        inside = not submodel.predictors and link.lowest < submodel.fixed < link.highest
        return float(link.forward(submodel.fixed)) if inside else math.nan

    def _at(self, parameter: str, setting: Iterable[tuple[str, float | str]]) -> float:
        own = self._own
        row = with_setting(own, own.typical, {k: v for k, v in setting if k in own.typical})
        return float(own.natural(parameter, row, self._draws, {})[0, 0])

    def _nested(self, parameter: str) -> bool:
        """Whether the fitted formula can express the agents', so that its terms mean the same."""
        own, fitted = self._own.parameters[parameter], self._fitted.parameters[parameter]
        terms = (self._own.quantities[n] for n in self._own.indices("effect", "offset", "progress"))
        return (not own.predictors or own.link == fitted.link) and all(
            each in self._fitted.quantities for each in terms if each.parameter == parameter
        )
