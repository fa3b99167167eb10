"""From the unknowns to the table of parameter values that a tape points into, and back.

A cell is one parameter's values for the individuals side by side at one step. Equal cells are
made once, so a parameter costs only as much as it varies.
"""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from sociallearn.inference.packing import EMPTY, Packing
from sociallearn.models.structure import Loading, Recipe, Structure
from sociallearn.models.tape import addresses
from sociallearn.models.tracing.adjoint import adjoints
from sociallearn.models.tracing.graph import as_value, record
from sociallearn.models.tracing.kernel import Kernel, backward_kernel, forward_kernel
from sociallearn.models.tracing.lanes import LANES, vector_exp
from sociallearn.models.tracing.loops import Widths
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled_sums

_IDENTITY, _LOG, _LOGIT = range(3)
_LINK_CODES = {"identity": _IDENTITY, "log": _LOG, "logit": _LOGIT}


class Cells(NamedTuple):
    """Entries of the flattened table. The first are linked sums; blends of those follow."""

    # Each row: first entry, end, link, first place in `unknown`, how many terms are summed, and how
    # many of those, which come first, use the same unknown for every entry.
    runs: Ints
    unknown: Ints  # for each run, (terms, entries) flattened
    weight: Floats
    blends: Ints  # each row: the cells of a monotonic term's first, last and progress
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
            structure.varying_index(each, levels[each.grouping]) if each.grouping else each.unknown
            for each in loadings
        ]
        row_code = distinct([*index, *(each.weight for each in loadings)], len(table))[0]
        cell, first_step = distinct(row_code[row].T, len(row))
        rows, start = row[first_step].ravel(), runs[-1][1] if runs else 0
        runs.append(
            [
                start,
                start + len(rows),
                _LINK_CODES[link],
                sum(map(len, indices)),
                len(index),
                sum(np.ndim(each) == 0 for each in index),
            ]
        )
        indices.extend(np.broadcast_to(each, len(table))[rows].astype(np.uint32) for each in index)
        weights.extend(each.weight[rows] for each in loadings)
        return cell + start // LANES

    parts = {
        name: [add_sums(list(each.loadings(table)), recipe.link) for each in recipe.predictors]
        + ([add_sums([recipe.progress.loading(table)], "identity")] if recipe.progress else [])
        for name, recipe in structure.recipes.items()
    }
    size = (runs[-1][1] if runs else 0) // LANES
    blends = [np.empty((0, 3), np.int32)]
    for name, recipe in structure.recipes.items():
        if recipe.progress:
            cell, first_step = distinct(parts[name], len(row))
            blends.append(np.column_stack(parts[name]).astype(np.int32)[first_step])
            parts[name], size = [cell + size], size + len(first_step)
    fixed = {name: each.fixed for name, each in structure.recipes.items() if not each.predictors}
    parts |= {name: [np.full(len(row), cell)] for cell, name in enumerate(fixed, start=size)}
    start = np.repeat([0.0] * size + list(fixed.values()), LANES)
    cells = Cells(
        np.array(runs, np.int64).reshape(-1, 6),
        np.concatenate(indices),
        np.concatenate(weights),
        np.concatenate(blends),
        start,
    )
    return cells, np.column_stack([each[0] for each in parts.values()])


@cache
def blend_kernels() -> tuple[Kernel, Kernel]:
    """Forwards and backwards over a tape whose steps are the blends."""
    parts = [record("parameter", detail=place) for place in range(3)]
    blended, widths = Recipe.blend(*parts), Widths(0, 1, 0, parameters=3, state=0)
    pulled = adjoints([(blended, record("number", detail=0))], parts)
    return forward_kernel(widths, [], [blended]), backward_kernel(
        widths, as_value(0), pulled, is_log=True
    )


def blend_addresses(cells: Cells, table: Floats, adjoint: Floats) -> Ints:
    first = cells.runs[-1, 1] if len(cells.runs) else 0
    return addresses(
        cells=cells.blends,
        table=table,
        table_gradient=adjoint,
        results=table[first:],
        numbers=adjoint[first:],
    )


@compiled_sums
def fill_table(cells: Cells, values: Floats, table: Floats, blend: Kernel, arrays: int) -> None:
    for run in cells.runs:
        entries = table[run[0] : run[1]]
        size = len(entries)
        entries.fill(0.0)
        for term in range(run[4]):
            index, weight = (
                cells.unknown[run[3] + term * size :],
                cells.weight[run[3] + term * size :],
            )
            if term < run[5]:
                shared = values[index[0]]
                for n in range(size):
                    entries[n] += weight[n] * shared
            else:
                for n in range(size):
                    entries[n] += weight[n] * values[index[n]]
        if run[2] == _LOG:
            for n in range(size):
                entries[n] = vector_exp(entries[n])
        elif run[2] == _LOGIT:
            for n in range(size):
                entries[n] = 1.0 / (1.0 + vector_exp(-entries[n]))
    blend(0, len(cells.blends), arrays, 0)


@compiled_sums
def pull_back_table(
    cells: Cells, table: Floats, adjoint: Floats, unblend: Kernel, arrays: int, gradient: Floats
) -> None:
    """Add to `gradient` what the table's `adjoint` implies for the unknowns."""
    unblend(0, len(cells.blends), arrays, 0)
    for run in cells.runs:
        entries, pulled = table[run[0] : run[1]], adjoint[run[0] : run[1]]
        size = len(entries)
        if run[2] != _IDENTITY:
            saturation = 1.0 if run[2] == _LOGIT else 0.0
            for n in range(size):
                pulled[n] *= entries[n] * (1.0 - saturation * entries[n])
        for term in range(run[4]):
            index, weight = (
                cells.unknown[run[3] + term * size :],
                cells.weight[run[3] + term * size :],
            )
            if term < run[5]:
                total = 0.0
                for n in range(size):
                    total += weight[n] * pulled[n]
                gradient[index[0]] += total
            else:
                for n in range(size):
                    gradient[index[n]] += weight[n] * pulled[n]
