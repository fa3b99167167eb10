"""The adjoint of a recorded step."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sociallearn.compiler.fold import Fold, accumulators, outputs
from sociallearn.compiler.functions import select
from sociallearn.compiler.graph import Value, as_value, in_order, made_from


class _Adjoint(NamedTuple):
    """It counts only where `live`. Elsewhere it belongs to a branch not taken, and may be NaN."""

    value: Any
    live: Any = None

    @property
    def masked(self) -> Any:
        return self.value if self.live is None else select(self.live, self.value, 0.0)

    def plus(self, other: "_Adjoint") -> "_Adjoint":
        if self.live is other.live:
            return _Adjoint(self.value + other.value, self.live)
        either = None if self.live is None or other.live is None else self.live | other.live
        return _Adjoint(self.masked + other.masked, either)


def adjoints(seeds: Iterable[tuple[Value, Any]], wanted: Sequence[Value]) -> list[Value]:
    """The gradient of Σ result·seed with respect to each of `wanted`."""
    found: dict[Value, _Adjoint] = {}

    def add(value: Value, adjoint: _Adjoint) -> None:
        found[value] = found[value].plus(adjoint) if value in found else adjoint

    for result, seed in seeds:
        add(result, _Adjoint(as_value(seed)))
    for value in reversed(in_order(list(found), known=wanted)):
        if value.operation == "fold" and any(each in found for each in outputs(value)):
            later = [found[each].masked if each in found else 0.0 for each in outputs(value)]
            for source, share in _retrace(value, later):
                add(source, _Adjoint(share))
        elif value in found and value.operation == "where" and value.detail:
            (condition, *branches), (adjoint, live) = value.inputs, found[value]
            for branch, taken in zip(branches, (condition, ~condition), strict=True):
                add(branch, _Adjoint(adjoint, taken if live is None else live & taken))
        elif value in found:
            for source, share in _pull_back(value, found[value].value):
                add(source, _Adjoint(share, found[value].live))
    return [as_value(found[value].masked if value in found else 0.0) for value in wanted]


def _pull_back(value: Value, adjoint: Value) -> Iterator[tuple[Value, Any]]:
    match value.operation, value.inputs:
        case "add", (left, right):
            yield from ((left, adjoint), (right, adjoint))
        case "subtract", (left, right):
            yield from ((left, adjoint), (right, -adjoint))
        case "multiply", (left, right):
            yield from ((left, adjoint * right), (right, adjoint * left))
        case "where", (condition, yes, no):
            yield yes, select(condition, adjoint, 0.0)
            yield no, select(condition, 0.0, adjoint)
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


def _retrace(loop: Value, later: list[Any]) -> Iterator[tuple[Value, Value]]:
    """A fold that runs backwards, carrying the accumulators' adjoints and summing the rest."""
    forward: Fold = loop.detail
    count, varying = len(forward.body), made_from(("state", "parameter"), in_order([loop]))
    captured = [each for each in forward.captured if each in varying]
    carried, sums = accumulators(count, count), accumulators(2 * count, len(captured))
    pulled = adjoints(zip(forward.body, carried, strict=True), [*forward.accumulators, *captured])
    body = (*pulled[:count], *(a + b for a, b in zip(sums, pulled[count:], strict=True)))
    backward = Fold(body, retraces=forward)
    results = backward.run([*later, *[0.0] * len(sums)], loop.inputs if backward.history else ())
    yield from zip([*loop.inputs[:count], *captured], results, strict=True)
