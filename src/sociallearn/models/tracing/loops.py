"""The two loops that run a recorded step over a tape: forwards, and backwards for the gradient."""

import math
from dataclasses import dataclass
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from sociallearn.models.tracing.graph import CONDITIONS, Value, in_order, record
from sociallearn.models.tracing.lanes import LANES, Lanes

# A compiled loop receives the addresses of these arrays, in this order.
ARRAYS = (
    "codes", "numbers", "slot_start", "slot_choice", "slot_attributes",
    "cells", "table", "table_gradient", "results",
)  # fmt: skip
ANY_OPTION = -2.0  # as the target of a sum over demonstrators
NEVER = -1e300  # a logit whose weight is 0, but which spoils no arithmetic
_SMALLEST_SAFE = 1e-200
_SLOW = ("exp", "log", "demonstrator_sum")

_INDEX = ir.IntType(64)
_BYTES = ir.VectorType(ir.IntType(8), LANES)


@dataclass(frozen=True)
class Widths:
    """How many entries one step has in each array."""

    codes: int
    numbers: int
    attributes: int
    parameters: int
    state: int


class _Step:
    """Emits the instructions of recorded values at one step of the tape."""

    def __init__(self, loop: "Loop", offset: Any, carried: list[Any]) -> None:
        self.loop, self.lanes, self.builder = loop, loop.lanes, loop.builder
        self.offset, self.carried = offset, carried
        self.step = self.builder.add(loop.first, offset)
        self.emitted: dict[Value, Any] = {}

    def run(self, results: list[Value]) -> list[Any]:
        ordered = in_order(results)
        self.sums = [value for value in ordered if value.operation == "demonstrator_sum"]
        # The loops over demonstrators go first, so that little has to be kept across them.
        for value in in_order([*self.sums, *ordered]):
            if value not in self.emitted:
                self.emitted[value] = self._emit(value)
        return [self._number(value) for value in results]

    def cell(self, table: str, parameter: int) -> Any:
        loop = self.loop
        entry = loop.entry("cells", ir.IntType(32), self.step, loop.widths.parameters, parameter)
        return loop.entry(table, self.lanes.floats, self.builder.sext(loop.load(entry), _INDEX))

    def _emit(self, value: Value) -> Any:
        loop, widths, floats = self.loop, self.loop.widths, self.lanes.floats
        match value.operation:
            case "constant":
                return self.lanes.constant(value.detail)
            case "code":
                return loop.load_bytes("codes", self.step, widths.codes, value.detail)
            case "number":
                return loop.load(
                    loop.entry("numbers", floats, self.step, widths.numbers, value.detail)
                )
            case "state":
                return loop.load(
                    loop.entry("states", floats, self.offset, widths.state, value.detail)
                )
            case "parameter":
                return loop.load(self.cell("table", value.detail))
            case "carried":
                return self.builder.load(self.carried[value.detail])
            case "held":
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
        wanted, peak = self._number(target), self.loop.variable(NEVER)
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
        totals = [self.loop.variable(0) for _ in family]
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
            self.loop.load(self.loop.entry("slot_start", _INDEX, self.step, 1, end))
            for end in (0, 1)
        )
        return cgutils.for_range_slice(self.builder, first, last, _INDEX(1))

    def _demonstrator(self, slot: Any, biases: list[Value]) -> tuple[Any, list[Any], Any]:
        loop, lanes = self.loop, self.lanes
        attributes = [
            loop.load(loop.entry("slot_attributes", lanes.floats, slot, len(biases), column))
            for column in range(len(biases))
        ]
        logit = lanes.constant(0)
        for bias, attribute in zip(biases, attributes, strict=True):
            logit = lanes.add(logit, lanes.multiply(self._number(bias), attribute))
        return loop.load_bytes("slot_choice", slot), attributes, logit

    def _chose(self, choice: Any, target: Value, wanted: Any) -> Any:
        if target.operation == "constant" and target.detail == ANY_OPTION:
            return self.lanes.less(self.lanes.constant(-1), choice)
        return self.lanes.equal(choice, wanted)


def _same(these: tuple[Value, ...], those: tuple[Value, ...]) -> bool:
    return list(map(id, these)) == list(map(id, those))


