"""Figures 3, 4 and 5, and the map of where group training helps."""

from typing import Any

import pandas as pd

from sociallearn.papers.gildea2025.runs import (
    ACQUISITION,
    FIXED,
    OVERTRAINED,
    RANDOM,
    REVERSAL,
    SOCIAL_RATES,
    by_rate,
)
from sociallearn.report import COLOURS, Figure, Panel, heat_maps, panels_figure

_BLUE, _RED, _GREEN, _PINK, _ORANGE, _, _BLACK = COLOURS
_LOOKS: dict[str, dict[str, Any]] = {
    **{
        by_rate(rate): {"color": colour}
        for rate, colour in zip(SOCIAL_RATES, (_BLACK, _BLUE, _GREEN, _RED), strict=True)
    },
    OVERTRAINED: {"color": _BLACK, "linestyle": "--"},
    FIXED: {"color": _PINK, "linestyle": "--"},
    RANDOM: {"color": _ORANGE, "linestyle": "--"},
}
_PHASES = {ACQUISITION: ("Acquisition", "Trial"), REVERSAL: ("Reversal", "Trial since reversal")}


def learning_curves(table: pd.DataFrame, response: str) -> Figure:
    """Figures 3 and 4: acquisition and reversal, a row for each reliability."""
    panels = [
        [
            Panel(f"{name}, reliability [{level}]", "share_correct", rows[rows["phase"] == n], axis)
            for n, (name, axis) in _PHASES.items()
        ]
        for level, rows in table.groupby("reliability", sort=False)
    ]
    return panels_figure(panels, _LOOKS, _title(response))


def after_criterion(table: pd.DataFrame, response: str) -> Figure:
    """Figure 5: choices and strengths after reversal."""
    panels = [
        [
            Panel(f"[{level}], {test}", measure, rows, _PHASES[REVERSAL][1])
            for measure in ("share_correct", "strength_best", "strength_other")
        ]
        for (level, test), rows in table.groupby(["reliability", "test"], sort=False)
    ]
    return panels_figure(panels, _LOOKS, _title(response))


def benefit_map(table: pd.DataFrame, response: str) -> Figure:
    title = f"Share correct minus that of lone learners ({response} response)"
    return heat_maps(
        table, "social_rate", "group_size", "benefit", ["reliability"], "stage", title, signed=True
    )


def _title(response: str) -> str:
    return f"Reconstructed Conspecific Cue Model, {response} response"
