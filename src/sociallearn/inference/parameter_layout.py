"""Laying out the table of parameter values that the buffers points into.

A cell is one parameter's values for the individuals side by side at one step. Equal cells are
made once, so a parameter costs only as much as it varies.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sociallearn.compiler.lanes import LANES
from sociallearn.inference.packing import EMPTY, Packing
from sociallearn.regression.bound_model import BoundModel, Loading
from sociallearn.support.arrays import Floats, Ints

IDENTITY, LOG, LOGIT = range(3)
_LINK_CODES = {"identity": IDENTITY, "log": LOG, "logit": LOGIT}


class ParameterLayout(NamedTuple):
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
    bound: BoundModel, table: pd.DataFrame, levels: Mapping[str, Ints], packing: Packing
) -> tuple[ParameterLayout, Ints]:
    """The cells, and which of them holds each parameter at each step."""
    # An empty place borrows from the first lane, which is never empty.
    row = np.where(packing.row == EMPTY, packing.row[:, :1], packing.row)
    runs: list[list[int]] = []
    indices, weights = [np.empty(0, np.uint32)], [np.empty(0)]

    def add_sums(loadings: list[Loading], link: str) -> Ints:
        index = [
            bound.varying_index(each, levels[each.grouping]) if each.grouping else each.unknown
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
        name: [add_sums(list(each.loadings(table)), submodel.link) for each in submodel.predictors]
        + (
            [add_sums([submodel.monotonic.loading(table)], "identity")]
            if submodel.monotonic
            else []
        )
        for name, submodel in bound.parameters.items()
    }
    size = (runs[-1][1] if runs else 0) // LANES
    blends = [np.empty((0, 3), np.int32)]
    for name, submodel in bound.parameters.items():
        if submodel.monotonic:
            cell, first_step = distinct(parts[name], len(row))
            blends.append(np.column_stack(parts[name]).astype(np.int32)[first_step])
            parts[name], size = [cell + size], size + len(first_step)
    fixed = {name: each.fixed for name, each in bound.parameters.items() if not each.predictors}
    parts |= {name: [np.full(len(row), cell)] for cell, name in enumerate(fixed, start=size)}
    start = np.repeat([0.0] * size + list(fixed.values()), LANES)
    cells = ParameterLayout(
        np.array(runs, np.int64).reshape(-1, 6),
        np.concatenate(indices),
        np.concatenate(weights),
        np.concatenate(blends),
        start,
    )
    return cells, np.column_stack([each[0] for each in parts.values()])
