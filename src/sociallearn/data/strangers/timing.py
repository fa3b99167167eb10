"""Strangers within a trial: one still chooses when one did, and sees those who had by then."""

from dataclasses import replace

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.data.seen.columns import totals
from sociallearn.data.seen.live import earlier, with_ticks

_MOSTLY = 0.75  # of the ticks count the earlier choices, if they are ranks


def at_own_ticks(data: Choices, swapped: Choices) -> Choices:
    """`swapped` holds the strangers' companions."""
    tick, companions = data.tick, swapped.companions
    assert tick is not None and companions is not None
    ranks = np.asarray(data.counts).sum(axis=1) + 1
    if (later := tick > 1).any() and (tick == ranks)[later].mean() > _MOSTLY:
        # Ranks leave a gap for the stranger, which must move to one's own place.
        row = companions.watcher
        place = np.arange(len(row)) - companions.start[row] + 1.0
        companions = with_ticks(companions, place + (place >= tick[row]))
    seen = earlier(companions, tick)
    counts = totals(seen, len(data.options))
    return replace(swapped, tick=tick, companions=companions, demonstrations=seen, counts=counts)