class Loop:
    """The body of `double run(first step, steps, array addresses, states address)`."""

    def __init__(self, builder: Any, widths: Widths, arguments: list[Any]) -> None:
        self.builder, self.widths, self.lanes = builder, widths, Lanes(builder)
        # Otherwise every vector spilt to the stack may straddle two cache lines.
        builder.function.attributes.alignstack = 8 * LANES
        builder.function.attributes.add("noinline")
        self.first, self.count, directory, states = arguments
        self._addresses = {"directory": directory, "states": states}
        for place, name in enumerate(ARRAYS):
            self._addresses[name] = self.load(self.entry("directory", _INDEX, _INDEX(place)))

    def forwards(self, next_state: list[Value], results: list[Value], in_place: bool) -> Any:
        """Write each step's results, and its next state over or just after the one that it read."""
        floats, width = self.lanes.floats, len(next_state)
        # A state that the next step reads stays in registers, rather than wait on memory.
        kept = {
            record("state", detail=n): self.variable(0) for n in range(0 if in_place else width)
        }
        for state, variable in kept.items():
            self.builder.store(
                self.load(self.entry("states", floats, _INDEX(state.detail))), variable
            )
        with cgutils.for_range(self.builder, self.count) as loop:
            step = _Step(self, loop.index, [])
            step.emitted = {state: self.builder.load(variable) for state, variable in kept.items()}
            numbers = step.run([*next_state, *results])
            for variable, number in zip(kept.values(), numbers, strict=False):
                self.builder.store(number, variable)
            for column, number in enumerate(numbers[:width], start=len(kept)):
                self.store(number, self.entry("states", floats, loop.index, width, column))
            for column, number in enumerate(numbers[width:]):
                self.store(number, self.entry("results", floats, step.step, len(results), column))
        return ir.DoubleType()(0.0)

    def backwards(self, likelihood: Value, adjoints: list[Value], is_log: bool) -> Any:
        """Add the parameters' adjoints to the table's gradient, and return the log-likelihood.

        `adjoints` are the state's, then the parameters'. Unless `is_log`, the likelihoods are
        multiplied up, which saves a log a step and gives NaN if one may have underflowed.
        """
        builder, lanes = self.builder, self.lanes
        carried = [self.variable(0) for _ in range(self.widths.state)]
        product, total, smallest = self.variable(1), self.variable(0), self.variable(1)
        # Slow operations start a step early, so that the processor never waits for them.
        needed = in_order([likelihood, *adjoints])
        early = {value: self.variable(0) for value in needed if value.operation in _SLOW}

        def start_early(offset: Any) -> None:
            numbers = _Step(self, offset, []).run(list(early))
            for variable, number in zip(early.values(), numbers, strict=True):
                builder.store(number, variable)

        last = builder.sub(self.count, _INDEX(1))
        start_early(last)
        with cgutils.for_range(builder, self.count) as loop:
            step = _Step(self, builder.sub(last, loop.index), carried)
            step.emitted = {value: builder.load(variable) for value, variable in early.items()}
            term, *numbers = step.run([likelihood, *adjoints])
            for variable, number in zip(carried, numbers, strict=False):
                builder.store(number, variable)
            for parameter, number in enumerate(numbers[len(carried) :]):
                cell = step.cell("table_gradient", parameter)
                self.store(lanes.add(self.load(cell), number), cell)
            if not is_log:
                builder.store(lanes.at_most(builder.load(smallest), term), smallest)
                # 0·term is NaN for a NaN term, which taking bits apart would hide.
                spoilt = lanes.multiply(term, lanes.constant(0))
                mantissa, exponent = lanes.split(lanes.multiply(builder.load(product), term))
                builder.store(mantissa, product)
                term = lanes.add(lanes.multiply(exponent, lanes.constant(math.log(2))), spoilt)
            builder.store(lanes.add(builder.load(total), term), total)
            more = builder.icmp_signed(">", step.offset, _INDEX(0))
            start_early(builder.sub(step.offset, builder.zext(more, _INDEX)))
        result = lanes.add(builder.load(total), lanes.log(builder.load(product)))
        safe = lanes.less(lanes.constant(_SMALLEST_SAFE), builder.load(smallest))
        return lanes.total(builder.select(safe, result, lanes.constant(math.nan)))

    def entry(self, array: str, kind: Any, row: Any, width: int = 1, column: int = 0) -> Any:
        start = self.builder.inttoptr(self._addresses[array], kind.as_pointer())
        place = self.builder.add(self.builder.mul(row, _INDEX(width)), _INDEX(column))
        return self.builder.gep(start, [place])

    def load(self, entry: Any) -> Any:
        return self.builder.load(entry, align=1)

    def load_bytes(self, array: str, row: Any, width: int = 1, column: int = 0) -> Any:
        small = self.load(self.entry(array, _BYTES, row, width, column))
        return self.builder.sitofp(small, self.lanes.floats)

    def store(self, number: Any, entry: Any) -> None:
        self.builder.store(number, entry, align=1)

    def variable(self, number: float) -> Any:
        return cgutils.alloca_once_value(self.builder, self.lanes.constant(number))
