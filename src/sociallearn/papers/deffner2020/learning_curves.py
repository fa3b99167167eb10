"""How fast people and agents find the best option."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sociallearn.farming import TIME_COVARIATES, scored_rounds


def optimal_curves(table: pd.DataFrame) -> pd.Series:
    """Find the share of optimal choices over the rounds since a migration, and since a phase
    change.

    Parameters
    ----------
    table : DataFrame
        A choice table of the farming game. Round 1 is left out.

    Returns
    -------
    Series
        Indexed by `clock` ("experience" or "phase_trial") and `round`.

    Examples
    --------
    >>> curves = optimal_curves(data.table)
    """
    rows = scored_rounds(table.filter(["trial", "choice", "optimal", "bot", *TIME_COVARIATES]))
    curves = {clock: rows.groupby(clock)["optimal"].mean() for clock in TIME_COVARIATES}
    return pd.concat(curves, names=["clock", "round"]).rename("share_optimal")


def curve_errors(simulated: pd.Series, human: pd.Series) -> pd.Series:
    """Measure how far simulated learning curves are from people's.

    Parameters
    ----------
    simulated, human : Series
        Each from `optimal_curves`.

    Returns
    -------
    Series
        For each of the two curves, the root mean square difference over the people's rounds.

    Examples
    --------
    >>> errors = curve_errors(optimal_curves(sl.simulate("farming")), optimal_curves(data.table))
    """
    squares = (simulated.loc[human.index] - human) ** 2
    return np.sqrt(squares.groupby("clock").mean())


def stacked(curves: Mapping[str, pd.Series]) -> pd.DataFrame:
    return pd.concat(curves, names=["curve"]).reset_index()
