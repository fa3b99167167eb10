"""Figures of a fit's estimates."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from sociallearn.report.style import COLOURS, GREY, Figure, styled, wrapped

_MOST_INDIVIDUALS = 300
_MOST_TICKS, _LETTERS_ALONG_X = 12, 26


def panels(
    figure: Figure, titles: Sequence[str], across: int = 3, width: float = 3.0, height: float = 2.4
) -> Iterator[Axes]:
    """Size `figure` for a grid with a panel, of so many inches, for each title."""
    across = min(across, len(titles))
    down = math.ceil(len(titles) / across)
    figure.set_size_inches(width * max(across, 1.4), height * down + 0.3)
    for place, title in enumerate(titles, start=1):
        yield figure.add_subplot(down, across, place, title=wrapped(title, int(10 * width)))


@styled
def estimates_figure(typical: pd.DataFrame, individuals: pd.DataFrame) -> Figure:
    """`typical` has `parameter`, `term`, `mean`, `low`, `high` and `draws`. A parameter without
    `individuals` gets its posterior instead."""
    figure = Figure()
    names, colours = list(typical.parameter.unique()), _colours(typical.term)
    for name, axes in zip(names, panels(figure, names), strict=True):
        people = individuals[individuals.parameter == name].sort_values("median")
        if len(people):
            _caterpillar(axes, people.iloc[:: 1 + len(people) // _MOST_INDIVIDUALS])
        else:
            axes.set(xlabel="Natural scale", ylabel="Posterior density", yticks=[])
        for row in typical[typical.parameter == name][: len(COLOURS)].itertuples():
            colour = colours[row.term]
            label = "typical" if row.term == "Intercept" else f"typical, {row.term}"
            span, line = (
                (axes.axhspan, axes.axhline) if len(people) else (axes.axvspan, axes.axvline)
            )
            span(row.low, row.high, color=colour, alpha=0.25, linewidth=0, zorder=3)
            line(row.mean, color=colour, label=label, zorder=4)
            if not len(people):
                bulk = tuple(np.quantile(row.draws, [0.002, 0.998]))
                axes.hist(row.draws, 30, range=bulk, density=True, histtype="step", color=GREY)
    legend_above(figure)
    return figure


def _caterpillar(axes: Axes, people: pd.DataFrame) -> None:
    rank = np.linspace(0, 100, len(people))
    ends = np.column_stack([people.low, people.high, np.full(len(people), np.nan)])
    axes.plot(rank.repeat(3), ends.ravel(), color="#d0d0d0", linewidth=0.7)  # quicker than vlines
    axes.plot(rank, people["median"], ".", color=GREY, markersize=3, label="individuals")
    axes.set(xlabel="Individuals in order (%)", ylabel="Natural scale")


@styled
def curves_figure(population: pd.DataFrame, individuals: pd.DataFrame | None, x: str) -> Figure:
    figure = Figure()
    names, colours = list(population.parameter.unique()), _colours(population.cell)
    for name, axes in zip(names, panels(figure, names), strict=True):
        for cell, curve in population[population.parameter == name].groupby("cell", sort=False):
            _curve(axes, curve, cell, colours[cell])
        if individuals is not None:
            people = individuals[individuals.parameter == name].groupby("individual", sort=False)
            rows, points = list(people.indices.values()), people.obj[["x", "median"]].to_numpy()
            lines = [points[each] for each in rows[:: 1 + len(rows) // _MOST_INDIVIDUALS]]
            axes.add_collection(
                LineCollection(lines, color=GREY, alpha=0.25, linewidth=0.5, label="individuals")
            )
            axes.autoscale_view()
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlabel=x, ylabel="Natural scale")
    legend_above(figure)
    return figure


def _curve(axes: Axes, curve: pd.DataFrame, cell: str, colour: str) -> None:
    band = partial(axes.fill_between, curve.x, linewidth=0)
    band(
        curve.low, curve.high, color=colour, alpha=0.3, label=None if cell else "interval", zorder=3
    )
    axes.plot(curve.x, curve["mean"], color=colour, label=cell or "typical", zorder=4)
    if "mean_low" in curve and curve.mean_low.notna().all():
        label = "interval without offsets"
        band(curve.mean_low, curve.mean_high, color=COLOURS[4], alpha=0.2, label=label)


@styled
def levels_figure(population: pd.DataFrame, x: str) -> Figure:
    """Typical values with their intervals, at each level of a category."""
    figure = Figure()
    names, colours = list(population.parameter.unique()), _colours(population.cell)
    levels = pd.Index(population.x.unique())
    for name, axes in zip(names, panels(figure, names), strict=True):
        cells = population[population.parameter == name].groupby("cell", sort=False)
        for place, (cell, rows) in enumerate(cells):
            at = levels.get_indexer(rows.x) + 0.5 * ((place + 0.5) / len(cells) - 0.5)
            axes.vlines(at, rows.low, rows.high, color=colours[cell])
            axes.plot(at, rows["mean"], "o", color=colours[cell], label=cell or "typical")
        label_places(axes, list(levels))
        axes.set(xlabel=x, ylabel="Natural scale", xlim=(-0.5, len(levels) - 0.5))
    legend_above(figure)
    return figure


def label_places(axes: Axes, labels: Sequence[str]) -> None:
    """Name the places 0, 1, ... along x, as many of them as can be read."""
    every = math.ceil(len(labels) / _MOST_TICKS)
    crowded = len(labels) * (1 + max(map(len, labels))) > _LETTERS_ALONG_X
    shown = [each if len(each) <= 30 else f"{each[:14]}…{each[-14:]}" for each in labels]
    axes.set_xticks(range(0, len(labels), every), shown[::every], rotation=90 * crowded)


def _colours(names: pd.Series) -> dict[str, str]:
    return dict(zip(names.unique(), cycle(COLOURS)))


def legend_above(figure: Figure) -> None:
    """One legend for the labelled lines of all panels."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    fitting = int(figure.get_figwidth() * 12) // (8 + max(map(len, entries), default=0))
    across = min(4, max(1, fitting))
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=across)
