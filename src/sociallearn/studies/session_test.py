"""A t test in which each session is one observation, since its members influence each other."""

import math
from typing import NamedTuple

import pandas as pd
from scipy.special import stdtrit


class Difference(NamedTuple):
    estimate: float
    error: float  # NaN where the sessions are too few, or all alike
    freedom: float

    def interval(self, probability: float) -> tuple[float, float]:
        reach = float(stdtrit(self.freedom, (1 + probability) / 2)) * self.error
        return self.estimate - reach, self.estimate + reach


def session_difference(one: pd.Series, other: pd.Series | None = None) -> Difference:
    """The mean of `one` less that of `other`. Each has a value for some sessions, by session.

    It is Welch's test where no session is in both, and the paired test where all are. Between
    those, the sessions in both give the covariance, and the degrees of freedom are interpolated.
    """
    if min(len(one), len(one if other is None else other)) < 2:
        return Difference(math.nan, math.nan, math.nan)
    if other is None:
        return _checked(one.mean(), one.var() / len(one), len(one) - 1, one.mean())
    first, second = one.var() / len(one), other.var() / len(other)
    both = one.index.intersection(other.index)
    spreads = one[both].std() * other[both].std()
    correlation = one[both].cov(other[both]) / spreads if len(both) > 1 and spreads > 0 else 0.0
    covariance = correlation * one.std() * other.std() * len(both) / (len(one) * len(other))
    welch = math.nan
    if first + second > 0:
        welch = (first + second) ** 2 / (first**2 / (len(one) - 1) + second**2 / (len(other) - 1))
    unpaired = 1 - 2 * len(both) / (len(one) + len(other))
    freedom = unpaired * welch + (1 - unpaired) * (len(both) - 1)
    variance = first + second - 2 * covariance
    return _checked(one.mean() - other.mean(), variance, freedom, one.mean())


def _checked(estimate: float, variance: float, freedom: float, size: float) -> Difference:
    """A variance that is only rounding would make any difference look certain."""
    is_real = variance > 1e-14 * size**2 and variance > 0
    return Difference(float(estimate), math.sqrt(variance) if is_real else math.nan, float(freedom))
