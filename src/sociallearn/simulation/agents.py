"""Agents of one or more types, drawn for the places of a design or of a real study."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from sociallearn.data.cells import from_codes
from sociallearn.designs.replay.rebuilding import Outcomes
from sociallearn.designs.schedule import Schedule
from sociallearn.models.specification import Specification
from sociallearn.simulation.population import STARTS, Population
from sociallearn.simulation.replay_task import Rerun
from sociallearn.simulation.teams import Columns, Team
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError, unknown
from sociallearn.support.progress import say_once


class AgentParameters(NamedTuple):
    values: Floats  # (parameters, sessions, trials or 1, members)
    own_columns: Floats  # the same, for the columns that the rules declare
    traits: Columns


@dataclass(frozen=True, eq=False)
class Agents(ABC):
    """A population of one or more types that can play any design. Each family has a subclass."""

    types: Sequence[Population]
    payoff_scale: float = 1.0
    converged: bool = True  # False if they come from a fit that did not
    covariates: Mapping[str, str] = field(default_factory=dict)  # expressions that they need
    cues: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # a field, and its summary
    source: ClassVar[str]  # the key of the paper that a report should cite for them

    @property
    def identity(self) -> tuple[object, ...]:
        """All that their behaviour depends on, in a form that JSON can hold."""
        types = [
            (
                each.specification.model_dump(mode="json", exclude_defaults=True),
                each.draws.astype("<f4").tobytes().hex(),  # the last digits differ between machines
                each.share,
                each.people.to_csv(lineterminator="\n"),
            )
            for each in self.types
        ]
        return types, self.payoff_scale, dict(self.covariates)

    def one_population(self, rng: np.random.Generator) -> Self:
        """With one draw of any posterior or prior for all sessions, as in a real study."""
        types = [
            replace(each, draws=each.draws[rng.integers(len(each.draws), size=1)])
            for each in self.types
        ]
        return replace(self, types=types)

    @abstractmethod
    def team(self, schedule: Schedule, columns: Columns, rng: np.random.Generator) -> Team:
        """`columns` are the covariates of the schedule's trials."""

    @abstractmethod
    def replay(self, rerun: Rerun, rng: np.random.Generator) -> Outcomes:
        """Play every row of a real study."""

    def drawn_on(
        self, rerun: Rerun, rng: np.random.Generator
    ) -> tuple[Floats, pd.DataFrame, dict[str, Any]]:
        """The parameters on each row of a real study, the covariates, and the agents' types."""
        data, shares = rerun.replay.data, [each.share for each in self.types]
        self._warn_unless_converged()
        kind = rng.choice(len(shares), len(data.individuals), p=shares)[data.individual]
        rows = [each.covariates_on(rerun.table, data.starts) for each in self.types]
        values = [each.parameters_on(own, rng) for each, own in zip(self.types, rows, strict=True)]
        parameters = np.select([kind == place for place in range(len(values))], values)
        _refuse_overflow(self.types[0].specification, parameters)
        names = [each.name for each in self.types]
        return parameters, rows[0], {"type": from_codes(kind, names)} if len(names) > 1 else {}

    def drawn_for(
        self, schedule: Schedule, columns: Columns, rng: np.random.Generator
    ) -> AgentParameters:
        used = {name for each in self.types for name in each.bound.columns}
        for name in sorted(used & {"trial", "experience"}):
            if not np.isnan(schedule.criterion[:-1]).all():
                raise InputError(
                    f"Where phases end at a criterion, formulas cannot use {name}. Use phase_trial."
                )
        self._warn_unless_converged()
        columns = {**columns, STARTS: schedule.starts}
        return self.draw_parameters(columns, schedule.shape, rng, schedule.individual)

    def draw_parameters(
        self,
        columns: Columns,
        shape: tuple[int, int, int],
        rng: np.random.Generator,
        holder: Ints | None = None,
    ) -> AgentParameters:
        """`holder` (trials or 1, members) numbers the individuals of a session."""
        holder = np.arange(shape[2])[None] if holder is None else holder
        everyone = np.arange(shape[0] * (holder.max() + 1)).reshape(shape[0], -1)
        seats, first = everyone[:, holder], self.types[0]
        person = first.seat(everyone, rng)[:, holder]
        traits = {
            x: each.to_numpy()[person] for x, each in first.people.items() if x not in columns
        }
        columns = {**columns, **traits, "individual": seats, "session": seats[:, :1, :1]}
        values = first.parameters(columns, person, rng)
        if len(self.types) > 1 or ("type" in columns and "type" not in first.people):
            kind = self._kinds(columns, everyone.shape, holder, rng)
            traits["type"] = np.array([each.name for each in self.types], object)[kind]
            for place, each in enumerate(self.types[1:], start=1):
                pairs = zip(each.parameters(columns, person, rng), values, strict=True)
                values = [np.where(kind == place, theirs, others) for theirs, others in pairs]
        parameters = np.stack(np.broadcast_arrays(seats, *values)[1:])
        _refuse_overflow(first.specification, parameters)
        own = [first.own_column(columns, name) for name in first.specification.model.columns]
        return AgentParameters(
            parameters, np.stack(np.broadcast_arrays(seats * 1.0, *own))[1:], traits
        )

    def _warn_unless_converged(self) -> None:
        if not self.converged:
            say_once("Some simulated agents come from a fit that did not converge.")

    def _kinds(
        self, columns: Columns, shape: tuple[int, ...], holder: Ints, rng: np.random.Generator
    ) -> Ints:
        """Each agent's place in `types`: as its seat says, or else by chance."""
        names = [each.name for each in self.types]
        if "type" not in columns:
            return rng.choice(len(names), shape, p=[each.share for each in self.types])[:, holder]
        for name in set(columns["type"].flat) - set(names):
            raise unknown("type of agent", name, filter(None, names), "The design's types")
        places: Ints = pd.Index(names).get_indexer(columns["type"].ravel())
        return places.reshape(columns["type"].shape)


def _refuse_overflow(specification: Specification, parameters: Floats) -> None:
    for parameter, taken in zip(specification.model.parameters, parameters, strict=True):
        if not (np.abs(taken) < 1e100).all():
            raise InputError(f"Some agents' {parameter.name} overflows. Check its effects and SDs.")
