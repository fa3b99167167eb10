"""EWA agents: populations of parameter values, drawn for the seats of a schedule."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from sociallearn.data.choices import WHO
from sociallearn.data.expressions import Previous
from sociallearn.designs.schedule import SHOWABLE, Schedule
from sociallearn.inference.parameter_layout import distinct
from sociallearn.models.registry import attributes_needed, social_rules
from sociallearn.models.rules import Rules
from sociallearn.models.schema import SMALL_PAYOFF, Schema
from sociallearn.models.specification import Specification
from sociallearn.models.trial import Trial, trial_for
from sociallearn.regression.bound_model import BoundModel, Loading
from sociallearn.regression.population import draw_varying
from sociallearn.simulation.engine import Columns
from sociallearn.simulation.ewa import AgentParameters, EWATeam, partner_numbers
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError, blaming, unknown
from sociallearn.support.progress import say_once


def flat_table(columns: Columns, names: Iterable[str]) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """The named columns as a table with no more rows than they need, and the shape of its rows."""
    names = list(dict.fromkeys(names))
    for name in names:
        if name not in columns:
            raise unknown("covariate", name, columns, "This design")
    shape = np.broadcast_shapes((1, 1, 1), *(columns[name].shape for name in names))
    flat = {name: np.broadcast_to(columns[name], shape).ravel() for name in names}
    return pd.DataFrame(flat, index=range(np.prod(shape))), shape


def previous_trials(shape: tuple[int, ...]) -> Previous:
    """For the rows of a `flat_table`."""

    def previous() -> Ints:
        rows = np.roll(np.arange(np.prod(shape)).reshape(shape), 1, axis=1)
        rows[:, 0] = -1
        return rows.ravel()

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

    def seat(self, seats: Ints, rng: np.random.Generator) -> tuple[Ints, Columns]:
        """Which fitted individual each agent takes after, and the covariates that it inherits."""
        count = max(len(self.people), 1)
        person = seats % count if self.levels is not None else rng.integers(count, size=seats.shape)
        return person, {name: values.to_numpy()[person] for name, values in self.people.items()}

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

    def own_column(self, columns: Columns, name: str) -> Floats:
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
        table, shape = flat_table(
            columns, read + ["trial"] * any(map(covariates.lookback, factors))
        )
        with blaming("This design does not suit the agents' formulas"):
            rows = covariates.on(table, previous_trials(shape), factors)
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
        table, shape = flat_table(columns, names)
        level = distinct((table[each].to_numpy() for each in table), len(table))[0].reshape(shape)
        level = np.broadcast_to(level, (len(person), *shape[1:])).reshape(len(person), -1)
        population = self.draws[picked.ravel(), : len(self.bound.quantities)]
        return draw_varying(grouping, population, level, rng).reshape(len(person), -1, *shape[1:])


@dataclass(frozen=True, eq=False)
class EWAAgents:
    types: Sequence[Population]
    payoff_scale: float = 1.0
    converged: bool = True  # False if they come from a fit that did not
    covariates: Mapping[str, str] = field(default_factory=dict)  # expressions that they need
    cues: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # a field, and its summary
    source = "deffner2020"

    @property
    def rules(self) -> Rules:
        rules = self.types[0].specification.model
        assert isinstance(rules, Rules)
        return rules

    @property
    def identity(self) -> tuple[object, ...]:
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
        types = [
            replace(each, draws=each.draws[rng.integers(len(each.draws), size=1)])
            for each in self.types
        ]
        return replace(self, types=types)

    def team(self, schedule: Schedule, columns: Columns, rng: np.random.Generator) -> EWATeam:
        used = {name for each in self.types for name in each.bound.columns}
        for name in sorted(used & {"trial", "experience"}):
            if not np.isnan(schedule.criterion[:-1]).all():
                raise InputError(
                    f"Where phases end at a criterion, formulas cannot use {name}. Use phase_trial."
                )
        if not self.converged:
            say_once("Some simulated agents come from a fit that did not converge.")
        return EWATeam(
            self.trial(schedule), self.draw_parameters(columns, schedule.shape, rng), schedule
        )

    def trial(self, schedule: Schedule) -> Trial:
        """The step, for what this schedule lets its players see."""
        rules, fields = self.rules, ("choice", "experience", *schedule.shows)
        cues = [(name, *self.cues.get(name, (name, "mean"))) for name in rules.cues]
        for name in [*attributes_needed(rules.social), *(source for _, source, _ in cues)]:
            if name not in (*fields, *SHOWABLE):
                raise InputError(
                    f"{unknown('social rule', name, social_rules())} If these agents attend to "
                    f"{name}, they cannot play: designs show only choices, experience, payoffs and "
                    "who chose."
                )
        tells_apart = WHO in fields and WHO in attributes_needed(rules.social)
        schema = Schema(
            schedule.options,
            fields,
            summed_cues=tuple(cues),
            partners=int(partner_numbers(schedule).max(initial=0)) + 1 if tells_apart else 0,
            payoff_scale=self.payoff_scale,
            has_small_payoffs=bool(
                np.abs(schedule.mean * self.payoff_scale).mean() <= SMALL_PAYOFF
            ),
            remedy='This design does not show that. Give it shows = ["{}"].',
        )
        return trial_for(rules, schema)

    def draw_parameters(
        self, columns: Columns, shape: tuple[int, int, int], rng: np.random.Generator
    ) -> AgentParameters:
        sessions, _, members = shape
        seats = np.arange(sessions * members).reshape(sessions, 1, members)
        person, traits = self.types[0].seat(seats, rng)
        traits = {name: values for name, values in traits.items() if name not in columns}
        columns = {**columns, **traits, "individual": seats, "session": seats[..., :1]}
        values = self.types[0].parameters(columns, person, rng)
        if len(self.types) > 1:
            kind = rng.choice(len(self.types), seats.shape, p=[each.share for each in self.types])
            traits["type"] = np.array([each.name for each in self.types], object)[kind]
            for place, each in enumerate(self.types[1:], start=1):
                pairs = zip(each.parameters(columns, person, rng), values, strict=True)
                values = [np.where(kind == place, theirs, others) for theirs, others in pairs]
        parameters = np.stack(np.broadcast_arrays(seats, *values)[1:])
        for parameter, taken in zip(self.rules.parameters, parameters, strict=True):
            if not (np.abs(taken) < 1e100).all():
                raise InputError(
                    f"Some agents' {parameter.name} overflows. Check its effects and SDs."
                )
        own = [self.types[0].own_column(columns, name) for name in self.rules.columns]
        return AgentParameters(
            parameters, np.stack(np.broadcast_arrays(seats * 1.0, *own))[1:], traits
        )
