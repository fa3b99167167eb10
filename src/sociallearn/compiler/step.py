"""Emitting the instructions of recorded values, at one step of the buffers."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from sociallearn.compiler.frame import INDEX, Frame
from sociallearn.compiler.graph import ANY_OPTION, CONDITIONS, LOG_ZERO, Value, in_order

_EXPS_AT_ONCE = 8


class Step:
    """`known` holds the instructions of values that are already at hand."""

    def __init__(self, frame: Frame, offset: Any, known: dict[Value, Any]) -> None:
        self.frame, self.lanes, self.builder = frame, frame.lanes, frame.builder
        self.offset, self.step = offset, self.builder.add(frame.first, offset)
        self.emitted = known

    def run(self, results: list[Value]) -> list[Any]:
        ordered = in_order(results, self.emitted)
        self.sums = [value for value in ordered if value.operation == "demonstrator_sum"]
        # The loops over demonstrators go first, so that little has to be kept across them.
        self._emit_all(self.sums)
        for exps in _independent_exps(ordered):
            self._emit_all([each.inputs[0] for each in exps])
            numbers = self.lanes.exps([self._number(each.inputs[0]) for each in exps])
            self.emitted.update(zip(exps, numbers, strict=True))
        self._emit_all(results)
        return [self._number(value) for value in results]

    def _emit_all(self, results: list[Value]) -> None:
        for value in in_order(results, self.emitted):
            if value not in self.emitted:  # it may have come with others of its family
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
                return frame.load_bytes("codes", self.step, widths.codes, value.detail)
            case "number":
                return frame.load(
                    frame.entry("numbers", floats, self.step, widths.numbers, value.detail)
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
            case "demonstrator_peak":
                return self._peak(value)
            case "demonstrator_sum":
                return self._sum(value)
        return getattr(self.lanes, value.operation)(*map(self._number, value.inputs))

    def _number(self, value: Value) -> Any:
        if value not in self.emitted:
            self.emitted[value] = self._emit(value)
        if value.operation in CONDITIONS:
            return self.builder.uitofp(self.emitted[value], self.lanes.floats)
        return self.emitted[value]

    def _condition(self, value: Value) -> Any:
        if value.operation in CONDITIONS:
            return self.emitted[value]
        return self.builder.fcmp_unordered("!=", self.emitted[value], self.lanes.constant(0))

    def _peak(self, value: Value) -> Any:
        """The largest Σ bias·attribute among the demonstrators who chose the target."""
        target, *biases = value.inputs
        wanted, peak = self._number(target), self.frame.variable(LOG_ZERO)
        with self._slots() as (slot, _):
            choice, _, logit = self._demonstrator(slot, biases)
            before = self.builder.load(peak)
            higher = self.lanes.at_least(logit, before)
            self.builder.store(
                self.builder.select(self._chose(choice, target, wanted), higher, before), peak
            )
        return self.builder.load(peak)

    def _sum(self, value: Value) -> Any:
        """Σ exp(Σ bias·attribute − shift), times an attribute if `detail` names one.

        All sums with the same weights share one loop.
        """
        _, shift, *biases = value.inputs
        family = [each for each in self.sums if _same(each.inputs[1:], value.inputs[1:])]
        targets = [self._number(each.inputs[0]) for each in family]
        totals = [self.frame.variable(0) for _ in family]
        with self._slots() as (slot, _):
            choice, attributes, logit = self._demonstrator(slot, biases)
            weight = self.lanes.exp(self.lanes.subtract(logit, self._number(shift)))
            for each, target, total in zip(family, targets, totals, strict=True):
                term = (
                    weight
                    if each.detail is None
                    else self.lanes.multiply(weight, attributes[each.detail])
                )
                before = self.builder.load(total)
                counted = self._chose(choice, each.inputs[0], target)
                self.builder.store(
                    self.builder.select(counted, self.lanes.add(before, term), before), total
                )
        self.emitted.update(zip(family, map(self.builder.load, totals), strict=True))
        return self.emitted[value]

    def _slots(self) -> Any:
        first, last = (
            self.frame.load(self.frame.entry("slot_start", INDEX, self.step, 1, end))
            for end in (0, 1)
        )
        return cgutils.for_range_slice(self.builder, first, last, INDEX(1))

    def _demonstrator(self, slot: Any, biases: list[Value]) -> tuple[Any, list[Any], Any]:
        frame, lanes = self.frame, self.lanes
        attributes = [
            frame.load(frame.entry("slot_attributes", lanes.floats, slot, len(biases), column))
            for column in range(len(biases))
        ]
        logit = lanes.constant(0)
        for bias, attribute in zip(biases, attributes, strict=True):
            logit = lanes.add(logit, lanes.multiply(self._number(bias), attribute))
        return frame.load_bytes("slot_choice", slot), attributes, logit

    def _chose(self, choice: Any, target: Value, wanted: Any) -> Any:
        present = self.lanes.less(self.lanes.constant(-1), choice)
        if target.operation == "constant" and target.detail == ANY_OPTION:
            return present
        # A missed trial has the same code as an empty slot.
        return self.builder.and_(present, self.lanes.equal(choice, wanted))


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


def _same(these: tuple[Value, ...], those: tuple[Value, ...]) -> bool:
    return list(map(id, these)) == list(map(id, those))
