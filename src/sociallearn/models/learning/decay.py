"""The rule of Deffner et al. (2020): options that were not chosen fade towards 0."""

from sociallearn.models.rule import (
    LEARNING_RATE,
    SENSITIVITY,
    LearningRule,
    Numbers,
    Parameters,
    State,
)


class Decay(LearningRule):
    name = "decay"
    parameters = (SENSITIVITY, LEARNING_RATE)
    equations = (
        "own[k] = softmax(sensitivity·A)[k]",
        "A[k] ← A[k] + learning_rate·(payoff·[k chosen] − A[k])",
    )
    can_update_all = True

    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        before = state["attractions"]
        return {"attractions": before + parameters["learning_rate"] * (chosen * payoff - before)}
