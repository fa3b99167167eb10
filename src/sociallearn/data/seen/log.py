"""An event log: which of the earlier events are still in the window."""

import re

import numpy as np

from sociallearn.data.grouping import changes
from sociallearn.data.seen.audience import Audience
from sociallearn.data.seen.presence import Presence
from sociallearn.data.seen.sightings import Sightings, arenas
from sociallearn.data.trials import Trials
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError

_SECONDS = {
    **dict.fromkeys(("s", "sec", "second"), 1),
    **dict.fromkeys(("min", "minute"), 60),
    **dict.fromkeys(("h", "hr", "hour"), 3_600),
    **dict.fromkeys(("d", "day"), 86_400),
    **dict.fromkeys(("w", "week"), 604_800),
}


def within_window(
    trials: Trials, audience: Audience | None, presence: Presence | None
) -> Sightings:
    """Each row sees the earlier events in its block that it watched, or else its group's."""
    moment = _moments(trials)
    made = trials.made
    if audience is None:
        events = np.flatnonzero(made)
        arena = arenas(trials, trials.group)
        place = arena[events]
    else:
        events, watcher = (
            audience.event[made[audience.event]],
            audience.watcher[made[audience.event]],
        )
        blocks = trials.block.max() + 1
        runs, arena = np.unique(trials.individual * blocks + trials.block, return_inverse=True)
        wanted = watcher * blocks + trials.block[events]
        place = np.searchsorted(runs, wanted).clip(max=len(runs) - 1)
        events, place = events[runs[place] == wanted], place[runs[place] == wanted]
    keys = place * len(trials) + moment[events]
    order = np.argsort(keys, kind="stable")
    events, keys, base = events[order], keys[order], arena * len(trials)
    earliest, end = np.zeros_like(moment), moment
    if presence:
        times = _times(trials, moment)
        end = np.minimum(moment, np.searchsorted(times, presence.until, side="right"))
        earliest = np.minimum(np.searchsorted(times, presence.since), end)
    last = np.searchsorted(keys, base + end)
    length, in_events = _window(trials)
    if not in_events:
        oldest = np.clip(_oldest_moment(trials, moment, length), earliest, end)
        first = np.searchsorted(keys, base + oldest)
        return Sightings(trials, events, first, last, skip_own=not audience)
    first = last - int(length) if audience else _back(trials, events, last, int(length))
    first = np.maximum(first, np.searchsorted(keys, base + earliest))
    # Events that tie with the oldest one stay with it, so that the order of rows never matters.
    first = np.where(first < last, np.searchsorted(keys, np.append(keys, 0)[first]), last)
    return Sightings(trials, events, first, last, skip_own=not audience)


def _moments(trials: Trials) -> Ints:
    """The rank in time of each row, equal for simultaneous rows."""
    clocks = [trials.clocks[key] for key in ("time", "order") if key in trials.clocks]
    if not clocks:
        raise InputError("An event log needs time or order in [data], to say what came first.")
    order = np.lexsort(clocks[::-1])
    moment = np.empty(len(trials), dtype=np.int64)
    moment[order] = np.cumsum(changes(*(clock[order] for clock in clocks))) - 1
    return moment


def _times(trials: Trials, moment: Ints) -> Floats:
    """The time of each moment, or else its number in `order`."""
    times = np.empty(moment.max() + 1)
    times[moment] = trials.clocks[trials.main_clock]
    return times


def _oldest_moment(trials: Trials, moment: Ints, length: float) -> Ints:
    time, times = trials.clocks["time"], _times(trials, moment)
    slack = (
        0 if "time" in trials.dated else 4 * np.spacing(np.abs(time) + length)
    )  # 0.4 - 0.1 > 0.3
    return np.asarray(np.searchsorted(times, time - length - slack))


def _back(trials: Trials, events: Ints, last: Ints, count: int) -> Ints:
    """The index in `events` that lies `count` events of others before `last`."""
    n = len(events) + 1
    base = trials.individual * n
    own = np.sort(trials.individual[events] * n + np.arange(n - 1))
    earlier = np.searchsorted(own, base)
    others_before_own = own - (np.arange(n - 1) - np.searchsorted(own, own - own % n))
    target = np.maximum(last - (np.searchsorted(own, base + last) - earlier) - count, 0)
    own_before = np.searchsorted(others_before_own, base + target, side="right") - earlier
    return np.asarray(target + own_before)


def _window(trials: Trials) -> tuple[float, bool]:
    """The window's length, and whether that is a number of events."""
    window = trials.spec.window
    text = f"{window:f}" if isinstance(window, float) else str(window).strip().lower()
    if text == "all":
        return len(trials), True
    found = re.fullmatch(r"(\d+\.?\d*|\.\d+)\s*([a-z]+?)??s?", text)
    length, unit = (float(found[1]), found[2] or "s" * text.endswith("s")) if found else (0.0, "")
    timed, dated = "time" in trials.clocks, "time" in trials.dated
    if length > 0:
        if (unit == "event" or not (unit or timed)) and length.is_integer():
            return min(length, len(trials)), True
        if dated and unit in _SECONDS:
            return round(length * _SECONDS[unit] * 1e6), False
        if timed and not dated and not unit:
            return length, False
    if dated:
        advice = 'Use a length of time such as "20min" (or s, h, d, w),'
    elif timed:
        advice = "The time column holds plain numbers, not dates. Use a number in its units,"
    else:
        advice = "No time column is named. Name one, or use"
    raise InputError(
        f'window = {window!r} does not suit these data. {advice} "10 events" or "all".'
    )
