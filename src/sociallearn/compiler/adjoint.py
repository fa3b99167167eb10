"""The adjoint of a recorded step."""

from collections.abc import Iterable, Iterator
from typing import Any

from sociallearn.compiler.graph import Value, as_value, in_order, record, where


def adjoints(seeds: Iterable[tuple[Value, Any]], wanted: Iterable[Value]) -> list[Value]:
    """The gradient of Σ result·seed with respect to each of `wanted`."""
    found: dict[Value, Any] = {}
    for result, seed in seeds:
        found[result] = found.get(result, 0.0) + as_value(seed)
    for value in reversed(in_order(found)):
        if value in found:
            for source, share in _pull_back(value, found[value]):
                found[source] = found.get(source, 0.0) + share
    return [as_value(found.get(value, 0.0)) for value in wanted]


def _pull_back(value: Value, adjoint: Value) -> Iterator[tuple[Value, Any]]:
    match value.operation, value.inputs:
        case "add", (left, right):
            yield from ((left, adjoint), (right, adjoint))
        case "subtract", (left, right):
            yield from ((left, adjoint), (right, -adjoint))
        case "multiply", (left, right):
            yield from ((left, adjoint * right), (right, adjoint * left))
        case "where", (condition, yes, no):
            yield from ((yes, where(condition, adjoint, 0.0)), (no, where(condition, 0.0, adjoint)))
        case "reciprocal", (source,):
            yield source, -(adjoint * value) * value
        case "quotient", (above, reciprocal):
            yield above, adjoint * reciprocal
            yield reciprocal.inputs[0], -(adjoint * reciprocal) * value
        case "exp", (source,):
            yield source, adjoint * value
        case "log", (source,):
            yield source, adjoint / source
        case "sqrt", (source,):
            yield source, adjoint * 0.5 / value
        case "demonstrator_sum", (_, _, *biases):
            for attribute, bias in enumerate(biases):
                yield bias, adjoint * record("demonstrator_sum", *value.inputs, detail=attribute)
