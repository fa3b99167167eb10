"""Recording the arithmetic of one trial.

A rule runs once on `Value`s instead of numbers. The record is then differentiated and compiled,
so a step is written once and its adjoint cannot disagree with it.
"""

from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Any, NoReturn
from weakref import WeakValueDictionary

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from sociallearn.support.errors import InputError

CONDITIONS = ("less", "equal")
LOG_ZERO = -(2.0**100)  # a logit whose weight is 0, but which spoils no arithmetic
# NumPy's functions by name, as they apply to Values. functions.py fills it.
FUNCTIONS: dict[str, Any] = {}

# Equal expressions are one object, so nothing is computed twice.
_recorded: "WeakValueDictionary[Hashable, Value]" = WeakValueDictionary()


class _Traced:
    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        kept = {name: options[name] for name in ("axis", "keepdims") if name in options}
        function = _function(ufunc.__name__)
        return traced(getattr(function, method)(*map(_plain, inputs), **kept))

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function.__name__ in FUNCTIONS:
            return traced(FUNCTIONS[function.__name__](*map(_plain, arguments), **options))
        return traced(function._implementation(*arguments, **options))


class Value(_Traced, NDArrayOperatorsMixin):
    """One number for each individual: the result of `operation` on `inputs`."""

    def __init__(self, operation: str, inputs: tuple["Value", ...], detail: Any) -> None:
        self.operation, self.inputs, self.detail = operation, inputs, detail

    __hash__ = object.__hash__

    def __bool__(self) -> NoReturn:
        raise InputError(
            "A rule cannot branch on a value. Write where(condition, a, b) in place of `if`, & and "
            "| in place of `and` and `or`, and maximum(a, b) or a.max() in place of max(). To "
            "compare an array that you have built from values, build it with np.stack."
        )

    def __float__(self) -> NoReturn:
        raise InputError(
            "A rule's values are not Python numbers. Write np.exp, not math.exp, and put them in "
            "an array with np.stack."
        )

    def __index__(self) -> NoReturn:
        raise InputError("A rule cannot index by a value. Write a @ chosen for a's chosen entry.")

    def __getattr__(self, name: str) -> Any:
        """On a plain array of Values, np.exp and the like call the method of their name."""
        if name not in FUNCTIONS:
            raise AttributeError(name)
        return lambda *others: FUNCTIONS[name](*map(_plain, (self, *others)))


class Array(_Traced, np.ndarray):
    """Of Values. Unlike a plain array of objects, it can be compared entry by entry."""


def traced(numbers: Any) -> Any:
    """Any array as an `Array` of its own, which its holder may change."""
    if isinstance(numbers, np.ndarray) and numbers.dtype == object:
        return np.array(numbers).view(Array) if numbers.ndim else numbers.item()
    return numbers


def record(operation: str, *inputs: Any, detail: Hashable = None) -> Value:
    values = tuple(as_value(each) for each in inputs)
    key = operation, tuple(map(id, values)), detail
    return _recorded.setdefault(key, Value(operation, values, detail))


def as_value(number: Any) -> Value:
    return number if isinstance(number, Value) else record("constant", detail=float(number))


def as_values(numbers: Any) -> Any:
    """A `Value`, or an `Array` of them."""
    return elementwise(lambda value: value)(numbers)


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


def made_from(operations: Iterable[str], ordered: Iterable[Value]) -> set[Value]:
    """Those of `ordered`, inputs first, that depend on a value with one of these operations."""
    operations, found = set(operations), set[Value]()
    for value in ordered:
        if value.operation in operations or found.intersection(value.inputs):
            found.add(value)
    return found


def elementwise(function: Callable[..., Any]) -> Any:
    """Let a function of `Value`s take numbers, and arrays with an entry for each option."""

    def on_values(*arguments: Any) -> Value:
        return as_value(function(*map(as_value, arguments)))

    ufunc = np.frompyfunc(on_values, function.__code__.co_argcount, 1, identity=None)

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return traced(ufunc(*map(_plain, arguments)))

    vars(call).update(reduce=ufunc.reduce, accumulate=ufunc.accumulate, outer=ufunc.outer)
    return call


def _plain(numbers: Any) -> Any:
    return np.asarray(numbers, dtype=object)


def _function(name: str) -> Any:
    if name not in FUNCTIONS:
        raise InputError(
            f"A rule cannot use {name}. It has arithmetic and powers, comparisons, & | ~, abs, "
            "sums, means, @, np.exp, log, log1p, sqrt, tanh, clip, minimum, maximum, min and max, "
            "and where, logistic and softmax from sociallearn.rules."
        )
    return FUNCTIONS[name]
