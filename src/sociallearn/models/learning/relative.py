"""Learning whether an option pays more than one has come to expect."""

import numpy as np

from sociallearn.compiler.functions import maximum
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
    about = (
        "The chosen option's attraction moved towards the difference between its payoff and the "
        "discounted mean of payoffs so far"
    )
    parameters = (
        SENSITIVITY,
        LEARNING_RATE,
        Parameter(
            "reference_rate",
            ("logit",),
            meaning="how quickly older payoffs fade from what one expects",
        ),
    )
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
        total, weight, error = _compared(state, chosen, payoff, parameters)
        attractions = state["attractions"] + chosen * (parameters["learning_rate"] * error)
        return {"attractions": attractions, "sum": total, "weight": weight}

    def quantities(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        return {"prediction_error": chosen @ _compared(state, chosen, payoff, parameters)[2]}


def _compared(
    state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
) -> tuple[Numbers, ...]:
    kept = 1 - parameters["reference_rate"]
    paid, count = (chosen @ payoff, chosen.sum()) if np.ndim(payoff) else (payoff, 1)
    total, weight = kept * state["sum"] + paid, kept * state["weight"] + count
    weight = maximum(weight, 1) if np.ndim(payoff) else weight  # nothing may have been shown
    return total, weight, payoff - total / weight - state["attractions"]
