"""The estimates that validation is about: those of the parameters of social rules."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.inference.short_run import ShortRun
from sociallearn.regression.bound_model import LEVEL_TERMS, Quantity
from sociallearn.regression.parameters import LINKS
from sociallearn.results.applied_model import AppliedModel
from sociallearn.results.predictions import Predictions
from sociallearn.results.quantities import reported
from sociallearn.results.validation.finding import Row
from sociallearn.support.arrays import Floats

Estimates = dict[str, Floats]  # draws by label
Record = dict[str, Any]  # of a short fit, fit for JSON: its "draws", and whether they "settled"

_NOTHING = 1e-100  # not 0, which a rule may divide by


class Estimand(NamedTuple):
    parameter: str
    quantities: list[Quantity]  # several are averaged: the levels of a Gaussian process

    @property
    def is_typical(self) -> bool:
        return self.quantities[0].kind == "typical"


class SocialEstimates:
    """Any draws of a model's population, as its social typical values, slopes and contrasts."""

    def __init__(self, model: AppliedModel, data: Choices, predictions: Predictions) -> None:
        self.model, self.data, self._predictions = model, data, predictions
        self._social = model.specification.model.social_parameters

    def of(self, population: Floats) -> Estimates:
        found = self._reported(population)
        return {
            label: np.mean([found[each] for each in estimand.quantities], axis=0)
            for label, estimand in self.estimands.items()
        }

    def rows(self, population: Floats, interval: float, verdict: str = "") -> list[Row]:
        return [Row.of(*each, interval, verdict) for each in self.of(population).items()]

    def record(self, run: ShortRun) -> Record:
        draws = {label: each.tolist() for label, each in self.of(run.draws.pooled).items()}
        return {"draws": draws, "settled": run.settled}

    def watched(self, population: Floats) -> Floats:
        """(draws, estimates) of those that a verdict rests on."""
        found = self.of(population)
        labels = [label for each in self.strengths.values() for label in each]
        return np.column_stack([found[label] for label in labels or found])

    def on_link_scale(self, label: str, draws: Floats) -> Floats:
        estimand = self.estimands[label]
        if not estimand.is_typical:
            return draws
        link = LINKS[self.model.bound.parameters[estimand.parameter].link]
        inside = np.clip(draws, link.lowest + 1e-300, link.highest - 1e-15)
        return np.asarray(link.forward(inside))

    @cached_property
    def estimands(self) -> dict[str, Estimand]:
        bound, found = self.model.bound, dict[str, Estimand]()
        every = self._reported(np.zeros((1, len(bound.quantities))))
        for name in self._social:
            own = [each for each in every if each.parameter == name]
            # Without an intercept, a category's effect is its typical value over again.
            has_level = any(each.kind == "effect" and each.term in LEVEL_TERMS for each in own)
            cells = {each.cell for each in own if not has_level}
            for quantity in own:
                if quantity.term not in cells and (label := self._label(quantity)):
                    found.setdefault(label, Estimand(name, [])).quantities.append(quantity)
        return found

    @cached_property
    def strengths(self) -> dict[str, list[str]]:
        """The labels of the typical values of each parameter that says how much others matter.

        Such a parameter still acts when all other social ones are 0, as the social weight does and
        conformity does not. That is found from the likelihood, so it holds for any rule.
        """
        typical: dict[str, list[str]] = {}
        for label, estimand in self.estimands.items():
            if estimand.is_typical:
                typical.setdefault(estimand.parameter, []).append(label)
        return {name: labels for name, labels in typical.items() if self._acts_alone(name)}

    def _acts_alone(self, parameter: str) -> bool:
        bound = self.model.bound
        off = {
            name: replace(bound.parameters[name], predictors=[], monotonic=None, fixed=_NOTHING)
            for name in self._social
            if name != parameter
        }
        alone = replace(self.model, bound=replace(bound, parameters={**bound.parameters, **off}))
        return not off or bool(alone.likelihood(self.data).informed()[parameter].any())

    def _reported(self, population: Floats) -> dict[Quantity, Floats]:
        return reported(self._predictions, self.model.specification.contrasts, population)

    def _label(self, quantity: Quantity) -> str:
        """Empty for a quantity that is not checked."""
        name, submodel = quantity.parameter, self.model.bound.parameters[quantity.parameter]
        is_level = quantity.term in LEVEL_TERMS
        if quantity.kind == "contrast":
            return f"{name}, {quantity.full_term}"
        if quantity.kind == "effect":
            return "" if is_level else quantity.name
        if quantity.kind != "typical":
            return ""
        if submodel.time_covariates and not submodel.monotonic:
            # A process trades off against its intercept, which then says little by itself.
            return "" if is_level else ", ".join(filter(None, (name, quantity.cell)))
        return f"{name}, {quantity.full_term}".removesuffix(", Intercept") if is_level else ""
