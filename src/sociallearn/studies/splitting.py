"""The rows of a study at each level of one of its columns."""

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.regression.covariates import label
from sociallearn.support.arrays import Ints
from sociallearn.support.errors import InputError, spelt, unknown

_MOST_LEVELS, _MOST_NUMBERS, _QUANTILES = 500, 8, 4


def rows_by_level(data: Choices, column: str) -> dict[str, Ints]:
    """A number with many values is cut into quarters. Levels with no fitted choice are left out."""
    if column not in data.table:
        raise InputError(
            f"{unknown('column', column, data.table, 'by')} A saved fit holds only the columns "
            f"that it uses or that keep_columns lists. For any other, give {spelt('data')} too."
        )
    values = data.table[column]
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > _MOST_NUMBERS:
        edges = values[data.scored].quantile(np.arange(1, _QUANTILES) / _QUANTILES).unique()
        codes = np.where(values.isna(), -1, np.searchsorted(edges, values))
        ranges = values.groupby(codes).agg(["min", "max"])
        names = {code: f"{low:.4g} to {high:.4g}" for code, low, high in ranges.itertuples()}
    else:
        codes, levels = values.factorize(sort=True)
        names = dict(enumerate(map(label, levels.tolist())))
    if len(names) > _MOST_LEVELS:
        raise InputError(f"by: {column} has over {_MOST_LEVELS} levels.")
    groups = pd.Series(codes).groupby(codes).indices
    return {
        f"{column}: {'not known' if code < 0 else names[code]}": rows
        for code, rows in sorted(groups.items())
        if data.scored[rows].any()
    }
