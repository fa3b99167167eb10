"""What agents must provide in order to play, and the playing of a schedule's sessions.

Sessions are independent, so a block of them is played side by side. They are called runs here.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from joblib import Parallel, delayed

from sociallearn.designs.schedule import NO_CHOICE, Schedule
from sociallearn.simulation.engine import Learners, Play, new_play, run
from sociallearn.simulation.played import Played
from sociallearn.simulation.task import Task, ranks, task_of, turns_of
from sociallearn.support.arrays import Bools
from sociallearn.support.errors import InputError

Columns = Mapping[str, Any]  # arrays that broadcast to (sessions, trials, members)
Result = TypeVar("Result")
Seed = int | Sequence[int] | np.random.SeedSequence | np.random.Generator | None


class Team(Protocol):
    """Agents in the places of a task."""

    runs_at_once: int
    races: bool  # its members settle among themselves who chooses when, and say on which tick
    traits: Columns  # what the choice table should say of each agent
    looks: tuple[Bools, Bools]  # at each box's choice and experience, once they have played
    breakdown: str  # what to tell the user if `learn` fails

    def learners(self, sessions: slice, play: Play, rng: np.random.Generator) -> Learners: ...


def play_schedule(team: Team, schedule: Schedule, seed: Seed, threads: int | None = None) -> Played:
    turns, shape = turns_of(schedule), schedule.shape
    kept: dict[str, Any] = {"choice": np.empty(shape, np.int8), "payoff": np.empty(shape)}
    if team.races:
        kept["tick"] = np.empty(shape)
    if len(turns.forgone):
        kept["shown_payoffs"] = np.empty((*shape, len(schedule.options)))
    order = np.empty(shape, np.int16) if team.races or schedule.live else None

    def work(some: slice, rng: np.random.Generator) -> None:
        block = schedule.some(some)
        task = task_of(block, turns, block.live and not team.races, rng)
        record = play_task(team, task, some, rng, recorded=True)[1].record
        for name, whole in kept.items():
            by_run = np.moveaxis(getattr(record, name), -1, 0)
            whole[some].reshape(by_run.shape)[:] = by_run
        if order is not None and team.races:
            order[some] = ranks(block.group, kept["tick"][some])
        elif order is not None:
            order[some] = task.rank.T.reshape(block.shape) + 1

    for _ in in_blocks(work, shape[0], team.runs_at_once, seed, threads):
        pass
    ends_early = not np.isnan(schedule.criterion).all()
    return Played(
        looked_at_choice=team.looks[0],
        looked_at_experience=team.looks[1],
        order=order,
        skipped=kept["choice"] == NO_CHOICE if ends_early else None,
        **kept,
    )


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


def play_task(
    team: Team, task: Task, sessions: slice, rng: np.random.Generator, recorded: bool
) -> tuple[Any, Play]:
    """The learners as they end, and the play."""
    play = new_play(task, recorded, team.races)
    learners = team.learners(sessions, play, rng)
    if not run(learners, task, play, rng):
        raise InputError(team.breakdown)
    return learners, play
