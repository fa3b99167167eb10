"""Conditions between sessions: each combination of them is a plain design of its own."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

from sociallearn.designs.keys import DesignKeys
from sociallearn.support.errors import InputError

MOST_VARIANTS = 200
_SHARED = ("options", "visible", "covariates", "conditions", "counterbalance", "version")


def combinations(design: DesignKeys) -> Iterator[tuple[dict[str, str], dict[str, Any], int]]:
    """For each variant: its levels, the keys that they change, and its first phase."""
    orders = range(len(design.all_phases) if design.counterbalance else 1)
    factors = design.conditions
    if design.counterbalance and not design.phases:
        raise InputError("counterbalance: list the [[phases]] whose order is to vary.")
    if math.prod(map(len, factors.values())) * len(orders) > MOST_VARIANTS:
        raise InputError(f"conditions and orders of phases may make at most {MOST_VARIANTS} kinds.")
    for name in (name for name, levels in factors.items() if len(levels) < 2):
        raise InputError(f"conditions.{name}: needs at least two levels.")
    for first, *levels in product(orders, *factors.values()):
        chosen, changes = dict(zip(factors, levels, strict=True)), dict[str, Any]()
        for name, level in chosen.items():
            for key in factors[name][level].keys() & {*_SHARED, *changes}:
                why = "be the same in every condition" if key in _SHARED else "have one condition"
                raise InputError(f"conditions.{name}.{level}: {key} must {why}.")
            changes |= factors[name][level]
        yield chosen | ({"phase_order": str(first + 1)} if len(orders) > 1 else {}), changes, first


def showing_alike(variants: list[DesignKeys]) -> list[dict[str, Any]]:
    """Changes that give all variants the same columns of others, with some payoffs hidden."""
    if len({frozenset(each.shows) - {"payoff"} for each in variants}) > 1:
        raise InputError('conditions: shows may differ between them only in "payoff".')
    if len({frozenset(each.all_phases[0].conditions) for each in variants}) > 1:
        raise InputError("conditions: the phases of each must name the same conditions.")
    anywhere = any("payoff" in each.shows for each in variants)
    return [
        {"shows": ["payoff", *each.shows], "hide_payoffs": True}
        if anywhere and "payoff" not in each.shows
        else {}
        for each in variants
    ]
