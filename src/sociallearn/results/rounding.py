"""Estimates as text, with no more digits than their intervals bear."""

import numpy as np
import pandas as pd

_ESTIMATES = ("true", "mean", "sd", "low", "high")
_DIAGNOSTICS = {"ess_bulk": "{:.0f}", "ess_tail": "{:.0f}", "r_hat": "{:.3f}"}


def rounded(table: pd.DataFrame) -> pd.DataFrame:
    """Turn estimates into text, with no more digits than their intervals bear.

    Parameters
    ----------
    table : DataFrame
        With the columns `low` and `high`, as a summary has.

    Returns
    -------
    DataFrame
        Each row is rounded to the second significant digit of `high` − `low`.

    Examples
    --------
    >>> table = sl.rounded(fit.summary())
    """
    width = (table.high - table.low).where(lambda each: each > 0, 0.1)
    digits = np.clip(1 - np.floor(np.log10(width)), 0, 12).astype(int)
    texts = {
        name: [f"{value:z.{places}f}" for value, places in zip(table[name], digits, strict=True)]
        for name in _ESTIMATES
        if name in table
    }
    texts |= {
        name: table[name].map(form.format) for name, form in _DIAGNOSTICS.items() if name in table
    }
    return table.assign(**texts)


def as_text(cell: object) -> str:
    """A cell of any table, with three significant digits unless it is a large number."""
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 100 else f"{cell:.3g}"
    return str(cell)
