"""A figure cut into panels, which a page sets side by side on a laptop and stacks on a phone.

Panels are SVG with real text, so the reader's own fonts draw labels in any script.
"""

import io
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import chain, count, pairwise
from typing import Any, NamedTuple

import cloudpickle
import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.ticker import FixedLocator, MaxNLocator
from matplotlib.transforms import Bbox

from sociallearn.report.style import styled, wrapped

# In points. The widest panel, with its labels, fits a phone without shrinking.
_CANVAS, _PADDING = 1500, 3
_WIDE, _NARROW = 215, 165  # with up to three panels in a row, and with more
_CORNER = 500  # where each panel is drawn, with room for its labels on every side
_LETTER = 5.8  # the width of an average one
_COLOUR_BAR = 12, 160
_RASTER_DPI = 150


class Drawing(NamedTuple):
    svg: str  # what goes inside an <svg>
    box: Bbox  # the part of the canvas to show

    @property
    def view(self) -> str:
        box = self.box
        return f"{box.x0:.1f} {_CANVAS - box.y1:.1f} {box.width:.1f} {box.height:.1f}"


class Part(NamedTuple):
    """A figure, or one of its subfigures."""

    titles: list[str]
    legend: list[tuple[Drawing, str]]
    panels: list[Drawing]
    across: int


@styled
def reflow(figure: Figure, name: str) -> list[Part]:
    """`name` keeps this figure's ids apart from those of others on the same page."""
    copy: Figure = cloudpickle.loads(cloudpickle.dumps(figure))
    copy.set_layout_engine("none")
    copy.set_dpi(72)
    parts = list(_with_subfigures(copy))
    heights = {axes: axes.bbox.height for axes in copy.axes}
    grids = [_grid(part) for part in parts]
    copy.set_size_inches(_CANVAS / 72, _CANVAS / 72)
    for panels, across in grids:
        for axes in chain(*panels):
            _stand_alone(axes, _WIDE if across <= 3 else _NARROW, heights[axes])
    painter = _Painter(copy, name)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        return [
            Part(
                [each.get_text() for each in [*part.texts, *map(Legend.get_title, part.legends)]],
                [entry for legend in part.legends for entry in painter.entries(legend)],
                _aligned([painter.panel(each) for each in panels]),
                across,
            )
            for part, (panels, across) in zip(parts, grids, strict=True)
        ]


def _with_subfigures(figure: Any) -> Iterator[Any]:
    yield figure
    for each in figure.subfigs:
        yield from _with_subfigures(each)


def _is_colour_bar(axes: Axes) -> bool:
    return axes.get_label() == "<colorbar>"


def _grid(part: Any) -> tuple[list[list[Axes]], int]:
    """Its panels, each with any twin that lies on top of it, and how many stand in a row."""
    panels: dict[tuple[float, ...], list[Axes]] = {}
    for axes in part.axes:
        if axes.figure is part and axes.get_visible() and (axes.axison or axes.has_data()):
            panels.setdefault(tuple(axes.get_position().bounds), []).append(axes)
    rows = [round(place[1], 2) for place, each in panels.items() if not _is_colour_bar(each[0])]
    return list(panels.values()), max(map(rows.count, rows), default=1)


def _stand_alone(axes: Axes, width: float, height: float) -> None:
    """Give a panel a size that suits a phone, and the labels that it shared with others."""
    if _is_colour_bar(axes):
        axes.set_axes_locator(None)  # type: ignore[arg-type]
        axes.set_box_aspect(None)
        width, height = _COLOUR_BAR[:: 1 if axes.yaxis.get_ticklabels() else -1]
    place = Bbox.from_bounds(_CORNER, _CORNER, width, min(height, _CORNER))
    axes.set_position(place.transformed(axes.figure.transSubfigure.inverted()))
    for name, side, length in (("x", "bottom", width), ("y", "left", height)):
        axis, shared = getattr(axes, f"{name}axis"), getattr(axes, f"get_shared_{name}_axes")()
        labels = [getattr(each, f"get_{name}label")() for each in shared.get_siblings(axes)]
        if len(labels) > 1 and axis.get_visible() and axis.get_label_position() == side:
            axis.set_tick_params(**{f"label{side}": True})
            if not axis.label.get_text() and len(set(labels) - {""}) == 1:
                axis.label.set_text(max(labels))
        _settle_ticks(axis)
        _wrap(axis.label, max(length, 120) + 45)
    if len(left := axes.get_title("left")) == 1 or (left and axes.get_title()):
        # A bare letter is for print, where a caption refers to it.
        axes.title.set_text(f"{left * (len(left) > 1)} {axes.get_title()}".strip())
        axes.set_title("", loc="left")
    for title in (each for each in axes.get_children() if isinstance(each, Text)):
        if title not in axes.texts:
            _wrap(title, width + 10)


