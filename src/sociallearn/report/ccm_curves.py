"""Learning curves of the CCM, with bands of two Monte Carlo standard errors."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes

from sociallearn.report.style import COLOURS, GREY, Figure, styled

_LABELS = {
    "share_correct": "Share correct",
    "ticks": "Decision time (ticks)",
    "strength_best": "V of the correct option",
    "strength_other": "V of the incorrect option",
    "strength_social": "Summed W of the others",
}


class Panel(NamedTuple):
    title: str
    measure: str
    table: pd.DataFrame  # one phase, with a `curve` column
    xlabel: str


@styled
def curves_figure(table: pd.DataFrame, ends_early: bool) -> Figure:
    """One simulation's share correct, strengths and decision time, phase after phase."""
    figure = Figure(figsize=(6.5, 6.5))
    correct, strength, ticks = axes = figure.subplots(3, sharex=True)
    start = 0
    # The few runs that are slowest to reach a criterion would pass for the whole.
    for _, phase in table[table["runs"] >= table["runs"].max() / 2].groupby("phase"):
        _draw(correct, phase, "share_correct", start, color=COLOURS[0])
        _draw(ticks, phase, "ticks", start, color=COLOURS[0])
        for colour, name in zip(COLOURS, list(_LABELS)[2:], strict=False):
            _draw(strength, phase, name, start, color=colour, label="" if start else _LABELS[name])
        for ax in axes if start else ():
            ax.axvline(start + 0.5, color=GREY, linewidth=0.6, linestyle=":")
        start += phase["last_trial"].max()
    correct.set(ylabel=_LABELS["share_correct"], ylim=(0, 1))
    strength.set_ylabel("Associative strength")
    strength.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3)
    note = " (each phase is drawn until half of the runs have met its criterion)"
    ticks.set(ylabel=_LABELS["ticks"], xlabel="Trial" + note * ends_early)
    ticks.set_ylim(bottom=0)
    return figure


@styled
def panels_figure(
    panels: Sequence[Sequence[Panel]], looks: Mapping[str, Mapping[str, Any]], title: str
) -> Figure:
    """Draw a grid of the CCM's learning curves, in a task with two options.

    Parameters
    ----------
    panels : list of lists of Panel
        Row by row.
    looks : dict
        Matplotlib's keywords for the line of each named curve.
    title : str
        Of the figure.

    Returns
    -------
    Figure

    Examples
    --------
    >>> table = sl.CCM().curves("reversal", runs=10).table.query("phase == 1").assign(curve="a")
    >>> panel = sl.report.Panel("Acquisition", "share_correct", table, "Trial")
    >>> figure = sl.report.panels_figure([[panel]], {"a": {"color": "black"}}, "The CCM")
    """
    figure = Figure(figsize=(1 + 2.9 * len(panels[0]), 0.9 + 2.1 * len(panels)))
    axes = figure.subplots(len(panels), len(panels[0]), squeeze=False, sharex="col", sharey="col")
    flat = [panel for row in panels for panel in row]
    only_shares = all(panel.measure == "share_correct" for panel in flat)
    level = "Chance" if only_shares else "Chance, or no strength"
    for index, (ax, panel) in enumerate(zip(axes.flat, flat, strict=True)):
        share = panel.measure == "share_correct"
        ax.axhline(0.5 if share else 0, color=GREY, linewidth=0.6, linestyle=":", label=level)
        for name, curve in panel.table.groupby("curve", sort=False):
            _draw(ax, curve, panel.measure, 0, label=name, **looks[name])
        ax.set_title(f"({chr(ord('a') + index)}) {panel.title}", loc="left")
        ax.set_ylabel(_LABELS[panel.measure])
        ax.margins(x=0)
        if share:
            ax.set_ylim(0, 1)
    for ax, panel in zip(axes[-1], panels[-1], strict=True):
        ax.set_xlabel(panel.xlabel)
    lines, names = axes[0, 0].get_legend_handles_labels()
    figure.legend(lines, names, loc="outside lower center", ncols=4 if len(names) == 4 else 3)
    figure.suptitle(title, fontsize=10)
    return figure


def _draw(ax: Axes, table: pd.DataFrame, measure: str, start: int, **look: Any) -> None:
    trial = start + (table["first_trial"] + table["last_trial"]) / 2
    mean, reach = table[measure], 2 * table[f"{measure}_se"]
    ax.fill_between(trial, mean - reach, mean + reach, color=look["color"], alpha=0.25, linewidth=0)
    ax.plot(trial, mean, linewidth=1.2, marker="o" if len(table) == 1 else "", **look)
