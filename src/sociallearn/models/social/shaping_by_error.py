"""A demonstration is learnt from as if it were a reward for the option chosen."""

from sociallearn.models.rule import Numbers, Parameters, State
from sociallearn.models.seen import Demonstration, Seen
from sociallearn.models.social.imitation import Imitation, imitate
from sociallearn.regression.parameters import Parameter
from sociallearn.support import citations


class ShapingByError(Imitation):
    name = "shaping-by-error"
    about = "Each demonstration was learnt from as if it were a reward for its option"
    sources = (citations.NAJAR_2020,)
    parameters = (
        Parameter(
            "shaping_rate", ("logit",), meaning="how far a demonstration moves what has been learnt"
        ),
    )
    equations = (
        "at each demonstration, A[k] ← A[k] + shaping_rate·(±1 − A[k]), + if k was chosen",
    )

    def observe(self, state: State, seen: Seen, parameters: Parameters) -> State:
        def step(attractions: Numbers, other: Demonstration) -> Numbers:
            return imitate(attractions, other, parameters["shaping_rate"])

        return {"attractions": seen.in_order(step, state["attractions"])}
