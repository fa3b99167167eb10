"""Figures 3 to 5 and S2 to S7, each drawn from the table that is saved beside it."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from sociallearn.farming import SHARE_OPTIMAL, TIME_LABELS, frame_shares
from sociallearn.papers.deffner2020.claims import CHANCE, SYMBOLS
from sociallearn.papers.deffner2020.estimates import DIFFERENCE, TYPICAL
from sociallearn.report import COLOURS, GREY, Figure, letter, styled, whole_rounds

PEOPLE = "People"

_BLUE, _RED, _GREEN, _, _ORANGE, _, _BLACK = COLOURS
_SHARES = ("social_weight", "demonstrator_weight", "learning_rate")
_NEUTRAL = {"conformity": 1, "experience_bias": 0}
_IN_VIEW = [0.025, 0.975]  # of participants, at each level of experience
_WIDTH = 7.2


@styled
def contrasts(numbers: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(_WIDTH, 8))
    grid = figure.subplots(4, 2, width_ratios=[1, 1.5])
    for (left, right), (name, rows) in zip(
        grid, numbers.groupby("parameter", sort=False), strict=True
    ):
        kinds = rows[rows["quantity"] != DIFFERENCE]
        for place, (row, colour) in enumerate(zip(kinds.itertuples(), (_RED, _BLUE), strict=True)):
            left.vlines(place, row.low, row.high, color=colour)
            left.plot(place, row.median, "o", color=colour, markersize=4)
        left.set_xticks([0, 1], [f"After\n{kind}" for kind in kinds["quantity"]])
        left.set_xlim(-0.6, 1.6)
        _scale(left, name, kinds[["median", "low", "high"]].to_numpy())
        _density(right, rows[rows["quantity"] == DIFFERENCE], SYMBOLS[name])
    letter(figure)
    return figure


@styled
def over_time(numbers: pd.DataFrame) -> Figure:
    names = [name for name in SYMBOLS if name in set(numbers["parameter"])]
    figure = Figure(figsize=(_WIDTH, 5.2))
    for axes, name in zip(figure.subplots(2, len(names) // 2).flat, names, strict=True):
        rows = numbers[numbers["parameter"] == name]
        curve, people = rows[rows["curve"] == TYPICAL], rows[rows["curve"] != TYPICAL]
        x, in_view = curve["experience"], [curve.filter(regex="mean|low|high").to_numpy().ravel()]
        axes.plot(x, curve["mean"], color=_BLUE, linewidth=2, label="Typical value", zorder=4)
        _band(axes, x, curve["low"], curve["high"], _BLUE, "89% interval")
        if "mean_low" in curve:
            _band(axes, x, curve["mean_low"], curve["mean_high"], _ORANGE, "Without the offsets")
        if len(people):
            _lines(axes, people, GREY, "Participants")
            in_view.append(people.groupby("experience")["median"].quantile(_IN_VIEW).to_numpy())
        _scale(axes, name, np.concatenate(in_view))
        axes.set(xlabel=TIME_LABELS["experience"], xlim=(0.5, x.max() + 0.5))
        whole_rounds(axes)
    return _finished(figure)


@styled
def subgroups(numbers: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(_WIDTH, 3.3))
    for axes, (kind, rows) in zip(figure.subplots(1, 2), numbers.groupby("subgroup"), strict=True):
        _lines(axes, rows, GREY, "Each agent's estimate")
        means = rows.groupby("experience")[["median", "truth"]].mean()
        axes.plot(means["median"], color=_BLUE, linewidth=2, label="Their mean")
        axes.plot(means["truth"], "--", color=_RED, linewidth=2, label="True value")
        axes.set(title=f"Subgroup: {kind}", xlabel=TIME_LABELS["experience"])
        _scale(axes, "social_weight", means.to_numpy())
        whole_rounds(axes)
    return _finished(figure)


@styled
def learning(numbers: pd.DataFrame) -> Figure:
    """People's curves of optimal choice, and those of two kinds of agent."""
    figure = Figure(figsize=(_WIDTH, 3.3))
    looks = (_BLACK, "o-"), (_RED, "--"), (_BLUE, "-")
    for axes, (clock, rows) in zip(figure.subplots(1, 2), numbers.groupby("clock"), strict=True):
        for (name, curve), (colour, line) in zip(
            rows.groupby("curve", sort=False), looks, strict=True
        ):
            x, y = curve["round"], curve["share_optimal"]
            axes.plot(x, y, line, color=colour, markersize=3, label=name)
        frame_shares(axes, clock, CHANCE)
        axes.set_ylabel(SHARE_OPTIMAL)
    return _finished(figure)


def _density(axes: Axes, rows: pd.DataFrame, symbol: str) -> None:
    x, density = rows["x"], rows["density"]
    axes.fill_between(
        x, density, where=x.between(rows["low"], rows["high"]), color=_GREEN, alpha=0.3, linewidth=0
    )
    axes.plot(x, density, color=_GREEN)
    axes.axvline(0, color=GREY, linestyle=":", linewidth=1)
    axes.set(xlabel=f"{symbol} after migration − {symbol} after a phase change", ylabel="Density")
    axes.set_ylim(bottom=0)


def _band(axes: Axes, x: pd.Series, low: pd.Series, high: pd.Series, hue: str, name: str) -> None:
    axes.fill_between(x, low, high, color=hue, alpha=0.3, linewidth=0, label=name, zorder=3)


def _lines(axes: Axes, people: pd.DataFrame, colour: str, label: str) -> None:
    lines = [rows[["experience", "median"]].to_numpy() for _, rows in people.groupby("individual")]
    axes.add_collection(LineCollection(lines, color=colour, alpha=0.3, linewidth=0.5, label=label))


def _scale(axes: Axes, parameter: str, in_view: np.ndarray) -> None:
    """Label the y axis, and fit it to `in_view` and the value that means no bias."""
    axes.set_ylabel(f"{parameter.replace('_', ' ').capitalize()}, {SYMBOLS[parameter]}")
    if parameter in _NEUTRAL:
        axes.axhline(_NEUTRAL[parameter], color=GREY, linestyle=":", linewidth=1)
    values = np.append(in_view, _NEUTRAL.get(parameter, 0))
    low, high = np.nanmin(values), np.nanmax(values)
    if parameter in _SHARES:
        axes.set_ylim(0, 1)
    elif parameter == "conformity":
        axes.set(yscale="log", ylim=(low / 1.2, high * 1.2))
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,)))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        margin = 0.05 * (high - low)
        axes.set_ylim(low - margin * (parameter in _NEUTRAL), high + margin)


def _finished(figure: Figure) -> Figure:
    letter(figure)
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
