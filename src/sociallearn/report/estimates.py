"""Figures of a fit's estimates."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import MaxNLocator

from sociallearn.report.style import COLOURS, GREY, Figure, styled

_ACROSS = 3
_MOST_INDIVIDUALS = 300


def panels(figure: Figure, titles: Sequence[str]) -> Iterator[Axes]:
    """Size `figure` for a grid with a panel for each title."""
    across = min(_ACROSS, len(titles))
    down = math.ceil(len(titles) / across)
    figure.set_size_inches(3.0 * max(across, 1.4), 2.4 * down + 0.3)
    for place, title in enumerate(titles, start=1):
        yield figure.add_subplot(down, across, place, title=title)


@styled
def estimates_figure(typical: pd.DataFrame, individuals: pd.DataFrame) -> Figure:
    """`typical` has the summary's columns, and `draws`. A parameter without `individuals` gets
    its posterior instead."""
    figure = Figure()
    names = list(typical.parameter.unique())
    for name, axes in zip(names, panels(figure, names), strict=True):
        people = individuals[individuals.parameter == name].sort_values("median")
        if len(people):
            _caterpillar(axes, people.iloc[:: 1 + len(people) // _MOST_INDIVIDUALS])
        else:
            axes.set(xlabel="Natural scale", ylabel="Posterior density", yticks=[])
        for colour, row in zip(
            COLOURS, typical[typical.parameter == name].itertuples(), strict=False
        ):
            label = "typical" if row.term == "Intercept" else f"typical, {row.term}"
            span, line = (
                (axes.axhspan, axes.axhline) if len(people) else (axes.axvspan, axes.axvline)
            )
            span(row.low, row.high, color=colour, alpha=0.25, linewidth=0, zorder=3)
            line(row.mean, color=colour, label=label, zorder=4)
            if not len(people):
                bulk = tuple(np.quantile(row.draws, [0.002, 0.998]))
                axes.hist(row.draws, 30, range=bulk, density=True, histtype="step", color=GREY)
    _legend(figure)
    return figure


def _caterpillar(axes: Axes, people: pd.DataFrame) -> None:
    rank = np.linspace(0, 100, len(people))
    axes.vlines(rank, people.low, people.high, color="#d0d0d0", linewidth=0.7)
    axes.plot(rank, people["median"], ".", color=GREY, markersize=3, label="individuals")
    axes.set(xlabel="Individuals in order (%)", ylabel="Natural scale")


@styled
def curves_figure(population: pd.DataFrame, individuals: pd.DataFrame | None, x: str) -> Figure:
    figure = Figure()
    names = list(population.parameter.unique())
    for name, axes in zip(names, panels(figure, names), strict=True):
        curve = population[population.parameter == name]
        axes.fill_between(
            curve.x,
            curve.low,
            curve.high,
            color=COLOURS[0],
            alpha=0.3,
            linewidth=0,
            label="interval",
            zorder=3,
        )
        axes.plot(curve.x, curve["mean"], color=COLOURS[0], label="typical", zorder=4)
        if "mean_low" in curve and curve.mean_low.notna().all():
            axes.fill_between(
                curve.x,
                curve.mean_low,
                curve.mean_high,
                color=COLOURS[4],
                alpha=0.2,
                linewidth=0,
                label="interval without offsets",
            )
        if individuals is not None:
            lines = (
                individuals[individuals.parameter == name][["x", "median"]]
                .to_numpy()
                .reshape(-1, len(curve), 2)
            )
            lines = lines[:: 1 + len(lines) // _MOST_INDIVIDUALS]
            axes.add_collection(
                LineCollection(lines, color=GREY, alpha=0.25, linewidth=0.5, label="individuals")
            )
            axes.autoscale_view()
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.set(xlabel=x, ylabel="Natural scale")
    _legend(figure)
    return figure


def _legend(figure: Figure) -> None:
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=4)
