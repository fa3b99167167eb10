"""A study that might be run, and one replicate of it: simulated, then analysed."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.models.rule import Rule
from sociallearn.models.specification import Specification
from sociallearn.results.comparison import compare_fits
from sociallearn.results.fit import FittedModel
from sociallearn.results.fitting import fit_model
from sociallearn.results.kept_data import fingerprint
from sociallearn.results.summary import describe
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.play import play_design, play_replay, read_simulated
from sociallearn.studies.checkpoint import digest
from sociallearn.studies.performance import name_of, tails
from sociallearn.studies.truth import Truth
from sociallearn.studies.workers import Json
from sociallearn.support.errors import InputError

_OF_OTHERS = re.compile(r"seen_|shown_(?!payoff_)|watched\d")


def identity_of(design: Design | Replay) -> Json:
    """All that play on it depends on, in a form that JSON can hold."""
    if isinstance(design, Replay):
        return {"replay": fingerprint(design.data), **design.keys.model_dump(mode="json")}
    return design.model_dump(mode="json", exclude_defaults=True)


@dataclass(frozen=True, eq=False)
class Scenario:
    """A study that might be run, and the models that it would be analysed with."""

    label: Mapping[str, Any]  # what sets it apart from the others of a run
    design: Design | Replay
    sessions: int
    agents: Agents
    data_keys: Mapping[str, Any]
    models: Mapping[str, Specification]
    values: Mapping[str, float] = field(default_factory=dict)  # those varied in the agents
    notes: Sequence[str] = ()

    @cached_property
    def key(self) -> str:
        """The same in any grid, so that a grid can grow without changing earlier replicates."""
        values = [{name: float(each) for name, each in self.values.items()}] if self.values else []
        return digest(identity_of(self.design), self.sessions, self.label.get("agents"), *values)

    @property
    def own_rules(self) -> list[type[Rule]]:
        models = [*self.models.values(), *(each.specification for each in self.agents.types)]
        return [rule for each in models for rule in each.model.users_rules]

    def replicate(self, number: int, seed: int, fitting: Mapping[str, Any]) -> "Replicate":
        rng = np.random.default_rng([seed, int(self.key, 16), number])
        data_seed, fit_seed = rng.integers(2**63, size=2).tolist()
        agents = self.agents.one_population(rng)
        return Replicate(replace(self, agents=agents), data_seed, {**fitting, "seed": fit_seed})


@dataclass(frozen=True, eq=False)
class Replicate:
    scenario: Scenario
    seed: int
    fitting: Mapping[str, Any]

    def __call__(self) -> Json:
        """With one model the result's rows are its estimates; with several, their scores."""
        try:
            data = self.data()
            fits = {name: self._fit(model, data) for name, model in self.scenario.models.items()}
        except InputError as error:  # as when a draw from a prior is too wild to play
            return {"converged": False, "failed": True, "error": str(error), "rows": []}
        return {
            "converged": all(fit.converged for fit in fits.values()),
            "failed": any(fit.verdict.failed for fit in fits.values()),
            "error": "",
            "rows": self._estimates(*fits.values()) if len(fits) == 1 else _scores(fits),
        }

    def data(self, with_others: bool = True) -> Choices:
        """What was seen of others is slow to read, and a test of behaviour needs none of it."""
        study = self.scenario
        if isinstance(study.design, Replay):
            return play_replay(study.design, study.agents, study.sessions, self.seed)
        table = play_design(study.design, study.agents, study.sessions, seed=self.seed)
        if with_others:
            return read_simulated(table, **study.data_keys)
        own = table.drop(columns=[name for name in table if _OF_OTHERS.match(name)])
        return read_simulated(own, **{**study.data_keys, "cues": {}, "within_trial": None})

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
