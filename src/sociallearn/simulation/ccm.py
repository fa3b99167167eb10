"""CCM agents on a schedule."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from sociallearn.data.expressions import previous_rows
from sociallearn.designs.replay.rebuilding import Outcomes
from sociallearn.designs.schedule import Schedule
from sociallearn.models.binding import bind_to_design
from sociallearn.models.ccm.learning import Memory, forget, learn, new_memory, present_cues, regroup
from sociallearn.models.ccm.parameters import (
    VARIABLE,
    Parameters,
    Traits,
    numbers_of,
    summed_rates,
    threshold_for,
    traits_of,
)
from sociallearn.models.ccm.race import Race, new_race, run_race, settle
from sociallearn.models.ccm.rules import CueRules
from sociallearn.models.specification import Specification
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.engine import Play, rows_of
from sociallearn.simulation.population import Population
from sociallearn.simulation.replay_ccm import replay_race
from sociallearn.simulation.replay_task import Rerun
from sociallearn.simulation.task import FREE, Task
from sociallearn.simulation.teams import Columns
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError
from sociallearn.support.jit import inlined_sums
from sociallearn.support.progress import say_once

MEASURES = ("share_correct", "ticks", "strength_best", "strength_other", "strength_social")

# A block's runs are played side by side: enough to fill vectors, few enough to stay in the cache.
_AGENTS_IN_A_BLOCK, _RUNS_IN_A_BLOCK, _TRIALS_IN_A_BLOCK = 640, 64, 500_000


@dataclass(frozen=True, eq=False)
class CCMAgents(Agents):
    by_seat: Parameters | None = None  # in place of `types`, where some numbers are lists
    source = "gildea2025"

    @classmethod
    def of(cls, numbers: Parameters) -> Self:
        if any(isinstance(each, tuple) for _, each in numbers):
            return cls([], by_seat=numbers)
        specification = Specification.parse({"ccm": numbers.model_dump()})
        no_trials = pd.DataFrame(index=[0]), previous_rows(np.ones(1, bool)), dict[str, str]()
        bound = bind_to_design(specification, *no_trials, None)
        return cls([Population(specification, bound, np.empty((1, 0)))])

    @property
    def rules(self) -> CueRules:
        rules = self.types[0].specification.model
        assert isinstance(rules, CueRules)
        return rules

    @property
    def numbers(self) -> Parameters | None:
        """If nothing about them is left to chance or to a formula."""
        if len(self.types) != 1 or self.types[0].bound.quantities:
            return self.by_seat
        fixed = {name: each.fixed for name, each in self.types[0].bound.parameters.items()}
        return numbers_of(self.rules.model_dump(exclude={*VARIABLE}) | fixed)

    @property
    def identity(self) -> tuple[object, ...]:
        return (numbers.model_dump(mode="json"),) if (numbers := self.numbers) else super().identity

    def team(self, schedule: Schedule, columns: Columns, rng: np.random.Generator) -> "CCMTeam":
        if "type" not in columns and (numbers := self.numbers):
            return team_of_numbers(numbers, schedule)
        if self.by_seat:
            raise InputError("The design seats types of agent, but these agents have no types.")
        _refuse_unplayable(schedule)
        drawn = self.drawn_for(schedule, columns, rng)
        values = drawn.values.reshape(*drawn.values.shape[:2], -1)
        threshold = threshold_for(self.rules.reward_threshold, schedule)
        return self.racing(
            values, schedule.neighbours, len(schedule.options), threshold, drawn.traits
        )

    def replay(self, rerun: Rerun, rng: np.random.Generator) -> Outcomes:
        data = rerun.replay.data
        if self.by_seat:
            raise InputError("A real study has no seats, so give the CCM numbers, not lists.")
        if data.offered is not None and not data.offered[~rerun.replay.forced].all():
            raise InputError("CCM agents cannot replay trials with only some options on offer.")
        values, _, traits = self.drawn_on(rerun, rng)
        threshold = self.rules.threshold_in(data)

        def team_for(rows: Ints, neighbours: Ints) -> CCMTeam:
            return self.racing(values[:, None, rows], neighbours, len(data.options), threshold, {})

        return replace(replay_race(rerun, team_for, rng), traits=traits)

    def racing(
        self, values: Floats, neighbours: Ints, options: int, threshold: float, traits: Columns
    ) -> "CCMTeam":
        """`values` are (parameters, sessions, members or rows).

        A population has tails, so rates that overshoot are played as the likelihood has them.
        """
        rules, others = self.rules, (neighbours >= 0).sum(axis=2).max()
        dummies = rules.fixed_dummies, rules.random_dummies

        def traits_in(sessions: slice) -> Traits:
            block = np.ascontiguousarray(np.moveaxis(values[:, sessions], 1, 2))
            named = {each.name: x for each, x in zip(rules.parameters, block, strict=True)}
            asymptote = np.full(block.shape[1:], rules.asymptote)
            found = traits_of(named, asymptote, rules.response, threshold)
            if summed_rates(found, sum(dummies), others).max() > 1:
                say_once(
                    "Some simulated agents learn so fast that they can overshoot: their rates sum "
                    "to more than 1 over the cues that can be present together."
                )
            return found

        return CCMTeam(traits_in, dummies, neighbours, options, traits, may_diverge=True)


def team_of_numbers(parameters: Parameters, schedule: Schedule) -> "CCMTeam":
    _refuse_unplayable(schedule)
    parameters.traits(schedule)  # so that any refusal comes before the play
    return CCMTeam(
        lambda sessions: parameters.traits(schedule, sessions.stop - (sessions.start or 0)),
        (parameters.fixed_dummies, parameters.random_dummies),
        schedule.neighbours,
        len(schedule.options),
        {},
        may_diverge=False,
    )


def _refuse_unplayable(schedule: Schedule) -> None:
    parts = {
        "scripted demonstrators": schedule.scripted_choice is not None,
        "only some options on offer": schedule.offered is not None,
        "weighted ties": schedule.ties is not None,
        "only counts of others": schedule.counts_only,
        "initial attractions": any(name.startswith("initial_") for name in schedule.covariates),
    }
    for part in (part for part, is_there in parts.items() if is_there):
        raise InputError(f"CCM agents cannot play a design with {part}.")


class CCMTeam:
    """The agents watch all their neighbours, so every box counts as seen."""

    races = True
    breakdown = (
        "Learning diverged: an error passed 100 times the asymptote. "
        "Lower social_rate or nonsocial_rate, or their _unrewarded forms."
    )

    def __init__(
        self,
        traits_in: Callable[[slice], Traits],
        dummies: tuple[int, int],
        neighbours: Ints,
        options: int,
        traits: Columns,
        may_diverge: bool,
    ) -> None:
        """`traits_in` gives those of some sessions, for each member or else for each row."""
        self._traits_in, self._dummies, self._options = traits_in, dummies, options
        self._neighbours, self._may_diverge = np.ascontiguousarray(neighbours), may_diverge
        changes = (self._neighbours[1:] != self._neighbours[:-1]).any(axis=(1, 2))
        self._grouping = np.concatenate([[0], changes.cumsum()])
        trials, members, _ = neighbours.shape
        limits = _RUNS_IN_A_BLOCK, _AGENTS_IN_A_BLOCK // members, _TRIALS_IN_A_BLOCK // trials
        self.runs_at_once, self.looks = max(1, min(limits)), (np.array(True), np.array(True))
        self.traits = traits

    def learners(self, sessions: slice, play: Play, rng: np.random.Generator) -> "CCMLearners":
        members, runs = play.choice.shape
        size, stated = (self._options, members, runs), self._traits_in(sessions)
        now: list[Any] = [
            x[..., :members, :].copy() if isinstance(x, np.ndarray) else x for x in stated
        ]
        return CCMLearners(
            Traits(*now),
            stated,
            new_memory(*size, *self._dummies),
            new_race(*size)._replace(choice=play.choice, tick=play.tick),
            self._neighbours,
            self._grouping,
            np.array([-1]),
            np.zeros((members, runs), bool),
            np.zeros((members, runs), bool),
            np.zeros((members, runs), bool),
            self._may_diverge,
            np.zeros((len(self._grouping), len(MEASURES), runs)),
        )


class CCMLearners(NamedTuple):
    traits: Traits  # as they stand
    stated: Traits  # by row, if they change from trial to trial
    memory: Memory
    race: Race
    neighbours: Ints
    grouping: Ints  # (trials,): changes when `neighbours` does
    grouped_as: Ints  # (1,)
    racing: Bools  # (members, runs): it is playing, and its choice is not forced
    rewarded: Bools
    learning: Bools  # it has a payoff to learn from
    may_diverge: bool
    measures: Floats  # (trials, MEASURES, runs): sums over members, once they have learnt

    def choose(self, task: Task, play: Play, trial: int, rng: np.random.Generator) -> None:
        for row in rows_of(task, trial):
            if task.turns.starts[row]:
                forget(self.memory, task.turns.member[row])
            if len(self.stated.asymptote) > task.members:
                _take_traits(self.traits, task.turns.member[row], self.stated, row)
        if self.grouped_as[0] != self.grouping[trial]:
            self.grouped_as[0] = self.grouping[trial]
            regroup(self.memory.social, self.neighbours[trial], self.traits)
        present_cues(self.memory, self.race, rng)
        for row in rows_of(task, trial):
            member, forced = task.turns.member[row], task.turns.forced[row]
            for run in range(len(play.skipped)):
                self.racing[member, run] = play.playing[member, run] & (forced == FREE)
            for run in range(len(play.skipped) * (forced >= 0)):
                settle(self.race, self.memory.social, member, run, forced)
        run_race(self.race, self.memory.social, self.racing, self.traits, rng)

    def learn(self, task: Task, play: Play, trial: int) -> bool:
        self.racing.fill(False)
        self.learning.fill(False)
        for row in rows_of(task, trial):
            member, paid = task.turns.member[row], task.turns.paid[row]
            for run in range(len(play.skipped)):
                self.learning[member, run] = paid & play.playing[member, run]
                self.rewarded[member, run] = (
                    play.payoff[member, run] >= self.traits.reward_threshold
                )
        stable = learn(self.memory, self.race, self.rewarded, self.learning, self.traits)
        _measure(task, play, trial, self.memory, self.race, self.measures[trial])
        return stable or self.may_diverge


@inlined_sums
def _take_traits(traits: Traits, member: int, by_row: Traits, row: int) -> None:
    for run in range(traits.asymptote.shape[1]):
        for reward in range(2):
            traits.nonsocial_rate[reward, member, run] = by_row.nonsocial_rate[reward, row, run]
            traits.social_rate[reward, member, run] = by_row.social_rate[reward, row, run]
        traits.exploration[member, run] = by_row.exploration[row, run]
        traits.half_way[member, run] = by_row.half_way[row, run]
        traits.slope[member, run] = by_row.slope[row, run]


@inlined_sums
def _measure(task: Task, play: Play, trial: int, memory: Memory, race: Race, sums: Floats) -> None:
    cues, options, _, runs = memory.fixed.shape
    correct, ticks, of_best, of_other, social = sums[0], sums[1], sums[2], sums[3], sums[4]
    for row in rows_of(task, trial):
        member, best = task.turns.member[row], task.best[task.turns.state[row]]
        for cue in range(cues):
            for option in range(options):
                for run in range(runs):
                    strength = memory.fixed[cue, option, member, run]
                    of_best[run] += strength if option == best[run] else 0.0
                    of_other[run] += 0.0 if option == best[run] else strength
        for seat in range(memory.social.audience_size[member]):
            learner = memory.social.audience[member, seat]
            for run in range(runs):
                social[run] += memory.social.strength[member, learner, run]
    for run in range(runs):
        correct[run], ticks[run] = play.correct[trial, run], race.ticks[run]
        of_other[run] /= options - 1
