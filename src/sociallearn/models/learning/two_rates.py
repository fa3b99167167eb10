"""The delta rule, with one rate for good news and another for bad."""

from sociallearn.compiler.functions import select
from sociallearn.models.rule import SENSITIVITY, LearningRule, Numbers, Parameters, State
from sociallearn.regression.parameters import Parameter
from sociallearn.support import citations


class TwoRates(LearningRule):
    name = "two-rates"
    about = (
        "The chosen option's attraction moved towards its payoff by the delta rule, at one rate "
        "for gains and another for losses"
    )
    sources = (citations.RESCORLA_1972,)
    parameters = (
        SENSITIVITY,
        Parameter(
            "gain_rate", ("logit",), meaning="the learning rate for payoffs above what was expected"
        ),
        Parameter(
            "loss_rate", ("logit",), meaning="the learning rate for payoffs below what was expected"
        ),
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
