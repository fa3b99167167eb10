"""From the unknowns to the table of parameter values, and its gradient back."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sociallearn.compiler.adjoint import adjoints
from sociallearn.compiler.frame import Widths
from sociallearn.compiler.graph import as_value, record
from sociallearn.compiler.kernel import Kernel, call, forward_kernel, gradient_kernel
from sociallearn.compiler.lanes import LANES, SINGLE, Precision, vector_exp
from sociallearn.compiler.loops import Gradient
from sociallearn.inference.parameter_layout import IDENTITY, LOG, LOGIT, ParameterLayout
from sociallearn.models.buffers import addresses, lanes_of
from sociallearn.regression.bound_model import ParameterModel
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled_sums


class Table(NamedTuple):
    """For one thread. Linked sums are worked out in double precision, whatever the buffers'."""

    values: Floats
    adjoint: Floats
    single_values: NDArray[np.float32]  # empty unless the buffers is in single precision
    single_adjoint: NDArray[np.float32]
    blend: Kernel
    unblend: Kernel
    blend_addresses: Ints


def make_table(cells: ParameterLayout, precision: Precision) -> tuple[Table, Floats, Floats]:
    """Also the values and the adjoint that the buffers of that precision points into."""
    sums, size = cells.runs[-1, 1] if len(cells.runs) else 0, len(cells.start)
    sizes = (sums, size) if precision is SINGLE else (size, 0)
    doubles, singles = (
        [lanes_of(length // LANES, dtype=dtype).ravel() for _ in range(2)]
        for length, dtype in zip(sizes, (np.float64, np.float32), strict=True)
    )
    values, adjoint = singles if precision is SINGLE else doubles
    values[:] = cells.start
    blending = addresses(
        cells=cells.blends,
        table=values,
        table_gradient=adjoint,
        results=values[sums:],
        numbers=adjoint[sums:],
    )
    table = Table(
        doubles[0], doubles[1], singles[0], singles[1], *_blend_kernels(precision), blending
    )
    return table, values, adjoint


@cache
def _blend_kernels(precision: Precision) -> tuple[Kernel, Kernel]:
    """Forwards and backwards over the buffers whose steps are the blends."""
    parts = [record("parameter", detail=place) for place in range(3)]
    blended, widths = ParameterModel.blend(*parts), Widths(0, 1, 0, 3, 0, precision)
    pulled = adjoints([(blended, record("number", detail=0))], parts)
    return forward_kernel(widths, [], [blended]), gradient_kernel(
        widths, Gradient([], as_value(0), pulled, is_log=True)
    )


@compiled_sums
def fill_table(cells: ParameterLayout, values: Floats, table: Table) -> None:
    for run in cells.runs:
        entries = table.values[run[0] : run[1]]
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
        if run[2] == LOG:
            for n in range(size):
                entries[n] = vector_exp(entries[n])
        elif run[2] == LOGIT:
            for n in range(size):
                entries[n] = 1.0 / (1.0 + vector_exp(-entries[n]))
    for n in range(min(len(table.values), len(table.single_values))):
        table.single_values[n] = table.values[n]
    table.adjoint.fill(0.0)
    table.single_adjoint.fill(0.0)
    call(table.blend, 0, len(cells.blends), table.blend_addresses.ctypes.data, 0)


@compiled_sums
def pull_back_table(cells: ParameterLayout, table: Table, gradient: Floats) -> None:
    """Add to `gradient` what the table's adjoint implies for the unknowns."""
    call(table.unblend, 0, len(cells.blends), table.blend_addresses.ctypes.data, 0)
    for n in range(min(len(table.values), len(table.single_values))):
        table.adjoint[n] = table.single_adjoint[n]
    for run in cells.runs:
        entries, pulled = table.values[run[0] : run[1]], table.adjoint[run[0] : run[1]]
        size = len(entries)
        if run[2] != IDENTITY:
            saturation = 1.0 if run[2] == LOGIT else 0.0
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
