"""CCM agents on a schedule."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from joblib import Parallel, delayed

from sociallearn.designs.criterion import criterion_met, next_trial
from sociallearn.designs.payoffs import draw_payoff
from sociallearn.designs.schedule import Schedule
from sociallearn.models.ccm.learning import Memory, learn, new_memory, present_cues, regroup
from sociallearn.models.ccm.parameters import Parameters, Traits
from sociallearn.models.ccm.race import Race, new_race, run_race
from sociallearn.simulation.table import NO_CHOICE, Played
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError
from sociallearn.support.jit import compiled, inlined

MEASURES = ("share_correct", "ticks", "strength_best", "strength_other", "strength_social")

# A block's runs are played side by side: enough to fill vectors, few enough to stay in the cache.
_AGENTS_IN_A_BLOCK, _RUNS_IN_A_BLOCK, _TRIALS_IN_A_BLOCK = 640, 64, 500_000

Result = TypeVar("Result")
Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


class Record(NamedTuple):
    """What a block of runs did."""

    measures: Floats  # (trials, MEASURES, runs): sums over members, once they have learnt
    met_on: Ints  # (phases, runs): the trial on which the criterion was met, or -1
    choice: Ints  # (runs, trials, members), or empty if not kept
    payoff: Floats


class _Task(NamedTuple):
    phase: Ints
    region: Ints
    neighbours: Ints
    grouping: Ints  # (trials,): changes when `neighbours` does
    criterion: Floats
    window: Ints
    all_or_nothing: bool
    whole_points: bool
    best: Ints  # these three are the schedule's, with sessions moved to the last axis
    mean: Floats
    sd: Floats


class _Progress(NamedTuple):
    next_trial: Ints  # (runs,)
    playing: Bools  # (runs,): False while a run that met the criterion waits for the next phase
    rewarded: Bools  # (members, runs)


class Players:
    """Agents that play sessions of one design, in blocks that each have their own random stream."""

    def __init__(self, parameters: Parameters, schedule: Schedule) -> None:
        self._parameters = parameters
        self._traits = parameters.traits(schedule)
        self._neighbours = np.ascontiguousarray(schedule.neighbours)
        changes = (self._neighbours[1:] != self._neighbours[:-1]).any(axis=(1, 2))
        self._grouping = np.concatenate([[0], changes.cumsum()])

    def in_blocks(
        self,
        work: Callable[[slice, np.random.Generator], Result],
        sessions: int,
        seed: Seed,
        threads: int | None,
    ) -> Iterator[Result]:
        """Yield `work(some sessions, rng)` in order. The blocks do not depend on `threads`."""
        trials, members, _ = self._neighbours.shape
        limits = _RUNS_IN_A_BLOCK, _AGENTS_IN_A_BLOCK // members, _TRIALS_IN_A_BLOCK // trials
        size = max(1, min(limits))
        entropy = np.random.default_rng(seed).integers(2**63, size=2).tolist()
        jobs = (
            delayed(work)(
                slice(start, min(start + size, sessions)), np.random.default_rng([*entropy, start])
            )
            for start in range(0, sessions, size)
        )
        workers = 1 if sessions <= size else threads or -1
        yield from Parallel(workers, backend="threading", return_as="generator")(jobs)

    def play(self, block: Schedule, rng: np.random.Generator, keep_choices: bool) -> Record:
        runs, trials, members = block.shape
        kept = (runs if keep_choices else 0, trials, members)
        record = Record(
            measures=np.zeros((trials, len(MEASURES), runs)),
            met_on=np.full((len(block.criterion), runs), -1),
            choice=np.full(kept, NO_CHOICE, dtype=np.int8),
            payoff=np.zeros(kept),
        )
        task = _Task(
            phase=block.phase,
            region=block.region,
            neighbours=self._neighbours,
            grouping=self._grouping,
            criterion=block.criterion,
            window=block.criterion_window,
            all_or_nothing=block.all_or_nothing,
            whole_points=block.whole_points,
            best=np.moveaxis(block.best, 0, -1).copy(),
            mean=np.moveaxis(block.mean, 0, -1).copy(),
            sd=block.sd.T.copy(),
        )
        memory = new_memory(len(block.options), members, runs, self._parameters)
        race = new_race(len(block.options), members, runs)
        progress = _Progress(
            np.zeros(runs, np.int64), np.ones(runs, bool), np.zeros((members, runs), bool)
        )
        if not _play(task, self._traits, memory, race, progress, record, rng):
            raise InputError(
                "Learning diverged: an error passed 100 times the asymptote. "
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
        record = players.play(schedule.some(some), rng, keep_choices=True)
        choice[some], payoff[some] = record.choice, record.payoff

    for _ in players.in_blocks(work, len(choice), seed, threads):
        pass
    looks = np.broadcast_to(True, (len(choice), *schedule.neighbours.shape))
    return Played(choice, payoff, looks, looks)


@compiled  # an `inlined` function that Python calls never releases its generator
def _play(
    task: _Task,
    traits: Traits,
    memory: Memory,
    race: Race,
    progress: _Progress,
    record: Record,
    rng: np.random.Generator,
) -> bool:
    trial, grouping = 0, -1
    while trial < len(task.phase):
        if grouping != task.grouping[trial]:
            grouping = task.grouping[trial]
            regroup(memory.social, task.neighbours[trial], traits)
        present_cues(memory, race, rng)
        run_race(race, memory.social, progress.playing, traits, rng)
        _pay(task, trial, race, traits.reward_threshold, progress, record, rng)
        if not learn(memory, race, progress.rewarded, progress.playing, traits):
            return False
        _measure(task, trial, memory, race, record.measures[trial])
        trial = _advance(task, trial, progress, record)
    return True


@inlined
def _pay(
    task: _Task,
    trial: int,
    race: Race,
    threshold: float,
    progress: _Progress,
    record: Record,
    rng: np.random.Generator,
) -> None:
    phase = task.phase[trial]
    for member, region in enumerate(task.region[trial]):
        means, sds = task.mean[phase, region], task.sd[phase]
        for run in range(len(sds)):
            if progress.playing[run]:
                choice = race.choice[member, run]
                payoff = draw_payoff(
                    means[choice, run], sds[run], task.all_or_nothing, task.whole_points, rng
                )
                progress.rewarded[member, run] = payoff >= threshold
                if len(record.choice):
                    record.choice[run, trial, member] = choice
                    record.payoff[run, trial, member] = payoff


@inlined
def _measure(task: _Task, trial: int, memory: Memory, race: Race, sums: Floats) -> None:
    cues, options, _, runs = memory.fixed.shape
    correct, ticks, of_best, of_other, social = sums[0], sums[1], sums[2], sums[3], sums[4]
    for member, region in enumerate(task.region[trial]):
        best = task.best[task.phase[trial], region]
        for run in range(runs):
            correct[run] += race.choice[member, run] == best[run]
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
        ticks[run] = race.ticks[run]
        of_other[run] /= options - 1


@inlined
def _advance(task: _Task, trial: int, progress: _Progress, record: Record) -> int:
    """Return the next trial that any run plays, and mark those that play it."""
    phase, members = task.phase[trial], task.region.shape[1]
    for run, playing in enumerate(progress.playing):
        if playing:
            progress.next_trial[run] = trial + 1
            if task.criterion[phase] > 0.0:
                correct = record.measures[:, 0, run]
                rule = (trial, correct, members, task.phase, task.criterion, task.window)
                if criterion_met(*rule):
                    record.met_on[phase, run], progress.next_trial[run] = trial, next_trial(*rule)
    following = len(task.phase)
    for each in progress.next_trial:
        following = min(following, each)
    for run, each in enumerate(progress.next_trial):
        progress.playing[run] = each == following
    return following
