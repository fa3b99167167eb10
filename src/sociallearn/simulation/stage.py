"""EWA agents choosing and learning, through the very trial that the likelihood runs.

The buffers has a step for each member and a lane for each of several sessions.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sociallearn.compiler.kernel import Kernel, call
from sociallearn.compiler.lanes import LANES
from sociallearn.models.buffers import TrialBuffers, lanes_of, log_counts
from sociallearn.models.trial import Trial
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import inlined

_UNUSED = -1


class Stage(NamedTuple):
    """Before `choose`, fill in `seen`, `experience`, `parameters` and the codes of `announced`."""

    seen: Ints  # (members, boxes, LANES): the option in each box, or -1
    experience: Floats  # (members, boxes, 1 or 0 attributes, LANES)
    parameters: Floats  # (members, parameters, LANES)
    announced: Ints  # the column in `codes` of each forget_at flag
    codes: Ints
    numbers: Floats
    probabilities: Floats
    states: Floats
    tally: NDArray[np.uint32]  # (empty boxes, then each option; LANES)
    log_count: Floats  # by count
    addresses: Ints
    slot_start: Ints
    cells: Ints
    # Where the trial reads each thing, or _UNUSED.
    choice: int
    starts: int
    social: int
    anyone: int
    first_payoff: int
    payoff: int
    counts: int
    log_counts: int


def make_stage(trial: Trial, members: int, boxes: int) -> Stage:
    buffers, widths = TrialBuffers(trial, np.full(members, boxes)), trial.widths
    buffers.cells[:] = np.arange(buffers.cells.size).reshape(buffers.cells.shape)
    parameters, probabilities = (
        lanes_of(members, widths.parameters),
        lanes_of(members, trial.options),
    )
    first = {name: columns.start for name, columns in trial.numbers.items()}
    return Stage(
        buffers.slot_choice.reshape(members, boxes, LANES),
        buffers.slot_attributes.reshape(members, boxes, widths.attributes, LANES),
        parameters,
        np.array([trial.codes[f"at {name}"] for name in trial.rules.forget_at], np.int64),
        buffers.codes,
        buffers.numbers,
        probabilities,
        lanes_of(members, widths.state),
        np.zeros((1 + trial.options, LANES), np.uint32),
        log_counts(trial.rules, np.arange(boxes + 1.0)),
        buffers.addresses(table=parameters, results=probabilities),
        buffers.slot_start,
        buffers.cells,
        *(
            trial.codes.get(name, _UNUSED)
            for name in ("choice", "starts", "social", "anyone", "first_payoff")
        ),
        *(first.get(name, _UNUSED) for name in ("payoff", "counts", "log_counts")),
    )


@inlined
def choose(stage: Stage, kernel: Kernel, first: bool, social: Ints, chance: Floats) -> None:
    """Write everyone's choice into the codes, given a uniform `chance` for each.

    `social[anyone seen, lane]` says whether social information applies.
    """
    members, options, _ = stage.probabilities.shape
    for member in range(members):
        _tally(stage, member, social)
        for lane in range(LANES):
            stage.codes[member, stage.starts, lane] = first
            if stage.first_payoff != _UNUSED:
                stage.codes[member, stage.first_payoff, lane] = first
    call(kernel, 0, members, stage.addresses.ctypes.data, stage.states.ctypes.data)
    for member in range(members):
        for lane in range(LANES):
            left, option = chance[member, lane], 0
            for passed in range(options - 1):
                left -= stage.probabilities[member, passed, lane]
                option += left >= 0
            stage.codes[member, stage.choice, lane] = option


@inlined
def learn(stage: Stage, kernel: Kernel) -> None:
    """From the choices in the codes and the payoffs in the numbers."""
    call(kernel, 0, len(stage.codes), stage.addresses.ctypes.data, stage.states.ctypes.data)


@inlined
def _tally(stage: Stage, member: int, social: Ints) -> None:
    if stage.social == _UNUSED:
        return
    for lane in range(LANES):
        anyone = 0
        for box in range(stage.seen.shape[1]):
            option = stage.seen[member, box, lane]
            stage.tally[np.uint8(option + 1), lane] += 1
            anyone |= option >= 0
        stage.codes[member, np.uint8(stage.social), lane] = social[np.uint8(anyone), lane]
        if stage.anyone != _UNUSED:
            stage.codes[member, stage.anyone, lane] = anyone
    for option in range(len(stage.tally) - 1):
        counts = stage.tally[option + 1]
        if stage.counts != _UNUSED:
            for lane in range(LANES):
                stage.numbers[member, stage.counts + option, lane] = counts[lane]
        if stage.log_counts != _UNUSED:
            for lane in range(LANES):
                stage.numbers[member, stage.log_counts + option, lane] = stage.log_count[
                    counts[lane]
                ]
        for lane in range(LANES):
            counts[lane] = 0
