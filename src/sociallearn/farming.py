"""What people did in the farming game of Deffner et al. (2020), in their data or in your own."""

from sociallearn.data.deffner import load
from sociallearn.data.traces import COLUMN as TRACES
from sociallearn.report.farming import (
    CHOICE_BOXES,
    EXPERIENCE_BOXES,
    TIME_COVARIATES,
    behaviour_numbers,
    box_views,
    chose_best,
    scored_rounds,
)
from sociallearn.report.farming_figure import (
    CAPTION,
    SHARE_OPTIMAL,
    TIME_LABELS,
    behaviour_figure,
    frame_shares,
)

__all__ = [
    "CAPTION", "CHOICE_BOXES", "EXPERIENCE_BOXES", "SHARE_OPTIMAL", "TIME_COVARIATES",
    "TIME_LABELS", "TRACES", "behaviour_figure", "behaviour_numbers", "box_views", "chose_best",
    "frame_shares", "load", "scored_rounds",
]  # fmt: skip
