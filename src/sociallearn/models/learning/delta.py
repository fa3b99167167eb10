"""Rescorla–Wagner learning: only the chosen option moves."""

from sociallearn.models.rule import (
    LEARNING_RATE,
    SENSITIVITY,
    LearningRule,
    Numbers,
    Parameters,
    State,
)
from sociallearn.support import citations


class Delta(LearningRule):
    name = "delta"
    about = "The chosen option's attraction moved towards its payoff by the delta rule"
    sources = (citations.RESCORLA_1972,)
    parameters = (SENSITIVITY, LEARNING_RATE)
    equations = (
        "own[k] = softmax(sensitivity·A)[k]",
        "A[chosen] ← A[chosen] + learning_rate·(payoff − A[chosen])",
    )
    can_update_all = True

    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        before = state["attractions"]
        return {"attractions": before + chosen * (parameters["learning_rate"] * (payoff - before))}
