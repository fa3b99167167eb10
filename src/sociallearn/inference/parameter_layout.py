"""Laying out the table of parameter values that the buffers points into.

A cell is one parameter's values for the individuals side by side at one step. Equal cells are
made once, so a parameter costs only as much as it varies.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sociallearn.compiler.lanes import LANES
from sociallearn.data.grouping import codes_of
from sociallearn.inference.packing import EMPTY, Packing
from sociallearn.regression.bound_model import BoundModel, Loading
from sociallearn.support.arrays import Floats, Ints, Records, record_type, records
from sociallearn.support.structs import Struct

IDENTITY, LOG, LOGIT = range(3)
_LINK_CODES = {"identity": IDENTITY, "log": LOG, "logit": LOGIT}


# Consecutive entries that are each the linked sum of so many weighted terms. The first term's
# places in `element` and `weight` begin at `first`, and each later term's `stride` further on. The
# `shared` terms, which come first, read one element of the parameter vector for every entry.
_SUMS = record_type("start end link first stride terms shared")
_SPAN = record_type("start end")


class ParameterLayout(Struct):
    """Entries of the flattened table. The first are linked sums; blends of those follow."""

    sums: Records
    element: Ints  # of the parameter vector
    weight: Floats
    blends: Ints  # each row: the cells of a monotonic term's first, last and progress
    blend_spans: Records  # the rows of `blends` that are worked out
    start: Floats  # the table with its fixed values filled in

    @property
    def summed(self) -> int:
        """How many entries are linked sums."""
        return int(self.sums["end"].max(initial=0))

    @property
    def terms(self) -> int:
        """How many products those add up."""
        return int((self.sums["end"] - self.sums["start"]) @ self.sums["terms"])

    def restricted(self, cells: Ints) -> "ParameterLayout":
        """The same table, of which only `cells` and what they are made from are worked out."""
        cells = np.unique(cells)
        blends = cells - self.summed // LANES
        blends = blends[(blends >= 0) & (blends < len(self.blends))]
        cells, sums = np.union1d(cells, self.blends[blends]), [self.sums[:0]]
        for whole in self.sums:
            spans = _spans(
                cells[(cells * LANES >= whole["start"]) & (cells * LANES < whole["end"])]
            )
            parts = np.repeat(whole, len(spans))
            parts["start"], parts["end"] = spans["start"] * LANES, spans["end"] * LANES
            parts["first"] += parts["start"] - whole["start"]
            sums.append(parts)
        return replace(self, sums=np.concatenate(sums), blend_spans=_spans(blends))


def _spans(numbers: Ints) -> Records:
    """The runs of consecutive values among sorted `numbers`."""
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    return np.array([(run[0], run[-1] + 1) for run in runs if len(run)], _SPAN)


def distinct(columns: Iterable[np.ndarray], length: int) -> tuple[Ints, Ints]:
    """A code for each distinct row of `columns`, and the first row with each code."""
    varying = [each for each in columns if np.ndim(each) and (each != each[0]).any()]
    code = codes_of(*varying) if varying else np.zeros(length, np.int64)
    return code, np.flatnonzero(np.diff(np.maximum.accumulate(code), prepend=-1))


def lay_out(
    bound: BoundModel, table: pd.DataFrame, levels: Mapping[str, Ints], packing: Packing
) -> tuple[ParameterLayout, Ints]:
    """The layout, and which cell holds each parameter at each step."""
    # An empty place keeps the row that its lane had last, and so makes no new cell.
    step = np.where(packing.row == EMPTY, 0, np.arange(len(packing.row))[:, None])
    row = np.take_along_axis(packing.row, np.maximum.accumulate(step), axis=0)
    sums: list[dict[str, int]] = []
    indices, weights = [np.empty(0, np.uint32)], [np.empty(0)]

    def add_sums(loadings: list[Loading], link: str) -> Ints:
        index = [
            bound.varying_index(each, levels[each.grouping]) if each.grouping else each.unknown
            for each in loadings
        ]
        row_code = distinct([*index, *(each.weight for each in loadings)], len(table))[0]
        cell, first_step = distinct(row_code[row].T, len(row))
        rows, start = row[first_step].ravel(), sum(each["stride"] for each in sums)
        fields = {
            "start": start,
            "end": start + len(rows),
            "link": _LINK_CODES[link],
            "first": sum(map(len, indices)),
            "stride": len(rows),
            "terms": len(index),
            "shared": sum(np.ndim(each) == 0 for each in index),
        }
        sums.append(fields)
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
    size = sum(each["stride"] for each in sums) // LANES
    blends = [np.empty((0, 3), np.int32)]
    for name, submodel in bound.parameters.items():
        if submodel.monotonic:
            cell, first_step = distinct(parts[name], len(row))
            blends.append(np.column_stack(parts[name]).astype(np.int32)[first_step])
            parts[name], size = [cell + size], size + len(first_step)
    fixed = {name: each.fixed for name, each in bound.parameters.items() if not each.predictors}
    parts |= {name: [np.full(len(row), cell)] for cell, name in enumerate(fixed, start=size)}
    start = np.repeat([0.0] * size + list(fixed.values()), LANES)
    layout = ParameterLayout(
        records(sums, _SUMS),
        np.concatenate(indices),
        np.concatenate(weights),
        np.concatenate(blends),
        _spans(np.arange(sum(map(len, blends)))),
        start,
    )
    return layout, np.column_stack([each[0] for each in parts.values()])
