"""Value shaping at a rate that grows while the demonstrator chooses what one thinks best."""

from sociallearn.compiler.functions import softmax
from sociallearn.models.rule import SENSITIVITY, Numbers, Parameters, State
from sociallearn.models.seen import Demonstration, Seen
from sociallearn.models.social.imitation import Imitation, imitate
from sociallearn.regression.parameters import Parameter
from sociallearn.support import citations

_EQUATIONS = (
    "at each demonstration, once one has chosen: r ← r + imitation_learning_rate·({} − r)",
    "then A[k] ← A[k] + r·(±1 − A[k]), with + if k was demonstrated; r starts at 0",
)


class LearntImitation(Imitation):
    name = "learnt-imitation"
    about = (
        "Each demonstration was learnt from as a reward, at a rate that grew while the "
        "demonstrator chose the option that seemed best"
    )
    sources = (citations.NAJAR_2020,)
    parameters: tuple[Parameter, ...] = (
        Parameter(
            "imitation_learning_rate",
            ("logit",),
            meaning="how quickly the rate of imitation follows the demonstrator's record",
        ),
    )
    equations = (_EQUATIONS[0].format("[its option has the highest A]"), _EQUATIONS[1])

    def start(self, seen: Seen, parameters: Parameters) -> State:
        return {"imitation_rate": 0.0, "has_chosen": 0.0}

    def observe(self, state: State, seen: Seen, parameters: Parameters) -> State:
        speed = state["has_chosen"] * parameters["imitation_learning_rate"]

        def step(known: tuple[Numbers, Numbers], other: Demonstration) -> tuple[Numbers, Numbers]:
            attractions, rate = known
            rate = rate + speed * (other.chosen @ self.approval(attractions, parameters) - rate)
            return imitate(attractions, other, rate), rate

        attractions, rate = seen.in_order(step, (state["attractions"], state["imitation_rate"]))
        return {"attractions": attractions, "imitation_rate": rate}

    def learn(
        self, state: State, seen: Seen, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        return {"has_chosen": 1.0}

    def quantities(self, state: State, seen: Seen, parameters: Parameters) -> State:
        return {"imitation_rate": state["imitation_rate"]}

    def approval(self, attractions: Numbers, parameters: Parameters) -> Numbers:
        """1 for the option with the highest attraction. A tie goes to the first."""
        highest = attractions == attractions.max()
        return highest * (highest.cumsum() == 1)


class SmoothLearntImitation(LearntImitation):
    """Without the step in the likelihood, which a sampler cannot follow."""

    name = "learnt-imitation-smooth"
    about = (
        "Each demonstration was learnt from as a reward, at a rate that moved towards one's own "
        "probability of the demonstrated option, in a smooth variant of a published rule"
    )
    sources = (citations.NAJAR_2020,)
    parameters = (*LearntImitation.parameters, SENSITIVITY)
    equations = (_EQUATIONS[0].format("softmax(sensitivity·A)[its option]"), _EQUATIONS[1])

    def approval(self, attractions: Numbers, parameters: Parameters) -> Numbers:
        return softmax(parameters["sensitivity"] * attractions)
