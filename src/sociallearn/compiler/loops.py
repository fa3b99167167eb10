"""The loops that run a recorded step: forwards, and there and back for the gradient."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils

from sociallearn.compiler.frame import INDEX, Frame
from sociallearn.compiler.graph import Value, as_value, in_order, made_from, record
from sociallearn.compiler.step import Step

# The way back works the rest out again, and these too unless the next state needed them anyway.
_COSTLY, _DIVISIONS = ("state", "exp", "log", "sqrt", "output"), ("reciprocal", "quotient")


class Gradient(NamedTuple):
    """Unless `is_log`, the likelihoods are multiplied up, which saves a log a step and gives NaN
    if one may have underflowed."""

    next_state: list[Value]
    likelihood: Value
    adjoints: list[Value]  # the state's, then the parameters'
    is_log: bool
    given: Sequence[Value] = ()  # these are read from the results, where another kernel wrote them

    @property
    def remembered(self) -> list[Value]:
        """What the way forwards stores for the way back, which works the rest out again."""
        needed = in_order([self.likelihood, *self.adjoints], self.given)
        unknown_yet = made_from(["carried"], needed)
        at_hand = set(in_order(self.next_state))
        costly = [
            each
            for each in needed
            if each.operation in _COSTLY + _DIVISIONS * (each in at_hand)
            and each not in unknown_yet
        ]
        read = in_order([self.likelihood, *self.adjoints], known=[*costly, *self.given])
        wanted = {
            self.likelihood,
            *self.adjoints,
            *(each for value in read for each in value.inputs),
        }
        return [each for each in costly if each in wanted]

    @property
    def history(self) -> int:
        """How many numbers the way back needs room for, for each slot of a step."""
        folds = (each.detail for each in in_order(self.adjoints) if each.operation == "fold")
        return max((len(each.history) for each in folds), default=0)


def forwards(frame: Frame, next_state: list[Value], results: list[Value], in_place: bool) -> Any:
    """Write each step's results. `in_place`, each step has a stored state of its own to replace."""
    floats = frame.lanes.floats
    with _steps_forwards(frame, [] if in_place else next_state) as step:
        numbers = step.run([*results, *next_state * in_place])
        for column, number in enumerate(numbers[: len(results)]):
            frame.store(number, frame.entry("results", floats, step.step, len(results), column))
        for column, number in enumerate(numbers[len(results) :]):
            frame.store(number, frame.entry("states", floats, step.offset, len(next_state), column))
    return ir.DoubleType()(0.0)


def there_and_back(frame: Frame, gradient: Gradient) -> Any:
    """Add the parameters' adjoints to the table's gradient, and return the log-likelihood."""
    builder, lanes, remembered = frame.builder, frame.lanes, gradient.remembered

    def places(offset: Any) -> Iterator[Any]:
        for column in range(len(remembered)):
            yield frame.scratch(offset, len(remembered), column)

    def with_given(step: Step) -> Step:
        for column, value in enumerate(gradient.given):
            place = frame.entry("results", lanes.floats, step.step, len(gradient.given), column)
            step.emitted[value] = frame.load(place)
        return step

    with _steps_forwards(frame, gradient.next_state) as step:
        with_given(step)
        for number, place in zip(step.run(remembered), places(step.offset), strict=True):
            frame.store(number, place)
    states = range(len(gradient.next_state))
    carried = {record("carried", detail=n): frame.variable(0) for n in states}
    total = _Sum(frame) if gradient.is_log else _LogOfProduct(frame)
    with cgutils.for_range(builder, frame.count) as loop:
        offset = builder.sub(builder.sub(frame.count, INDEX(1)), loop.index)
        known = dict(zip(remembered, map(frame.load, places(offset)), strict=True))
        step = with_given(Step(frame, offset, known | _loaded(frame, carried)))
        term, *numbers = step.run([gradient.likelihood, *gradient.adjoints])
        for variable, number in zip(carried.values(), numbers, strict=False):
            builder.store(number, variable)
        for parameter, number in enumerate(numbers[len(carried) :]):
            if gradient.adjoints[len(carried) + parameter] is not as_value(0):
                cell = step.cell("table_gradient", parameter)
                frame.store(lanes.add(frame.load(cell), number), cell)
        total.add(term)
    return total.result()


@contextmanager
def _steps_forwards(frame: Frame, next_state: list[Value]) -> Iterator[Step]:
    """The state stays in registers. Every buffers' first step starts it afresh."""
    state = {record("state", detail=n): frame.variable(0) for n in range(len(next_state))}
    with cgutils.for_range(frame.builder, frame.count) as loop:
        step = Step(frame, loop.index, _loaded(frame, state))
        for variable, number in zip(state.values(), step.run(next_state), strict=True):
            frame.builder.store(number, variable)
        yield step


def _loaded(frame: Frame, variables: dict[Value, Any]) -> dict[Value, Any]:
    return {value: frame.builder.load(variable) for value, variable in variables.items()}


class _Sum:
    def __init__(self, frame: Frame) -> None:
        self._builder, self._lanes, self._total = frame.builder, frame.lanes, frame.variable(0)

    def add(self, term: Any) -> None:
        self._builder.store(self._lanes.add(self._builder.load(self._total), term), self._total)

    def result(self) -> Any:
        return self._lanes.total(self._builder.load(self._total))


class _LogOfProduct:
    """The product is kept as a mantissa and an exponent, so that it cannot underflow."""

    def __init__(self, frame: Frame) -> None:
        self._builder, self._lanes, self._exponent = frame.builder, frame.lanes, _Sum(frame)
        self._mantissa, self._smallest = frame.variable(1), frame.variable(1)

    def add(self, term: Any) -> None:
        builder, lanes = self._builder, self._lanes
        builder.store(lanes.at_most(builder.load(self._smallest), term), self._smallest)
        mantissa, exponent = lanes.split(lanes.multiply(builder.load(self._mantissa), term))
        builder.store(mantissa, self._mantissa)
        # 0·term is NaN for a NaN term, which taking bits apart would hide.
        self._exponent.add(lanes.add(exponent, lanes.multiply(term, lanes.constant(0))))

    def result(self) -> Any:
        builder, lanes = self._builder, self._lanes
        safe = lanes.less(
            lanes.constant(lanes.precision.smallest_safe), builder.load(self._smallest)
        )
        rest = builder.select(
            safe, lanes.log(builder.load(self._mantissa)), lanes.constant(math.nan)
        )
        whole = builder.fmul(self._exponent.result(), ir.DoubleType()(math.log(2)))
        return builder.fadd(whole, lanes.total(rest))
