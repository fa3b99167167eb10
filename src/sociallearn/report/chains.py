"""Trace and rank plots."""

from collections.abc import Mapping

import numpy as np

from sociallearn.report.style import GREY, Figure, styled
from sociallearn.support.arrays import Floats

_POINTS, _BINS = 400, 20
_ROW, _GAP = 0.62, 0.38  # inches


@styled
def chains_figure(draws: Mapping[str, Floats]) -> Figure:
    """A row for each (chains, draws). Placed by hand, as automatic layout takes seconds."""
    height = (_ROW + _GAP) * len(draws) + 0.4
    figure = Figure(figsize=(9, height))
    figure.set_layout_engine("none")
    for row, (name, chains) in enumerate(draws.items()):
        bottom, last = 1 - (row + 1) * (_ROW + _GAP) / height, row == len(draws) - 1
        trace = figure.add_axes((0.07, bottom, 0.58, _ROW / height))
        ranks = figure.add_axes((0.69, bottom, 0.29, _ROW / height), yticks=[], xlim=(0, 1))
        shown = np.arange(0, chains.shape[1], 1 + chains.shape[1] // _POINTS)
        trace.plot(shown, chains[:, shown].T, linewidth=0.5, alpha=0.8)
        trace.set_title(name, loc="left", fontsize=9, y=1)
        trace.locator_params(axis="y", nbins=3)
        bins = chains.ravel().argsort().argsort().reshape(chains.shape) * _BINS // chains.size
        for place, chain in enumerate(bins):
            counts = np.bincount(chain, minlength=_BINS)
            ranks.stairs(counts, np.linspace(0, 1, _BINS + 1), color=f"C{place}")
        ranks.axhline(chains.shape[1] / _BINS, color=GREY, linestyle=":")
        for axes, label in ((trace, "Draw"), (ranks, "Rank among all chains")):
            axes.set_xlabel(label if last else "")
            axes.tick_params(labelbottom=last)
    return figure
