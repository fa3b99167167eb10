"""Recording the arithmetic of one trial.

A rule runs once on `Value`s instead of numbers. The record is then differentiated and compiled,
so a step is written once and its adjoint cannot disagree with it.
"""

from collections.abc import Hashable, Iterable
from numbers import Real
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from sociallearn.support.errors import InputError

CONDITIONS = ("less", "equal")
ANY_OPTION = -2.0  # as the target of a sum over demonstrators
LOG_ZERO = -(2.0**100)  # a logit whose weight is 0, but which spoils no arithmetic

# Equal expressions are one object, so nothing is computed twice.
_recorded: "WeakValueDictionary[Hashable, Value]" = WeakValueDictionary()


class Value:
    """One number for each individual: the result of `operation` on `inputs`."""

    __slots__ = ("__weakref__", "detail", "inputs", "operation")

    def __init__(self, operation: str, inputs: tuple["Value", ...], detail: Any) -> None:
        self.operation, self.inputs, self.detail = operation, inputs, detail

    def __add__(self, other: Any) -> Any:
        return _add(self, other)

    def __radd__(self, other: Any) -> Any:
        return _add(other, self)

    def __sub__(self, other: Any) -> Any:
        return _subtract(self, other)

    def __rsub__(self, other: Any) -> Any:
        return _subtract(other, self)

    def __mul__(self, other: Any) -> Any:
        return _multiply(self, other)

    def __rmul__(self, other: Any) -> Any:
        return _multiply(other, self)

    def __neg__(self) -> Any:
        return self * -1.0

    def __truediv__(self, other: Any) -> Any:
        return _divide(self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return _divide(other, self)

    def __pow__(self, power: Any) -> Any:
        if isinstance(power, Real) and power in (1, 2, 3, 4):
            return np.prod([self] * int(float(power)))  # type: ignore[arg-type]
        return np.exp(power * self.log())

    def __abs__(self) -> Any:
        return maximum(self, -self)

    def __lt__(self, other: Any) -> "Value":
        return record("less", self, other)

    def __gt__(self, other: Any) -> "Value":
        return record("less", other, self)

    def __eq__(self, other: object) -> Any:
        return record("equal", self, other)

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        raise InputError("A rule cannot branch on a value. Use `where` or `maximum` instead.")

    # NumPy's functions of these names call them on each element.
    def exp(self) -> "Value":
        return record("exp", self)

    def log(self) -> "Value":
        return record("log", self)

    def sqrt(self) -> "Value":
        return record("sqrt", self)


def record(operation: str, *inputs: Any, detail: Hashable = None) -> Value:
    values = tuple(as_value(each) for each in inputs)
    key = operation, tuple(map(id, values)), detail
    return _recorded.setdefault(key, Value(operation, values, detail))


def as_value(number: Any) -> Value:
    return number if isinstance(number, Value) else record("constant", detail=float(number))


def in_order(results: Iterable[Value], known: Iterable[Value] = ()) -> list[Value]:
    """Everything that `results` need beyond what is `known`, inputs first."""
    ordered = dict.fromkeys(known)
    skipped = len(ordered)
    pending = list(results)[::-1]
    while pending:
        if pending[-1] in ordered:
            pending.pop()
        elif missing := [each for each in pending[-1].inputs if each not in ordered]:
            pending.extend(missing[::-1])
        else:
            ordered[pending.pop()] = None
    return list(ordered)[skipped:]


def _is(value: Value, number: float) -> bool:
    return value.operation == "constant" and value.detail == number


def _elementwise(function: Any) -> Any:
    """Let a function of `Value`s take numbers, and arrays with an entry for each option."""

    def on_values(*arguments: Any) -> Value:
        return as_value(function(*map(as_value, arguments)))

    return np.frompyfunc(on_values, function.__code__.co_argcount, 1)


@_elementwise
def _add(left: Value, right: Value) -> Value:
    if _is(left, 0) or _is(right, 0):
        return right if _is(left, 0) else left
    return record("add", left, right)


@_elementwise
def _subtract(left: Value, right: Value) -> Value:
    return left if _is(right, 0) else record("subtract", left, right)


@_elementwise
def _multiply(left: Value, right: Value) -> Any:
    for one, other in ((left, right), (right, left)):
        if _is(one, 0) or _is(other, 1):
            return one
    for one, other in ((left, right), (right, left)):
        if one.operation in CONDITIONS:
            return where(one, other, 0.0)
    return record("multiply", left, right)


@_elementwise
def _divide(above: Value, below: Value) -> Any:
    if below.operation == "constant":
        return above * (1 / below.detail)
    # One reciprocal serves every quotient with this divisor, and their adjoints.
    reciprocal = record("reciprocal", below)
    if above.operation == "constant":
        return above * reciprocal
    return record("quotient", above, reciprocal)


@_elementwise
def where(condition: Value, yes: Value, no: Value) -> Value:
    """`yes` where `condition` is not 0, and `no` elsewhere."""
    if condition.operation == "constant":
        return yes if condition.detail else no
    return yes if yes is no else record("where", condition, yes, no)


@_elementwise
def maximum(left: Value, right: Value) -> Any:
    return where(left > right, left, right)


def stop_gradient(value: Any) -> Value:
    """`value` without a gradient, for a shift that cancels."""
    return record("stop_gradient", value)


def peak(logits: Any) -> Value:
    return stop_gradient(maximum.reduce(logits))


def softmax(logits: Any) -> Any:
    weights = np.exp(logits - peak(logits))
    return weights / weights.sum()


def log_sum_exp(logits: Any) -> Any:
    return np.exp(logits - peak(logits)).sum().log() + peak(logits)
