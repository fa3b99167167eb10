"""Ways of spreading a probability of 1 over the options, of which a choice is a mixture."""

from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from sociallearn.compiler.functions import log_sum_exp, maximum, peak, select, stop_gradient, where
from sociallearn.compiler.graph import LOG_ZERO, as_values

Numbers = Any  # a number, or an array with an entry for each option
_SMALLEST_TOTAL = 1e-15  # a sum of weights above this has lost nothing to underflow


@runtime_checkable
class Distribution(Protocol):
    applies: Numbers  # 0 where it has nothing to go by, as when nobody was seen

    def shares(self, options: Numbers) -> Numbers:
        """The probability of each of these options."""

    def log_share(self, option: Numbers) -> Numbers:
        """Slower than `shares`, but right where that underflows."""


class Proportional:
    def __init__(self, weights: Numbers) -> None:
        self.applies = weights.sum() > 0
        self._weights, self._total = weights, select(self.applies, weights.sum(), 1.0)

    def shares(self, options: Numbers) -> Numbers:
        return _pick(self._weights, options) / self._total

    def log_share(self, option: Numbers) -> Numbers:
        share = self.shares(option)
        return where(share > 0, np.log(share), LOG_ZERO)


class Softmax:
    """Among the options that are `allowed`."""

    def __init__(self, logits: Numbers, allowed: Numbers, applies: Numbers = 1.0) -> None:
        self._logits, self.applies = select(allowed, logits, LOG_ZERO), applies

    def shares(self, options: Numbers) -> Numbers:
        weights = np.exp(self._logits - peak(self._logits))
        return _pick(weights, options) / weights.sum()

    def log_share(self, option: Numbers) -> Numbers:
        return _pick(self._logits, option) - log_sum_exp(self._logits)


class OneDemonstrator:
    """The choice of one demonstrator, who is picked by the softmax of a logit for each.

    `fold(step, initial)` gives `step` its accumulator and each demonstration's choice and logit.
    """

    def __init__(self, fold: Callable[..., Numbers], applies: Numbers, is_fast: bool) -> None:
        self._fold, self.applies, self._is_fast = fold, applies, is_fast

    def shares(self, options: Numbers) -> Numbers:
        shift = 0.0 if self._is_fast else self._peak(lambda choice: 1.0)
        *agreeing, total = self._sums(lambda choice: np.append(choice == options, 1.0), shift)
        total = select(self.applies, total, 1.0)
        return (
            _checked(as_values(agreeing) / total, total)
            if self._is_fast
            else as_values(agreeing) / total
        )

    def log_share(self, option: Numbers) -> Numbers:
        return self._log_sum(lambda choice: choice == option) - self._log_sum(lambda choice: 1.0)

    def _log_sum(self, counted: Callable[[Numbers], Numbers]) -> Numbers:
        shift = self._peak(counted)
        return np.log(select(shift > LOG_ZERO, self._sums(counted, shift), 1.0)) + shift

    def _peak(self, counted: Callable[[Numbers], Numbers]) -> Numbers:
        def step(top: Numbers, choice: Numbers, logit: Numbers) -> Numbers:
            return select(counted(choice), maximum(top, logit), top)

        return stop_gradient(self._fold(step, LOG_ZERO))

    def _sums(self, counted: Callable[[Numbers], Numbers], shift: Numbers) -> Numbers:
        def step(total: Numbers, choice: Numbers, logit: Numbers) -> Numbers:
            return total + where(counted(choice), np.exp(logit - shift), 0.0)

        return self._fold(step, np.zeros(np.shape(counted(as_values(0)))))


class Pooled:
    """The chosen option's share alone, from sums that inference/pooling.py has shortened."""

    def __init__(
        self, logits: Numbers, agreeing: Numbers, everyone: Numbers, applies: Numbers
    ) -> None:
        weights = np.append(1.0, np.exp(logits))
        total = everyone @ weights
        # An overflowed total must give NaN, not a share of 0.
        self._share = (agreeing @ weights) / total + stop_gradient(total - total)
        self.applies = applies

    def shares(self, options: Numbers) -> Numbers:
        return as_values([self._share])

    def log_share(self, option: Numbers) -> Numbers:
        return np.log(self._share)


def _checked(shares: Numbers, total: Numbers) -> Numbers:
    """NaN if the total has left a float's range, which sends the work to the log-space kernel."""
    return shares + stop_gradient(select(total > _SMALLEST_TOTAL, total - total, np.nan))


def _pick(values: Numbers, options: Numbers) -> Numbers:
    if isinstance(options, np.ndarray) and options.dtype.kind == "i":
        return values[options]
    picked = values[0]
    for index in range(1, len(values)):
        picked = select(options == index, values[index], picked)
    return picked
