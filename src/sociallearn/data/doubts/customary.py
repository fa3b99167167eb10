"""The numbers that labs use for "not known", and whether one stands out in a column."""

import numpy as np

from sociallearn.support.arrays import Floats, Ints

_LONG = [
    *(int(digit * length) for digit in "6789" for length in range(3, 10)),
    *(10**length - less for length in range(3, 8) for less in (2, 3, 0.1, 0.01)),
    *(99, 99.9, 99.99, 2**15 - 1, 2**15, 2**16 - 1, 2**31 - 1, 2**31),
]
_CODES = np.array([*_LONG, *(-each for each in _LONG), -98, -97, -88, -77, -66, -9, -8, -7, -1, 9])
_BESIDE_99 = [77, 88, 97, 98]  # on their own, these are as likely to be ages


def suspects(distinct: Floats, count: Ints, of_payoffs: bool = False) -> list[float]:
    """The customary codes among a column's sorted values that stand apart from all the others."""
    customary = np.isin(distinct.round(4), _CODES)
    if 99 in distinct:
        customary |= np.isin(distinct, _BESIDE_99)
    if not customary.any():
        return []
    if customary.all():  # as in a column of -1, 9 and 999
        customary &= np.abs(distinct) > 9
    if not len(inner := np.flatnonzero(~customary)):
        return []
    rest = slice(inner[0], inner[-1] + 1)
    return [
        float(distinct[index])
        for index in np.flatnonzero(customary)
        if (
            _piles_up(distinct, count, int(index))
            if rest.start <= index < rest.stop
            else _lies_apart(distinct[index], count[index], distinct[rest], count[rest], of_payoffs)
        )
    ]


def _lies_apart(code: float, times: int, rest: Floats, count: Ints, of_payoffs: bool) -> bool:
    low, high = rest[0], rest[-1]
    gap, width = max(low - code, code - high), high - low
    share = times / (times + count.sum())
    if code == 9:  # the code of surveys, for answers from 0 or 1 to 5 at most
        small = low >= 0 and high <= (1 if of_payoffs else 5) and (rest == rest.round()).all()
        return bool(small and len(rest) > 1 and share < 0.1)
    if abs(code) < 10:  # -1 and the like are codes only where nothing else is negative
        if low < 0 or share > 0.25 or len(rest) < (2 if code < -1 else 5 if of_payoffs else 3):
            return False
        apart = gap >= max(width / 4, 2 * np.median(np.diff(rest)))
        if of_payoffs and times < 3:
            return bool(apart and gap > width)
        return bool(apart or (len(rest) >= 5 and times >= max(5, 3 * count[0])))
    if abs(code) < 100 and len(rest) == 1 and share > 0.1:
        return False  # one of two levels
    return bool(code < 0 <= low or gap > width * (1 if times < 2 else 0.5 if times < 5 else 0.1))


def _piles_up(distinct: Floats, count: Ints, index: int) -> bool:
    """A code amid real values shows only by being far commoner than the values around it."""
    around = np.r_[count[max(index - 10, 0) : index], count[index + 1 : index + 11]]
    return bool(
        abs(distinct[index]) >= 99 and len(distinct) > 50 and count[index] >= 10 * around.max()
    )
