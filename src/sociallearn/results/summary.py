"""Tables of estimates."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from sociallearn.inference.diagnostics import mixing
from sociallearn.regression.bound_model import Quantity
from sociallearn.support.arrays import Floats

SUMMARY_KINDS = ("typical", "contrast", "effect", "sd", "gp", "correlation", "payoff_correlation")


def describe(draws: Floats, interval: float) -> dict[str, Any]:
    """Of (draws, ...). `low` and `high` bound the highest-density interval."""
    mean = draws.mean(axis=0)
    bounds = np.moveaxis(array_stats.hdi(np.nan_to_num(draws), interval, axis=0), -1, 0)
    low, high = np.where(np.isnan(mean), np.nan, bounds)
    return {"mean": mean, "sd": draws.std(axis=0, ddof=1), "low": low, "high": high}


def summary_table(quantities: Mapping[Quantity, Floats], interval: float) -> pd.DataFrame:
    """A row for each quantity's (chains, draws)."""
    rows = []
    for quantity in sorted(quantities, key=lambda each: SUMMARY_KINDS.index(each.kind)):
        draws = quantities[quantity]
        (ess,), (r_hat,) = mixing(draws[..., None])
        numbers = {name: float(value) for name, value in describe(draws.ravel(), interval).items()}
        if quantity.kind == "payoff_correlation":
            # It is read as a test, and its skew would draw the densest interval towards 0.
            tail = (1 - interval) / 2
            numbers["low"], numbers["high"] = np.quantile(draws, [tail, 1 - tail])
        rows.append(
            quantity._asdict()
            | {"term": quantity.full_term}
            | numbers
            | {"ess_bulk": ess, "r_hat": r_hat}
        )
    names = "parameter term kind grouping mean sd low high ess_bulk r_hat parameter2 term2"
    return pd.DataFrame(rows, columns=names.split())


def individuals_table(
    individuals: tuple[str, ...], values: Mapping[str, Floats], interval: float
) -> pd.DataFrame:
    tables = [
        pd.DataFrame(
            {"individual": individuals, "parameter": name, "median": np.median(draws, axis=0)}
            | describe(draws, interval)
        )
        for name, draws in values.items()
    ]
    table = pd.concat(tables).dropna(subset="mean").sort_index(kind="stable").reset_index(drop=True)
    return table[["individual", "parameter", "mean", "median", "low", "high"]]


def contrast_table(differences: Mapping[Quantity, Floats], interval: float) -> pd.DataFrame:
    draws = np.column_stack(list(differences.values()))
    signs = {"p_positive": (draws > 0).mean(axis=0), "p_negative": (draws < 0).mean(axis=0)}
    table = pd.DataFrame(
        {"parameter": [each.parameter for each in differences]} | describe(draws, interval) | signs
    )
    return table.assign(cell=[each.cell for each in differences])
