"""The calls in a formula, such as log(x) or factor(x, ref='b'), which are expressions' to read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sociallearn.support.errors import InputError

_TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|`[^`]*`|(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[^\W\d][\w.]*"""
    r"|%(?:in|/)?%|\*\*|//|[=!<>]=|&&|\|\||\S"
)
_WORD_OPERATORS = ("and", "or", "not", "in")
_CATEGORY = re.compile(
    r"(?:factor|as\.factor|C|relevel)\((?P<x>.*?)"
    r"""(?:, (?:ref = |reference = |Treatment\((?:reference = )?)?"""
    r"""(?P<reference>'[^']*'|"[^"]*"|-?[\d.]+)\)?)?\)"""
)
TERM_FUNCTIONS = ("gp", "monotonic")  # these make terms of their own


class Call(NamedTuple):
    expression: str
    is_category: bool = False
    reference: str | None = None


def read_call(factor: str) -> Call:
    if not (found := _CATEGORY.fullmatch(factor)):
        return Call(factor[2:-1] if factor.startswith("I(") else factor)
    inner, reference = found["x"], found["reference"]
    if " = " in re.sub(r"""'[^']*'|"[^"]*"|`[^`]*`""", "", inner):
        raise InputError(
            f"cannot read {factor}. Choose the reference level as in factor(x, ref='b')."
        )
    inner = read_call(inner).expression if _CATEGORY.fullmatch(inner) else inner
    return Call(inner, True, reference and reference.strip("'\""))


def without_calls(text: str) -> tuple[str, dict[str, str]]:
    """The formula with a plain name in place of each call, and the call behind each name.

    Calls are spaced evenly, so that a term's name does not depend on how it was typed.
    """
    braces = {"{": ["I", "("], "}": [")"]}
    tokens = [each for token in _TOKEN.findall(text) for each in braces.get(token, [token])]
    outside: list[str] = []
    calls: dict[str, str] = {}
    place = 0
    while place < len(tokens):
        token, end = tokens[place], place + 1
        if _is_name(token) and tokens[end : end + 1] == ["("] and token not in TERM_FUNCTIONS:
            end = _closing(tokens, end, text) + 1
            token = f"`call {len(calls)}`"
            calls[token[1:-1]] = "".join(_spaced(tokens[place:end]))
        outside.append(token)
        place = end
    return " ".join(outside), calls


def _closing(tokens: list[str], opening: int, text: str) -> int:
    depth = 0
    for place in range(opening, len(tokens)):
        depth += (tokens[place] == "(") - (tokens[place] == ")")
        if depth == 0:
            return place
    raise InputError(f"cannot read the formula {text!r}: a bracket is not closed.")


def _spaced(tokens: list[str]) -> Iterator[str]:
    after_value = False
    for token in tokens:
        is_number = bool(re.match(r"\.?\d", token))
        is_value = is_number or _is_name(token) or token[0] in "'\"`)]"
        if is_number:
            yield repr(int(token) if token.isdigit() else float(token))
        elif token[0] in "'\"":
            yield token if "'" in token[1:-1] else f"'{token[1:-1]}'"
        elif is_value or token in "([":
            yield token
        elif token == ",":
            yield ", "
        else:
            yield f" {token} " if after_value else token + " " * token.isalpha()
        after_value = is_value


def _is_name(token: str) -> bool:
    return bool(re.match(r"[^\W\d]", token)) and token not in _WORD_OPERATORS
