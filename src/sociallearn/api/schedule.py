"""Looking at a design before playing it."""

from pathlib import Path

import numpy as np

from sociallearn import designs
from sociallearn.report.schedule import schedule_figure
from sociallearn.report.style import Figure


def plot_schedule(design: str | Path | designs.Design, seed: int | None = None) -> Figure:
    """One session of a design: what pays best where and when, and who plays with whom."""
    return schedule_figure(designs.load(design).schedule(1, np.random.default_rng(seed)))
