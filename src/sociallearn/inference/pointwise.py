"""The log-likelihood of each scored trial in every draw, a stretch of the buffers at a time."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sociallearn.compiler.kernel import Kernel
from sociallearn.compiler.lanes import DOUBLE, LANES
from sociallearn.inference.likelihood import Likelihood, Workspace, run
from sociallearn.inference.packing import EMPTY
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled

_ROWS_AT_ONCE = 16_384
_TILE = 16  # draws that are gathered before they are written, so that writes fill cache lines
_SMALLEST_SAFE = math.log(DOUBLE.smallest_safe)


class PointwiseLikelihood:
    """For one thread, which takes a `share` of the stretches. All is in double precision."""

    def __init__(self, likelihood: Likelihood, share: slice = slice(None)) -> None:
        self._likelihood = likelihood
        self._stretches = range(len(likelihood.packing.stretches) - 1)[share]
        self._passes = [
            (likelihood.workspace(buffers, 1), buffers.trial.score)
            for buffers in (likelihood.fast_buffers(DOUBLE), likelihood.buffers)
        ]

    def matrices(self, draws: Floats) -> Iterator[tuple[Ints, Floats]]:
        """Rows of the data, and their log-likelihoods as (rows, draws), which the next reuses."""
        likelihood, draws = self._likelihood, np.require(draws, float, ["C", "W"])
        packing, room = likelihood.packing, np.empty((0, len(draws)))
        for stretch in self._stretches:
            first, end = ends = packing.stretches[stretch : stretch + 2]
            layout = likelihood.layout.restricted(likelihood.buffers.cells[first:end])
            row = packing.row[first:end].ravel()
            scored = np.flatnonzero((row != EMPTY) & likelihood.choices.scored[row])
            for start in range(0, len(scored), _ROWS_AT_ONCE):
                places = scored[start : start + _ROWS_AT_ONCE]
                if len(room) < len(places):
                    room = np.empty((len(places), len(draws)))
                matrix, left = room[: len(places)], np.arange(len(draws))
                for work, kernel in self._passes:  # logs are needed only where products underflow
                    part = replace(work, stretches=ends, layout=layout)
                    left = _fill(part, kernel, draws, left, places + first * LANES, matrix)
                yield row[places], matrix


@compiled
def _fill(
    work: Workspace, kernel: Kernel, draws: Floats, wanted: Ints, places: Ints, matrix: Floats
) -> Ints:
    """Write the `wanted` columns of `matrix`, and return those that may have underflowed."""
    results, tile = work.results.reshape(-1), np.empty((_TILE, len(places)))
    unsafe, count = np.empty(len(wanted), np.int64), 0
    for first in range(0, len(wanted), _TILE):
        columns = wanted[first : first + _TILE]
        for n in range(len(columns)):
            run(work, kernel, draws[columns[n]])
            safe = True
            for row in range(len(places)):
                tile[n, row] = result = results[np.uint64(places[row])]
                safe &= (result > _SMALLEST_SAFE) & (result < 1)
            unsafe[count] = columns[n]
            count += not safe
        for row in range(len(places)):
            for n in range(len(columns)):
                matrix[row, np.uint64(columns[n])] = tile[n, row]
    return unsafe[:count]
