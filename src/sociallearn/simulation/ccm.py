"""CCM agents on a schedule."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, delayed

from sociallearn.designs.criterion import criterion_met, next_trial
from sociallearn.designs.payoffs import draw_payoff
from sociallearn.designs.schedule import Schedule
from sociallearn.models.ccm.inline import inlined
from sociallearn.models.ccm.learning import (
    Memory,
    forget,
    learn,
    new_memory,
    option_strength,
    present_cues,
    regroup,
)
from sociallearn.models.ccm.parameters import Parameters, Traits
from sociallearn.models.ccm.race import Race, new_race, run_race
from sociallearn.simulation.table import NO_CHOICE, Played
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError

MEASURES = ("share_correct", "ticks", "strength_best", "strength_other", "strength_social")
_CHOICES_IN_A_BLOCK = 250_000
_TRIALS_IN_A_BLOCK = 50_000

Result = TypeVar("Result")
Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


class Record(NamedTuple):
    """What a block of sessions did."""

    choice: Ints  # (sessions, trials, members)
    payoff: Floats
    measures: Floats  # (sessions, trials, MEASURES): means over members, once they have learnt
    met: Bools  # (sessions, phases): the phase's criterion was met


class _Task(NamedTuple):
    phase: Ints
    region: Ints
    neighbours: Ints
    grouping: Ints  # (trials,): changes when `neighbours` does
    best: Ints
    mean: Floats
    sd: Floats
    all_or_nothing: bool
    criterion: Floats
    window: Ints


class Players:
    """Agents that play sessions of one design, in blocks that each have their own random stream."""

    def __init__(self, parameters: Parameters, schedule: Schedule) -> None:
        self._parameters = parameters
        self._traits = parameters.traits(schedule)
        self._schedule = schedule
        changes = (schedule.neighbours[1:] != schedule.neighbours[:-1]).any(axis=(1, 2))
        self._grouping = np.concatenate([[0], changes.cumsum()])

    def in_blocks(
        self,
        work: Callable[[slice, np.random.Generator], Result],
        sessions: int,
        seed: Seed,
        threads: int | None,
    ) -> Iterator[Result]:
        """Yield `work(some sessions, rng)` in order. The blocks do not depend on `threads`."""
        _, trials, members = self._schedule.shape
        size = max(1, min(_CHOICES_IN_A_BLOCK // members, _TRIALS_IN_A_BLOCK) // trials)
        entropy = np.random.default_rng(seed).integers(2**63, size=2).tolist()
        jobs = (
            delayed(work)(
                slice(start, min(start + size, sessions)), np.random.default_rng([*entropy, start])
            )
            for start in range(0, sessions, size)
        )
        workers = 1 if sessions <= size else threads or -1
        yield from Parallel(workers, backend="threading", return_as="generator")(jobs)

    def play(self, block: Schedule, rng: np.random.Generator) -> Record:
        sessions, trials, members = block.shape
        record = Record(
            choice=np.full(block.shape, NO_CHOICE, dtype=np.int8),
            payoff=np.zeros(block.shape),
            measures=np.zeros((sessions, trials, len(MEASURES))),
            met=np.zeros(block.sd.shape, dtype=bool),
        )
        task = _Task(
            block.phase, block.region, np.ascontiguousarray(block.neighbours),
            self._grouping, block.best, block.mean, block.sd,
            block.all_or_nothing, block.criterion, block.criterion_window,
        )  # fmt: skip
        memory = new_memory(members, len(block.options), self._parameters)
        race = new_race(members, len(block.options))
        correct, rewarded = np.zeros(trials, dtype=np.int64), np.zeros(members, dtype=bool)
        if not _play(task, self._traits, memory, race, correct, rewarded, record, rng):
            raise InputError(
                "Learning diverged: a strength passed 1,000 times the asymptote. "
                "Lower social_rate or nonsocial_rate, or their _unrewarded forms."
            )
        return record


def play(
    parameters: Parameters, schedule: Schedule, seed: Seed, threads: int | None = None
) -> Played:
    """Play every session. The agents watch all their neighbours, so every box counts as seen."""
    players = Players(parameters, schedule)
    choice, payoff = np.empty(schedule.shape, dtype=np.int8), np.empty(schedule.shape)

    def work(some: slice, rng: np.random.Generator) -> None:
        drawn = {name: getattr(schedule, name)[some] for name in ("best", "mean", "sd", "hard")}
        choice[some], payoff[some], _, _ = players.play(replace(schedule, **drawn), rng)

    for _ in players.in_blocks(work, len(choice), seed, threads):
        pass
    looks = np.broadcast_to(True, (len(choice), *schedule.neighbours.shape))
    return Played(choice, payoff, looks, looks)


@inlined
def _play(
    task: _Task,
    traits: Traits,
    memory: Memory,
    race: Race,
    correct: Ints,
    rewarded: Bools,
    record: Record,
    rng: np.random.Generator,
) -> bool:
    sessions, trials, members = record.choice.shape
    for session in range(sessions):
        forget(memory)
        trial, grouping = 0, -1
        while trial < trials:
            if grouping != task.grouping[trial]:
                grouping = task.grouping[trial]
                regroup(memory, task.neighbours[trial])
            present_cues(memory, race, rng)
            ticks = run_race(race, memory.social, traits, rng)
            phase = task.phase[trial]
            correct[trial] = 0
            for member in range(members):
                region, choice = task.region[trial, member], race.choice[member]
                mean, sd = task.mean[session, phase, region, choice], task.sd[session, phase]
                payoff = draw_payoff(mean, sd, task.all_or_nothing, rng)
                rewarded[member] = payoff >= traits.reward_threshold
                correct[trial] += choice == task.best[session, phase, region]
                record.choice[session, trial, member] = choice
                record.payoff[session, trial, member] = payoff
            if not learn(memory, race, rewarded, traits):
                return False
            _measure(task, memory, session, trial, correct[trial], ticks, record.measures)
            if task.criterion[phase] > 0.0:
                rule = (trial, correct, members, task.phase, task.criterion, task.window)
                record.met[session, phase] = criterion_met(*rule)
                trial = next_trial(*rule)
            else:
                trial += 1
    return True


@inlined
def _measure(
    task: _Task, memory: Memory, session: int, trial: int, correct: int, ticks: float, out: Floats
) -> None:
    members, options, _ = memory.fixed.shape
    best = every = social = 0.0
    for member in range(members):
        option = task.best[session, task.phase[trial], task.region[trial, member]]
        best += option_strength(memory, member, option)
        for option in range(options):
            every += option_strength(memory, member, option)
        towards = 0.0
        for cue in range(members):
            towards += memory.social[member, cue]
        social += towards
    totals = float(correct), ticks, best, (every - best) / (options - 1), social
    for measure, total in enumerate(totals):
        out[session, trial, measure] = total / members
