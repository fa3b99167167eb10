"""How fast people and agents find the best option."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sociallearn.report.farming import CLOCKS, scored_rounds


def optimal_curves(table: pd.DataFrame) -> pd.Series:
    """A choice table's share of optimal choices, by clock and round. Round 1 is left out.

    The clocks are `experience` (since migration) and `phase_trial` (since a phase change).
    """
    rows = scored_rounds(table.filter(["trial", "choice", "optimal", "bot", *CLOCKS]))
    curves = {clock: rows.groupby(clock)["optimal"].mean() for clock in CLOCKS}
    return pd.concat(curves, names=["clock", "round"]).rename("share_optimal")


def curve_errors(simulated: pd.Series, human: pd.Series) -> pd.Series:
    """For each clock, the root mean square difference over the rounds of the human curve."""
    squares = (simulated.loc[human.index] - human) ** 2
    return np.sqrt(squares.groupby("clock").mean())


def stacked(curves: Mapping[str, pd.Series]) -> pd.DataFrame:
    return pd.concat(curves, names=["curve"]).reset_index()
