"""The one game loop, in which any agents choose, are paid and learn.

Sessions are independent, so a block of them is played side by side. They are called runs here.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self, TypeVar, runtime_checkable

import numpy as np
from joblib import Parallel, delayed
from numba import types
from numba.extending import overload_method
from numpy.typing import NDArray

from sociallearn.designs.criterion import criterion_met, next_trial
from sociallearn.designs.payoffs import draw_payoff
from sociallearn.designs.schedule import Schedule
from sociallearn.simulation.table import NO_CHOICE, Played
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError
from sociallearn.support.jit import compiled, inlined

Columns = Mapping[str, Any]  # arrays that broadcast to (sessions, trials, members)
Result = TypeVar("Result")
_INLINED = {"_nrt": False, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}
Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


class Task(NamedTuple):
    phase: Ints
    region: Ints
    criterion: Floats
    window: Ints
    all_or_nothing: bool
    whole_points: bool
    best: Ints  # these three are the schedule's, with sessions moved to the last axis
    mean: Floats
    sd: Floats


class Play(NamedTuple):
    """How a block of runs stands."""

    playing: Bools  # (runs,): False while a run that met the criterion waits for the next phase
    next_trial: Ints
    skipped: Ints  # (runs,): the trials that it has sat out
    choice: NDArray[np.uint32]  # (members, runs): the latest
    payoff: Floats
    correct: Floats  # (trials, runs): how many chose best
    met_on: Ints  # (phases, runs): the trial on which the criterion was met, or -1
    choices: Ints  # (runs, trials, members), or empty if they are not kept
    payoffs: Floats


class Learners(Protocol):
    """The agents of one block: a named tuple of arrays, whose methods are compiled."""

    def choose(self, task: Task, play: Play, trial: int, rng: np.random.Generator) -> None:
        """Write `play.choice` for the runs that are playing."""

    def learn(self, task: Task, play: Play, trial: int) -> bool:
        """From `play.choice` and `play.payoff`. False if learning has broken down."""


class Team(Protocol):
    """Agents in the seats of a schedule."""

    runs_at_once: int
    traits: Columns  # what the choice table should say of each agent
    looks: tuple[Bools, Bools]  # at each box's choice and experience, once they have played
    breakdown: str  # what to tell the user if `learn` fails

    def learners(self, sessions: slice, play: Play, rng: np.random.Generator) -> Learners: ...


@runtime_checkable
class Agents(Protocol):
    """A population that can play any design."""

    @property
    def types(self) -> Sequence[Any]:
        """Its populations of parameter values, if a model that can be fitted describes it."""

    @property
    def covariates(self) -> Mapping[str, str]:
        """Expressions for the covariates that it knows by other names than a design's."""

    @property
    def identity(self) -> tuple[object, ...]:
        """All that its behaviour depends on, in a form that JSON can hold."""

    @property
    def source(self) -> str:
        """The key of the paper that a report should cite for it."""

    @property
    def payoff_scale(self) -> float: ...

    def one_population(self, rng: np.random.Generator) -> Self:
        """With one draw of any posterior or prior for all sessions, as in a real study."""

    def team(self, schedule: Schedule, columns: Columns, rng: np.random.Generator) -> Team:
        """`columns` are the covariates of the schedule's trials."""


# These two let compiled code call the methods of `Learners`.
@overload_method(types.BaseNamedTuple, "choose", strict=False, jit_options=_INLINED)  # type: ignore[untyped-decorator]
def _choose(self: Any, task: Any, play: Any, trial: Any, rng: Any) -> Any:
    return self.instance_class.choose


@overload_method(types.BaseNamedTuple, "learn", strict=False, jit_options=_INLINED)  # type: ignore[untyped-decorator]
def _learn(self: Any, task: Any, play: Any, trial: Any) -> Any:
    return self.instance_class.learn


