"""Demonstrations sway one's next choice, and leave what one has learnt alone."""

from sociallearn.models.rule import (
    Numbers,
    Parameters,
    State,
)
from sociallearn.models.seen import Demonstration, Seen
from sociallearn.models.social.imitation import Imitation, imitate
from sociallearn.regression.parameters import Parameter


class DecisionBiasing(Imitation):
    name = "decision-biasing"
    parameters = (Parameter("biasing_rate", ("logit",)),)
    equations = ("for this choice only, each demonstration moves A by biasing_rate towards ±1",)

    def bias(self, state: State, seen: Seen, parameters: Parameters) -> State:
        def step(attractions: Numbers, other: Demonstration) -> Numbers:
            return imitate(attractions, other, parameters["biasing_rate"])

        return {"attractions": seen.in_order(step, state["attractions"])}