def _settle_ticks(axis: Axis) -> None:
    """Matplotlib would choose them again at every measurement, and make some that are not seen."""
    if isinstance(axis.get_major_locator(), MaxNLocator):
        low, high = sorted(axis.get_view_interval())
        places, slack = axis.get_majorticklocs(), 1e-10 * (high - low)
        seen = [each for each in places if low - slack <= each <= high + slack]
        axis.set_major_locator(FixedLocator(seen))


def _wrap(text: Text, width: float) -> None:
    text.set_text(wrapped(text.get_text(), int(width / _LETTER)))


def _aligned(panels: Sequence[Drawing]) -> list[Drawing]:
    """With the same room to the left of their frames, unless one needs far more."""
    left = max(min((each.box.x0 for each in panels), default=0), _CORNER - 50)
    return [
        each._replace(box=Bbox([[min(left, each.box.x0), each.box.y0], each.box.p1]))
        for each in panels
    ]


class _Painter:
    def __init__(self, figure: Figure, name: str) -> None:
        self._figure, self._salts = figure, (f"{name} {n}" for n in count())
        self._ruler = RendererSVG(_CANVAS, _CANVAS, io.StringIO())  # type: ignore[no-untyped-call]

    def panel(self, layers: Sequence[Axes]) -> Drawing:
        self._separate_ticks(layers[0])
        svg = self._svg(layers)
        boxes = [each.get_tightbbox(self._ruler) or each.bbox for each in layers]
        return Drawing(svg, Bbox.union(boxes).padded(_PADDING))

    def entries(self, legend: Legend) -> Iterator[tuple[Drawing, str]]:
        """Each key as a crop of the drawn legend, beside words that the page can wrap."""
        words = [each.get_text() for each in legend.get_texts()]
        for text in legend.get_texts():
            text.set_text("x")
        svg = re.sub(r"<text.*?</text>", "", self._svg([legend]), flags=re.S)
        for text, label in zip(legend.get_texts(), words, strict=True):
            size, end = float(text.get_fontsize()), text.get_window_extent(self._ruler)
            start = end.x0 - size * (legend.handlelength + legend.handletextpad + 0.2)
            yield Drawing(svg, Bbox([[start, end.y0], [end.x0 - 4, end.y1 + 2]])), label

    def _separate_ticks(self, axes: Axes) -> None:
        labels = [each for each in axes.get_xticklabels() if each.get_text()]
        boxes = [each.get_window_extent(self._ruler).padded(1) for each in labels]
        if any(one.overlaps(other) for one, other in pairwise(boxes)):
            axes.tick_params("x", labelrotation=90)

    def _svg(self, artists: Sequence[Artist]) -> str:
        file, inches = io.StringIO(), _CANVAS / 72
        with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": next(self._salts)}):
            vector = RendererSVG(_CANVAS, _CANVAS, file, image_dpi=_RASTER_DPI)  # type: ignore[no-untyped-call]
            renderer: Any = MixedModeRenderer(self._figure, inches, inches, _RASTER_DPI, vector)  # type: ignore[no-untyped-call]
            for artist in artists:
                artist.draw(renderer)
            renderer.finalize()
        inside = file.getvalue().partition("</style>\n </defs>")[2].rpartition("</svg>")[0]
        inside = re.sub(r'<g id="[^"]*"', "<g", inside)  # they would repeat from panel to panel
        return re.sub(r"\s*\n\s*", " ", inside)
