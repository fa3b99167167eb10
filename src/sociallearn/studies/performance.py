"""How well an analysis does over replicates, with the Monte Carlo error of each figure."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from sociallearn.regression.bound_model import BoundModel, Quantity
from sociallearn.regression.parameters import LINKS
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown

CLEAR_RATE = 0.025  # how often a model that predicts just as well should lead clearly
_CLAIM = re.compile(r"\s*(.+?)\s*(>|<|!=)\s*([+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)\s*")


def name_of(quantity: Quantity) -> str:
    """What a test calls it."""
    if quantity.kind == "typical" and quantity.cell:
        return f"typical.{quantity.name}"  # an effect may have the same name
    if quantity.kind == "typical":
        return quantity.name.removesuffix(".Intercept")
    if quantity.kind == "effect" and quantity.term not in ("first", "last"):
        return quantity.name
    name = quantity.name.removeprefix("individual.")
    return f"{quantity.kind}.{name.removesuffix('.Intercept') if quantity.kind == 'sd' else name}"


class Claim(NamedTuple):
    """That a quantity lies above, below or away from a null value."""

    quantity: str
    sign: str
    null: float

    def __str__(self) -> str:
        return f"{self.quantity} {self.sign} {self.null:g}"

    def error_rate(self, interval: float) -> float:
        """How often it should be shown when the quantity equals the null value."""
        return (1 - interval) * (1 if self.sign == "!=" else 0.5)

    def shown_by(self, low: pd.Series, high: pd.Series) -> pd.Series:
        above, below = low > self.null, high < self.null
        return {">": above, "<": below, "!=": above | below}[self.sign]


def tails(draws: Floats, interval: float) -> dict[str, Floats]:
    """The values that leave (1 - interval) / 2 of (draws, ...) below them, and as much above.

    Each is one of the draws, so a test gives the same answer on any scale and in each direction.
    """
    ordered = np.sort(draws, axis=0)
    outside = max(round((len(draws) + 1) * (1 - interval) / 2), 1)
    return {"tail_low": ordered[outside - 1], "tail_high": ordered[-outside]}


def clear_lead(clusters: int) -> float:
    """The standard errors that a lead must exceed, where they come from this many clusters."""
    return float(-stdtrit(clusters - 1, CLEAR_RATE)) if clusters > 1 else math.inf


def read_claim(text: str, quantities: Iterable[Quantity], bound: BoundModel) -> Claim:
    found = _CLAIM.fullmatch(str(text))
    if not found:
        raise InputError(f"test: {text!r} should be a name, then >, < or !=, then a number.")
    name, sign, null = found[1], found[2], float(found[3])
    known = {name_of(each): each for each in quantities}
    known = {each.name: each for each in known.values() if each.kind == "contrast"} | known
    if name not in known:
        raise unknown("quantity", name, known, "test")
    lowest, highest = _range(known[name], bound)
    if not lowest < null < highest:
        raise InputError(
            f"test: {name} always lies between {lowest:g} and {highest:g}, so its interval "
            f"excludes {null:g} whatever the data. Test against a value inside that range."
        )
    return Claim(name_of(known[name]), sign, null)


def _range(quantity: Quantity, bound: BoundModel) -> tuple[float, float]:
    if quantity.kind == "typical":
        link = LINKS[bound.parameters[quantity.parameter].link]
        return link.lowest, link.highest
    bounds = {"sd": (0, math.inf), "correlation": (-1, 1)}
    return bounds.get(quantity.kind, (-math.inf, math.inf))


def chance(name: str, successes: int, trials: int) -> dict[str, float]:
    """With Wilson's 95% interval, since the standard error is 0 when all replicates agree."""
    from scipy.stats import binomtest  # slow to import, and no worker needs it

    share = successes / trials
    low, high = binomtest(int(successes), trials).proportion_ci(method="wilson")
    error = math.sqrt(share * (1 - share) / trials)
    return {name: share, f"{name}_se": error, f"{name}_low": low, f"{name}_high": high}


def accuracy(estimates: pd.DataFrame) -> dict[str, float]:
    """Of one quantity, from a row for each replicate."""
    known = estimates[estimates.true.notna()]
    measures = {
        "bias": known["mean"] - known.true,
        "coverage": known.true.between(known.low, known.high).astype(float),
        "width": estimates.high - estimates.low,
    }
    found = {"true": known.true.mean(), "estimate": estimates["mean"].mean()}
    for name, values in measures.items():
        found |= {name: values.mean(), f"{name}_se": values.sem()}
    return found
