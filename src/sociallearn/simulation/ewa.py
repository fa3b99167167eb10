"""EWA agents choosing and learning, through the very step that the likelihood runs.

They write only what was observed. What a rule makes of that is the step's own business.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sociallearn.compiler.kernel import Kernel, call
from sociallearn.compiler.lanes import LANES
from sociallearn.designs.schedule import NO_CHOICE
from sociallearn.models.buffers import TrialBuffers, lanes_of
from sociallearn.models.rule import OUT_OF_RANGE, ROUNDING
from sociallearn.models.trial import UNUSED, Trial
from sociallearn.simulation.engine import IDLE, Play, anyone, rows_of
from sociallearn.simulation.sights import EXPERIENCE, Sights
from sociallearn.simulation.task import Task
from sociallearn.simulation.teams import Columns
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import inlined_sums
from sociallearn.support.structs import Struct

_MOST_IN_A_BLOCK = 20_000_000  # rows and entries, times runs


class Places(Struct):
    """The column in which the step reads each observation, or UNUSED."""

    choice: int
    starts: int
    paid: int
    position: int
    payoff: int
    seen_experience: int
    offered: Ints  # these have one for each option
    shown: Ints
    payoffs: Ints


class StepBuffers(Struct):
    """Each row of a moment has a step for each group of LANES runs."""

    codes: Ints  # (steps, columns, LANES), as are the next three
    numbers: Floats
    parameters: Floats
    probabilities: Floats
    slot_start: Ints
    seen_choice: Ints  # (slots, LANES)
    seen: Floats  # (slots, attributes, LANES)
    states: Floats  # (members, groups, columns, LANES)
    places: Places
    chooser: Kernel
    learner: Kernel
    addresses: Ints
    kept_alive: Ints


def step_buffers(trial: Trial, members: int, rows: int, entries: int, runs: int) -> StepBuffers:
    """With room for moments of so many `rows` and `entries`."""
    groups, widths = -(-runs // LANES), trial.widths
    slots = np.zeros(rows * groups, np.int64)
    slots[0] = entries * groups * trial.has_slots
    buffers = TrialBuffers(trial, slots)
    buffers.cells[:] = np.arange(buffers.cells.size).reshape(buffers.cells.shape)
    buffers.code("choice")[:] = IDLE
    parameters, probabilities = (
        lanes_of(len(slots), n) for n in (widths.parameters, trial.options)
    )

    def by_option(kind: str, name: str) -> Ints:
        return np.array([trial.place(kind, name, option) for option in range(trial.options)])

    return StepBuffers(
        buffers.codes,
        buffers.numbers,
        parameters,
        probabilities,
        buffers.slot_start,
        buffers.slot_choice,
        buffers.slot_attributes,
        lanes_of(members, groups, widths.state),
        Places(
            trial.place("code", "choice"),
            trial.place("code", "starts"),
            trial.place("code", "paid"),
            trial.place("number", "position"),
            trial.place("number", "payoff"),
            trial.place("slot_number", EXPERIENCE),
            by_option("code", "offered"),
            by_option("code", "shown"),
            by_option("number", "payoffs"),
        ),
        trial.choose,
        trial.update,
        buffers.addresses(table=parameters, results=probabilities),
        buffers.cells,
    )


class Given(Struct):
    """What is settled before play. Row r reads the cell r % cells of `values`."""

    values: Floats  # (columns, cells, runs)
    places: Ints  # of each column, in the buffer that it is for


class Seeing(Struct):
    """`Sights` for one block."""

    start: Ints
    slot: Ints
    fields: Floats  # (attributes, entries, runs or 1)
    from_payoff: Bools  # (attributes, entries)
    looks: Bools  # (at the choice and at experience, entries or 0, runs)


class EWATeam:
    races = False
    breakdown = (
        "Some agents' choice probabilities are negative or not numbers. Look in their rules for a "
        f"division by 0, or for the log or root of a negative number. {OUT_OF_RANGE}"
    )

    def __init__(
        self,
        trial: Trial,
        parameters: Floats,
        inputs: Mapping[tuple[str, int], Floats],
        sights: Sights,
        moment_start: Ints,
        traits: Columns,
    ) -> None:
        """`parameters` are (parameters, sessions, cells). `inputs` are the step's other inputs
        that play does not change, each (sessions, cells)."""
        self._trial, self._parameters, self._inputs = trial, parameters, inputs
        self._sights, self.traits = sights, traits
        self._room = (
            int(np.diff(moment_start).max()),
            int(np.diff(sights.start[moment_start]).max()),
        )
        rows, entries = len(sights.start) - 1, len(sights.slot)
        self.runs_at_once = LANES * int(
            np.clip(_MOST_IN_A_BLOCK // (rows + entries) // LANES, 1, 8)
        )
        self.looks = np.array(True), np.array(True)
        if sights.look_at_choice is not None:
            shape = entries // rows, parameters.shape[1], len(moment_start) - 1, self._room[0]
            self._looks = np.empty((2, *shape), bool)
            self.looks = np.moveaxis(self._looks[0], 0, -1), np.moveaxis(self._looks[1], 0, -1)

    def learners(self, sessions: slice, play: Play, rng: np.random.Generator) -> "EWALearners":
        trial, (members, runs) = self._trial, play.choice.shape
        parameters = np.moveaxis(self._parameters[:, sessions], 1, 2).copy()
        return EWALearners(
            step_buffers(trial, members, *self._room, runs),
            Given(parameters, np.arange(len(parameters))),
            self._given("code", sessions, runs),
            self._given("number", sessions, runs),
            self._seeing(sessions, runs, rng),
            trial.schema.payoff_scale,
            np.full(self._room[0], -1),
            np.zeros((members, runs)),
            np.ones(1, bool),
        )

    def _given(self, kind: str, sessions: slice, runs: int) -> Given:
        keys = [key for key in self._trial.inputs[kind] if key in self._inputs]
        values = [self._inputs[key][sessions].T for key in keys]
        places = np.array([self._trial.place(kind, *key) for key in keys], np.int64)
        return Given(np.array(values, float) if keys else np.empty((0, 1, runs)), places)

    def _seeing(self, sessions: slice, runs: int, rng: np.random.Generator) -> Seeing:
        sights, names = self._sights, [name for name, _ in self._trial.inputs["slot_number"]]
        by_run = any(len(sights.fields[name]) > 1 for name in names)
        fields = np.empty((len(names), len(sights.slot), runs if by_run else 1))
        from_payoff = np.zeros(fields.shape[:2], bool)
        for place, name in enumerate(names):
            values = sights.fields[name]
            fields[place] = (values[sessions] if len(values) > 1 else values).T
            from_payoff[place] = sights.from_payoff.get(name, False)
        start = sights.start if self._trial.has_slots else np.zeros_like(sights.start)
        return Seeing(start, sights.slot, fields, from_payoff, self._look(sessions, runs, rng))

    def _look(self, sessions: slice, runs: int, rng: np.random.Generator) -> Bools:
        """Sixteen random bits a box, which is four boxes to a draw and exact to 1 in 65,536."""
        if (chance := self._sights.look_at_choice) is None:
            return np.empty((2, 0, runs), bool)
        looks = np.empty((2, len(chance), runs), bool)
        bits = rng.bit_generator.random_raw(looks[0].size // 4 + 1).view(np.uint16)
        for looked, share in zip(looks, (1, self._sights.look_at_experience), strict=True):
            limit = np.rint(2**16 * share * chance)
            last = (limit - 1).clip(0).astype(np.uint16)[:, None]
            np.less_equal(bits[: looked.size].reshape(looked.shape), last, out=looked)
            looked[limit == 0] = False
        kept = self._looks[:, :, sessions]
        kept[:] = looks.reshape(2, *kept.shape[3:], len(kept[0]), runs).transpose(0, 3, 4, 1, 2)
        return looks


class EWALearners(NamedTuple):
    step: StepBuffers
    parameters: Given
    codes: Given
    numbers: Given
    seeing: Seeing
    payoff_scale: float
    loaded: Ints  # for each row of a moment, the cell whose parameters are in its steps
    position: Floats  # (members, runs): how many trials it has had since it last started
    is_sound: Bools  # (1,)

    def choose(self, task: Task, play: Play, moment: int, rng: np.random.Generator) -> None:
        buffers, groups, slot = self.step, self.step.states.shape[1], self.step.slot_start[0]
        for place, row in enumerate(rows_of(task, moment)):
            cell = row % self.parameters.values.shape[1]
            for group in range(groups):
                step = place * groups + group
                if self.loaded[place] != cell:
                    _show_given(self.parameters, row, group, buffers.parameters[step])
                _show_own_row(self, task, play, row, group, step)
                for entry in range(self.seeing.start[row], self.seeing.start[row + 1]):
                    _show_other(self, task, play, entry, group, slot)
                    slot += 1
                buffers.slot_start[step + 1] = slot
            self.loaded[place], member = cell, task.turns.member[row]
            if anyone(play.playing[member]):
                run_kernel(buffers, buffers.chooser, place, member)
                self.is_sound[0] &= _draw(buffers, play, place, member, rng)

    def learn(self, task: Task, play: Play, moment: int) -> bool:
        for place, row in enumerate(rows_of(task, moment)):
            member = task.turns.member[row]
            if anyone(play.playing[member]):
                for group in range(self.step.states.shape[1]):
                    _show_outcome(
                        self, task, play, row, group, place * self.step.states.shape[1] + group
                    )
                run_kernel(self.step, self.step.learner, place, member)
        return bool(self.is_sound[0])


@inlined_sums
def run_kernel(step: StepBuffers, kernel: Kernel, place: int, member: int) -> None:
    groups, states = step.states.shape[1], step.states[member].ctypes.data
    call(kernel, place * groups, groups, step.addresses.ctypes.data, states)


@inlined_sums
def _draw(step: StepBuffers, play: Play, place: int, member: int, rng: np.random.Generator) -> bool:
    """False if the probabilities are none."""
    is_sound = True
    for run, playing in enumerate(play.playing[member]):
        if playing:
            chances = step.probabilities[place * step.states.shape[1] + run // LANES]
            left, option, lane = rng.random(), 0, run % LANES
            for passed in range(len(chances) - 1):
                left -= chances[passed, lane]
                option += left >= 0
                is_sound &= chances[passed, lane] >= -ROUNDING
            is_sound &= chances[-1, lane] >= -ROUNDING
            play.choice[member, run] = option
    return is_sound


@inlined_sums
def _show_given(given: Given, row: int, group: int, buffer: Floats | Ints) -> None:
    cell, first = row % given.values.shape[1], group * LANES
    for column, place in enumerate(given.places):
        for lane in range(min(LANES, given.values.shape[2] - first)):
            buffer[place, lane] = given.values[column, cell, first + lane]


@inlined_sums
def _show_own_row(
    self: EWALearners, task: Task, play: Play, row: int, group: int, step: int
) -> None:
    places, codes, numbers = self.step.places, self.step.codes[step], self.step.numbers[step]
    first, member, starts = group * LANES, task.turns.member[row], task.turns.starts[row]
    lanes = min(LANES, len(play.skipped) - first)
    _show_given(self.codes, row, group, codes)
    _show_given(self.numbers, row, group, numbers)
    for lane in range(LANES):
        codes[places.starts, lane] = starts
    for lane in range(LANES * (places.paid != UNUSED)):
        codes[places.paid, lane] = task.turns.paid[row]
    for lane in range(lanes * (places.position != UNUSED)):
        position, run = self.position[member], first + lane
        if play.playing[member, run]:
            position[run] = numbers[places.position, lane] = 1 + position[run] * (not starts)
    for option, place in enumerate(places.offered):
        for lane in range(lanes * (place != UNUSED)):
            codes[place, lane] = task.offered[task.turns.state[row], option, first + lane]


@inlined_sums
def _show_other(
    self: EWALearners, task: Task, play: Play, entry: int, group: int, slot: int
) -> None:
    seeing, first, source = self.seeing, group * LANES, max(self.seeing.slot[entry], 0)
    choice, shown = self.step.seen_choice[slot], task.shown_choice[source, first:]
    lanes, looks = min(LANES, len(shown)), seeing.looks.shape[1] > 0
    looked, read = seeing.looks[0, entry * looks, first:], seeing.looks[1, entry * looks, first:]
    hidden = NO_CHOICE if seeing.slot[entry] < 0 else 0  # which has every bit set
    for lane in range(lanes):
        choice[lane] = shown[lane] | hidden
    for lane in range(lanes * looks):
        choice[lane] |= np.int8(looked[lane]) - 1
    for place in range(len(seeing.fields)):
        seen, values = self.step.seen[slot, place], seeing.fields[place, entry]
        payoffs, skipped = task.shown_payoff[source, first:], play.skipped[first:]
        for lane in range(LANES):
            seen[lane] = values[0]
        for lane in range(lanes * (len(values) > 1)):
            seen[lane] = values[first + lane]
        for lane in range(lanes * seeing.from_payoff[place, entry]):
            seen[lane] = payoffs[lane] if payoffs[lane] == payoffs[lane] else seen[lane]
        if place == self.step.places.seen_experience:
            for lane in range(lanes):
                seen[lane] -= skipped[lane]
            for lane in range(lanes * looks):
                seen[lane] *= read[lane]


@inlined_sums
def _show_outcome(
    self: EWALearners, task: Task, play: Play, row: int, group: int, step: int
) -> None:
    places, codes, numbers = self.step.places, self.step.codes[step], self.step.numbers[step]
    first, member = group * LANES, task.turns.member[row]
    lanes, scale = min(LANES, len(play.skipped) - first), self.payoff_scale
    made, paid = play.made[member, first:], play.payoff[member, first:]
    for lane in range(lanes):
        codes[places.choice, lane] = made[lane]
    for lane in range(lanes * (places.payoff != UNUSED)):
        numbers[places.payoff, lane] = paid[lane] * scale * task.turns.paid[row]
    for option in range(len(places.shown) * (len(play.shown_payoffs) > 0)):
        for lane in range(lanes):
            payoff = play.shown_payoffs[member, option, first + lane]
            if places.shown[option] != UNUSED:
                codes[places.shown[option], lane] = payoff == payoff
            if places.payoffs[option] != UNUSED:
                numbers[places.payoffs[option], lane] = payoff * scale if payoff == payoff else 0.0
