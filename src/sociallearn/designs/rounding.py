"""How far whole, non-negative points take a design's payoffs from what it says."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import product

TOLERANCE = 0.05
_REACH = 9  # SDs, beyond which a normal distribution has nothing that counts
_WIDE = 100  # from this SD on, rounding moves the mean by less than a thousandth of a point


@lru_cache(maxsize=4096)
def mean_in_points(mean: float, sd: float) -> float:
    """Of a normal draw that is rounded, and drawn again if that makes it negative."""
    if sd == 0:
        return math.floor(mean + 0.5)

    def at_least(points: int) -> float:
        return math.erfc((points - 0.5 - mean) / (sd * math.sqrt(2))) / 2

    if sd >= _WIDE:  # the mean of a truncated normal
        density = math.exp(-(((mean + 0.5) / sd) ** 2) / 2) / math.sqrt(2 * math.pi)
        return mean + sd * density / at_least(0)
    certain = max(0, math.floor(mean - _REACH * sd))
    above = range(certain + 1, math.ceil(mean + _REACH * sd) + 2)
    return (certain + sum(map(at_least, above))) / at_least(0)


def distortion(best_means: Iterable[float], gap: float, sds: Iterable[float]) -> str | None:
    """In words, the first mean or gap that would be off by more than the tolerance."""
    negligible = min(0.5, TOLERANCE * gap)  # a mean near 0 has no scale of its own
    for best, sd in product(dict.fromkeys(best_means), dict.fromkeys(sds)):
        high, low = mean_in_points(best, sd), mean_in_points(best - gap, sd)
        for name, said, paid in (
            ("gap", gap, high - low),
            ("best option's mean", best, high),
            ("other options' mean", best - gap, low),
        ):
            if abs(paid - said) > max(TOLERANCE * said, negligible):
                return (
                    "payoffs are rounded to whole points and drawn again if negative, so with "
                    f"best_mean = {best:g} and sd = {sd:g} the {name} would be {paid:.3g}, not "
                    f"{said:g}."
                )
    return None
