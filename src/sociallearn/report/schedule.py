"""A picture of one session of a design."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from sociallearn.designs.schedule import Schedule
from sociallearn.report.style import COLOURS, Figure, styled
from sociallearn.support.arrays import Ints

_MOST_LABELLED = 24  # cells of the payoff panel
_MOST_IN_LEGEND = 6


@styled
def schedule_figure(schedule: Schedule) -> Figure:
    """The first session: what pays best in each region, and who plays with whom."""
    members = schedule.shape[2]
    regions = schedule.best.shape[2]
    heights = [0.6 * min(regions, 6), 0.22 * np.clip(members, 3, 16)]
    figure = Figure(figsize=(8, 1.3 + sum(heights)))
    payoffs, groups = figure.subplots(2, sharex=True, height_ratios=heights)
    best = schedule.best[0, schedule.phase].T
    _bands(payoffs, best, _palette(len(schedule.options), "Pastel2"), "Region")
    payoffs.set_title("Best option", loc="left")
    edges = np.searchsorted(schedule.phase, np.arange(len(schedule.criterion) + 1)) + 0.5
    payoffs.vlines(edges[1:-1], 0.5, regions + 0.5, color="white")
    if schedule.best[0].size <= _MOST_LABELLED:
        for phase, region in np.ndindex(schedule.best[0].shape):
            text = _describe(schedule, phase, region)
            middle = edges[phase : phase + 2].mean()
            payoffs.text(middle, region + 1, text, ha="center", va="center", fontsize=7.5)
    count = schedule.group.max() + 1
    palette = _palette(count)
    _bands(groups, schedule.group.T, palette, "Member")
    groups.set_title("Group", loc="left")
    groups.set_xlabel("Trial")
    if 1 < count <= _MOST_IN_LEGEND:
        keys = [Patch(color=palette(group), label=f"Group {group + 1}") for group in range(count)]
        groups.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _palette(count: int, name: str | None = None) -> ListedColormap:
    base = colormaps[name](np.arange(8)) if name else to_rgba_array(COLOURS[:-1])
    return ListedColormap(np.resize(base, (count, 4)))


def _bands(ax: Axes, codes: Ints, palette: ListedColormap, label: str) -> None:
    rows, trials = codes.shape
    extent = (0.5, trials + 0.5, rows + 0.5, 0.5)
    scale = Normalize(-0.5, palette.N - 0.5)
    ax.imshow(codes, palette, scale, extent=extent, aspect="auto", interpolation="nearest")
    if rows <= _MOST_LABELLED:
        ax.hlines(np.arange(1.5, rows), 0.5, trials + 0.5, color="white")
    ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set_ylabel(label)
    ax.spines[:].set_visible(False)


def _describe(schedule: Schedule, phase: int, region: int) -> str:
    means, name = schedule.mean[0, phase, region], schedule.options[schedule.best[0, phase, region]]
    pays = f"{means.max():g} against {means.min():g}"
    lines = [
        name,
        f"p = {pays}" if schedule.all_or_nothing else f"{pays}, SD {schedule.sd[0, phase]:g}",
    ]
    if not np.isnan(schedule.criterion[phase]):
        lines.append(f"ends early above {schedule.criterion[phase]:.0%} correct")
    return "\n".join(lines)
