"""The rule of Deffner et al. (2020): options that were not chosen fade towards 0."""

from sociallearn.models.rule import (
    LEARNING_RATE,
    SENSITIVITY,
    LearningRule,
    Numbers,
    Parameters,
    State,
)
from sociallearn.support import citations


class Decay(LearningRule):
    name = "decay"
    about = (
        "Every option's attraction decayed on each trial, and the chosen option's moved towards "
        "its payoff"
    )
    sources = (citations.DEFFNER_2020,)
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
