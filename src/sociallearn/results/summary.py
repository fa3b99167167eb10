"""Tables of estimates."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from sociallearn.inference.diagnostics import mixing, tail_ess
from sociallearn.regression.bound_model import Quantity
from sociallearn.support.arrays import Floats


class Kind(NamedTuple):
    caption: str
    central: bool = False  # whether its interval is the central one


KINDS = {
    "typical": Kind("Typical values, on the natural scale."),
    "contrast": Kind("Differences between typical values, on the natural scale."),
    "effect": Kind("Population effects, on the link scale."),
    "sd": Kind("Standard deviations of varying effects, on the link scale."),
    "gp": Kind("Settings of the Gaussian processes."),
    "correlation": Kind("Correlations between varying effects."),
    # It is read as a test, and its skew would draw the densest interval towards 0.
    "payoff_correlation": Kind("Correlations of individuals' values with payoff.", central=True),
}


def describe(draws: Floats, interval: float, central: bool = False) -> dict[str, Any]:
    """Of (draws, ...). `low` and `high` bound the highest-density interval, or the central one."""
    mean, known = draws.mean(axis=0), np.nan_to_num(draws)
    if central:
        bounds = np.quantile(known, [(1 - interval) / 2, (1 + interval) / 2], axis=0)
    else:
        bounds = np.moveaxis(array_stats.hdi(known, interval, axis=0), -1, 0)
    low, high = np.where(np.isnan(mean), np.nan, bounds)
    return {"mean": mean, "sd": draws.std(axis=0, ddof=1), "low": low, "high": high}


def summary_table(quantities: Mapping[Quantity, Floats], interval: float) -> pd.DataFrame:
    """A row for each quantity's (chains, draws)."""
    parts = []
    for name, kind in KINDS.items():
        if own := [each for each in quantities if each.kind == name]:
            draws = np.stack([quantities[each] for each in own], axis=2)
            numbers = describe(draws.reshape(-1, len(own)), interval, kind.central)
            numbers["ess_bulk"], numbers["r_hat"] = mixing(draws)
            terms = [each.full_term for each in own]
            parts.append(pd.DataFrame(own).assign(term=terms, ess_tail=tail_ess(draws), **numbers))
    names = "parameter term kind grouping mean sd low high ess_bulk r_hat parameter2 term2 ess_tail"
    return pd.concat(parts, ignore_index=True)[names.split()]


def individuals_table(
    individuals: tuple[str, ...], found: Iterable[tuple[dict[str, Any], Floats]], interval: float
) -> pd.DataFrame:
    """Each individual's rows together, from (draws, individuals) with the columns that label it."""
    tables = [
        pd.DataFrame(
            {"individual": individuals, **labels, "median": np.median(draws, axis=0)}
            | describe(draws, interval)
        )
        for labels, draws in found
    ]
    return pd.concat(tables).dropna(subset="mean").sort_index(kind="stable").reset_index(drop=True)


def contrast_table(differences: Mapping[Quantity, Floats], interval: float) -> pd.DataFrame:
    draws = np.column_stack(list(differences.values()))
    signs = {"p_positive": (draws > 0).mean(axis=0), "p_negative": (draws < 0).mean(axis=0)}
    table = pd.DataFrame(
        {"parameter": [each.parameter for each in differences]} | describe(draws, interval) | signs
    )
    return table.assign(cell=[each.cell for each in differences])
