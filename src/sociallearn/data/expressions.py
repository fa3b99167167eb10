"""Arithmetic on columns. The text is parsed and its tree is walked; it is never run as code."""

import ast
import re
from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.cells import label_of, to_labels
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown

_LONGEST = 2_000

# Each with its number of arguments.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], int]] = {
    "abs": (np.abs, 1),
    "ceil": (np.ceil, 1),
    "center": (lambda x: x - _mean(x), 1),
    "exp": (np.exp, 1),
    "floor": (np.floor, 1),
    "I": (lambda x: x, 1),
    "log": (np.log, 1),
    "log10": (np.log10, 1),
    "log1p": (np.log1p, 1),
    "log2": (np.log2, 1),
    "max": (np.maximum, 2),
    "mean": (lambda x: _mean(x), 1),
    "min": (np.minimum, 2),
    "missing": (pd.isna, 1),
    "round": (np.round, 1),
    "scale": (lambda x: (x - _mean(x)) / _sd(x), 1),
    "sd": (lambda x: _sd(x), 1),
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
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|(?<![\w.])[^\W\d][\w.]*|&&?|\|\|?|!(?!=)|\^|\n""")
_SPELLINGS = {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "^": "**", "\n": ""}
_SPELLINGS |= {word: word for word in ("and", "or", "not", "in")}
_SPELLINGS |= dict.fromkeys(("true", "True", "TRUE"), "1")
_SPELLINGS |= dict.fromkeys(("false", "False", "FALSE"), "0")


def evaluate(text: str, table: pd.DataFrame) -> pd.Series:
    """The value of `text` on each row. A condition is 1 or 0, and NaN where it is unknown."""
    tree, names = _parse(text)
    try:
        with np.errstate(all="ignore"):
            value = _Walk(table, names).value(tree)
    except RecursionError:
        raise InputError(f"{text!r:.80} is nested too deeply.") from None
    except InputError as error:
        raise InputError(f"In {text!r:.80}: {error}") from None
    return pd.Series(value, index=table.index, dtype="category" if isinstance(value, str) else None)


def columns_in(text: str) -> list[str]:
    tree, names = _parse(text)
    called = {node.func for node in ast.walk(tree) if isinstance(node, ast.Call)}
    used = [node for node in ast.walk(tree) if isinstance(node, ast.Name) and node not in called]
    return list(dict.fromkeys(names.get(node.id, node.id) for node in used))


def _parse(text: str) -> tuple[ast.expr, dict[str, str]]:
    """Names are swapped for plain ones first, so that `age.c` and `class` can be columns."""
    names: dict[str, str] = {}

    def respell(match: re.Match[str]) -> str:
        token = match[0]
        if token[0] in "'\"":
            return repr(token[1:-1])
        if token in _SPELLINGS:
            return f" {_SPELLINGS[token]} "
        names[plain := f"name{len(names)}"] = token.strip("`")
        return f" {plain} "

    if len(text) > _LONGEST:
        raise InputError(f"An expression may have at most {_LONGEST:,} characters.")
    try:
        return ast.parse(_TOKEN.sub(respell, text).strip(), mode="eval").body, names
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            f"Cannot read the expression {text!r:.80}. Compare with ==, put text in 'quotes' "
            "and put a column name with spaces in `backticks`."
        ) from None


class _Walk:
    """Values are arrays of floats, categoricals, or the text of a label."""

    def __init__(self, table: pd.DataFrame, names: Mapping[str, str]) -> None:
        self.table, self.names = table, names

    def value(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(str() as label):
                return label
            case ast.Constant(int() | float() as number):
                return np.full(len(self.table), float(str(number)))
            case ast.Name(name):
                return self.column(self.names.get(name, name))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return _apply(operator, self.number(left), self.number(right))
            case ast.UnaryOp(operator, operand) if type(operator) in _OPERATORS:
                return _apply(operator, self.number(operand))
            case ast.BoolOp(operator, parts):
                join = _both if isinstance(operator, ast.And) else _either
                return reduce(join, map(self.number, parts))
            case ast.Compare(first, operators, rest):
                return reduce(_both, map(self.compare, [first, *rest], operators, rest))
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(self.names.get(name, name), arguments)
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
        if not isinstance(value, np.ndarray):
            name = self.names.get(node.id) if isinstance(node, ast.Name) else value
            raise InputError(f"{name!r} holds labels, where numbers are needed.")
        return value

    def call(self, name: str, arguments: list[ast.expr]) -> Floats:
        if name not in _FUNCTIONS:
            raise unknown("function", name, _FUNCTIONS)
        function, count = _FUNCTIONS[name]
        if len(arguments) != count:
            raise InputError(f"{name}() takes {count} argument{'s' * (count > 1)}.")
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
        """Both sides as codes of one list of labels. A label that occurs nowhere is a slip."""
        if isinstance(left, str):
            left, right = right, left
        left = left if isinstance(left, pd.Categorical) else to_labels(pd.Series(left))
        if isinstance(right, str):
            if label_of(right) not in left.categories:
                raise unknown("label", right, left.categories)
            right = np.full(len(self.table), label_of(right))
        right = to_labels(pd.Series(right)).set_categories(
            left.categories.union(to_labels(pd.Series(right)).categories)
        )
        left = left.set_categories(right.categories)
        return np.where(left.isna(), np.nan, left.codes), np.where(
            right.isna(), np.nan, right.codes
        )


def _apply(operator: ast.AST, *values: Floats) -> Floats:
    if type(operator) not in _OPERATORS:
        raise InputError("compare with ==, !=, <, <=, >, >= or in.")
    return np.where(np.isnan(values).any(axis=0), np.nan, _OPERATORS[type(operator)](*values))


def _both(a: Floats, b: Floats) -> Floats:
    return np.where((a == 0) | (b == 0), 0.0, np.where(np.isnan(a) | np.isnan(b), np.nan, 1.0))


def _either(a: Floats, b: Floats) -> Floats:
    return 1 - _both(_apply(ast.Not(), a), _apply(ast.Not(), b))


def _mean(values: Floats) -> float:
    return float(pd.Series(values).mean())


def _sd(values: Floats) -> float:
    return float(pd.Series(values).std())
