"""The linear predictors and their links: from the parameter vector to the table of parameter
values that the trials read, and its gradient back."""

from functools import cache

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
from sociallearn.support.jit import inlined_sums
from sociallearn.support.structs import Struct


class LinearPredictor(Struct):
    """For one thread. Linked sums are worked out in double precision, whatever the buffers'."""

    values: Floats
    adjoint: Floats
    single_values: NDArray[np.float32]  # empty unless the buffers are in single precision
    single_adjoint: NDArray[np.float32]
    blend: Kernel
    unblend: Kernel
    blend_addresses: Ints


def make_predictor(
    layout: ParameterLayout, precision: Precision
) -> tuple[LinearPredictor, Floats, Floats]:
    """Also the values and the adjoint that the buffers of that precision point into."""
    sums, size = layout.summed, len(layout.start)
    sizes = (sums, size) if precision is SINGLE else (size, 0)
    doubles, singles = (
        [lanes_of(length // LANES, dtype=dtype).ravel() for _ in range(2)]
        for length, dtype in zip(sizes, (np.float64, np.float32), strict=True)
    )
    values, adjoint = singles if precision is SINGLE else doubles
    values[:] = layout.start
    blending = addresses(
        cells=layout.blends,
        table=values,
        table_gradient=adjoint,
        results=values[sums:],
        numbers=adjoint[sums:],
    )
    predictor = LinearPredictor(
        doubles[0], doubles[1], singles[0], singles[1], *_blend_kernels(precision), blending
    )
    return predictor, values, adjoint


@cache
def _blend_kernels(precision: Precision) -> tuple[Kernel, Kernel]:
    """Forwards and backwards over the buffers whose steps are the blends."""
    parts = [record("parameter", detail=place) for place in range(3)]
    blended, widths = ParameterModel.blend(*parts), Widths(0, 1, 0, 3, 0, precision)
    pulled = adjoints([(blended, record("number", detail=0))], parts)
    return forward_kernel(widths, [], [blended]), gradient_kernel(
        widths, Gradient([], as_value(0), pulled, is_log=True)
    )


@inlined_sums
def fill_predictor(layout: ParameterLayout, values: Floats, predictor: LinearPredictor) -> None:
    for sums in layout.sums:
        entries = predictor.values[sums.start : sums.end]
        size = len(entries)
        for n in range(size):
            entries[n] = 0.0
        for term in range(sums.terms):
            first = sums.first + term * sums.stride
            element, weight = layout.element[first:], layout.weight[first:]
            if term < sums.shared:
                shared = values[element[0]]
                for n in range(size):
                    entries[n] += weight[n] * shared
            else:
                for n in range(size):
                    entries[n] += weight[n] * values[element[n]]
        if sums.link == LOG:
            for n in range(size):
                entries[n] = vector_exp(entries[n])
        elif sums.link == LOGIT:
            for n in range(size):
                entries[n] = 1.0 / (1.0 + vector_exp(-entries[n]))
        singles = predictor.single_values[sums.start : sums.end]
        for n in range(len(singles)):
            singles[n] = entries[n]
    for span in layout.blend_spans:
        call(
            predictor.blend,
            span.start,
            span.end - span.start,
            predictor.blend_addresses.ctypes.data,
            0,
        )


@inlined_sums
def pull_back_predictor(
    layout: ParameterLayout, predictor: LinearPredictor, gradient: Floats
) -> None:
    """Add to `gradient` what the table's adjoint implies for the parameter vector, and clear that
    adjoint for the next time."""
    call(predictor.unblend, 0, len(layout.blends), predictor.blend_addresses.ctypes.data, 0)
    for n in range(min(len(predictor.values), len(predictor.single_values))):
        predictor.adjoint[n] = predictor.single_adjoint[n]
    for sums in layout.sums:
        entries, pulled = predictor.values[sums.start : sums.end], predictor.adjoint[sums.start :]
        size = len(entries)
        if sums.link != IDENTITY:
            saturation = 1.0 if sums.link == LOGIT else 0.0
            for n in range(size):
                pulled[n] *= entries[n] * (1.0 - saturation * entries[n])
        for term in range(sums.terms):
            first = sums.first + term * sums.stride
            element, weight = layout.element[first:], layout.weight[first:]
            if term < sums.shared:
                total = 0.0
                for n in range(size):
                    total += weight[n] * pulled[n]
                gradient[element[0]] += total
            else:
                for n in range(size):
                    gradient[element[n]] += weight[n] * pulled[n]
    for n in range(len(predictor.adjoint)):
        predictor.adjoint[n] = 0.0
    for n in range(len(predictor.single_adjoint)):
        predictor.single_adjoint[n] = 0.0
