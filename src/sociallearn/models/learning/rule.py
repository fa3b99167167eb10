"""What every learning rule provides."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any

from sociallearn.regression.parameters import Parameter

# A number, or an array with an entry for each option. Rules use arithmetic, NumPy's exp, log and
# sqrt, sums, and `where`, `maximum` and `softmax` from `sociallearn.rules`.
Numbers = Any
State = dict[str, Numbers]
Parameters = Mapping[str, Numbers]

LEARNING_RATE = Parameter("learning_rate", ("logit",))
SENSITIVITY = Parameter("sensitivity", ("log", "identity"), unit="payoff", power=-1)


class LearningRule(ABC):
    """How one individual learns from its own payoffs. Its gradient is derived from its steps."""

    name: str
    parameters: tuple[Parameter, ...]
    equations: tuple[str, ...] = ()
    attraction_unit: str | None = "payoff"
    can_update_all = False  # whether `learn` makes sense with several options chosen at once

    def start(self, attractions: Numbers, parameters: Parameters) -> State:
        """The state before any trial. It must hold "attractions", one for each option."""
        return {"attractions": attractions}

    def logits(self, state: State, parameters: Parameters) -> Numbers:
        """One's own choice is the softmax of these."""
        return parameters["sensitivity"] * state["attractions"]

    @abstractmethod
    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        """The state after a trial. `chosen` is 1 for the option chosen and 0 for the rest."""
