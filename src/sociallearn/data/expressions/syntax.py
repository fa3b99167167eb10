"""The text of an expression, in Python's spelling or R's, and the columns that it reads."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from functools import lru_cache

from sociallearn.support.errors import InputError

_LONGEST, _LONGEST_LAG = 4_000, 1_000
_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|`[^`]*`|(?<![\w.])[^\W\d][\w.]*|%(?:in|/)?%|&&?|\|\|?|!(?!=)|\^|\n"""
)
_SPELLINGS = {"&": "and", "&&": "and", "|": "or", "||": "or", "!": "not", "^": "**", "\n": ""}
_SPELLINGS |= {"%%": "%", "%/%": "//", "%in%": "in"}
_SPELLINGS |= {word: word for word in ("and", "or", "not", "in")}
_SPELLINGS |= dict.fromkeys(("true", "True", "TRUE"), "1")
_SPELLINGS |= dict.fromkeys(("false", "False", "FALSE"), "0")


def names_in(text: str) -> set[str]:
    """The names of columns and functions in an expression or a formula, which need not be valid."""
    tokens = (token for token in _TOKEN.findall(text) if token not in _SPELLINGS)
    return {token.strip("`") for token in tokens if token[0] not in "'\""}


def columns_in(text: str, outside: Collection[str] = ()) -> list[str]:
    """Leaving out those that are read only within calls of the functions named in `outside`."""
    found = _reads(parse(text), outside)
    return list(dict.fromkeys(node.id for node in found if isinstance(node, ast.Name)))


def sources_of(
    names: Iterable[str], definitions: Mapping[str, str], outside: Collection[str] = ()
) -> set[str]:
    """These columns, and all that they are derived from. `outside` is as for `columns_in`."""
    found = set(names)
    for name, text in reversed(list(definitions.items())):
        if name in found:
            found.update(columns_in(text, outside))
    return found


def variables_in(text: str) -> list[str]:
    """The columns that `text` reads on its own row, and its calls of lag()."""
    found = _reads(parse(text), ["lag"])
    return list(dict.fromkeys(getattr(node, "id", None) or unparse(node) for node in found))


def lag_of(text: str) -> tuple[str, int] | None:
    """The expression and the number of trials, if `text` is one call of lag()."""
    match parse(text):
        case ast.Call(ast.Name("lag"), [x, *_] as arguments):
            return unparse(x), lag_length(arguments)
    return None


def in_expression(column: str) -> str:
    """A column's name as an expression."""
    plain = re.fullmatch(r"[^\W\d][\w.]*", column) and column not in _SPELLINGS
    return column if plain else f"`{column}`"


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


def lag_length(arguments: list[ast.expr]) -> int:
    match arguments:
        case [_]:
            return 1
        case [_, ast.Constant(int() as length)] if 1 <= length <= _LONGEST_LAG:
            return length
    raise InputError(f"write lag(x), or lag(x, n) with a whole n from 1 to {_LONGEST_LAG:,}.")


def unparse(tree: ast.AST) -> str:
    class Speller(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.Name:
            return ast.Name(in_expression(node.id))

        def visit_Constant(self, node: ast.Constant) -> ast.expr:
            if isinstance(label := node.value, str):  # with no escapes, which we do not read
                return ast.Name(f'"{label}"' if "'" in label else f"'{label}'")
            return node

    return ast.unparse(Speller().visit(deepcopy(tree)))


@lru_cache(maxsize=1000)
def parse(text: str) -> ast.expr:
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
