"""The look that all figures share."""

import io
import textwrap
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib
import matplotlib.figure
import matplotlib.rcsetup
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import fontManager
from matplotlib.ticker import MaxNLocator

from sociallearn.support.files import atomic, write_table

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GREY = "#777777"

# Matplotlib's own font lacks many scripts. It takes such letters from those of these that exist.
_OTHER_SCRIPTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("Droid Sans Fallback", "Noto Sans Thai", "Noto Sans Devanagari"),
    *("PingFang SC", "Hiragino Sans GB", "Arial Unicode MS"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Leelawadee UI", "Nirmala UI"),
)
_INSTALLED = set(fontManager.get_font_names())

_STYLE: dict[Any, Any] = {
    "font.family": ["sans-serif", *(name for name in _OTHER_SCRIPTS if name in _INSTALLED)],
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,  # names from users' data stay text
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titley": 1.0,  # automatic placement is slow
    "figure.constrained_layout.use": True,
    "figure.dpi": 120,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def styled(draw: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Make a function draw in the package's style, in which names from data always stay text.

    Parameters
    ----------
    draw : function
        One that makes or saves a figure.

    Returns
    -------
    function
        The same, so that this can be a decorator.

    Examples
    --------
    >>> figure = sl.report.styled(sl.report.Figure)()
    """

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with matplotlib.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return in_style


class Figure(matplotlib.figure.Figure):
    """Needs no pyplot, even to show itself in a notebook."""

    @styled
    def png(self) -> bytes:
        """Render the figure.

        Returns
        -------
        bytes
            A PNG image.

        Examples
        --------
        >>> image = fit.plot().png()
        """
        file = io.BytesIO()
        FigureCanvasAgg(self).print_png(file)  # type: ignore[no-untyped-call]  # savefig draws twice
        return file.getvalue()

    @styled
    def write(self, path: Path) -> None:
        """Write the figure, whole or not at all.

        Parameters
        ----------
        path : Path
            Its ending settles the format. Any file there is replaced.

        Examples
        --------
        >>> fit.plot().write(Path("estimates.pdf"))
        """
        with atomic(path) as draft:
            self.savefig(draft, dpi=200)

    _repr_png_ = png


def save_figure(figure: Figure, numbers: pd.DataFrame, stem: Path) -> None:
    """Write a figure as PNG and PDF, beside a CSV file of the numbers plotted.

    Parameters
    ----------
    figure : Figure
        What to write.
    numbers : DataFrame
        What it shows.
    stem : Path
        The name of the three files, without an ending.

    Examples
    --------
    >>> sl.report.save_figure(fit.plot(), fit.summary(), Path("estimates"))
    """
    for ending in (".png", ".pdf"):
        figure.write(stem.with_suffix(ending))
    write_table(numbers, stem.with_suffix(".csv"))


def wrapped(text: str, letters: int) -> str:
    """With no line longer than that."""
    return "\n".join(textwrap.fill(line, letters) for line in text.split("\n"))


def whole_rounds(axes: Axes) -> None:
    """Put a panel's ticks at whole numbers along x.

    Parameters
    ----------
    axes : Axes
        The panel.

    Examples
    --------
    >>> sl.report.whole_rounds(sl.report.Figure().subplots())
    """
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def letter(figure: Figure) -> None:
    """Letter a figure's panels from a, if it has more than one.

    Parameters
    ----------
    figure : Figure
        It is changed in place.

    Examples
    --------
    >>> sl.report.letter(fit.plot())
    """
    for place, axes in enumerate(figure.axes if len(figure.axes) > 1 else []):
        axes.set_title(chr(ord("a") + place), loc="left", fontweight="bold")
