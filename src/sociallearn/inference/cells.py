"""From the unknowns to the table of parameter values that a tape points into, and back.

A cell is one parameter's values for the individuals side by side at one step. Equal cells are
made once, so a parameter costs only as much as it varies.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sociallearn.inference.packing import EMPTY, Packing
from sociallearn.models.structure import Loading, Structure
from sociallearn.models.tracing.lanes import LANES, vector_exp
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled_sums

_IDENTITY, _LOG, _LOGIT = range(3)
_LINK_CODES = {"identity": _IDENTITY, "log": _LOG, "logit": _LOGIT}


class Cells(NamedTuple):
    """Entries of the flattened table. The first are linked sums; blends of those follow."""

    # Each row: first entry, end, link, first place in `index`, and how many terms are summed.
    runs: Ints
    index: Ints  # for each run, (terms, entries) flattened
    weight: Floats
    blends: Ints  # each row: the cells of first, last, progress and the result
    start: Floats  # the table with its fixed values filled in


def distinct(columns: Iterable[np.ndarray], length: int) -> tuple[Ints, Ints]:
    """A code for each distinct row of `columns`, and the first row with each code."""
    code = np.zeros(length, np.int64)
    for column in columns:
        if np.ndim(column) and (column != column[0]).any():
            level, levels = pd.factorize(column)
            code = pd.factorize(code * len(levels) + level)[0]
    return code, np.flatnonzero(np.diff(np.maximum.accumulate(code), prepend=-1))


def lay_out(
    structure: Structure, table: pd.DataFrame, levels: Mapping[str, Ints], packing: Packing
) -> tuple[Cells, Ints]:
    """The cells, and which of them holds each parameter at each step."""
    # An empty place borrows from the first lane, which is never empty.
    row = np.where(packing.row == EMPTY, packing.row[:, :1], packing.row)
    runs: list[list[int]] = []
    indices, weights = [np.empty(0, np.uint32)], [np.empty(0)]

    def add_sums(loadings: list[Loading], link: str) -> Ints:
        index = [
            structure.varying_index(each, levels[each.grouping]) if each.grouping else each.index
            for each in loadings
        ]
        row_code = distinct([*index, *(each.weight for each in loadings)], len(table))[0]
        cell, first_step = distinct(row_code[row].T, len(row))
        rows, start = row[first_step].ravel(), runs[-1][1] if runs else 0
        runs.append(
            [start, start + len(rows), _LINK_CODES[link], sum(map(len, indices)), len(index)]
        )
        indices.extend(np.broadcast_to(each, len(table))[rows].astype(np.uint32) for each in index)
        weights.extend(each.weight[rows] for each in loadings)
        return cell + start // LANES

    parts = {
        name: [add_sums(list(each.loadings(table)), recipe.link) for each in recipe.predictors]
        + ([add_sums([recipe.progress.loading(table)], "identity")] if recipe.progress else [])
        for name, recipe in structure.recipes.items()
    }
    size, fixed = (runs[-1][1] if runs else 0) // LANES, {}
    blends, pointers = [np.empty((0, 4), np.int64)], []
    for name, recipe in structure.recipes.items():
        if recipe.progress:
            cell, first_step = distinct(parts[name], len(row))
            blends.append(np.column_stack([*parts[name], cell + size])[first_step])
            pointers.append(cell + size)
            size += len(first_step)
        elif recipe.predictors:
            pointers.append(parts[name][0])
        else:
            fixed[size] = recipe.fixed
            pointers.append(np.full(len(row), size))
            size += 1
    start = np.zeros((size, LANES))
    start[list(fixed)] = np.array(list(fixed.values()))[:, None]
    cells = Cells(
        np.array(runs, np.int64).reshape(-1, 5),
        np.concatenate(indices),
        np.concatenate(weights),
        np.concatenate(blends),
        start.ravel(),
    )
    return cells, np.column_stack(pointers)


@compiled_sums
def fill_table(cells: Cells, values: Floats, table: Floats) -> None:
    for run in cells.runs:
        entries = table[run[0] : run[1]]
        size = len(entries)
        entries.fill(0.0)
        for term in range(run[4]):
            index, weight = (
                cells.index[run[3] + term * size :],
                cells.weight[run[3] + term * size :],
            )
            for n in range(size):
                entries[n] += weight[n] * values[index[n]]
        if run[2] == _LOG:
            for n in range(size):
                entries[n] = vector_exp(entries[n])
        elif run[2] == _LOGIT:
            for n in range(size):
                entries[n] = 1.0 / (1.0 + vector_exp(-entries[n]))
    for blend in range(len(cells.blends)):
        first, last, progress, result = _blend(cells.blends, blend)
        for lane in range(LANES):
            n = np.uint64(lane)
            table[result + n] = (
                table[first + n] + (table[last + n] - table[first + n]) * table[progress + n]
            )


@compiled_sums
def pull_back_table(cells: Cells, table: Floats, adjoint: Floats, gradient: Floats) -> None:
    """Add to `gradient` what the table's `adjoint` implies for the unknowns."""
    for blend in range(len(cells.blends)):
        first, last, progress, result = _blend(cells.blends, blend)
        for lane in range(LANES):
            n = np.uint64(lane)
            towards_last = adjoint[result + n] * table[progress + n]
            adjoint[first + n] += adjoint[result + n] - towards_last
            adjoint[last + n] += towards_last
            adjoint[progress + n] += adjoint[result + n] * (table[last + n] - table[first + n])
    for run in cells.runs:
        entries, pulled = table[run[0] : run[1]], adjoint[run[0] : run[1]]
        size = len(entries)
        if run[2] != _IDENTITY:
            saturation = 1.0 if run[2] == _LOGIT else 0.0
            for n in range(size):
                pulled[n] *= entries[n] * (1.0 - saturation * entries[n])
        for term in range(run[4]):
            index, weight = (
                cells.index[run[3] + term * size :],
                cells.weight[run[3] + term * size :],
            )
            for n in range(size):
                gradient[index[n]] += weight[n] * pulled[n]


@compiled_sums
def _blend(blends: Ints, row: int) -> tuple[np.uint64, np.uint64, np.uint64, np.uint64]:
    """Unsigned, so that Numba adds no test for negative indices."""
    return (
        np.uint64(blends[row, 0] * LANES),
        np.uint64(blends[row, 1] * LANES),
        np.uint64(blends[row, 2] * LANES),
        np.uint64(blends[row, 3] * LANES),
    )
