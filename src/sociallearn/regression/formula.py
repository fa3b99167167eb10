"""Reading an lme4 formula. Nothing in one is ever run."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from formulae import expr
from formulae.parser import ParseError, Parser
from formulae.scanner import ScanError, Scanner

from sociallearn.regression.factors import TERM_FUNCTIONS, without_calls
from sociallearn.support.errors import InputError

Term = tuple[str, ...]  # the factors of an interaction; () is the intercept
INTERCEPT: Term = ()
SHARED = 0  # the block of varying effects that are correlated across parameters
_LONGEST = 2000
_MOST_TERMS = 200
_OUR_SPELLINGS = {
    "~": 'Give only the right-hand side, as in social_weight = "1 + x".',
    "^ **": "For a power write I(x ** 2), and for interactions a * b.",
    "% %% // == != < <= > >= & && and or not ! in %in%": "Put it inside I(), as in I(x > 3).",
}


@dataclass(frozen=True)
class Varying:
    terms: tuple[Term, ...]
    grouping: Term
    block: int | None  # terms are correlated within a block; None makes them all independent


@dataclass
class Formula:
    terms: list[Term] = field(default_factory=lambda: [INTERCEPT])
    varying: list[Varying] = field(default_factory=list)
    gp: list[str] = field(default_factory=list)
    monotonic: list[str] = field(default_factory=list)

    @property
    def covariates(self) -> list[str]:
        """Every factor but the groupings."""
        terms = self.terms + [term for each in self.varying for term in each.terms]
        return list(
            dict.fromkeys([*self.monotonic, *self.gp, *(f for term in terms for f in term)])
        )

    @property
    def factors(self) -> list[str]:
        groupings = (factor for each in self.varying for factor in each.grouping)
        return list(dict.fromkeys([*self.covariates, *groupings]))


@lru_cache(maxsize=1000)
def parse_formula(text: str) -> Formula:
    try:
        formula = _read(_syntax(text))
        formula.varying = _in_blocks(formula.varying)
    except (ParseError, ScanError, RecursionError, IndexError) as error:
        raise InputError(f"cannot read the formula {text!r}: {error}") from None
    if len(formula.monotonic) > 1:
        raise InputError("a formula can have only one monotonic().")
    if not (formula.terms or formula.varying or formula.gp):
        raise InputError(f"the formula {text!r} has no terms. To fix a parameter, give a number.")
    return formula


def _syntax(text: str) -> Any:
    if len(text) > _LONGEST:
        raise InputError(f"a formula can have at most {_LONGEST} characters.")
    plain, calls = without_calls(text.strip().removeprefix("~"))
    _refuse_other_spellings(plain)
    tokens: list[Any] = []
    for token in Scanner(plain.replace("||", "| |")).scan(add_intercept=False):
        if token.lexeme[1:-1] in calls:
            token.lexeme = f"`{calls[token.lexeme[1:-1]]}`"
        if token.kind == "PIPE" and tokens and tokens[-1].lexeme == "|":
            tokens[-1].lexeme = "||"
        else:
            tokens.append(token)
    parser = Parser(tokens)
    tree = parser.parse()
    if not parser.at_end():
        raise ParseError(f"an operator is missing before {parser.peek().lexeme!r}.")
    return tree


def _read(tree: Any) -> Formula:
    formula = Formula()
    for sign, part in _summands(tree):
        if isinstance(part, expr.Literal) and part.value in (0, 1):
            wanted = (sign == "+") == bool(part.value)
            formula.terms = [INTERCEPT] * wanted + [term for term in formula.terms if term]
        elif sign == "-":
            removed = list(map(set, _expand(part)))
            formula.terms = [term for term in formula.terms if set(term) not in removed]
        elif isinstance(part, expr.Grouping) and _operator(part.expression) in ("|", "||"):
            formula.varying += _varying(part.expression)
        elif _called(part) in TERM_FUNCTIONS and len(part.args) == 1:
            getattr(formula, _called(part)).append(_factor(part.args[0]))
        else:
            formula.terms = _distinct(formula.terms + _expand(part))
    return formula


def _summands(tree: Any, sign: str = "+") -> list[tuple[str, Any]]:
    if _operator(tree) in ("+", "-"):
        return _summands(tree.left, sign) + _summands(tree.right, _operator(tree))
    if isinstance(tree, expr.Unary):
        return [(tree.operator.lexeme, tree.right)]
    return [(sign, tree)]


def _varying(tree: Any) -> list[Varying]:
    inner = _read(tree.left)
    if inner.varying or inner.gp or inner.monotonic or not inner.terms:
        raise ParseError("before a | go one or more plain terms.")
    block = SHARED if _operator(tree) == "|" else None
    return [Varying(tuple(inner.terms), grouping, block) for grouping in _expand(tree.right)]


def _in_blocks(bars: list[Varying]) -> list[Varying]:
    """As in lme4, separate brackets of one grouping are not correlated with each other.

    The one with the intercept stays correlated with the other parameters' effects.
    """
    correlated = [each.grouping for each in bars if each.block is not None]
    return [
        replace(each, block=place)
        if each.block is not None
        and correlated.count(each.grouping) > 1
        and INTERCEPT not in each.terms
        else each
        for place, each in enumerate(bars, start=1)
    ]


def _refuse_other_spellings(plain: str) -> None:
    tokens = re.sub("`[^`]*`", "x", plain).split()
    for marks, advice in _OUR_SPELLINGS.items():
        for mark in filter(tokens.__contains__, marks.split()):
            raise ParseError(f"{mark} cannot stand there. {advice}")


def _expand(tree: Any) -> list[Term]:
    if isinstance(tree, expr.Grouping):
        return _expand(tree.expression)
    if not isinstance(tree, expr.Binary):
        return [(_factor(tree),)]
    if _operator(tree) not in ("+", ":", "*", "/"):
        hint = "as in (1 | individual)" if "|" in _operator(tree) else "as in I(x - 1)"
        raise ParseError(f"{_operator(tree)} needs its own brackets here, {hint}.")
    left, right = _expand(tree.left), _expand(tree.right)
    outer = [sum(left, ())] if _operator(tree) == "/" else left
    crossed = [tuple(dict.fromkeys(one + other)) for one in outer for other in right]
    terms = {"+": left + right, ":": crossed, "*": left + right + crossed, "/": left + crossed}
    return _distinct(terms[_operator(tree)])


def _distinct(terms: list[Term]) -> list[Term]:
    distinct: dict[frozenset[str], Term] = {}
    for term in terms:
        distinct.setdefault(frozenset(term), term)
    if len(distinct) > _MOST_TERMS:
        raise ParseError(f"it has more than {_MOST_TERMS} terms.")
    return sorted(distinct.values(), key=len)


def _factor(tree: Any) -> str:
    """A column's name, or the text of a call such as log(x)."""
    if isinstance(tree, expr.QuotedName):
        return str(tree.expression.lexeme[1:-1])
    if _called(tree):
        raise ParseError(f"{_called(tree)}() takes one column and must be a term of its own.")
    if isinstance(tree, expr.Variable) and tree.level is None:
        return str(tree.name.lexeme)
    if isinstance(tree, expr.Literal):
        raise ParseError(
            f"{tree.value!r} is not a term. To fix a parameter, give a number unquoted."
        )
    raise ParseError("a term is a column or a call. Put arithmetic and conditions inside I().")


def _operator(tree: Any) -> str:
    return tree.operator.lexeme if isinstance(tree, expr.Binary) else ""


def _called(tree: Any) -> str:
    return (
        tree.callee.name.lexeme
        if isinstance(tree, expr.Call) and isinstance(tree.callee, expr.Variable)
        else ""
    )
