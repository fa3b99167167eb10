"""A picture of one session of a design."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, Normalize, to_rgba_array
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from sociallearn.designs.schedule import Schedule
from sociallearn.report.style import COLOURS, GREY, Figure, styled
from sociallearn.support.arrays import Floats, Ints

_MOST_LABELLED = 24
_MOST_IN_LEGEND = 6


@styled
def schedule_figure(schedule: Schedule) -> Figure:
    """The first session: what pays where and when, and who plays with whom."""
    members, regions = schedule.shape[2], schedule.best.shape[2]
    in_bands = _has_one_best_against_the_rest(schedule)
    heights = [0.6 * min(regions, 6) if in_bands else 2, 0.22 * np.clip(members, 3, 16)]
    figure = Figure(figsize=(8, 1.3 + sum(heights)))
    payoffs, groups = figure.subplots(2, sharex=True, height_ratios=heights)
    edges: Any = np.searchsorted(schedule.phase, np.arange(len(schedule.criterion) + 1)) + 0.5
    (_best_options if in_bands else _means)(payoffs, schedule, edges)
    count = schedule.group.max() + 1
    palette = _palette(count)
    _bands(groups, schedule.group.T, palette, "Member")
    groups.set_title("Group", loc="left")
    groups.set_xlabel("Trial")
    if 1 < count <= _MOST_IN_LEGEND:
        keys = [Patch(color=palette(group), label=f"Group {group + 1}") for group in range(count)]
        groups.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _has_one_best_against_the_rest(schedule: Schedule) -> bool:
    ordered, sd = np.sort(schedule.mean[0]), schedule.sd[0]
    alike = (ordered[..., :-1] == ordered[..., :1]).all() and (sd == sd[:, :1]).all()
    return bool(alike and not schedule.by_trial and schedule.chances is None)


def _best_options(ax: Axes, schedule: Schedule, edges: Floats) -> None:
    best, (phases, regions) = schedule.best[0, schedule.phase].T, schedule.best[0].shape
    palette = _palette(len(schedule.options), "Pastel2")
    _bands(ax, best, palette, "Region")
    ax.set_title("Best option", loc="left")
    ax.vlines(edges[1:-1], 0.5, regions + 0.5, color="white")
    if regions <= _MOST_IN_LEGEND and np.diff(edges).min() >= len(schedule.phase) / 6:
        for phase, region in np.ndindex(phases, regions):
            text, middle = _describe(schedule, phase, region), edges[phase : phase + 2].mean()
            ax.text(middle, region + 1, text, ha="center", va="center", fontsize=7.5)
    elif len(schedule.options) <= _MOST_IN_LEGEND:
        keys = [Patch(color=palette(n), label=name) for n, name in enumerate(schedule.options)]
        ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1))


def _means(ax: Axes, schedule: Schedule, edges: Floats) -> None:
    means = schedule.mean[0, schedule.period, 0]
    lines = ax.plot(np.arange(len(means)) + 1, means, drawstyle="steps-mid")
    what = "Chance of success" if schedule.all_or_nothing else "Mean payoff"
    ax.set_title(what + " in region 1" * (schedule.best.shape[2] > 1), loc="left")
    for edge in edges[1:-1][: _MOST_LABELLED * (len(edges) <= _MOST_LABELLED)]:
        ax.axvline(edge, color=GREY, linewidth=0.5)
    if len(lines) <= _MOST_IN_LEGEND:
        ax.legend(lines, schedule.options, loc="upper left", bbox_to_anchor=(1, 1))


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
        f"p = {pays}" if schedule.all_or_nothing else f"{pays}, SD {schedule.sd[0, phase, 0]:g}",
    ]
    if not np.isnan(schedule.criterion[phase]):
        lines.append(f"ends early above {schedule.criterion[phase]:.0%} correct")
    return "\n".join(lines)
