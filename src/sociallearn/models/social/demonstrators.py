"""Copying one demonstrator, picked by attributes such as experience, age or rank."""

from collections.abc import Sequence

from sociallearn.compiler.graph import ANY_OPTION, LOG_ZERO, Value, record, where
from sociallearn.models.learning.rule import Numbers
from sociallearn.regression.parameters import Parameter

DEMONSTRATOR_WEIGHT = Parameter("demonstrator_weight", ("logit",))


def attribute_bias(attribute: str) -> Parameter:
    return Parameter(f"{attribute}_bias", unit=f"attribute {attribute}", power=-1)


def equation(attributes: Sequence[str]) -> str:
    logit = " + ".join(f"{name}_bias·{name}[d]" for name in attributes)
    return f"demonstrator[k] ∝ Σ over the d who chose k of exp({logit})"


class DemonstratorWeights:
    def __init__(self, biases: Numbers) -> None:
        self._biases = biases
        self._anyone = self._peak(ANY_OPTION) > LOG_ZERO

    def share(self, option: Numbers) -> Numbers:
        shift = self._peak(ANY_OPTION)
        return self._sum(option, shift) / where(self._anyone, self._sum(ANY_OPTION, shift), 1.0)

    def log_share(self, option: Numbers) -> Numbers:
        return self._log_sum(option) - self._log_sum(ANY_OPTION)

    def _log_sum(self, option: Numbers) -> Numbers:
        shift = self._peak(option)
        return where(shift > LOG_ZERO, self._sum(option, shift), 1.0).log() + shift

    def _peak(self, option: Numbers) -> Value:
        return record("demonstrator_peak", option, *self._biases)

    def _sum(self, option: Numbers, shift: Value) -> Value:
        return record("demonstrator_sum", option, shift, *self._biases)
