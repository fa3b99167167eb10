"""Whose choice each demonstration was, and so which rows must be played before which."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.cells import to_labels
from sociallearn.data.choices import MISSED, OUTSIDE, PAYOFF, WHO, Choices, Demonstrations, named_by
from sociallearn.data.grouping import codes_of
from sociallearn.data.seen.build import what_was_seen
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec
from sociallearn.data.trials import order_trials
from sociallearn.support.arrays import Bools, Ints
from sociallearn.support.errors import InputError
from sociallearn.support.jit import compiled


def key_columns(data: Choices, key: str) -> list[pd.Series]:
    """Those that a key of [data] names."""
    return [data.table[name] for name in named_by(data, key)]


def with_sources(data: Choices) -> Choices:
    """Where the data do not say on which row a choice that was seen was made, it is looked for."""
    seen, layout = data.demonstrations, data.description["layout"]
    if (seen and seen.source is not None) or layout not in ("neighbours", "group", "log"):
        return data
    if seen is None or layout != "neighbours":
        return replace(data, demonstrations=read_again(data) or seen)
    boxes = data.data_keys["neighbours"]
    filled = np.column_stack([_labels(data.table[x]).isin(data.options) for x in boxes["choice"]])
    if (filled.sum(axis=1) != np.diff(seen.start)).any():
        return data
    watched = [f"watched{box + 1}" for box in range(filled.shape[1])]
    names = watched if set(watched) <= set(data.table) else boxes.get(WHO)
    source = _by_name(data, seen, filled, names) if names else _by_choice(data, seen, filled)
    return replace(data, demonstrations=replace(seen, source=source))


def dated_columns(data: Choices) -> dict[str, pd.Series]:
    """The time of a log, if it was a date. It is kept in seconds."""
    names = data.data_keys.get("time", []) if data.description.get("dates") else []
    if len(names) != 1:
        return {}
    return {names[0]: pd.to_datetime((data.table[names[0]] * 1e6).round(), unit="us")}


def read_again(data: Choices) -> Demonstrations | None:
    """The single sightings that a group's or a log's own table gives, if they make its counts.

    Old fits and very large studies keep only the counts.
    """
    table = data.table.assign(**(dates := dated_columns(data)))
    keys = {**data.data_keys, **({"time_format": None} if dates else {})}
    with suppress(InputError):
        trials = order_trials(Sheet.of(table), DataSpec.parse(keys), data.options)
        seen = what_was_seen(trials, Path(), (WHO,))
        own = (np.arange(len(data)), data.counts, *data.cues.values())
        again = (trials.order, seen.counts, *seen.cues.values())
        if all(np.allclose(np.asarray(a), np.asarray(b)) for a, b in zip(own, again, strict=True)):
            return seen.demonstrations
    return None


def _labels(column: pd.Series) -> pd.Series:
    return pd.Series(to_labels(column)).astype(object)


def _moments(data: Choices) -> Ints:
    """The trial before is one less, unless it is in another block."""
    step = np.unique(data.table["trial"], return_inverse=True)[1]
    return np.asarray(codes_of(step * 0, *key_columns(data, "block")) * (step.max() + 2) + step)


def _by_name(data: Choices, seen: Demonstrations, filled: Bools, names: list[str]) -> Ints | None:
    """Of the readings that no choice contradicts, the one that finds the most."""
    who = np.column_stack([_labels(data.table[name]) for name in names])[filled]
    community = np.zeros(len(data), np.int64) if data.community is None else data.community
    watcher, moment, readings = seen.watcher, _moments(data), []
    for column in [data.table["individual"], *key_columns(data, "individual")]:
        name = codes_of(np.append(community, community[watcher]), np.append(_labels(column), who))
        name *= moment.max() + 2
        rows = pd.Index(name[: len(data)] + moment)
        for before in (1, 0) if rows.is_unique else ():
            source = rows.get_indexer(name[len(data) :] + moment[watcher] - before)
            if (data.choice[source] == seen.choice)[source >= 0].all():
                readings.append(np.where(source >= 0, source, OUTSIDE))
    return max(readings, key=lambda each: (each >= 0).sum(), default=None)


def _by_choice(data: Choices, seen: Demonstrations, filled: Bools) -> Ints | None:
    """Where there is a box for each other member of the group, each holds the last choice of one
    who fits all that it shows. Those who fit equally are taken in turn."""
    table, watcher, moment = data.table, seen.watcher, _moments(data)
    levels = [f"shown_experience{box + 1}" for box in range(filled.shape[1])]
    is_ours = {"group", "experience", *levels} <= set(table)
    if not (groups := key_columns(data, "group")):
        return None
    arena = codes_of(moment, *groups, *([table["group"]] if is_ours else []))
    absent = filled.shape[1] + 1 - np.bincount(arena)[arena]
    follows = ~data.starts & (moment == np.roll(moment, 1) + 1)
    mates = np.flatnonzero(follows & (np.roll(data.choice, 1) != MISSED))
    shown: list[tuple[Any, Any]] = [
        (arena[mates], arena[watcher]),
        (data.choice[mates - 1], seen.choice),
    ]
    if is_ours:
        shown.append((table["experience"].to_numpy()[mates], table[levels].to_numpy(float)[filled]))
    if not np.isnan(payoff := seen.attributes.get(PAYOFF, np.array(np.nan))).any():
        shown.append(((data.payoff / data.payoff_scale)[mates - 1].round(6), payoff.round(6)))
    theirs, wanted = np.split(codes_of(*(np.append(*pair) for pair in shown)), [len(mates)])
    keys = np.append(np.sort(theirs * len(data) + mates), np.iinfo(np.int64).max)
    low, own, high = (
        np.searchsorted(keys, wanted * len(data) + x) for x in (0, watcher, len(data))
    )
    has_self = keys[own] == wanted * len(data) + watcher
    turn = pd.Series(wanted).groupby([watcher, wanted]).cumcount().to_numpy()
    found = turn < high - low - has_self
    if (np.bincount(watcher[~found], minlength=len(data)) > absent).any():
        return None
    place = low + (own - low + has_self + turn) % np.maximum(high - low, 1)
    return np.where(found, keys[place] % len(data) - 1, OUTSIDE)


def depths(data: Choices) -> Ints:
    """For each row, the length of the longest chain of rows that it follows or saw."""
    start, source = np.zeros(len(data) + 1, np.int64), np.zeros(0, np.int64)
    if (seen := data.demonstrations) and seen.source is not None:
        start, source = np.array(seen.start), seen.source.astype(np.int64)
    depth = _depths(np.array(data.starts), start, source)
    if depth.min() < 0:
        raise InputError(
            "The study cannot be replayed: some individuals each saw the other's choice before "
            "making their own."
        )
    return depth


@compiled
def _depths(starts: Bools, start: Ints, source: Ints) -> Ints:
    """Depth first. It gives up, with some still -1, if a row waits for itself."""
    depth, stack = np.full(len(starts), -1), np.empty(len(starts), np.int64)
    so_far, entry = np.zeros(len(starts), np.int64), start[:-1] - 1
    for root in range(len(starts)):
        size, stack[0] = int(depth[root] < 0), root
        while size:
            row = stack[size - 1]
            if entry[row] == start[row + 1]:
                depth[row], size = so_far[row], size - 1
                continue
            own = OUTSIDE if starts[row] else row - 1
            other = own if entry[row] < start[row] else source[entry[row]]
            if other == OUTSIDE or depth[other] >= 0:
                so_far[row] = max(so_far[row], 0 if other == OUTSIDE else depth[other] + 1)
                entry[row] += 1
            elif size == len(starts):
                return depth
            else:
                stack[size], size = other, size + 1
    return depth
