"""Who chose what and when within a trial, as the inputs that a step reads."""

import numpy as np

from sociallearn.data.choices import MISSED, TICK, WHO, Choices, Demonstrations
from sociallearn.data.seen.live import came_first
from sociallearn.support.arrays import Floats, Ints

WAITED = "ticks waited"  # of a demonstration, or of one's own choice: since the arrival before it
_FEWEST_ROWS = 30  # on which ticks cannot look like ranks by chance
_MOSTLY = 0.75  # ranks may also count individuals whose rows are absent


def partner_numbers(data: Choices, seen: Demonstrations) -> Ints:
    """In each block, an individual's partners are numbered from 0, its companions among them."""
    known = [seen, *filter(None, [data.companions] * (seen is not data.companions))]
    who = np.concatenate([each.attributes[WHO] for each in known]).astype(np.int64)
    series = np.concatenate([np.cumsum(data.starts)[each.watcher] for each in known])
    width = who.max(initial=0) + 1
    pairs, place = np.unique(series * width + who, return_inverse=True)
    number = np.arange(len(pairs)) - np.searchsorted(pairs, pairs - pairs % width)
    return np.asarray(number[place[: len(seen.choice)]])


def choices_by_partner(data: Choices, only_earlier: bool) -> Ints:
    """(rows, partners): what each chose on this trial, or MISSED."""
    assert data.companions is not None and data.tick is not None
    number = partner_numbers(data, data.companions)
    kept = came_first(data.companions, data.tick) if only_earlier else slice(None)
    choices = np.full((len(data), number.max(initial=0) + 1), MISSED, np.int8)
    choices[data.companions.watcher[kept], number[kept]] = data.companions.choice[kept]
    return choices


def waits(data: Choices) -> tuple[Floats, Floats]:
    """The ticks on which nothing was chosen: up to each demonstration, and then before one's own.

    An arrival is first seen on the tick after it, so its own tick belongs to the wait before it.
    """
    assert data.tick is not None
    before, latest = np.empty(0), np.zeros(len(data))
    if data.companions is not None:
        kept = came_first(data.companions, data.tick)
        row, tick = data.companions.watcher[kept], data.companions.attributes[TICK][kept]
        before = np.where(np.diff(row, prepend=-1) > 0, tick, np.diff(tick, prepend=0))
        np.maximum.at(latest, row, tick)
        before = before * data.scored[row]
    return before, np.where(data.scored, data.tick - 1 - latest, 0.0)


def holds_ranks(data: Choices) -> bool:
    """Whether ticks leave no gaps, or mostly count the earlier choices, as ranks would."""
    if data.counts is None or data.tick is None:
        return False
    later = data.scored & (data.tick > 1)
    if later.sum() < _FEWEST_ROWS:
        return False
    places = (data.tick == data.counts.sum(axis=1) + 1)[later]
    return bool(places.mean() > _MOSTLY or not waits(data)[1].any())
