"""A recorded loop over the slots of a step, whose number differs from step to step."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sociallearn.compiler.graph import Value, as_value, in_order, made_from, record

_INSIDE = ("accumulator", "slot_code", "slot_number")  # what changes from slot to slot


@dataclass(frozen=True, eq=False)
class Fold:
    """`body` gives the next value of each accumulator.

    A fold that `retraces` another runs backwards. Its accumulators are numbered after the other's,
    which it may read as they stood before each slot.
    """

    body: tuple[Value, ...]
    retraces: "Fold | None" = None

    def __hash__(self) -> int:
        return hash(tuple(map(id, self.body)))

    def __eq__(self, other: object) -> bool:
        same_body = isinstance(other, Fold) and list(map(id, self.body)) == list(
            map(id, other.body)
        )
        return same_body and self.retraces == other.retraces  # type: ignore[attr-defined]

    @cached_property
    def accumulators(self) -> list[Value]:
        first = len(self.retraces.body) if self.retraces else 0
        return accumulators(first, len(self.body))

    @cached_property
    def history(self) -> list[Value]:
        """The accumulators of the retraced fold that this one reads."""
        read = set(in_order(self.body))
        return (
            [each for each in self.retraces.accumulators if each in read] if self.retraces else []
        )

    @cached_property
    def captured(self) -> list[Value]:
        """What the body reads that is the same for every slot, and so is worked out beforehand."""
        ordered = in_order(self.body)
        inside = made_from(_INSIDE, ordered)
        read = [
            *(each for value in ordered if value in inside for each in value.inputs),
            *self.body,
        ]
        # A quotient's adjoint goes straight to its divisor, past the reciprocal.
        read += [
            x.inputs[1].inputs[0] for x in ordered if x in inside and x.operation == "quotient"
        ]
        return list(dict.fromkeys(x for x in read if x not in inside and x.operation != "constant"))

    def run(self, initial: Iterable[Any], needs: Iterable[Value] = ()) -> list[Value]:
        """The accumulators after the last slot. The loop's first inputs are their initial
        values."""
        loop = record("fold", *initial, *needs, *self.captured, detail=self)
        return outputs(loop)


def fold(step: Callable[[list[Value]], Sequence[Any]], initial: Sequence[Any]) -> list[Value]:
    return Fold(tuple(map(as_value, step(accumulators(0, len(initial)))))).run(initial)


def accumulators(first: int, count: int) -> list[Value]:
    return [record("accumulator", detail=first + n) for n in range(count)]


def outputs(loop: Value) -> list[Value]:
    return [record("output", loop, detail=n) for n in range(len(loop.detail.body))]


def with_bodies(results: Iterable[Value]) -> list[Value]:
    """`in_order`, followed by what lies inside its folds."""
    ordered = in_order(results)
    folds = (each.detail for each in ordered if each.operation == "fold")
    bodies = [value for each in folds for one in (each, each.retraces) if one for value in one.body]
    return ordered + in_order(bodies, ordered)
