"""EWA agents choosing and learning, through the very step that the likelihood runs.

They write only what was observed. What a rule makes of that is the step's own business.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sociallearn.compiler.kernel import Kernel, call
from sociallearn.compiler.lanes import LANES
from sociallearn.data.choices import PAYOFF, WHO
from sociallearn.designs.schedule import Schedule
from sociallearn.models.buffers import TrialBuffers, lanes_of
from sociallearn.models.rule import OUT_OF_RANGE, ROUNDING
from sociallearn.models.trial import UNUSED, Trial
from sociallearn.simulation.engine import Columns, Play, Task
from sociallearn.simulation.table import NO_CHOICE
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import inlined


class Places(NamedTuple):
    """The column in which the step reads each observation, or UNUSED."""

    choice: int
    starts: int
    position: int
    payoff: int
    seen_experience: int
    seen_payoff: int
    seen_who: int


class StepBuffers(NamedTuple):
    """Each array is (members, groups of LANES runs, columns, LANES), with boxes where it has
    them."""

    codes: Ints
    numbers: Floats
    parameters: Floats
    seen_choice: Ints
    seen: Floats
    probabilities: Floats
    states: Floats
    places: Places
    own_columns: Ints  # the place among the numbers of each column that the rules declare
    chooser: Kernel
    learner: Kernel
    addresses: Ints
    kept_alive: tuple[Ints, Ints]


def step_buffers(trial: Trial, members: int, runs: int, boxes: int) -> StepBuffers:
    shape, widths = (members, -(-runs // LANES)), trial.widths
    boxes *= trial.has_slots
    buffers = TrialBuffers(trial, np.full(np.prod(shape), boxes))
    buffers.cells[:] = np.arange(buffers.cells.size).reshape(buffers.cells.shape)
    buffers.code("choice")[:] = NO_CHOICE
    parameters, probabilities = lanes_of(*shape, widths.parameters), lanes_of(*shape, trial.options)
    return StepBuffers(
        buffers.codes.reshape(*shape, widths.codes, LANES),
        buffers.numbers.reshape(*shape, widths.numbers, LANES),
        parameters,
        buffers.slot_choice.reshape(*shape, boxes, LANES),
        buffers.slot_attributes.reshape(*shape, boxes, widths.attributes, LANES),
        probabilities,
        lanes_of(*shape, widths.state),
        Places(
            *(trial.place("code", name) for name in ("choice", "starts")),
            *(trial.place("number", name) for name in ("position", "payoff")),
            *(trial.place("slot_number", name) for name in ("experience", PAYOFF, WHO)),
        ),
        np.array(
            [trial.place("number", f"column {name}") for name in trial.rules.columns], np.int64
        ),
        trial.choose,
        trial.update,
        buffers.addresses(table=parameters, results=probabilities),
        (buffers.slot_start, buffers.cells),
    )


def partner_numbers(schedule: Schedule) -> Ints:
    """(trials, members, boxes): each member numbers those whom it ever sees from 0."""
    member = np.broadcast_to(np.arange(schedule.shape[2])[:, None], schedule.neighbours.shape)
    others = pd.Series(np.where(schedule.neighbours < 0, np.nan, schedule.neighbours).ravel())
    ranks = others.groupby(member.ravel()).rank(method="dense").fillna(1) - 1
    return np.asarray(ranks, np.int64).reshape(member.shape)


class AgentParameters(NamedTuple):
    values: Floats  # (parameters, sessions, trials or 1, members)
    own_columns: Floats  # the same, for the columns that the rules declare
    traits: Columns


class EWATeam:
    runs_at_once = 8 * LANES
    breakdown = (
        "Some agents' choice probabilities are negative or not numbers. Look in their rules for a "
        f"division by 0, or for the log or root of a negative number. {OUT_OF_RANGE}"
    )

    def __init__(self, trial: Trial, agents: AgentParameters, schedule: Schedule) -> None:
        self._trial, self._agents, self._schedule, self.traits = (
            trial,
            agents,
            schedule,
            agents.traits,
        )
        self._looks = np.empty((2, schedule.neighbours.shape[2], *schedule.shape), bool)
        self.looks = np.moveaxis(self._looks[0], 0, -1), np.moveaxis(self._looks[1], 0, -1)
        self._partner = partner_numbers(schedule) if trial.schema.partners else schedule.neighbours

    def learners(self, sessions: slice, play: Play, rng: np.random.Generator) -> "EWALearners":
        schedule, (members, runs) = self._schedule, play.choice.shape
        self._draw_looks(sessions, rng)
        return EWALearners(
            step_buffers(self._trial, members, runs, schedule.neighbours.shape[2]),
            sessions.start,
            self._agents.values,
            self._agents.own_columns,
            self._looks,
            schedule.neighbours,
            schedule.choice_shown,
            schedule.experience,
            self._partner,
            self._trial.schema.payoff_scale,
            np.ones(1, bool),
        )

    def _draw_looks(self, sessions: slice, rng: np.random.Generator) -> None:
        """Sixteen random bits a box, which is four boxes to a draw and exact to 1 in 65,536."""
        (choices, experiences), schedule = self._looks[:, :, sessions], self._schedule
        bits = rng.bit_generator.random_raw(choices.size // 4 + 1).view(np.uint16)
        chance, at_choice = (
            bits[: choices.size].reshape(choices.shape),
            2**16 * schedule.look_at_choice,
        )
        np.less(chance, round(at_choice), out=choices)
        np.less(chance, round(at_choice * schedule.look_at_experience), out=experiences)


class EWALearners(NamedTuple):
    step: StepBuffers
    first: int  # the session of the block's first run
    parameters: Floats
    own_columns: Floats
    looks: Bools  # (at choice and at experience, boxes, sessions, trials, members)
    neighbours: Ints
    choice_shown: Bools
    experience: Ints
    partner: Ints
    payoff_scale: float
    is_sound: Bools  # (1,)

    def choose(self, task: Task, play: Play, trial: int, rng: np.random.Generator) -> None:
        members, groups = self.step.codes.shape[:2]
        for member in range(members):
            for group in range(groups):
                _show_own_row(self, play, trial, member, group)
                for box in range(self.step.seen_choice.shape[2]):
                    _show_box(self, play, trial, member, group, box)
        run_kernel(self.step, self.step.chooser)
        is_sound = True
        for member in range(members):
            for run, playing in enumerate(play.playing):
                group, lane = run // LANES, run % LANES
                chances, option = self.step.probabilities[member, group], NO_CHOICE
                if playing:
                    left, option = rng.random(), 0
                    for passed in range(len(chances) - 1):
                        left -= chances[passed, lane]
                        option += left >= 0
                        is_sound &= chances[passed, lane] >= -ROUNDING
                    is_sound &= chances[-1, lane] >= -ROUNDING
                    play.choice[member, run] = option
                self.step.codes[member, group, self.step.places.choice, lane] = option
        self.is_sound[0] &= is_sound

    def learn(self, task: Task, play: Play, trial: int) -> bool:
        for member in range(len(play.payoff) * (self.step.places.payoff != UNUSED)):
            for run, payoff in enumerate(play.payoff[member]):
                numbers = self.step.numbers[member, run // LANES]
                numbers[self.step.places.payoff, run % LANES] = payoff * self.payoff_scale
        run_kernel(self.step, self.step.learner)
        return bool(self.is_sound[0])


@inlined
def run_kernel(step: StepBuffers, kernel: Kernel) -> None:
    steps = step.codes.shape[0] * step.codes.shape[1]
    call(kernel, 0, steps, step.addresses.ctypes.data, step.states.ctypes.data)


@inlined
def _show_own_row(self: EWALearners, play: Play, trial: int, member: int, group: int) -> None:
    step, run, session = self.step, group * LANES, self.first + group * LANES
    lanes, numbers = min(LANES, len(play.playing) - run), step.numbers[member, group]
    for place in range(len(self.parameters) * (trial < self.parameters.shape[2])):
        for lane in range(lanes):
            value = self.parameters[place, session + lane, trial, member]
            step.parameters[member, group, place, lane] = value
    for column, place in enumerate(step.own_columns):
        for lane in range(lanes * (place != UNUSED and trial < self.own_columns.shape[2])):
            numbers[place, lane] = self.own_columns[column, session + lane, trial, member]
    for lane in range(LANES * (trial < 2)):
        step.codes[member, group, step.places.starts, lane] = trial == 0
    for lane in range(lanes * (step.places.position != UNUSED)):
        numbers[step.places.position, lane] = trial + 1 - play.skipped[run + lane]


@inlined
def _show_box(self: EWALearners, play: Play, trial: int, member: int, group: int, box: int) -> None:
    step, run, places = self.step, group * LANES, self.step.places
    lanes, other = min(LANES, len(play.playing) - run), max(self.neighbours[trial, member, box], 0)
    looked, read = self.looks[0, box, self.first + run :], self.looks[1, box, self.first + run :]
    shown, seen = self.choice_shown[trial, member, box], step.seen[member, group, box]
    for lane in range(lanes):
        hidden = np.int64(looked[lane, trial, member] & shown) - 1  # every bit, as NO_CHOICE has
        step.seen_choice[member, group, box, lane] = (
            np.int64(play.choice[other, run + lane]) | hidden
        )
    for lane in range(lanes * (places.seen_experience != UNUSED)):
        experience = self.experience[trial, other] - play.skipped[run + lane]
        seen[places.seen_experience, lane] = read[lane, trial, member] * experience
    for lane in range(lanes * (places.seen_payoff != UNUSED)):
        seen[places.seen_payoff, lane] = play.payoff[other, run + lane]
    for lane in range(lanes * (places.seen_who != UNUSED)):
        seen[places.seen_who, lane] = self.partner[trial, member, box]
