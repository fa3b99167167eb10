"""A demonstration is learnt from as if it were a reward for the option chosen."""

from sociallearn.models.rule import (
    Numbers,
    Parameters,
    State,
)
from sociallearn.models.seen import Demonstration, Seen
from sociallearn.models.social.imitation import Imitation, imitate
from sociallearn.regression.parameters import Parameter


class ShapingByError(Imitation):
    name = "shaping-by-error"
    parameters = (Parameter("shaping_rate", ("logit",)),)
    equations = (
        "at each demonstration, A[k] ← A[k] + shaping_rate·(±1 − A[k]), + if k was chosen",
    )

    def observe(self, state: State, seen: Seen, parameters: Parameters) -> State:
        def step(attractions: Numbers, other: Demonstration) -> Numbers:
            return imitate(attractions, other, parameters["shaping_rate"])

        return {"attractions": seen.in_order(step, state["attractions"])}
