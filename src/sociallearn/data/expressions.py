"""Arithmetic on columns. The text is parsed and its tree is walked; it is never run as code."""

import ast
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from copy import copy, deepcopy
from functools import lru_cache, reduce
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.cells import label_of, to_labels
from sociallearn.data.wording import counted
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError, blaming, unknown

# Gives the row of each row's previous trial, or -1. It is called only if lag() is used.
Previous = Callable[[], Ints] | None
Statistic = Callable[[str, Floats], float]  # "mean" or "sd", of some values

_LONGEST, _LONGEST_LAG = 4_000, 1_000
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
_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|`[^`]*`|(?<![\w.])[^\W\d][\w.]*|%(?:in|/)?%|&&?|\|\|?|!(?!=)|\^|\n"""
)
_SPELLINGS = {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "^": "**", "\n": ""}
_SPELLINGS |= {"%%": "%", "%/%": "//", "%in%": "in"}
_SPELLINGS |= {word: word for word in ("and", "or", "not", "in")}
_SPELLINGS |= dict.fromkeys(("true", "True", "TRUE"), "1")
_SPELLINGS |= dict.fromkeys(("false", "False", "FALSE"), "0")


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
        tree = _Freezer(walk, statistic or _statistic).visit(_parse(text))
        _Walk(table.iloc[:1], lambda: np.array([-1])[: len(table)]).value(tree)  # for its errors
        for node in ast.walk(tree):
            if isinstance(node, ast.Compare) and any(map(_is_label, ast.walk(node))):
                walk.value(node)
        return _unparse(tree)


def evaluate_frozen(text: str, table: pd.DataFrame, previous: Previous = None) -> pd.Series:
    """Of a text from `freeze`. A column named as a call of lag() stands for that call."""
    with _blaming(text):
        value = _Walk(table, previous).value(_parse(text))
    return pd.Series(value, index=table.index, dtype="category" if isinstance(value, str) else None)


def names_in(text: str) -> set[str]:
    """The names of columns and functions in an expression or a formula, which need not be valid."""
    tokens = (token for token in _TOKEN.findall(text) if token not in _SPELLINGS)
    return {token.strip("`") for token in tokens if token[0] not in "'\""}


def columns_in(text: str, outside: Collection[str] = ()) -> list[str]:
    """Leaving out those that are read only within calls of the functions named in `outside`."""
    found = _reads(_parse(text), outside)
    return list(dict.fromkeys(node.id for node in found if isinstance(node, ast.Name)))


def variables_in(text: str) -> list[str]:
    """The columns that `text` reads on its own row, and its calls of lag()."""
    found = _reads(_parse(text), ["lag"])
    return list(dict.fromkeys(getattr(node, "id", None) or _unparse(node) for node in found))


def lag_of(text: str) -> tuple[str, int] | None:
    """The expression and the number of trials, if `text` is one call of lag()."""
    match _parse(text):
        case ast.Call(ast.Name("lag"), [x, *_] as arguments):
            return _unparse(x), _lag_length(arguments)
    return None


def in_expression(column: str) -> str:
    """A column's name as an expression."""
    plain = re.fullmatch(r"[^\W\d][\w.]*", column) and column not in _SPELLINGS
    return column if plain else f"`{column}`"


@contextmanager
def _blaming(text: str) -> Iterator[None]:
    try:
        with blaming(f"In {text!r:.80}"), np.errstate(all="ignore"):
            yield
    except RecursionError:
        raise InputError(f"{text!r:.80} is nested too deeply.") from None


def _reads(tree: ast.AST, functions: Collection[str]) -> Iterator[ast.AST]:
    """From left to right, the columns, and the calls of `functions`, which are not entered."""
    pending = [tree]
    while pending:
        match node := pending.pop():
            case ast.Call(function, arguments) if getattr(function, "id", "") not in functions:
                pending += arguments[::-1]
            case ast.Call() | ast.Name():
                yield node
            case _:
                pending += [*ast.iter_child_nodes(node)][::-1]


def _is_label(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _lag_length(arguments: list[ast.expr]) -> int:
    match arguments:
        case [_]:
            return 1
        case [_, ast.Constant(int() as length)] if 1 <= length <= _LONGEST_LAG:
            return length
    raise InputError(f"write lag(x), or lag(x, n) with a whole n from 1 to {_LONGEST_LAG:,}.")


def _unparse(tree: ast.AST) -> str:
    class Speller(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.Name:
            return ast.Name(in_expression(node.id))

        def visit_Constant(self, node: ast.Constant) -> ast.expr:
            if isinstance(label := node.value, str):  # with no escapes, which we do not read
                return ast.Name(f'"{label}"' if "'" in label else f"'{label}'")
            return node

    return ast.unparse(Speller().visit(deepcopy(tree)))


@lru_cache(maxsize=1000)
def _parse(text: str) -> ast.expr:
    """Names are swapped for plain ones meanwhile, so that `age.c` and `class` can be columns."""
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
        tree = ast.parse(_TOKEN.sub(respell, text).strip(), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            f"Cannot read the expression {text!r:.80}. Compare with ==, put text in 'quotes' "
            "and put a column name with spaces in `backticks`."
        ) from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    return tree


class _Freezer(ast.NodeTransformer):
    def __init__(self, walk: "_Walk", statistic: Statistic) -> None:
        self.walk, self.statistic = walk, statistic

    def generic_visit(self, node: ast.AST) -> ast.AST:
        node = copy(node)  # parsed trees are shared
        for name, value in ast.iter_fields(node):
            setattr(node, name, list(value) if isinstance(value, list) else value)
        super().generic_visit(node)
        match node:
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
        return _parse(repr(number) if np.isfinite(number) else "0 / 0")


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
                name = _unparse(node)
                return (
                    self.column(name) if name in self.table else self.lag(x, _lag_length(arguments))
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
        name = value if isinstance(value, str) else _unparse(node)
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


def _statistic(name: str, values: Floats) -> float:
    known = pd.Series(values)
    return float(known.mean() if name == "mean" else known.std())
