"""Heat maps of a sweep."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.image import AxesImage

from sociallearn.report.style import Figure, styled

CLEAR = 3  # standard errors by which a difference must miss zero
_MOST_LABELLED = 12  # cells along a side


@styled
def heat_maps(
    table: pd.DataFrame,
    x: str,
    y: str,
    value: str,
    rows: Sequence[str],
    column: str,
    title: str,
    signed: bool,
) -> Figure:
    """Draw a grid of heat maps on one colour scale.

    Parameters
    ----------
    table : DataFrame
        A row for each cell, with the value's standard error in `<value>_se`.
    x, y, value : str
        The columns along each panel's axes, and the one to colour by.
    rows : list of str
        Columns whose every combination has a row of panels.
    column : str
        The column whose every level has a column of panels.
    title : str
        Of the colour scale.
    signed : bool
        Whether values are differences. Zero is then white, and those within `CLEAR` standard
        errors of it are in brackets.

    Returns
    -------
    Figure

    Examples
    --------
    >>> cells = pd.DataFrame({"a": [1, 2], "b": 1, "share": [0.4, 0.6], "phase": 1})
    >>> cells["share_se"] = 0.01
    >>> figure = sl.report.heat_maps(cells, "a", "b", "share", [], "phase", "Share", False)
    """
    bands = list(table.groupby(list(rows), sort=False)) if rows else [((), table)]
    columns = table[column].unique()
    xs, ys = table[x].unique(), table[y].unique()
    width, height = 0.7 + 0.5 * np.clip(len(xs), 4, 10), 0.7 + 0.3 * np.clip(len(ys), 4, 10)
    figure = Figure(figsize=(1 + width * len(columns), 0.3 + height * len(bands)))
    axes = figure.subplots(len(bands), len(columns), squeeze=False, sharex=True, sharey=True)
    reach = table[value].abs().max() or 1.0
    scale = Normalize(-reach, reach) if signed else Normalize(*table[value].agg(["min", "max"]))
    for line, (levels, band) in zip(axes, bands, strict=True):
        settings = [f"{_words(key)} {level}" for key, level in zip(rows, levels, strict=True)]
        for ax, level in zip(line, columns, strict=True):
            cells = band[band[column] == level]
            mean, se = (
                cells.pivot(index=y, columns=x, values=name).reindex(index=ys, columns=xs)
                for name in (value, f"{value}_se")
            )
            image = _panel(ax, mean, se, scale, signed)
            heading = level if isinstance(level, str) else f"{_words(column)} {level}"
            ax.set_title("\n".join([heading, *settings]))
            ax.set(xlabel=_words(x), ylabel=_words(y))
            ax.label_outer()
    figure.colorbar(image, ax=axes, label=_words(title), shrink=0.9, aspect=15 * len(bands))
    return figure


def _panel(
    ax: Axes, mean: pd.DataFrame, se: pd.DataFrame, scale: Normalize, signed: bool
) -> AxesImage:
    colours = "RdBu" if signed else "viridis"
    image = ax.imshow(mean, cmap=colours, norm=scale, origin="lower", aspect="auto")
    for axis, levels in ((ax.xaxis, mean.columns), (ax.yaxis, mean.index)):
        every = -(-len(levels) // _MOST_LABELLED)
        names = [f"{level:.3g}" if isinstance(level, float) else level for level in levels]
        axis.set_ticks(range(0, len(levels), every), names[::every])
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if max(mean.shape) <= _MOST_LABELLED:
        largest = max(abs(scale.vmin or 0), abs(scale.vmax or 0))
        digits = 0 if largest >= 100 else 1 if largest >= 10 else 2 if largest >= 0.2 else 3
        for row, column in np.argwhere(mean.notna().to_numpy()):
            number = mean.iat[row, column]
            text = f"{number:{'+' if signed else ''}.{digits}f}".replace("-", "−")
            if signed and abs(number) <= CLEAR * se.iat[row, column]:
                text = f"({text})"
            light = np.dot(image.cmap(scale(number))[:3], [0.3, 0.59, 0.11]) > 0.5
            ink = "black" if light else "white"
            ax.text(column, row, text, ha="center", va="center", fontsize=7.5, color=ink)
    return image


def _words(name: str) -> str:
    return name[0].upper() + name[1:].replace("_", " ")
