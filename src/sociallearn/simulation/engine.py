"""The one game loop, in which any agents choose, are paid and learn."""

from typing import Any, Protocol

import numpy as np
from numba import types
from numba.extending import overload_method
from numpy.typing import NDArray

from sociallearn.designs.criterion import criterion_met
from sociallearn.designs.payoffs import draw_payoff
from sociallearn.designs.schedule import NO_CHOICE
from sociallearn.simulation.task import Task
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import compiled, inlined_sums
from sociallearn.support.structs import Struct

IDLE = -2  # in place of a choice: it was not this member's turn, so nothing about it changes
_INLINED = {"_nrt": False, "error_model": "numpy", "forceinline": True, "no_cfunc_wrapper": True}


class Record(Struct):
    """Each is (rows, runs), or has no rows if it is not kept."""

    choice: Ints
    payoff: Floats
    tick: Floats
    shown_payoffs: Floats  # (rows, options, runs), NaN where not shown


class Play(Struct):
    """How a block of runs stands. Arrays are (members, runs) unless they say otherwise."""

    playing: Bools  # it is to choose now
    choice: NDArray[np.uint32]  # what the learners propose
    tick: Floats  # and when, if they race
    made: Ints  # what came of it: an option, NO_CHOICE or IDLE
    payoff: Floats
    shown_payoffs: Floats  # (members or 0, options, runs)
    stopped: Bools  # its group has met the criterion, and waits for the next phase
    has_met: Bools
    skipped: Ints  # (runs,): the trials that a whole run has sat out
    met_on: Ints  # (phases, runs): the trial on which the last of a run met the criterion, or -1
    correct: Floats  # (moments, runs): how many chose best
    own_correct: Floats  # (moments or 0, members, runs)
    record: Record


class Learners(Protocol):
    """The agents of one block: a named tuple of arrays, whose methods are compiled."""

    def choose(self, task: Task, play: Play, moment: int, rng: np.random.Generator) -> None:
        """Write `play.choice` for those who are playing."""

    def learn(self, task: Task, play: Play, moment: int) -> bool:
        """From `play.made` and the payoffs. False if learning has broken down."""


# These two let compiled code call the methods of `Learners`.
@overload_method(types.BaseNamedTuple, "choose", strict=False, jit_options=_INLINED)  # type: ignore[untyped-decorator]
def _choose(self: Any, task: Any, play: Any, moment: Any, rng: Any) -> Any:
    return self.instance_class.choose


@overload_method(types.BaseNamedTuple, "learn", strict=False, jit_options=_INLINED)  # type: ignore[untyped-decorator]
def _learn(self: Any, task: Any, play: Any, moment: Any) -> Any:
    return self.instance_class.learn


def new_play(task: Task, recorded: bool, timed: bool) -> Play:
    (_, options, runs), turns = task.payoffs.mean.shape, task.turns
    each, moments, rows = (task.members, runs), len(turns.phase), len(turns.member) * recorded
    forgoes = bool(len(turns.forgone))
    return Play(
        playing=np.zeros(each, bool),
        choice=np.zeros(each, np.uint32),
        tick=np.zeros(each),
        made=np.full(each, IDLE, np.int8),
        payoff=np.zeros(each),
        shown_payoffs=np.zeros((task.members * forgoes, options, runs)),
        stopped=np.zeros(each, bool),
        has_met=np.zeros(each, bool),
        skipped=np.zeros(runs, np.int64),
        met_on=np.full((len(task.criteria.share), runs), -1),
        correct=np.zeros((moments, runs)),
        own_correct=np.zeros((moments * task.criteria.by_individual, *each)),
        record=Record(
            np.full((rows, runs), NO_CHOICE, np.int8),
            np.zeros((rows, runs)),
            np.full((rows * timed, runs), np.nan),
            np.full((rows * forgoes, options, runs), np.nan),
        ),
    )


@compiled  # an `inlined` function that Python calls never releases its generator
def run(learners: Learners, task: Task, play: Play, rng: np.random.Generator) -> bool:
    """Play to the end. False if learning has broken down."""
    moment: Any = np.int64(0)  # for a literal 0, Numba would compile every step a second time
    while moment < len(task.turns.phase):
        for rank in range(task.ranks):
            _call_up(task, play, moment, rank)
            learners.choose(task, play, moment, rng)
            _pay(task, play, moment, rng)
            if not learners.learn(task, play, moment):
                return False
            for row in rows_of(task, moment):
                _fill(play.playing[task.turns.member[row]], False)
        moment = _advance(task, play, moment)
    return True


@inlined_sums
def rows_of(task: Task, moment: int) -> range:
    return range(task.turns.moment_start[moment], task.turns.moment_start[moment + 1])


@inlined_sums
def _call_up(task: Task, play: Play, moment: int, rank: int) -> None:
    for row in rows_of(task, moment):
        playing, stopped = (
            play.playing[task.turns.member[row]],
            play.stopped[task.turns.member[row]],
        )
        for each in range(len(playing)):
            playing[each] = not stopped[each]
        for each in range(len(playing) * (len(task.rank) > 0)):
            playing[each] &= task.rank[row, each] == rank
            if rank == 0:  # only this trial's choices are to be seen
                task.shown_choice[task.turns.slot[row], each] = NO_CHOICE


