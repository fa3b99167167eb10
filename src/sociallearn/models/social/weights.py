"""Turning weights on options into the probability of one option."""

from typing import Protocol

import numpy as np

from sociallearn.compiler.graph import log_sum_exp, peak, stop_gradient, where
from sociallearn.models.learning.rule import Numbers


class Weights(Protocol):
    def share(self, option: Numbers) -> Numbers: ...

    def log_share(self, option: Numbers) -> Numbers:
        """Slower than `share`, but right where that underflows."""


class OptionWeights:
    """The softmax of a logit for each option."""

    def __init__(self, logits: Numbers) -> None:
        self.logits = logits

    def share(self, option: Numbers) -> Numbers:
        weights = np.exp(self.logits - peak(self.logits))
        return _pick(weights, option) / weights.sum()

    def log_share(self, option: Numbers) -> Numbers:
        return _pick(self.logits, option) - log_sum_exp(self.logits)


class PooledWeights:
    """The chosen option's share alone, from sums that inference/pooling.py has shortened."""

    def __init__(
        self, biases: Numbers, features: Numbers, agreeing: Numbers, everyone: Numbers
    ) -> None:
        weights = np.append(1.0, [np.exp(each @ biases) for each in features])
        total = everyone @ weights
        # An overflowed total must give NaN, not a share of 0.
        self._share = (agreeing @ weights) / total + stop_gradient(total - total)

    def share(self, option: Numbers) -> Numbers:
        return self._share

    def log_share(self, option: Numbers) -> Numbers:
        return np.log(self._share)


def _pick(values: Numbers, option: Numbers) -> Numbers:
    picked = values[0]
    for index in range(1, len(values)):
        picked = where(option == index, values[index], picked)
    return picked
