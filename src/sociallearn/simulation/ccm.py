"""CCM agents on a schedule."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from sociallearn.designs.schedule import CHOSEN_FEEDBACK, Schedule
from sociallearn.models.ccm.learning import Memory, learn, new_memory, present_cues, regroup
from sociallearn.models.ccm.parameters import Parameters, Traits
from sociallearn.models.ccm.race import Race, new_race, run_race
from sociallearn.simulation.engine import Play, rows_of
from sociallearn.simulation.task import Task
from sociallearn.simulation.teams import Columns
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError
from sociallearn.support.jit import inlined

MEASURES = ("share_correct", "ticks", "strength_best", "strength_other", "strength_social")

# A block's runs are played side by side: enough to fill vectors, few enough to stay in the cache.
_AGENTS_IN_A_BLOCK, _RUNS_IN_A_BLOCK, _TRIALS_IN_A_BLOCK = 640, 64, 500_000


@dataclass(frozen=True)
class CCMAgents:
    parameters: Parameters
    covariates: Mapping[str, str] = field(default_factory=dict)
    types, source, payoff_scale = (), "gildea2025", 1.0

    @property
    def identity(self) -> tuple[object, ...]:
        return (self.parameters.model_dump(mode="json"),)

    def one_population(self, rng: np.random.Generator) -> Self:
        return self

    def team(self, schedule: Schedule, columns: Columns, rng: np.random.Generator) -> "CCMTeam":
        return CCMTeam(self.parameters, schedule)


class CCMTeam:
    """The agents watch all their neighbours, so every box counts as seen."""

    races = True
    breakdown = (
        "Learning diverged: an error passed 100 times the asymptote. "
        "Lower social_rate or nonsocial_rate, or their _unrewarded forms."
    )

    def __init__(self, parameters: Parameters, schedule: Schedule) -> None:
        self._parameters, self._options = parameters, len(schedule.options)
        self._schedule = schedule
        _refuse_unplayable(schedule)
        parameters.traits(schedule)
        self._neighbours = np.ascontiguousarray(schedule.neighbours)
        changes = (self._neighbours[1:] != self._neighbours[:-1]).any(axis=(1, 2))
        self._grouping = np.concatenate([[0], changes.cumsum()])
        _, trials, members = schedule.shape
        limits = _RUNS_IN_A_BLOCK, _AGENTS_IN_A_BLOCK // members, _TRIALS_IN_A_BLOCK // trials
        self.runs_at_once, self.looks = max(1, min(limits)), (np.array(True), np.array(True))
        self.traits: Columns = {}

    def learners(self, sessions: slice, play: Play, rng: np.random.Generator) -> "CCMLearners":
        members, runs = play.choice.shape
        size = self._options, members, runs
        return CCMLearners(
            self._parameters.traits(self._schedule, runs),
            new_memory(*size, self._parameters.fixed_dummies, self._parameters.random_dummies),
            new_race(*size)._replace(choice=play.choice, tick=play.tick),
            self._neighbours,
            self._grouping,
            np.array([-1]),
            np.zeros(play.choice.shape, bool),
            np.zeros((len(self._grouping), len(MEASURES), runs)),
        )


def _refuse_unplayable(schedule: Schedule) -> None:
    parts = {
        "scripted demonstrators": schedule.scripted_choice is not None,
        "only some options on offer": schedule.offered is not None,
        "other feedback than of the option chosen": (schedule.feedback != CHOSEN_FEEDBACK).any(),
        "fresh options or turnover": schedule.starts[1:].any(),
        "weighted ties": schedule.ties is not None,
        "only counts of others": schedule.counts_only,
        "types or initial attractions by seat": any(
            name == "type" or name.startswith("initial_") for name in schedule.covariates
        ),
    }
    for part in (part for part, is_there in parts.items() if is_there):
        raise InputError(f"CCM agents cannot play a design with {part}.")


class CCMLearners(NamedTuple):
    traits: Traits
    memory: Memory
    race: Race
    neighbours: Ints
    grouping: Ints  # (trials,): changes when `neighbours` does
    grouped_as: Ints  # (1,)
    rewarded: Bools  # (members, runs)
    measures: Floats  # (trials, MEASURES, runs): sums over members, once they have learnt

    def choose(self, task: Task, play: Play, trial: int, rng: np.random.Generator) -> None:
        if self.grouped_as[0] != self.grouping[trial]:
            self.grouped_as[0] = self.grouping[trial]
            regroup(self.memory.social, self.neighbours[trial], self.traits)
        present_cues(self.memory, self.race, rng)
        run_race(self.race, self.memory.social, play.playing, self.traits, rng)

    def learn(self, task: Task, play: Play, trial: int) -> bool:
        for member in range(len(self.rewarded)):
            for run in range(len(play.skipped)):
                self.rewarded[member, run] = (
                    play.payoff[member, run] >= self.traits.reward_threshold
                )
        stable = learn(self.memory, self.race, self.rewarded, play.playing, self.traits)
        _measure(task, play, trial, self.memory, self.race, self.measures[trial])
        return stable


@inlined
def _measure(task: Task, play: Play, trial: int, memory: Memory, race: Race, sums: Floats) -> None:
    cues, options, _, runs = memory.fixed.shape
    correct, ticks, of_best, of_other, social = sums[0], sums[1], sums[2], sums[3], sums[4]
    for row in rows_of(task, trial):
        member, best = task.turns.member[row], task.best[task.turns.state[row]]
        for cue in range(cues):
            for option in range(options):
                for run in range(runs):
                    strength = memory.fixed[cue, option, member, run]
                    of_best[run] += strength * (option == best[run])
                    of_other[run] += strength * (option != best[run])
        for seat in range(memory.social.audience_size[member]):
            learner = memory.social.audience[member, seat]
            for run in range(runs):
                social[run] += memory.social.strength[member, learner, run]
    for run in range(runs):
        correct[run], ticks[run] = play.correct[trial, run], race.ticks[run]
        of_other[run] /= options - 1
