"""The look that all figures share."""

import io
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib
import matplotlib.figure
import matplotlib.rcsetup
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg

from sociallearn.support.files import atomic, write_table

# Okabe and Ito's palette, which colour-blind readers can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GREY = "#777777"

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,  # names from users' data stay text
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.use": True,
    "figure.dpi": 120,
    "font.size": 9,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def styled(draw: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run a function that draws or saves a figure in the shared style."""

    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with matplotlib.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return in_style


class Figure(matplotlib.figure.Figure):
    """Needs no pyplot, even to show itself in a notebook."""

    @styled
    def png(self) -> bytes:
        file = io.BytesIO()
        FigureCanvasAgg(self).print_png(file)  # type: ignore[no-untyped-call]  # savefig draws twice
        return file.getvalue()

    _repr_png_ = png


@styled
def save_figure(figure: Figure, numbers: pd.DataFrame, stem: Path) -> None:
    """Write a figure as PNG and PDF, beside a CSV of the numbers plotted."""
    for ending in (".png", ".pdf"):
        with atomic(stem.with_suffix(ending)) as draft:
            figure.savefig(draft, dpi=200)
    write_table(numbers, stem.with_suffix(".csv"))
