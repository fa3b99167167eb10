"""Trace and rank plots."""

import math
from collections.abc import Mapping

import numpy as np

from sociallearn.report.style import GREY, Figure, styled
from sociallearn.support.arrays import Floats

_POINTS, _BINS = 200, 20
_ROW = 1.1  # inches


@styled
def chains_figure(draws: Mapping[str, Floats]) -> Figure:
    """Two panels for each (chains, draws). It is only for a page, which lays them out."""
    figure = Figure(figsize=(11, _ROW * math.ceil(len(draws) / 2)))
    figure.set_layout_engine("none")
    for place, (name, chains) in enumerate(draws.items()):
        trace, ranks = (
            figure.add_subplot(math.ceil(len(draws) / 2), 4, 2 * place + n) for n in (1, 2)
        )
        shown = np.arange(0, chains.shape[1], 1 + chains.shape[1] // _POINTS)
        trace.plot(shown, chains[:, shown].T, linewidth=0.5, alpha=0.8)
        trace.set_title(name, fontsize=9)
        trace.locator_params(nbins=3)
        trace.set_xlabel("Draw")
        bins = chains.ravel().argsort().argsort().reshape(chains.shape) * _BINS // chains.size
        for number, chain in enumerate(bins):
            counts = np.bincount(chain, minlength=_BINS)
            ranks.stairs(counts, np.linspace(0, 1, _BINS + 1), color=f"C{number}")
        ranks.axhline(chains.shape[1] / _BINS, color=GREY, linestyle=":")
        ranks.set(xlabel="Rank among all chains", xlim=(0, 1), xticks=[0, 1], yticks=[])
    return figure
