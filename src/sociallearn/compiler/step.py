"""Emitting the instructions of recorded values, at one step of the buffers."""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from sociallearn.compiler.fold import Fold
from sociallearn.compiler.frame import INDEX, Frame
from sociallearn.compiler.graph import CONDITIONS, Value, in_order

_EXPS_AT_ONCE = 8


class Step:
    """`known` holds the instructions of values that are already at hand."""

    def __init__(
        self, frame: Frame, offset: Any, known: dict[Value, Any], slot: Any = None
    ) -> None:
        self.frame, self.lanes, self.builder = frame, frame.lanes, frame.builder
        self.offset, self.step = offset, self.builder.add(frame.first, offset)
        self.emitted, self.slot = known, slot

    def run(self, results: list[Value]) -> list[Any]:
        ordered = in_order(results, self.emitted)
        for exps in _independent_exps(ordered):
            self._emit_all([each.inputs[0] for each in exps])
            numbers = self.lanes.exps([self._number(each.inputs[0]) for each in exps])
            self.emitted.update(zip(exps, numbers, strict=True))
        self._emit_all(results)
        return [self._number(value) for value in results]

    def _emit_all(self, results: list[Value]) -> None:
        for value in in_order(results, self.emitted):
            self.emitted[value] = self._emit(value)

    def cell(self, table: str, parameter: int) -> Any:
        frame = self.frame
        entry = frame.entry("cells", ir.IntType(32), self.step, frame.widths.parameters, parameter)
        return frame.entry(table, self.lanes.floats, self.builder.sext(frame.load(entry), INDEX))

    def _emit(self, value: Value) -> Any:
        frame, widths, floats = self.frame, self.frame.widths, self.lanes.floats
        match value.operation:
            case "constant":
                return self.lanes.constant(value.detail)
            case "code":
                return frame.load_bytes("codes", self.step, widths.codes, self._place(value))
            case "number":
                return frame.load(
                    frame.entry("numbers", floats, self.step, widths.numbers, self._place(value))
                )
            case "state":
                return frame.load(
                    frame.entry("states", floats, self.offset, widths.state, value.detail)
                )
            case "parameter":
                return frame.load(self.cell("table", value.detail))
            case "stop_gradient":
                return self._number(value.inputs[0])
            case "where":
                condition, *branches = value.inputs
                return self.builder.select(self._condition(condition), *map(self._number, branches))
            case "slot_code":
                return frame.load_bytes("slot_choice", self.slot)
            case "slot_number":
                place = self._place(value)
                return frame.load(
                    frame.entry("slot_attributes", floats, self.slot, widths.attributes, place)
                )
            case "fold":
                return self._fold(value)
            case "output":
                return self.emitted[value.inputs[0]][value.detail]
        return getattr(self.lanes, value.operation)(*map(self._number, value.inputs))

    def _number(self, value: Value) -> Any:
        if value.operation in CONDITIONS:
            return self.builder.uitofp(self.emitted[value], self.lanes.floats)
        return self.emitted[value]

    def _condition(self, value: Value) -> Any:
        if value.operation in CONDITIONS:
            return self.emitted[value]
        return self.builder.fcmp_unordered("!=", self.emitted[value], self.lanes.constant(0))

    def _place(self, value: Value) -> int:
        return self.frame.widths.places.get((value.operation, value.detail), value.detail)

    def _fold(self, loop: Value) -> list[Any]:
        fold: Fold = loop.detail
        count, initial = len(fold.body), loop.inputs
        if fold.retraces and fold.history:  # run it again, noting its accumulators at each slot
            self._loop(fold.retraces, initial[count:], fold.history)
        return self._loop(fold, initial, fold.history)

    def _loop(self, fold: Fold, initial: Sequence[Value], history: list[Value]) -> list[Any]:
        frame, builder = self.frame, self.builder
        first, end = (frame.load(frame.entry("slot_start", INDEX, self.step, 1, n)) for n in (0, 1))
        variables = {each: frame.variable(0) for each in fold.accumulators}
        for variable, value in zip(variables.values(), initial, strict=False):
            builder.store(self._number(value), variable)
        with cgutils.for_range(builder, builder.sub(end, first)) as loop:
            offset = loop.index
            if fold.retraces:
                offset = builder.sub(builder.sub(builder.sub(end, first), INDEX(1)), offset)
            known = {each: self.emitted[each] for each in fold.captured}
            known |= {each: builder.load(variable) for each, variable in variables.items()}
            for column, each in enumerate(history):
                place = frame.entry("history", self.lanes.floats, offset, len(history), column)
                if fold.retraces:
                    known[each] = frame.load(place)
                else:
                    frame.store(known[each], place)
            inner = Step(frame, self.offset, known, slot=builder.add(first, offset))
            for variable, number in zip(
                variables.values(), inner.run(list(fold.body)), strict=True
            ):
                builder.store(number, variable)
        return [builder.load(variable) for variable in variables.values()]


def _independent_exps(ordered: list[Value]) -> list[list[Value]]:
    """Batches in which none needs another of its own or of a later batch."""
    depth: dict[Value, int] = {}
    levels: dict[int, list[Value]] = {}
    for value in ordered:
        depth[value] = max((depth.get(each, 0) for each in value.inputs), default=0)
        if value.operation == "exp":
            depth[value] += 1
            levels.setdefault(depth[value], []).append(value)
    return [
        level[first : first + _EXPS_AT_ONCE]
        for level in levels.values()
        for first in range(0, len(level), _EXPS_AT_ONCE)
    ]
