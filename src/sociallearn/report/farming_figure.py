"""Figure 2 of Deffner et al. (2020), for any choice table of the farming game."""

import pandas as pd
from matplotlib.axes import Axes

from sociallearn.report import farming
from sociallearn.report.estimates import legend_above
from sociallearn.report.farming import CHOICE_BOXES, EXPERIENCE_BOXES, OPTIMAL
from sociallearn.report.page import Page
from sociallearn.report.style import COLOURS, GREY, Figure, letter, styled, whole_rounds

TIME_LABELS = {"experience": "Round since migration", "phase_trial": "Round since a phase change"}
SHARE_OPTIMAL = "Share of optimal choices"
CAPTION = (
    "Means over participants, with bands of one standard error. Round 1 of the game is left out."
)

_DIFFICULTIES = {"all": (COLOURS[0], "o"), "easy": (COLOURS[0], "o"), "hard": (COLOURS[1], "^")}
_MOST_MARKERS = 30


def add_behaviour(page: Page, table: pd.DataFrame) -> None:
    """Adds nothing unless the table has the farming game's columns and a second round."""
    if not farming.has_farming_columns(table) or farming.scored_rounds(table).empty:
        return
    page.heading("What participants did")
    page.figure(behaviour_figure(farming.behaviour_numbers(table)), CAPTION)


@styled
def behaviour_figure(numbers: pd.DataFrame) -> Figure:
    """Draw Figure 2 of Deffner et al. `CAPTION` describes it.

    Parameters
    ----------
    numbers : DataFrame
        From `behaviour_numbers`.

    Returns
    -------
    Figure

    Examples
    --------
    >>> figure = sl.farming.behaviour_figure(sl.farming.behaviour_numbers(data.table))
    """
    rows = {SHARE_OPTIMAL: [OPTIMAL]}
    if (numbers["measure"] != OPTIMAL).any():
        rows["Share of boxes viewed"] = [CHOICE_BOXES, EXPERIENCE_BOXES]
    times = numbers["clock"].unique()
    figure = Figure(figsize=(1.2 + 3.0 * len(times), 0.3 + 2.7 * len(rows)))
    grid = figure.subplots(len(rows), len(times), squeeze=False, sharey=True)
    for row, (label, measures) in zip(grid, rows.items(), strict=True):
        row[0].set_ylabel(label)
        for axes, clock in zip(row, times, strict=True):
            shown = numbers[numbers["measure"].isin(measures) & (numbers["clock"] == clock)]
            for (measure, difficulty), curve in shown.groupby(
                ["measure", "difficulty"], observed=True
            ):
                _draw(axes, curve, measure, difficulty)
            frame_shares(axes, clock, shown["chance"].max())
    if any(axes.get_legend_handles_labels()[0] for axes in figure.axes):
        legend_above(figure)
    letter(figure)
    return figure


def frame_shares(axes: Axes, clock: str, chance: float) -> None:
    """Give a panel the axes of that figure: shares from 0 to 1, over rounds.

    Parameters
    ----------
    axes : Axes
        The panel.
    clock : str
        One of `TIME_COVARIATES`.
    chance : float
        Where to draw a dotted line, or NaN for none.

    Examples
    --------
    >>> sl.farming.frame_shares(sl.report.Figure().subplots(), "experience", 0.25)
    """
    if pd.notna(chance):
        axes.axhline(chance, color=GREY, linestyle=":", linewidth=1, label="Chance")
    axes.set(xlabel=TIME_LABELS[clock], ylim=(0, 1.02))
    whole_rounds(axes)


def _draw(axes: Axes, curve: pd.DataFrame, measure: str, difficulty: str) -> None:
    colour, marker = _DIFFICULTIES[difficulty]
    words = [measure.removesuffix(" boxes")] * (measure != OPTIMAL)
    words += [difficulty] * (difficulty != "all")
    x, mean, error = curve["round"], curve["mean"], curve["sem"]
    axes.fill_between(x, mean - error, mean + error, color=colour, alpha=0.2, linewidth=0)
    axes.plot(
        x,
        mean,
        "--" if measure == EXPERIENCE_BOXES else "-",
        color=colour,
        linewidth=1.2,
        marker=marker if len(curve) <= _MOST_MARKERS else "",
        markersize=3.5,
        markerfacecolor="white" if measure == EXPERIENCE_BOXES else colour,
        label=", ".join(words).capitalize(),
    )
