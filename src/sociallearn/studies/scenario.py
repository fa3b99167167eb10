"""A study that might be run, and one replicate of it: simulated, then analysed."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.designs import Design
from sociallearn.models.registry import register
from sociallearn.models.rule import Rule
from sociallearn.models.specification import Specification
from sociallearn.results.comparison import compare_fits
from sociallearn.results.fit import FittedModel
from sociallearn.results.fitting import fit_model
from sociallearn.results.summary import describe
from sociallearn.simulation.play import play_design, read_simulated
from sociallearn.simulation.teams import Agents
from sociallearn.studies.checkpoint import digest
from sociallearn.studies.performance import name_of, tails
from sociallearn.studies.truth import Truth
from sociallearn.support.errors import InputError

Json = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Scenario:
    """A study that might be run, and the models that it would be analysed with."""

    label: Mapping[str, Any]  # what sets it apart from the others of a run
    design: Design
    sessions: int
    agents: Agents
    data_keys: Mapping[str, Any]
    models: Mapping[str, Specification]
    values: Mapping[str, float] = field(default_factory=dict)  # those varied in the agents
    notes: Sequence[str] = ()

    @cached_property
    def key(self) -> str:
        """The same in any grid, so that a grid can grow without changing earlier replicates."""
        design = self.design.model_dump(mode="json", exclude_defaults=True)
        values = [{name: float(each) for name, each in self.values.items()}] if self.values else []
        return digest(design, self.sessions, self.label.get("agents"), *values)

    @property
    def own_rules(self) -> list[type[Rule]]:
        """Those that the user registered, which a worker has never heard of."""
        models = [*self.models.values(), *(each.specification for each in self.agents.types)]
        return [rule for each in models for rule in each.model.users_rules]

    def replicate(self, number: int, seed: int, fitting: Mapping[str, Any]) -> "Replicate":
        rng = np.random.default_rng([seed, int(self.key, 16), number])
        data_seed, fit_seed = rng.integers(2**63, size=2).tolist()
        agents = self.agents.one_population(rng)
        return Replicate(
            f"{self.key}-{number}",
            replace(self, agents=agents),
            data_seed,
            {**fitting, "seed": fit_seed},
            self.own_rules,
        )


@dataclass(frozen=True, eq=False)
class Replicate:
    name: str
    scenario: Scenario
    seed: int
    fitting: Mapping[str, Any]
    rules: list[type[Rule]]

    def __call__(self) -> tuple[str, Json]:
        """With one model the result's rows are its estimates; with several, their scores."""
        for rule in self.rules:
            register(rule)
        try:
            data = self.data()
            fits = {name: self._fit(model, data) for name, model in self.scenario.models.items()}
        except InputError as error:  # as when a draw from a prior is too wild to play
            return self.name, {"converged": False, "failed": True, "error": str(error), "rows": []}
        return self.name, {
            "converged": all(fit.converged for fit in fits.values()),
            "failed": any(fit.verdict.failed for fit in fits.values()),
            "error": "",
            "rows": self._estimates(*fits.values()) if len(fits) == 1 else _scores(fits),
        }

    def data(self) -> Choices:
        study = self.scenario
        table = play_design(study.design, study.agents, study.sessions, seed=self.seed)
        return read_simulated(table, **study.data_keys)

    def _fit(self, model: Specification, data: Choices) -> FittedModel:
        fit = fit_model(model, data, progress=False, simulated=True, cores=1, **self.fitting)
        if not fit.complete:
            raise KeyboardInterrupt
        return fit

    def _estimates(self, fit: FittedModel) -> list[Json]:
        draws = np.column_stack([each.ravel() for each in fit.quantities.values()])
        numbers = describe(draws, fit.interval) | tails(draws, fit.interval)
        return [
            {"quantity": name_of(quantity), "kind": quantity.kind, "true": true}
            | {name: float(values[place]) for name, values in numbers.items()}
            for place, (quantity, true) in enumerate(
                zip(fit.quantities, self._true_values(fit), strict=True)
            )
        ]

    def _true_values(self, fit: FittedModel) -> list[float]:
        agents, specification = self.scenario.agents, fit.model.specification
        if len(agents.types) != 1:
            return [math.nan] * len(fit.quantities)
        truth = Truth(agents.types[0], specification, fit.bound)
        rescaled = fit.data.payoff_scale != agents.payoff_scale
        in_other_units = {
            each.name
            for each in specification.model.parameters
            if rescaled and each.unit == "payoff"
        }
        return [
            math.nan if each.parameter in in_other_units else truth.of(each)
            for each in fit.quantities
        ]


def _scores(fits: Mapping[str, FittedModel]) -> list[Json]:
    ranking = compare_fits(fits)[["model", "elpd", "difference", "difference_se"]]
    return list(ranking.to_dict("records"))
