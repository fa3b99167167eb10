"""Shortening the social sums of the likelihood, which needs only the chosen option's share.

A share is Σ agreeing·exp(bias·x) / Σ everyone·exp(bias·x), over options or over demonstrators.
Those with the same x are pooled, and x is taken relative to the first pool, whose exponential is
then 1. Conformity among three demonstrators comes down to one exponential.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.models.seen import LogLinear
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import compiled

_MOST_POOLS = 8
_LARGEST_POOL = 127


class Pools(NamedTuple):
    everyone: Ints  # (rows, pools)
    agreeing: Ints
    features: Floats  # (rows, pools − 1, features)


def pool(choices: Choices, terms: Sequence[LogLinear], features: Floats) -> dict[int, Pools]:
    """For each of a step's log-linear distributions, unless it has too many different values.

    `features` are those of the distributions over options, on each row.
    """
    found = {}
    for place, each in enumerate(terms):
        if each.attributes and (seen := choices.demonstrations):
            row = seen.watcher
            stacked = np.column_stack([seen.attributes[name] for name in each.attributes])
            kept = slice(None) if choices.offered is None else choices.offered[row, seen.choice]
            row, option, stacked = row[kept], seen.choice[kept], stacked[kept]
        else:
            own, features = np.split(features, [each.features.size], axis=1)
            own = own.reshape(len(choices), *each.features.shape)
            row, option = np.nonzero(own[:, 0])
            stacked = own[row, 1:, option]
        start = np.searchsorted(row, np.arange(len(choices) + 1))
        found[place] = _pools(start, stacked, option == choices.choice[row])
    return {place: pools for place, pools in found.items() if pools}


def _pools(start: Ints, features: Floats, agrees: Bools) -> Pools | None:
    most = int(np.clip(np.diff(start).max(), 1, _MOST_POOLS))
    everyone, agreeing = np.zeros((2, len(start) - 1, most), np.int8)
    values = np.zeros((*everyone.shape, features.shape[1]))
    used = _fill(
        start.astype(np.int64),
        np.ascontiguousarray(features, float),
        agrees,
        everyone,
        agreeing,
        values,
    )
    return Pools(everyone[:, :used], agreeing[:, :used], values[:, 1:used]) if used else None


@compiled
def _fill(
    start: Ints, features: Floats, agrees: Bools, everyone: Ints, agreeing: Ints, values: Floats
) -> int:
    """The most pools that any row uses, or 0 if some row does not fit."""
    most = 1
    for row in range(len(everyone)):
        # The largest goes first, so that a strong positive bias cannot overflow.
        top, used = start[row], 1
        for item in range(start[row], start[row + 1]):
            top = item if features[item, 0] > features[top, 0] else top
        everyone[row, 0] = start[row] == start[row + 1]  # keeps an empty row from dividing by 0
        for item in range(start[row], start[row + 1]):
            place = 0
            while place < used and _differs(values[row, place], features[item], features[top]):
                place += 1
            if place == everyone.shape[1] or everyone[row, place] == _LARGEST_POOL:
                return 0
            for feature in range(features.shape[1]):
                values[row, place, feature] = features[item, feature] - features[top, feature]
            everyone[row, place] += 1
            agreeing[row, place] += agrees[item]
            used = max(used, place + 1)
        most = max(most, used)
    return most


@compiled
def _differs(pooled: Floats, item: Floats, top: Floats) -> bool:
    different = False
    for feature in range(len(pooled)):
        different |= pooled[feature] != item[feature] - top[feature]
    return different
