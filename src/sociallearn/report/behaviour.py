"""Learning, switching and following: simulations as bands, and any data as points."""

import pandas as pd

from sociallearn.report.estimates import panels
from sociallearn.report.style import COLOURS, Figure, styled
from sociallearn.support.errors import InputError

_MEASURES = {
    "best": ("Learning", "Share choosing the best option"),
    "switching": ("Switching", "Share changing option"),
    "following": ("Following", "Chance of choosing an option"),
}
_MOST_LEVELS = 12
_AXES = {
    "trial": "Trial",
    "phase_trial": "Trial within the phase",
    "experience": "Experience in the region",
    "frequency": "Its share of the choices seen",
}


@styled
def behaviour_figure(table: pd.DataFrame, by: str) -> Figure:
    """A panel for each curve and any `level`, and a colour for each value of `by`."""
    figure, table = Figure(), table.assign(level=table.get("level", ""))
    names, levels = list(table[by].unique()), table.level.nunique()
    if levels > _MOST_LEVELS:
        raise InputError(
            f"A figure of checks can show {_MOST_LEVELS} levels, not {levels}. Their table has all."
        )
    curves = list(table.groupby(["level", "measure", "over"], sort=False))
    titles = [f"{_MEASURES[measure][0]}\n{level}".strip() for (level, measure, _), _ in curves]
    across = 3 if levels == 1 else table.groupby(["measure", "over"]).ngroups
    entries = {}
    for ((_, measure, over), curve), axes in zip(
        curves, panels(figure, titles, across), strict=True
    ):
        for name, own in curve.groupby(by, sort=False):
            colour = COLOURS[names.index(name) % len(COLOURS)]
            axes.fill_between(own.x, own.low, own.high, color=colour, alpha=0.25, linewidth=0)
            (entries[name],) = axes.plot(own.x, own["mean"], color=colour)
        if "data" in curve:
            (entries["data"],) = axes.plot(curve.x, curve.data, "o", color="black", markersize=3)
        axes.locator_params(nbins=4)
        axes.set(xlabel=_AXES[over], ylabel=_MEASURES[measure][1])
    figure.legend(list(entries.values()), list(entries), loc="outside upper center", ncols=4)
    return figure
