"""Agents: populations of parameter values, drawn for the seats of a schedule."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from sociallearn.data.cells import from_codes
from sociallearn.data.choices import PAYOFF, WHO
from sociallearn.data.expressions import Previous
from sociallearn.designs.replay.rebuilding import Outcomes
from sociallearn.designs.schedule import FULL_FEEDBACK, NO_FEEDBACK, Schedule
from sociallearn.inference.parameter_layout import distinct
from sociallearn.models.registry import social_rules
from sociallearn.models.rules import Rules
from sociallearn.models.schema import SMALL_PAYOFF, Schema
from sociallearn.models.specification import Specification
from sociallearn.models.trial import Trial, trial_for
from sociallearn.regression.bound_model import BoundModel, Loading
from sociallearn.regression.columns import group_levels
from sociallearn.regression.covariates import previous_rows
from sociallearn.regression.population import draw_varying
from sociallearn.simulation.ewa import EWATeam
from sociallearn.simulation.replay_ewa import replay_ewa
from sociallearn.simulation.replay_task import Rerun
from sociallearn.simulation.sights import EXPERIENCE, Sights, sights_of
from sociallearn.simulation.teams import Columns, Team
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError, blaming, unknown
from sociallearn.support.progress import say_once

_STARTS = "the first trial of a series"  # among the columns, under a name that no formula can have


def flat_table(
    columns: Columns, names: Iterable[str], like: Any = None, order: tuple[int, ...] = (0, 1, 2)
) -> tuple[pd.DataFrame, tuple[int, ...]]:
    """The named columns as a table with no more rows than they and `like` need, and the shape of
    its rows. They run through the axes in that `order`."""
    names = list(dict.fromkeys(names))
    for name in names:
        if name not in columns:
            raise unknown("covariate", name, columns, "This design")
    shape = np.broadcast_shapes((1, 1, 1), np.shape(like), *(columns[x].shape for x in names))
    flat = {x: np.broadcast_to(columns[x], shape).transpose(order).ravel() for x in names}
    return pd.DataFrame(flat, index=range(np.prod(shape))), shape


def previous_trials(shape: tuple[int, ...], starts: Bools) -> Previous:
    """For the rows of a `flat_table` that is like `starts`."""

    def previous() -> Ints:
        rows = np.roll(np.arange(np.prod(shape)).reshape(shape), 1, axis=1)
        return np.where(starts, -1, rows).ravel()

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
    # Of `people`: those with the same number share every covariate that was assigned by group.
    condition: Ints | None = None

    def seat(self, seats: Ints, rng: np.random.Generator) -> Ints:
        """Which fitted individual each agent takes after. A session stays within one condition."""
        count = max(len(self.people), 1)
        is_same = self.levels is not None
        if self.condition is None:
            return seats % count if is_same else rng.integers(count, size=seats.shape)
        sizes = np.bincount(self.condition)
        first = seats[:, :1] % count if is_same else rng.integers(count, size=(len(seats), 1))
        own = self.condition[first]
        place = seats - seats[:, :1] if is_same else rng.integers(sizes[own], size=seats.shape)
        by_condition, start = np.argsort(self.condition, kind="stable"), sizes.cumsum() - sizes
        place += by_condition.argsort()[first] - start[own]
        return np.asarray(by_condition[start[own] + place % sizes[own]])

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

    def covariates_on(self, table: pd.DataFrame, starts: Bools) -> pd.DataFrame:
        """Every variable that the model reads, on the rows of a real study."""
        covariates = self.bound.covariates
        for name in covariates.ancestry(covariates.variables, given=table):
            if name not in table and not covariates.variables[name].sources:
                raise unknown("covariate", name, table, "The replayed study")
        with blaming("The replayed study does not suit the agents' formulas"):
            return covariates.on(table, previous_rows(starts), covariates.variables)

    def parameters_on(self, rows: pd.DataFrame, rng: np.random.Generator) -> Floats:
        """(parameters, rows), for one population. `rows` are from `covariates_on`."""
        bound, values, varying = self.bound, self.draws[rng.integers(len(self.draws), size=1)], {}
        for name, grouping in bound.groupings.items():
            if self.levels is not None:
                varying[name] = bound.varying_effects(values, name)[0][:, grouping.level_of(rows)]
            else:
                level = group_levels(grouping.factors, rows)[0][None]
                varying[name] = draw_varying(
                    grouping, values[:, : len(bound.quantities)], level, rng
                )[0]

        def contribution(loading: Loading) -> Any:
            return loading.weight * varying.get(loading.grouping, values[0])[loading.unknown]

        with np.errstate(over="ignore", invalid="ignore"):  # `refuse_overflow` sees to it
            found = [each.natural(rows, contribution) for each in bound.parameters.values()]
        return np.stack([np.broadcast_to(each, len(rows)) for each in found])

    def own_column(self, columns: Columns, name: str) -> Floats:
        if name not in self.bound.covariates.variables:
            return np.asarray(columns[name])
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
        starts = columns.get(_STARTS, np.array(True))
        lags = any(map(covariates.lookback, factors))
        table, shape = flat_table(columns, read, starts if lags else None)
        with blaming("This design does not suit the agents' formulas"):
            rows = covariates.on(table, previous_trials(shape, starts), factors)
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


class AgentParameters(NamedTuple):
    values: Floats  # (parameters, sessions, trials or 1, members)
    own_columns: Floats  # the same, for the columns that the rules declare
    traits: Columns


@dataclass(frozen=True, eq=False)
class Populations(ABC):
    """Agents of one or more types, whichever family of models they follow."""

    types: Sequence[Population]
    payoff_scale: float = 1.0
    converged: bool = True  # False if they come from a fit that did not
    covariates: Mapping[str, str] = field(default_factory=dict)  # expressions that they need
    cues: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # a field, and its summary
    source: ClassVar[str]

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

    @abstractmethod
    def team(self, schedule: Schedule, columns: Columns, rng: np.random.Generator) -> Team: ...

    @abstractmethod
    def replay(self, rerun: Rerun, rng: np.random.Generator) -> Outcomes: ...

    def drawn_on(
        self, rerun: Rerun, rng: np.random.Generator
    ) -> tuple[Floats, pd.DataFrame, dict[str, Any]]:
        """The parameters on each row of a real study, the covariates, and the agents' types."""
        data, shares = rerun.replay.data, [each.share for each in self.types]
        if not self.converged:
            say_once("Some simulated agents come from a fit that did not converge.")
        kind = rng.choice(len(shares), len(data.individuals), p=shares)[data.individual]
        rows = [each.covariates_on(rerun.table, data.starts) for each in self.types]
        values = [each.parameters_on(own, rng) for each, own in zip(self.types, rows, strict=True)]
        parameters = np.select([kind == place for place in range(len(values))], values)
        refuse_overflow(self.types[0].specification, parameters)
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
        if not self.converged:
            say_once("Some simulated agents come from a fit that did not converge.")
        columns = {**columns, _STARTS: schedule.starts}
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
        refuse_overflow(first.specification, parameters)
        own = [first.own_column(columns, name) for name in first.specification.model.columns]
        return AgentParameters(
            parameters, np.stack(np.broadcast_arrays(seats * 1.0, *own))[1:], traits
        )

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