@inlined_sums
def anyone(playing: Bools) -> bool:
    found = False
    for each in playing:
        found |= each
    return found


@inlined_sums
def _fill(flags: Bools, value: bool) -> None:
    """Assigning to a slice takes Numba a second to compile."""
    for each in range(len(flags)):
        flags[each] = value


@inlined_sums
def _pay(task: Task, play: Play, moment: int, rng: np.random.Generator) -> None:
    turns, phase = task.turns, task.turns.phase[moment]
    for row in rows_of(task, moment):
        member, state, forced = turns.member[row], turns.state[row], turns.forced[row]
        playing, choice = play.playing[member], play.choice[member]
        made, payoff = play.made[member], play.payoff[member]
        for each in range(len(choice) * (forced >= 0)):
            choice[each] = forced
        for each in range(len(made)):
            own = NO_CHOICE if forced == NO_CHOICE else np.int8(choice[each])
            made[each] = own if playing[each] else IDLE
        for each in range(len(made)):
            if made[each] >= 0:
                payoff[each] = draw_payoff(task.payoffs, state, phase, choice[each], each, rng)
            elif playing[each]:
                payoff[each] = 0.0
        _publish(task, play, moment, row)
        if len(turns.forgone):
            _show_payoffs(task, play, phase, row, rng)


@inlined_sums
def _publish(task: Task, play: Play, moment: int, row: int) -> None:
    """Put the row's outcomes where others, the criterion and the table will find them."""
    member, slot, record = task.turns.member[row], task.turns.slot[row], play.record
    playing, made, payoff = play.playing[member], play.made[member], play.payoff[member]
    best, correct = task.best[task.turns.state[row]], play.correct[moment]
    _copy(task.shown_choice[slot], made, playing)
    _copy(task.shown_payoff[slot], payoff, playing)
    for each in range(len(made) * (not task.turns.paid[row])):
        task.shown_payoff[slot, each] = np.nan if playing[each] else task.shown_payoff[slot, each]
    for each in range(len(made)):
        correct[each] += made[each] == best[each]
    for each in range(len(made) * (len(play.own_correct) > 0)):
        play.own_correct[moment, member, each] += made[each] == best[each]
    if len(record.choice):
        _copy(record.choice[row], made, playing)
        _copy(record.payoff[row], payoff, playing)
    if len(record.tick):
        _copy(record.tick[row], play.tick[member], playing)


@inlined_sums
def _copy(target: NDArray[Any], values: NDArray[Any], playing: Bools) -> None:
    for each in range(len(target)):
        target[each] = values[each] if playing[each] else target[each]


@inlined_sums
def _show_payoffs(task: Task, play: Play, phase: int, row: int, rng: np.random.Generator) -> None:
    member, state = task.turns.member[row], task.turns.state[row]
    for option in range(task.turns.forgone.shape[1]):
        for each, made in enumerate(play.made[member]):
            on_offer, shown = not len(task.offered) or task.offered[state, option, each], np.nan
            if made == option:
                shown = task.shown_payoff[task.turns.slot[row], each]
            elif made >= 0 and on_offer and task.turns.forgone[row, option]:
                shown = draw_payoff(task.payoffs, state, phase, option, each, rng)
            play.shown_payoffs[member, option, each] = shown
            if made != IDLE and len(play.record.shown_payoffs):
                play.record.shown_payoffs[row, option, each] = shown


@inlined_sums
def _advance(task: Task, play: Play, trial: int) -> int:
    """Stop those who have met the criterion, and return the next trial that anyone plays."""
    phase = task.turns.phase[trial]
    if not task.criteria.share[phase] > 0.0:
        return trial + 1
    end, goes_on = task.criteria.end[phase], False
    for each in range(len(play.skipped)):
        if play.met_on[phase, each] < 0 and _all_stop(task, play, trial, each):
            play.met_on[phase, each] = trial
            play.skipped[each] += end - trial - 1
        goes_on |= play.met_on[phase, each] < 0
    if goes_on and trial + 1 < end:
        return trial + 1
    for member in range(task.members):
        _fill(play.stopped[member], False)
        _fill(play.has_met[member], False)
    return int(end)


@inlined_sums
def _all_stop(task: Task, play: Play, trial: int, each: int) -> bool:
    rule = task.turns.phase, task.criteria.share, task.criteria.window
    if not task.criteria.by_individual:
        met = criterion_met(trial, play.correct[:, each], task.members, *rule)
        for member in range(task.members):
            play.stopped[member, each] = met
        return met
    group, everyone = task.turns.group[task.turns.moment_start[trial] :], True
    for member in range(task.members):
        correct = play.own_correct[:, member, each]
        play.has_met[member, each] |= criterion_met(trial, correct, 1, *rule)
        everyone &= play.has_met[member, each]
    for member in range(task.members):
        stops = play.has_met[member, each]
        for other in range(task.members * stops):
            stops &= play.has_met[other, each] or group[other] != group[member]
        play.stopped[member, each] = stops
    return everyone
