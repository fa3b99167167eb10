"""A pull towards repeating one's last choice, on top of any learning rule."""

import numpy as np

from sociallearn.models.rule import LearningRule, Numbers, Parameters, State
from sociallearn.regression.parameters import Parameter


class Stickiness(LearningRule):
    name = "stickiness"
    about = "The option that was chosen last had a bonus"
    parameters = (Parameter("stickiness", meaning="the pull towards repeating one's last choice"),)
    equations = ("inside own, the logit of one's last choice gains stickiness",)

    def start(self, attractions: Numbers, parameters: Parameters) -> State:
        return {"last choice": np.zeros(len(attractions))}

    def logits(self, state: State, parameters: Parameters) -> Numbers:
        return parameters["stickiness"] * state["last choice"]

    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        return {"last choice": chosen}
