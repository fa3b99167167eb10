"""The value of an expression on each row of a table."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.cells import label_of, to_labels
from sociallearn.data.expressions.syntax import lag_length, parse, unparse
from sociallearn.data.wording import counted
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError, blaming, unknown

# Gives the row of each row's previous trial, or -1. It is called only if lag() is used.
Previous = Callable[[], Ints] | None
Statistic = Callable[[str, Floats], float]  # "mean" or "sd", of some values

_WHOLE_COLUMN = ("center", "mean", "scale", "sd")  # `freeze` writes these out
_OUR_SPELLINGS = {
    "ifelse": "where(test, a, b)",
    "if_else": "where(test, a, b)",
    "is.na": "missing(x)",
    "pmax": "max(a, b)",
    "pmin": "min(a, b)",
    "centre": "center(x)",
    "standardize": "scale(x)",
    "shift": "lag(x)",
    "c": "x in ['a', 'b']",
    "poly": "x + I(x ** 2)",
    "mo": "monotonic(x)",
    "s": "gp(x)",
    "bs": "gp(x)",
}

# Each with its number of arguments.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "abs": (np.abs, 1),
    "ceil": (np.ceil, 1),
    "exp": (np.exp, 1),
    "floor": (np.floor, 1),
    "I": (lambda x: x, 1),
    "log": (np.log, 1),
    "log10": (np.log10, 1),
    "log1p": (np.log1p, 1),
    "log2": (np.log2, 1),
    "max": (np.maximum, 2),
    "min": (np.minimum, 2),
    "missing": (pd.isna, 1),
    "round": (np.round, 1),
    "sqrt": (np.sqrt, 1),
    "where": (lambda test, a, b: np.where(np.isnan(test), np.nan, np.where(test, a, b)), 3),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: lambda x: x == 0,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


def previous_rows(starts: Bools) -> Previous:
    """For rows in order, where `starts` marks each series' first."""

    def previous() -> Ints:
        return np.where(starts, -1, np.arange(len(starts)) - 1)

    return previous


def evaluate(text: str, table: pd.DataFrame, previous: Previous = None) -> pd.Series:
    """The value of `text` on each row. A condition is 1 or 0, and NaN where it is unknown."""
    return evaluate_frozen(freeze(text, table, previous), table, previous)


def freeze(
    text: str,
    table: pd.DataFrame,
    previous: Previous = None,
    statistic: Statistic | None = None,
    check_labels: bool = True,
) -> str:
    """`text` with its means and SDs written out as numbers, so that it means the same on any rows.

    A label that occurs nowhere in `table` is taken for a slip.
    """
    walk = _Walk(table, previous, check_labels)
    with _blaming(text):
        tree = _Freezer(walk, statistic or statistic_of).visit(deepcopy(parse(text)))
        _Walk(table.iloc[:1], lambda: np.array([-1])[: len(table)]).value(tree)  # for its errors
        for node in ast.walk(tree):
            if isinstance(node, ast.Compare) and any(map(_is_label, ast.walk(node))):
                walk.value(node)
        return unparse(tree)


def evaluate_frozen(text: str, table: pd.DataFrame, previous: Previous = None) -> pd.Series:
    """Of a text from `freeze`. A column named as a call of lag() stands for that call."""
    with _blaming(text):
        value = _Walk(table, previous).value(parse(text))
    return pd.Series(value, index=table.index, dtype="category" if isinstance(value, str) else None)


@contextmanager
def _blaming(text: str) -> Iterator[None]:
    try:
        with blaming(f"In {text!r:.80}"), np.errstate(all="ignore"):
            yield
    except RecursionError:
        raise InputError(f"{text!r:.80} is nested too deeply.") from None


