"""Learning whether an option pays more than one has come to expect."""

from sociallearn.models.rule import (
    LEARNING_RATE,
    SENSITIVITY,
    LearningRule,
    Numbers,
    Parameters,
    State,
)
from sociallearn.regression.parameters import Parameter


class Relative(LearningRule):
    name = "relative"
    parameters = (SENSITIVITY, LEARNING_RATE, Parameter("reference_rate", ("logit",)))
    equations = (
        "own[k] = softmax(sensitivity·A)[k]",
        "R ← mean of the payoffs so far, each older one weighted by 1 − reference_rate more",
        "A[chosen] ← A[chosen] + learning_rate·(payoff − R − A[chosen])",
    )

    learns_payoffs = False

    def start(self, attractions: Numbers, parameters: Parameters) -> State:
        # The mean is kept as a sum and a weight, so that forgetting does not pull it towards 0.
        return {"attractions": attractions, "sum": 0.0, "weight": 0.0}

    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        total, weight, error = _compared(state, payoff, parameters)
        attractions = state["attractions"] + chosen * (parameters["learning_rate"] * error)
        return {"attractions": attractions, "sum": total, "weight": weight}

    def quantities(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        return {"prediction_error": chosen @ _compared(state, payoff, parameters)[2]}


def _compared(state: State, payoff: Numbers, parameters: Parameters) -> tuple[Numbers, ...]:
    kept = 1 - parameters["reference_rate"]
    total, weight = kept * state["sum"] + payoff, kept * state["weight"] + 1
    return total, weight, payoff - total / weight - state["attractions"]
