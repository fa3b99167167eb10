"""A Kalman filter for each option's drifting mean, with a bonus for uncertain options."""

import numpy as np

from sociallearn.models.rule import SENSITIVITY, LearningRule, Numbers, Parameters, State
from sociallearn.regression.parameters import Parameter
from sociallearn.support import citations


class Kalman(LearningRule):
    """Variances are in units of the payoff noise, which choices cannot reveal apart from them."""

    name = "kalman"
    about = (
        "Individuals tracked each option's mean payoff with a Kalman filter, and uncertain "
        "options had a bonus"
    )
    sources = (citations.KALMAN_1960,)
    parameters = (
        SENSITIVITY,
        Parameter(
            "initial_variance", ("log",), meaning="the uncertainty about each option at first"
        ),
        Parameter(
            "drift_variance", ("log",), meaning="how much that uncertainty grows on each trial"
        ),
        Parameter("uncertainty_bonus", meaning="the appeal of uncertain options"),
    )
    equations = (
        "own[k] = softmax(sensitivity·A + uncertainty_bonus·√(V/(V + 1)))[k]",
        "gain = V[chosen]/(V[chosen] + 1), with V = initial_variance at first",
        "A[chosen] ← A[chosen] + gain·(payoff − A[chosen]);  V[chosen] ← gain",
        "V[k] ← V[k] + drift_variance",
    )
    can_update_all = True

    def start(self, attractions: Numbers, parameters: Parameters) -> State:
        variance = np.full(len(attractions), parameters["initial_variance"])
        return {"attractions": attractions, "variance": variance}

    def logits(self, state: State, parameters: Parameters) -> Numbers:
        bonus = parameters["uncertainty_bonus"] * np.sqrt(_gain(state))
        return super().logits(state, parameters) + bonus

    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        gain = chosen * _gain(state)
        return {
            "attractions": state["attractions"] + gain * (payoff - state["attractions"]),
            "variance": (1 - gain) * state["variance"] + parameters["drift_variance"],
        }


def _gain(state: State) -> Numbers:
    return state["variance"] / (state["variance"] + 1)
