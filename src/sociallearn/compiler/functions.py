"""The language of rules: each function in terms of the few operations that are compiled."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sociallearn.compiler.graph import CONDITIONS, FUNCTIONS, Value, as_values, elementwise, record

_LARGEST_PRODUCT = 64  # a whole power up to this is multiplied out, and so suits any sign


def _is(value: Value, number: float) -> bool:
    return value.operation == "constant" and value.detail == number


@elementwise
def add(left: Value, right: Value) -> Value:
    if _is(left, 0) or _is(right, 0):
        return right if _is(left, 0) else left
    if left.operation == right.operation == "where" and left.inputs[0] is right.inputs[0]:
        # An adjoint is often split between two branches, and then joined again.
        for one, other in ((left.inputs, right.inputs), (right.inputs, left.inputs)):
            if _is(one[1], 0) and _is(other[2], 0):
                return _choose(one[0], other[1], one[2], left.detail or right.detail)
    return record("add", left, right)


@elementwise
def subtract(left: Value, right: Value) -> Any:
    if left.operation == right.operation == "constant":
        return left.detail - right.detail
    return left if _is(right, 0) else record("subtract", left, right)


@elementwise
def multiply(left: Value, right: Value) -> Any:
    for one, other in ((left, right), (right, left)):
        if _is(one, 0) or _is(other, 1):
            return one
    for one, other in ((left, right), (right, left)):
        if one.operation in CONDITIONS:
            return select(one, other, 0.0)
    return record("multiply", left, right)


@elementwise
def divide(above: Value, below: Value) -> Any:
    if below.operation == "constant" and below.detail:
        return above * (1 / below.detail)
    # One reciprocal serves every quotient with this divisor, and their adjoints.
    reciprocal = record("reciprocal", below)
    if above.operation == "constant":
        return above * reciprocal
    return record("quotient", above, reciprocal)


@elementwise
def power(base: Value, exponent: Value) -> Any:
    """0 to a positive power is 0, with gradient 0."""
    number = exponent.detail if exponent.operation == "constant" else 0.5
    if number.is_integer() and abs(number) <= _LARGEST_PRODUCT:
        if number < 0:
            return 1 / base**-number
        return (base * base) ** (number // 2) * (base if number % 2 else 1) if number else 1
    at_zero = select(exponent > 0, 0, select(exponent == 0, 1, np.inf))
    return where(base == 0, at_zero, np.exp(exponent * np.log(base)))


def _choose(condition: Value, yes: Value, no: Value, is_guarded: bool) -> Value:
    if condition.operation == "constant":
        return yes if condition.detail else no
    return yes if yes is no else record("where", condition, yes, no, detail=is_guarded)


@elementwise
def where(condition: Value, yes: Value, no: Value, /) -> Value:
    """Choose between two values, entry by entry.

    Parameters
    ----------
    condition : number or array
        Such as a comparison, or `chosen`.
    yes, no : number or array
        The value where `condition` is not 0, and elsewhere. The other may be infinite or NaN.

    Returns
    -------
    number or array

    Examples
    --------
    >>> attractions = where(chosen, payoff, state["attractions"])  # doctest: +SKIP
    """
    return _choose(condition, yes, no, True)


@elementwise
def select(condition: Value, yes: Value, no: Value) -> Value:
    """A cheaper `where`, whose gradient needs both branches to be finite."""
    return _choose(condition, yes, no, False)


@elementwise
def maximum(left: Value, right: Value, /) -> Any:
    """Take the larger of two values, entry by entry.

    Parameters
    ----------
    left, right : number or array
        What to compare.

    Returns
    -------
    number or array

    Examples
    --------
    >>> gain = maximum(payoff - state["attractions"], 0)  # doctest: +SKIP
    """
    return select(left > right, left, right)


@elementwise
def minimum(left: Value, right: Value, /) -> Any:
    """Take the smaller of two values, entry by entry.

    Parameters
    ----------
    left, right : number or array
        What to compare.

    Returns
    -------
    number or array

    Examples
    --------
    >>> loss = minimum(payoff - state["attractions"], 0)  # doctest: +SKIP
    """
    return select(left < right, left, right)


@elementwise
def logistic(x: Value, /) -> Any:
    """Turn a logit into a probability: 1 / (1 + exp(−x)).

    Parameters
    ----------
    x : number or array
        The logit.

    Returns
    -------
    number or array

    Examples
    --------
    >>> weight = logistic(parameters["slope"] * state["doubt"])  # doctest: +SKIP
    """
    small = np.exp(-abs(x))
    return select(x > 0, 1, small) / (1 + small)


@elementwise
def log1p(x: Value) -> Any:
    whole = 1 + x
    return np.log(whole) + stop_gradient(select(whole > 0.5, (x - (whole - 1)) / whole, 0))


def softmax(logits: Any) -> Any:
    """Give probabilities in proportion to exp(logits).

    Parameters
    ----------
    logits : array
        One for each option.

    Returns
    -------
    array

    Examples
    --------
    >>> own = softmax(parameters["sensitivity"] * state["attractions"])  # doctest: +SKIP
    """
    weights = np.exp(as_values(logits) - peak(logits))
    return weights / weights.sum()


def log_sum_exp(logits: Any) -> Any:
    return np.log(np.exp(as_values(logits) - peak(logits)).sum()) + peak(logits)


def stop_gradient(value: Any) -> Value:
    """For a shift that cancels."""
    return record("stop_gradient", value)


def peak(logits: Any) -> Value:
    return stop_gradient(as_values(logits).max())


_DERIVED: dict[str, Callable[..., Any]] = {
    "exp": lambda x: record("exp", x),
    "log": lambda x: record("log", x),
    "sqrt": lambda x: record("sqrt", x),
    "less": lambda a, b: record("less", a, b),
    "equal": lambda a, b: record("equal", a, b),
    "greater": lambda a, b: b < a,
    "less_equal": lambda a, b: ~(b < a),
    "greater_equal": lambda a, b: ~(a < b),
    "not_equal": lambda a, b: ~(a == b),  # noqa: SIM201, RUF100
    "logical_not": lambda x: select(x, 0, 1),
    "logical_and": lambda a, b: a if a is b else select(a, select(b, 1, 0), 0),
    "logical_or": lambda a, b: a if a is b else select(a, 1, select(b, 1, 0)),
    "positive": lambda x: x,
    "negative": lambda x: x * -1.0,
    "absolute": lambda x: maximum(x, -x),
    "sign": lambda x: (x > 0) - (x < 0),
    "square": lambda x: x * x,
    "reciprocal": lambda x: 1 / x,
    "expm1": lambda x: np.exp(x) - 1,
    "tanh": lambda x: 2 * logistic(2 * x) - 1,
    "logit": lambda x: np.log(x / (1 - x)),
    "clip": lambda x, low, high: minimum(maximum(x, low), high),
}
FUNCTIONS.update({name: elementwise(function) for name, function in _DERIVED.items()})
FUNCTIONS.update(
    {each.__name__: each for each in (add, subtract, multiply, divide, power, where)},
    maximum=maximum,
    minimum=minimum,
    log1p=log1p,
    expit=logistic,
    invert=FUNCTIONS["logical_not"],
    bitwise_and=FUNCTIONS["logical_and"],
    bitwise_or=FUNCTIONS["logical_or"],
    matmul=np.dot,
    stack=as_values,
)
