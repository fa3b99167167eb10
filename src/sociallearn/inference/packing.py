"""Laying the data out on the buffers, with several individuals side by side."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sociallearn.compiler.lanes import LANES
from sociallearn.data.choices import MISSED, Choices
from sociallearn.models.buffers import TrialBuffers
from sociallearn.models.observations import demonstration_input, row_input
from sociallearn.models.trial import Trial
from sociallearn.support.arrays import Ints

EMPTY = -1
_WHERE_EMPTY = {"choice": MISSED, "starts": 1, "scored": 0, "anyone": 0}


@dataclass(frozen=True, eq=False)
class Packing:
    row: Ints  # (steps, LANES): the data's row in each place, or EMPTY
    step: Ints  # (rows,): the place of each row, or EMPTY if it is left out
    lane: Ints
    stretches: Ints  # where each run of steps starts, and the last one ends

    def unpack(self, results: NDArray[Any]) -> NDArray[Any]:
        """From (steps, columns, LANES) to (rows, columns)."""
        return results[self.step, :, self.lane]


def pack(first: Ints, signature: Ints, rows: Ints, size: int) -> Packing:
    """Of some `rows` among `size`, in sequences that each begin at one of the places `first`.

    Long sequences go side by side, and short ones fill what is left of a lane. Those with the same
    `signature` become neighbours, and can share parameters.
    """
    length = np.diff(first, append=len(rows))
    order = np.lexsort((signature, -length))
    lengths, place = length[order].tolist(), np.empty((len(first), 2), np.int64)
    longest, shortest, stretches = 0, len(first) - 1, [0]
    while longest <= shortest:
        start, end = stretches[-1], stretches[-1] + lengths[longest]
        for lane in range(LANES):
            step = start
            if longest <= shortest:
                place[order[longest]] = step, lane
                step, longest = step + lengths[longest], longest + 1
            while longest <= shortest and step + lengths[shortest] <= end:
                place[order[shortest]] = step, lane
                step, shortest = step + lengths[shortest], shortest - 1
        stretches.append(end)
    row, step_of, lane_of = np.full((stretches[-1], LANES), EMPTY), *np.full((2, size), EMPTY)
    step_of[rows] = np.repeat(place[:, 0] - first, length) + np.arange(len(rows))
    lane_of[rows] = np.repeat(place[:, 1], length)
    row[step_of[rows], lane_of[rows]] = rows
    return Packing(row, step_of, lane_of, np.array(stretches))


def pack_series(choices: Choices, pattern: Ints) -> Packing:
    """Each individual's trials in order, beside those whose rows have the same run of `pattern`."""
    first, size = np.flatnonzero(choices.starts), len(choices)
    signature = np.add.reduceat(pd.util.hash_array(pattern * size + choices.position), first)
    return pack(first, signature, np.arange(size), size)


def fill_buffers(
    choices: Choices,
    covariates: pd.DataFrame,
    trial: Trial,
    packing: Packing,
    pooled: Mapping[str, np.ndarray],
) -> TrialBuffers:
    """With whatever the trial reads. `pooled` holds the inputs that are not the data's own."""
    seen, row = choices.demonstrations if trial.has_slots else None, packing.row
    demonstrators = np.diff(seen.start) if seen else np.zeros(len(choices), np.int64)
    buffers = TrialBuffers(trial, np.append(demonstrators, 0)[row].max(axis=1))

    @cache
    def by_row(name: str) -> np.ndarray:
        values = (
            pooled[name] if name in pooled else row_input(choices, trial.rules, covariates, name)
        )
        return values.reshape(len(choices), -1)

    for name, entry in trial.inputs["code"]:
        buffers.code(name, entry)[:] = by_row(name)[:, entry][row]
        if name in _WHERE_EMPTY:
            buffers.code(name)[row == EMPTY] = _WHERE_EMPTY[name]
    for name, entry in trial.inputs["number"]:
        buffers.number(name, entry)[:] = by_row(name)[:, entry][row]
    if seen:
        kept = np.flatnonzero(packing.step[seen.watcher] != EMPTY)
        watcher = seen.watcher[kept]
        slot = buffers.slot_start[packing.step[watcher]] + kept - seen.start[watcher]
        lane = packing.lane[watcher]
        buffers.slot_choice[slot, lane] = seen.choice[kept]
        for column, (name, _) in enumerate(trial.inputs["slot_number"]):
            buffers.slot_attributes[slot, column, lane] = demonstration_input(choices, name)[kept]
    return buffers
