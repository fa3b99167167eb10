"""Keeping any liking for particular options, which renaming the strangers' options would hide.

If everyone likes potatoes, one's own group foretells one's choices without being copied. Strangers
whose potatoes have become rice would not, and so would be too easy to beat.
"""

from collections.abc import Callable

import numpy as np

from sociallearn.support.arrays import Floats, Ints

_ROUNDS, _FIRST_STEP, _STRONGEST = 40, 0.05, 6.0
_CLOSE = 0.007  # in any option's share of what was seen


def balanced(cost: Floats, shares: Callable[[int], Floats], wanted: Floats) -> Ints:
    """For each row, the candidate of least cost once each option carries a bonus. The bonuses are
    set so that, over all rows, each option has the `wanted` share of what was seen.

    `cost` is (candidates, rows), and `shares` gives a candidate's (rows, options).
    """
    every = np.array([shares(candidate) for candidate in range(len(cost))], np.float32)
    bonus, before = np.zeros((2, len(wanted)), np.float32)
    step, rows = np.full(len(wanted), _FIRST_STEP), np.arange(cost.shape[1])
    for _ in range(_ROUNDS):
        taken: Ints = (cost - every @ bonus).argmin(axis=0)
        found = every[taken, rows].sum(axis=0)
        gap = wanted - found / max(found.sum(), 1)
        if np.abs(gap).max() < _CLOSE:
            break
        step *= np.where(gap * before < 0, 0.4, 1.3)  # shares move in jumps, so it goes by signs
        bonus[:], before[:] = np.clip(bonus + step * np.sign(gap), -_STRONGEST, _STRONGEST), gap
    return taken
