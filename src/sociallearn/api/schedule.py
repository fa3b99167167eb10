"""Looking at a design before playing it."""

from pathlib import Path

import numpy as np

from sociallearn import designs
from sociallearn.report.schedule import schedule_figure
from sociallearn.report.style import Figure


def plot_schedule(design: str | Path | designs.Design, seed: int | None = None) -> Figure:
    """Draw one session of a design: what pays best where and when, and who plays with whom.

    Parameters
    ----------
    design : str, Path or Design
        A name, a TOML file, or a design from `sl.designs`.
    seed : int, optional
        For the design's random parts.

    Returns
    -------
    Figure

    Examples
    --------
    >>> figure = sl.plot_schedule("farming", seed=1)
    """
    first = designs.load(design).variants[0]
    return schedule_figure(first.schedule(1, np.random.default_rng(seed)))