def _is_label(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


class _Freezer(ast.NodeTransformer):
    def __init__(self, walk: "_Walk", statistic: Statistic) -> None:
        self.walk, self.statistic = walk, statistic

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match self.generic_visit(node):
            case ast.Call(ast.Name("mean" | "sd" as name), [x], []):
                return self._number(name, x)
            case ast.Call(ast.Name("center" | "scale" as name), [x], []):
                centred = ast.BinOp(x, ast.Sub(), self._number("mean", x))
                if name == "center":
                    return centred
                return ast.BinOp(centred, ast.Div(), self._number("sd", x))
        return node

    def _number(self, name: str, x: ast.expr) -> ast.expr:
        number = self.statistic(name, self.walk.number(x))
        return parse(repr(number) if np.isfinite(number) else "0 / 0")


class _Walk:
    """Values are arrays of floats, categoricals, or the text of a label."""

    def __init__(self, table: pd.DataFrame, previous: Previous, check_labels: bool = False) -> None:
        self.table, self.previous, self.check_labels = table, previous, check_labels

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() as label):
                return label
            case ast.Constant(int() | float() as number):
                return np.full(len(self.table), float(str(number)))
            case ast.Name(name):
                return self.column(name)
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _apply(operator, self.number(left), self.number(right))
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return _apply(operator, self.number(operand))
            case ast.BoolOp(operator, parts):
                join = _both if isinstance(operator, ast.And) else _either
                return reduce(join, map(self.number, parts))
            case ast.Compare(first, operators, rest):
                return reduce(_both, map(self.compare, [first, *rest], operators, rest))
            case ast.Call(ast.Name("lag"), [x, *_] as arguments, []):
                name = unparse(node)
                return (
                    self.column(name) if name in self.table else self.lag(x, lag_length(arguments))
                )
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(name, arguments)
        raise InputError("only arithmetic, comparisons and the listed functions are allowed.")

    def column(self, name: str) -> Any:
        if name not in self.table:
            raise unknown("column", name, self.table.columns)
        cells = self.table[name]
        if cells.dtype.kind in "biuf":
            return cells.to_numpy(dtype=np.float64, na_value=np.nan)
        return cells.array if isinstance(cells.dtype, pd.CategoricalDtype) else to_labels(cells)

    def number(self, node: ast.expr) -> Floats:
        value = self.value(node)
        if isinstance(value, np.ndarray):
            return value
        if isinstance(value, pd.Categorical):  # such as the numbers of rooms
            numbers = np.asarray(pd.to_numeric(value.categories, errors="coerce"), float)
            if not np.isnan(numbers).any():
                return np.asarray(np.append(numbers, np.nan)[value.codes])
        name = value if isinstance(value, str) else unparse(node)
        raise InputError(f"{name!r} holds labels, where numbers are needed.")

    def lag(self, node: ast.expr, length: int) -> Any:
        if self.previous is None:
            raise InputError(
                "lag() needs each individual's trials in order, which are not known here."
            )
        previous, rows = np.append(self.previous(), -1), np.arange(len(self.table))
        for _ in range(length):
            rows = previous[rows]
        value = self.value(node)
        if isinstance(value, pd.Categorical):
            return value.take(rows, allow_fill=True)
        return np.append(self.number(node) if isinstance(value, str) else value, np.nan)[rows]

    def call(self, name: str, arguments: list[ast.expr]) -> Floats:
        if name in _OUR_SPELLINGS:
            raise InputError(f"there is no {name}(). Write {_OUR_SPELLINGS[name]}.")
        if name in (*_WHOLE_COLUMN, "lag"):
            raise InputError(f"{name}() takes 1 argument.")
        if name not in _FUNCTIONS:
            raise unknown("function", name, [*_FUNCTIONS, *_WHOLE_COLUMN, "lag"])
        function, count = _FUNCTIONS[name]
        if len(arguments) != count:
            raise InputError(f"{name}() takes {counted(count, 'argument')}.")
        values = map(self.value if name == "missing" else self.number, arguments)
        return np.full(len(self.table), function(*values), dtype=np.float64)

    def compare(self, left: ast.expr, operator: ast.cmpop, right: ast.expr) -> Floats:
        if isinstance(operator, ast.In | ast.NotIn):
            if not isinstance(right, ast.List | ast.Tuple) or not right.elts:
                raise InputError("`in` needs a list, such as ['a', 'b'].")
            found = reduce(_either, (self.compare(left, ast.Eq(), each) for each in right.elts))
            return found if isinstance(operator, ast.In) else 1 - found
        values = self.value(left), self.value(right)
        if isinstance(operator, ast.Eq | ast.NotEq) and not all(
            isinstance(each, np.ndarray) for each in values
        ):
            return _apply(operator, *self.label_codes(*values))
        return _apply(operator, self.number(left), self.number(right))

    def label_codes(self, left: Any, right: Any) -> tuple[Floats, Floats]:
        """Both sides as codes of one list of labels."""
        if isinstance(left, str):
            left, right = right, left
        left = left if isinstance(left, pd.Categorical) else to_labels(pd.Series(left))
        if isinstance(right, str):
            if self.check_labels and label_of(right) not in left.categories:
                raise unknown("label", right, left.categories)
            right = np.full(len(self.table), label_of(right))
        right = to_labels(pd.Series(right))
        labels = left.categories.union(right.categories)
        a, b = (np.where(x.isna(), np.nan, x.set_categories(labels).codes) for x in (left, right))
        return a, b


def _apply(operator: ast.AST, *values: Floats) -> Floats:
    if type(operator) not in _OPERATORS:
        raise InputError("compare with ==, !=, <, <=, >, >= or in.")
    return np.where(np.isnan(values).any(axis=0), np.nan, _OPERATORS[type(operator)](*values))


def _both(a: Floats, b: Floats) -> Floats:
    return np.where((a == 0) | (b == 0), 0.0, np.where(np.isnan(a) | np.isnan(b), np.nan, 1.0))


def _either(a: Floats, b: Floats) -> Floats:
    return 1 - _both(_apply(ast.Not(), a), _apply(ast.Not(), b))


def statistic_of(name: str, values: Floats) -> float:
    known = pd.Series(values)
    return float(known.mean() if name == "mean" else known.std())