def play_schedule(team: Team, schedule: Schedule, seed: Seed, threads: int | None = None) -> Played:
    choices, payoffs = np.full(schedule.shape, NO_CHOICE, np.int8), np.zeros(schedule.shape)

    def work(some: slice, rng: np.random.Generator) -> None:
        play_block(team, schedule.some(some), some, rng, (choices[some], payoffs[some]))

    for _ in in_blocks(work, len(choices), team.runs_at_once, seed, threads):
        pass
    return Played(choices, payoffs, *team.looks)


def in_blocks(
    work: Callable[[slice, np.random.Generator], Result],
    sessions: int,
    size: int,
    seed: Seed,
    threads: int | None,
) -> Iterator[Result]:
    """Yield `work(some sessions, rng)` in order. The blocks do not depend on `threads`."""
    entropy = np.random.default_rng(seed).integers(2**63, size=2).tolist()
    jobs = (
        delayed(work)(
            slice(start, min(start + size, sessions)), np.random.default_rng([*entropy, start])
        )
        for start in range(0, sessions, size)
    )
    workers = 1 if sessions <= size else threads or -1
    yield from Parallel(workers, backend="threading", return_as="generator")(jobs)


def play_block(
    team: Team,
    block: Schedule,
    sessions: slice,
    rng: np.random.Generator,
    record: tuple[Ints, Floats] | None = None,
) -> tuple[Any, Play]:
    """The learners as they end, and the play. Each choice and payoff is written to `record`."""
    runs, trials, members = block.shape
    task = Task(
        block.phase,
        block.region,
        block.criterion,
        block.criterion_window,
        block.all_or_nothing,
        block.whole_points,
        np.moveaxis(block.best, 0, -1).copy(),
        np.moveaxis(block.mean, 0, -1).copy(),
        block.sd.T.copy(),
    )
    play = Play(
        np.ones(runs, bool),
        np.zeros(runs, np.int64),
        np.zeros(runs, np.int64),
        np.zeros((members, runs), np.uint32),
        np.zeros((members, runs)),
        np.zeros((trials, runs)),
        np.full((len(block.criterion), runs), -1),
        *(record or (np.empty((0, 0, 0), np.int8), np.empty((0, 0, 0)))),
    )
    learners = team.learners(sessions, play, rng)
    if not _play(learners, task, play, rng):
        raise InputError(team.breakdown)
    return learners, play


@compiled  # an `inlined` function that Python calls never releases its generator
def _play(learners: Learners, task: Task, play: Play, rng: np.random.Generator) -> bool:
    trial = 0
    while trial < len(task.phase):
        learners.choose(task, play, trial, rng)
        _pay(task, play, trial, rng)
        if not learners.learn(task, play, trial):
            return False
        trial = _advance(task, play, trial)
    return True


@inlined
def _pay(task: Task, play: Play, trial: int, rng: np.random.Generator) -> None:
    phase = task.phase[trial]
    for member, region in enumerate(task.region[trial]):
        means, sds, best = task.mean[phase, region], task.sd[phase], task.best[phase, region]
        for run in range(len(sds)):
            if play.playing[run]:
                choice = play.choice[member, run]
                payoff = play.payoff[member, run] = draw_payoff(
                    means[choice, run], sds[run], task.all_or_nothing, task.whole_points, rng
                )
                play.correct[trial, run] += choice == best[run]
                if len(play.choices):
                    play.choices[run, trial, member] = choice
                    play.payoffs[run, trial, member] = payoff


@inlined
def _advance(task: Task, play: Play, trial: int) -> int:
    """Return the next trial that any run plays, and mark those that play it."""
    phase, members = task.phase[trial], task.region.shape[1]
    for run, playing in enumerate(play.playing):
        if playing:
            play.next_trial[run] = trial + 1
            if task.criterion[phase] > 0.0:
                rule = (
                    trial,
                    play.correct[:, run],
                    members,
                    task.phase,
                    task.criterion,
                    task.window,
                )
                if criterion_met(*rule):
                    play.met_on[phase, run], play.next_trial[run] = trial, next_trial(*rule)
                    play.skipped[run] += play.next_trial[run] - trial - 1
    following = len(task.phase)
    for each in play.next_trial:
        following = min(following, each)
    for run, each in enumerate(play.next_trial):
        play.playing[run] = each == following
    return following
