"""The likelihood of each scored trial in every draw, a stretch of the buffers at a time."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sociallearn.compiler.kernel import Kernel
from sociallearn.compiler.lanes import DOUBLE, LANES
from sociallearn.inference.likelihood import Likelihood, Workspace, run
from sociallearn.inference.packing import EMPTY
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import without_allocation

_ROWS_AT_ONCE = 16_384
_TILE = 16  # draws that are gathered before they are written, so that writes fill cache lines
_SMALLEST_SAFE = DOUBLE.smallest_safe
_HIGHEST_LOG = 700  # of a likelihood in its row's unit; beyond that a draw has no weight


class PointwiseLikelihood:
    """For one thread, which takes a `share` of the stretches. All is in double precision."""

    def __init__(self, likelihood: Likelihood, share: slice = slice(None)) -> None:
        self._likelihood = likelihood
        self._stretches = range(len(likelihood.packing.stretches) - 1)[share]
        self._fast = likelihood.fast_buffers(DOUBLE)
        self._work = likelihood.workspace(self._fast, 1)

    def matrices(self, draws: Floats) -> Iterator[tuple[Ints, Floats, Floats]]:
        """Rows of the data; their likelihoods as (rows, draws), which the next reuses; and the log
        of the unit that each row's are in."""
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
                matrix, tile = room[: len(places)], np.empty((_TILE, len(places)))
                wanted, unit = (draws, places + first * LANES, tile, matrix), np.zeros(len(places))
                work = replace(self._work, stretches=ends, layout=layout)
                if not _fill(work, self._fast.trial.likelihood, *wanted):
                    work = likelihood.workspace(likelihood.buffers, 1)
                    work = replace(work, stretches=ends, layout=layout)
                    _fill(work, likelihood.trial.score, *wanted)
                    unit = matrix.min(axis=1)
                    with np.errstate(invalid="ignore"):  # a trial may be impossible
                        above = np.nan_to_num(matrix - unit[:, None])
                    np.exp(np.minimum(above, _HIGHEST_LOG), out=matrix)
                yield row[places], matrix, unit


@without_allocation
def _fill(
    work: Workspace, kernel: Kernel, draws: Floats, places: Ints, tile: Floats, matrix: Floats
) -> bool:
    """Returns whether all are probabilities that have lost nothing to underflow."""
    results, safe = work.results.reshape(-1), True
    for first in range(0, len(draws), _TILE):
        count = min(_TILE, len(draws) - first)
        for n in range(count):
            run(work, kernel, draws[first + n])
            for row in range(len(places)):
                tile[n, row] = result = results[np.uint64(places[row])]
                safe &= (result > _SMALLEST_SAFE) & (result < 2)
        for row in range(len(places)):
            columns = matrix[row, first:]
            for n in range(count):
                columns[n] = tile[n, row]
    return safe
