"""Figures of power, parameter recovery and model recovery."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from sociallearn.report.estimates import label_places, panels
from sociallearn.report.style import COLOURS, GREY, Figure, styled
from sociallearn.support.arrays import Floats

_MEASURES = {
    "power": "Power",
    "bias": "Bias",
    "coverage": "Coverage",
    "width": "Interval width",
}
_OF_BEHAVIOUR = {"power": "Power", "difference": "Mean estimate", "width": "Interval width"}
_Z = 1.96
_LETTERS_ALONG_X = 22


@styled
def power_figure(
    table: pd.DataFrame, labels: Sequence[str], target: float, interval: float
) -> Figure:
    """A row of panels for each test, over the setting with the most values."""
    x = max(labels, key=lambda name: table[name].nunique())
    others = [name for name in labels if name != x and table[name].nunique() > 1]
    tests = list(table.test.unique())
    figure = Figure(figsize=(10, 2.6 * len(tests) + 0.3))
    marks = {"power": target, "bias": 0.0, "difference": 0.0, "coverage": interval}
    for test, part in zip(tests, figure.subfigures(len(tests), squeeze=False).flat, strict=True):
        part.suptitle(test)
        own = table[table.test == test]
        of_behaviour = "difference" in own and own["difference"].notna().any()
        measures = _OF_BEHAVIOUR if of_behaviour else _MEASURES
        row = part.subplots(1, len(measures), squeeze=False)[0]
        for (measure, title), axes in zip(measures.items(), row, strict=True):
            for name, line in own.groupby(_names(own, others), sort=False):
                places, bars = _places(line[x], own[x]), _bars(line, measure)
                axes.errorbar(places, line[measure], bars, fmt="o-", markersize=4, label=name)
            if measure in marks:
                axes.axhline(marks[measure], color=GREY, linestyle=":")
            if measure in ("power", "coverage"):
                axes.set_ylim(-0.03, 1.03)
            axes.set(xlabel=x, ylabel=title)
            _mark_values(axes, own[x])
        row[-1].set_ylim(bottom=0)
    if others:
        entries = figure.axes[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside lower center", ncols=4)
    return figure


def _are_numbers(values: pd.Series) -> bool:
    return bool(values.dtype.kind in "iuf")


def _places(values: pd.Series, every: pd.Series) -> Floats:
    if _are_numbers(every):
        return np.asarray(values)
    return np.asarray(pd.Index(every.astype(str).unique()).get_indexer(values.astype(str)))


def _mark_values(axes: Axes, values: pd.Series) -> None:
    """Ticks at the values that were tried, unless they would overprint each other."""
    if not _are_numbers(values):
        label_places(axes, list(values.astype(str).unique()))
        return
    tried = np.unique(values)
    labels = [f"{each:g}" for each in tried]
    room = (1 + max(map(len, labels))) / _LETTERS_ALONG_X * np.ptp(tried)
    if (np.diff(tried) >= room).all():
        axes.set_xticks(tried, labels)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=bool((tried % 1 == 0).all())))


def _bars(table: pd.DataFrame, measure: str) -> Floats:
    """Two rows: how far the 95% interval reaches below and above."""
    if f"{measure}_low" in table:
        ends = table[[f"{measure}_low", f"{measure}_high"]]
        return np.asarray(ends.sub(table[measure], axis=0).abs().T)
    return np.asarray(_Z * table[[f"{measure}_se"] * 2].T)


def _names(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    words = (", ".join(f"{c} = {table.at[n, c]}" for c in columns) for n in table.index)
    return pd.Series(words, index=table.index)


@styled
def recovery_figure(estimates: pd.DataFrame, quantities: Sequence[str], title: str) -> Figure:
    figure = Figure()
    figure.suptitle(f"{title}. The line marks the truth.")
    for name, axes in zip(quantities, panels(figure, quantities), strict=True):
        _recovery_panel(axes, estimates[estimates.quantity == name].sort_values("mean"))
    return figure


def _recovery_panel(axes: Axes, rows: pd.DataFrame) -> None:
    if rows.true.std() > 1e-9:
        x = rows.true.to_numpy()
        axes.axline((np.nanmean(x),) * 2, slope=1, color=COLOURS[1])
        axes.set_xlabel("True value")
    else:
        x = np.linspace(0, 100, len(rows))
        if rows.true.notna().any():
            axes.axhline(rows.true.mean(), color=COLOURS[1])
        axes.set_xlabel("Replicates in order (%)")
    axes.vlines(x, rows.low, rows.high, color="#c8c8c8", linewidth=0.7, zorder=1)
    filling = np.where(rows.converged, COLOURS[0], "white")
    axes.scatter(x, rows["mean"], s=12, c=filling, edgecolors=COLOURS[0], linewidths=0.7, zorder=3)
    axes.set_ylabel("Estimate")


@styled
def model_recovery_figure(table: pd.DataFrame, labels: Sequence[str]) -> Figure:
    figure = Figure()
    populations, models = list(table.agents.unique()), list(table.model.unique())
    titles = [f"Agents: {name}" for name in populations]
    shown = [name for name in labels if table[name].nunique() > 1] or labels[:1]
    width = 0.8 / len(models)
    for population, axes in zip(populations, panels(figure, titles), strict=True):
        for place, model in enumerate(models):
            own = table[(table.agents == population) & (table.model == model)]
            x = np.arange(len(own)) + (place + 0.5) * width - 0.4
            colour = COLOURS[place % len(COLOURS)]
            axes.bar(x, own.best, width, yerr=_bars(own, "best"), color=colour, alpha=0.35)
            axes.bar(x, own.clearly_best, width, color=colour, label=model)
        label_places(axes, list(own[shown].astype(str).agg(", ".join, axis=1)))
        axes.set(xlabel=", ".join(shown), ylabel="Share of replicates won", ylim=(0, 1.02))
    entries = figure.axes[0].get_legend_handles_labels()
    figure.legend(*entries, loc="outside upper center", ncols=4, title="Fitted model")
    return figure
