"""The delta rule, with one rate for good news and another for bad."""

from sociallearn.compiler.functions import select
from sociallearn.models.rule import (
    SENSITIVITY,
    LearningRule,
    Numbers,
    Parameters,
    State,
)
from sociallearn.regression.parameters import Parameter


class TwoRates(LearningRule):
    name = "two-rates"
    parameters = (
        SENSITIVITY,
        Parameter("gain_rate", ("logit",)),
        Parameter("loss_rate", ("logit",)),
    )
    equations = (
        "own[k] = softmax(sensitivity·A)[k]",
        "A[chosen] ← A[chosen] + rate·(payoff − A[chosen]), by gain_rate up and loss_rate down",
    )
    can_update_all = True

    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        error = payoff - state["attractions"]
        rate = select(error > 0, parameters["gain_rate"], parameters["loss_rate"])
        return {"attractions": state["attractions"] + chosen * (rate * error)}