@dataclass(frozen=True, eq=False)
class EWAAgents(Populations):
    source = "deffner2020"

    @property
    def rules(self) -> Rules:
        rules = self.types[0].specification.model
        assert isinstance(rules, Rules)
        return rules

    def team(self, schedule: Schedule, columns: Columns, rng: np.random.Generator) -> EWATeam:
        agents = self.starting_as_in(columns)
        sights = sights_of(schedule, self.fields(schedule))
        drawn = agents.drawn_for(schedule, columns, rng)
        sessions, trials, members = schedule.shape
        own = zip(agents.rules.columns, drawn.own_columns, strict=True)
        return EWATeam(
            agents.trial(schedule, sights),
            drawn.values.reshape(len(drawn.values), sessions, -1),
            {(f"column {name}", 0): values.reshape(sessions, -1) for name, values in own},
            sights,
            np.arange(trials + 1) * members,
            drawn.traits,
        )

    def replay(self, rerun: Rerun, rng: np.random.Generator) -> Outcomes:
        parameters, covariates, traits = self.drawn_on(rerun, rng)
        outcomes = replay_ewa(rerun, self.rules, parameters, covariates, self.payoff_scale, rng)
        return replace(outcomes, traits=traits)

    def starting_as_in(self, columns: Columns) -> Self:
        """With the initial attractions that a design gives to their seats, if it gives any."""
        named = {x.removeprefix("initial_"): x for x in columns if x.startswith("initial_")}
        if not named or self.rules.initial_attractions == named:
            return self
        if self.rules.initial_attractions or self.rules.free_initial:
            raise InputError("initial_attractions: both the design and the agents state them.")
        rules = self.rules.model_copy(update={"initial_attractions": named})
        types = [
            replace(each, specification=each.specification.model_copy(update={"model": rules}))
            for each in self.types
        ]
        return replace(self, types=types)

    def fields(self, schedule: Schedule) -> set[str]:
        """What this schedule shows of each choice that is seen."""
        return set() if schedule.counts_only else {EXPERIENCE, *schedule.shows}

    def trial(self, schedule: Schedule, sights: Sights) -> Trial:
        """The step, for what this schedule lets its players see."""
        rules, fields = self.rules, ("choice", *sorted(sights.fields))
        cues = [(name, *self.cues.get(name, (name, "mean"))) for name in rules.cues]
        for name in [*rules.needs, *(source for _, source, _ in cues)]:
            if name not in (*fields, PAYOFF, WHO, EXPERIENCE, *schedule.covariates):
                raise InputError(
                    f"{unknown('social rule', name, social_rules())} If these agents attend to "
                    f"{name}, give the design a covariate of that name, and list it in shows."
                )
        unseen = NO_FEEDBACK in schedule.feedback or schedule.hide_payoffs.any()
        if unseen and PAYOFF in [*rules.social, *(source for _, source, _ in cues)]:
            raise InputError(
                "These agents weigh every choice seen by its payoff, but the design hides some "
                'payoffs. Use a rule that passes over them, such as "others-payoffs".'
            )
        tells_apart = WHO in fields and WHO in rules.needs
        sizes = schedule.rewards if schedule.all_or_nothing else schedule.mean
        schema = Schema(
            schedule.options,
            fields,
            summed_cues=tuple(cues),
            partners=int(sights.fields[WHO].max(initial=0)) + 1 if tells_apart else 0,
            payoff_scale=self.payoff_scale,
            has_small_payoffs=bool(np.abs(sizes).mean() * abs(self.payoff_scale) <= SMALL_PAYOFF),
            limits_offer=schedule.offered is not None,
            shows_forgone=FULL_FEEDBACK in schedule.feedback,
            withholds_payoffs=NO_FEEDBACK in schedule.feedback,
            remedy='This design does not show that. Give it shows = ["{}"].',
        )
        if schedule.counts_only:  # the step sums single choices, but no rule may read them
            with blaming('This design has visible = "counts"'):
                trial_for(rules, replace(schema, fields=(), has_counts=True))
        return trial_for(rules, schema)


def refuse_overflow(specification: Specification, parameters: Floats) -> None:
    for parameter, taken in zip(specification.model.parameters, parameters, strict=True):
        if not (np.abs(taken) < 1e100).all():
            raise InputError(f"Some agents' {parameter.name} overflows. Check its effects and SDs.")
