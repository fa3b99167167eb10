"""A compiled loop's arguments, and its way to the arrays."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from sociallearn.compiler.lanes import DOUBLE, LANES, VECTOR_BYTES, Lanes, Precision

# A compiled loop receives the addresses of these arrays, in this order.
ARRAYS = (
    "codes", "numbers", "slot_start", "slot_choice", "slot_attributes",
    "cells", "table", "table_gradient", "results", "history",
)  # fmt: skip
INDEX = ir.IntType(64)


@dataclass(frozen=True)
class Widths:
    """How many entries one step has in each array, and how wide their floats are."""

    codes: int
    numbers: int
    attributes: int
    parameters: int
    state: int
    precision: Precision = DOUBLE
    # The entry of each named input, by its operation and name. A numbered one is its own.
    places: Mapping[tuple[str, Hashable], int] = field(default_factory=dict)


class Frame:
    """The body of `double run(first step, steps, array addresses, states address)`."""

    def __init__(self, builder: Any, widths: Widths, arguments: list[Any]) -> None:
        self.builder, self.widths, self.lanes = builder, widths, Lanes(builder, widths.precision)
        # Otherwise every vector spilt to the stack may straddle two cache lines.
        builder.function.attributes.alignstack = VECTOR_BYTES
        builder.function.attributes.add("noinline")
        self.first, self.count, directory, states = arguments
        self._addresses = {"directory": directory, "states": states}
        for place, name in enumerate(ARRAYS):
            self._addresses[name] = self.load(self.entry("directory", INDEX, INDEX(place)))

    def for_each_part(self, emit: Callable[["Frame"], Any]) -> Any:
        """The buffers' lanes may fill several vectors, which go in turn."""
        builder, self._parts = self.builder, INDEX(LANES // self.lanes.width)
        total = cgutils.alloca_once_value(builder, ir.DoubleType()(0.0))
        with self.lanes.without_subnormals(), cgutils.for_range(builder, self._parts) as loop:
            self._part = loop.index
            result = emit(self)
            builder.store(builder.fadd(builder.load(total), result), total)
        return builder.load(total)

    def entry(self, array: str, kind: Any, row: Any, width: int = 1, column: int = 0) -> Any:
        start = self.builder.inttoptr(self._addresses[array], kind.as_pointer())
        place = self.builder.add(self.builder.mul(row, INDEX(width)), INDEX(column))
        if isinstance(kind, ir.VectorType):
            place = self.builder.add(self.builder.mul(place, self._parts), self._part)
        return self.builder.gep(start, [place])

    def scratch(self, row: Any, width: int, column: int) -> Any:
        """An entry of the states that each part uses in turn, which keeps them in the cache."""
        start = self.builder.inttoptr(self._addresses["states"], self.lanes.floats.as_pointer())
        place = self.builder.add(self.builder.mul(row, INDEX(width)), INDEX(column))
        return self.builder.gep(start, [place])

    def load(self, entry: Any) -> Any:
        return self.builder.load(entry, align=1)

    def load_bytes(self, array: str, row: Any, width: int = 1, column: int = 0) -> Any:
        kind = ir.VectorType(ir.IntType(8), self.lanes.width)
        small = self.load(self.entry(array, kind, row, width, column))
        return self.builder.sitofp(small, self.lanes.floats)

    def store(self, number: Any, entry: Any) -> None:
        self.builder.store(number, entry, align=1)

    def variable(self, number: float) -> Any:
        return cgutils.alloca_once_value(self.builder, self.lanes.constant(number))
