"""What the engine plays: turns that are the same in every run, and payoffs that may differ.

A row is one member's turn. A moment is the rows of those who choose at the same time: a trial of a
design, or as little as one event of a log. Independent runs lie along the last axis of arrays.
"""

from typing import Any

import numpy as np

from sociallearn.designs.payoffs import Payoffs, payoffs_of
from sociallearn.designs.schedule import FULL_FEEDBACK, NO_FEEDBACK, Schedule
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.structs import Struct

FREE = -2  # in `Turns.forced`: the agent chooses


class Turns(Struct):
    moment_start: Ints  # (moments + 1,): the first row of each
    phase: Ints  # (moments,)
    member: Ints  # (rows,), as are the following
    group: Ints
    slot: Ints  # where its choice and payoff are put for others to see
    starts: Bools  # learning starts afresh
    state: Ints  # of the payoffs
    paid: Bools  # the chosen option's payoff is shown
    forced: Ints  # an option, NO_CHOICE for a missed trial, or FREE
    forgone: Bools  # (rows or 0, options): the payoff is shown though the option is not chosen


class Criteria(Struct):
    share: Floats  # (phases,): NaN where there is none
    window: Ints
    end: Ints  # the trial after each phase
    by_individual: bool


class Task(Struct):
    turns: Turns
    members: int
    payoffs: Payoffs
    best: Ints  # (states, runs)
    offered: Bools  # (states or 0, options, runs)
    criteria: Criteria
    rank: Ints  # (rows or 0, runs): of those who choose one after another within a moment
    ranks: int
    # (slots, runs): what is there to be seen from the start, such as scripted demonstrations.
    shown_choice: Ints
    shown_payoff: Floats


def no_criteria() -> Criteria:
    return Criteria(np.full(1, np.nan), np.ones(1, np.int64), np.ones(1, np.int64), False)


def turns_of(schedule: Schedule) -> Turns:
    """Rows run by trial, then member. A member's slot holds its latest choice."""
    _, trials, members = schedule.shape
    member = np.tile(np.arange(members), trials)
    feedback = np.repeat(schedule.feedback[schedule.phase], members)
    is_full = feedback[: len(feedback) * (FULL_FEEDBACK in schedule.feedback)] == FULL_FEEDBACK
    return Turns(
        moment_start=np.arange(trials + 1) * members,
        phase=np.array(schedule.phase),
        member=member,
        group=schedule.group.flatten(),
        slot=member,
        starts=schedule.starts.ravel(),
        state=schedule.state.ravel(),
        paid=feedback != NO_FEEDBACK,
        forced=np.full(len(member), FREE, np.int8),
        forgone=np.repeat(is_full[:, None], len(schedule.options), axis=1),
    )


def task_of(block: Schedule, turns: Turns, in_turn: bool, rng: np.random.Generator) -> Task:
    """`in_turn`, each group chooses in a random order on every trial."""
    runs, _, members = block.shape
    regions, options = block.mean.shape[2:]
    offered = np.empty((0, options, runs), bool)
    if block.offered is not None:
        offered = np.repeat(np.moveaxis(block.offered, 0, 2), regions, axis=0)
    shown: Any = [np.full((members, runs), -1, np.int8)], [np.zeros((members, runs))]
    for parts, scripted in zip(shown, (block.scripted_choice, block.scripted_payoff), strict=True):
        parts += [] if scripted is None else [scripted.reshape(runs, -1).T]
    rank = np.empty((0, runs), np.int64)
    if in_turn:
        rank = ranks(block.group, rng.random(block.shape)).reshape(runs, -1).T.astype(np.int64) - 1
    return Task(
        turns,
        members,
        payoffs_of(block),
        block.best.reshape(runs, -1).T.copy(),
        np.ascontiguousarray(offered),
        Criteria(
            np.array(block.criterion),
            np.array(block.criterion_window),
            np.bincount(block.phase).cumsum(),
            block.criterion_by_individual,
        ),
        np.ascontiguousarray(rank),
        int(rank.max(initial=0)) + 1,
        np.ascontiguousarray(np.concatenate(shown[0]), np.int8),
        np.ascontiguousarray(np.concatenate(shown[1])),
    )


def ranks(group: Ints, when: Floats) -> Ints:
    """(sessions, trials, members): 1 more than the number in one's group who came earlier."""
    rank = np.ones(when.shape, np.int16)
    for other in range(group.shape[1]):
        rank += (when[..., other, None] < when) & (group[:, other, None] == group)
    return rank
