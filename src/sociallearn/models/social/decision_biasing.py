"""Demonstrations sway one's next choice, and leave what one has learnt alone."""

from sociallearn.models.rule import Numbers, Parameters, State
from sociallearn.models.seen import Demonstration, Seen
from sociallearn.models.social.imitation import Imitation, imitate
from sociallearn.regression.parameters import Parameter
from sociallearn.support import citations


class DecisionBiasing(Imitation):
    name = "decision-biasing"
    about = (
        "Each demonstration biased the next choice towards its option, without changing what had "
        "been learnt"
    )
    sources = (citations.NAJAR_2020,)
    parameters = (
        Parameter(
            "biasing_rate", ("logit",), meaning="how far a demonstration sways the next choice"
        ),
    )
    equations = ("for this choice only, each demonstration moves A by biasing_rate towards ±1",)

    def bias(self, state: State, seen: Seen, parameters: Parameters) -> State:
        def step(attractions: Numbers, other: Demonstration) -> Numbers:
            return imitate(attractions, other, parameters["biasing_rate"])

        return {"attractions": seen.in_order(step, state["attractions"])}
