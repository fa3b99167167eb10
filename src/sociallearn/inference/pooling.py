"""Shortening the social sums of the likelihood, which needs only the chosen option's share.

A share is Σ agreeing·exp(bias·x) / Σ everyone·exp(bias·x), over options or over demonstrators.
Those with the same x are pooled, and x is taken relative to the first pool, whose exponential is
then 1. Conformity among three demonstrators comes down to one exponential.
"""

from typing import NamedTuple

import numpy as np

from sociallearn.compiler.graph import LOG_ZERO
from sociallearn.data.choices import Choices
from sociallearn.models.buffers import log_counts
from sociallearn.models.rules import Rules
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import compiled

_MOST_POOLS = 8
_LARGEST_POOL = 127


class Pools(NamedTuple):
    everyone: Ints  # (rows, pools)
    agreeing: Ints
    features: Floats  # (rows, pools − 1, features)


def pool(choices: Choices, rules: Rules) -> dict[str, Pools]:
    """For "frequency" and "demonstrator", unless the data have too many different values."""
    found = {}
    if rules.by_option and choices.counts is not None:
        logs = log_counts(rules, choices.counts)
        features = [logs] * rules.by_count + [choices.cues[name] for name in rules.option_cues]
        present = (logs > LOG_ZERO) | (not rules.by_count)
        row, option = np.nonzero(present)
        start = np.append(0, present.sum(axis=1).cumsum())
        stacked = np.column_stack([each[present] for each in features])
        found["frequency"] = _pools(start, stacked, option == choices.choice[row])
    if rules.attributes and (seen := choices.demonstrations):
        stacked = np.column_stack([seen.attributes[name] for name in rules.attributes])
        agrees = seen.choice == np.repeat(choices.choice, np.diff(seen.start))
        found["demonstrator"] = _pools(np.array(seen.start), stacked, agrees)
    return {name: pools for name, pools in found.items() if pools}


def _pools(start: Ints, features: Floats, agrees: Bools) -> Pools | None:
    most = int(np.clip(np.diff(start).max(), 1, _MOST_POOLS))
    everyone, agreeing = np.zeros((2, len(start) - 1, most), np.int8)
    values = np.zeros((*everyone.shape, features.shape[1]))
    used = _fill(start.astype(np.int64), features.astype(float), agrees, everyone, agreeing, values)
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
