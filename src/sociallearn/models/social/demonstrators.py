"""Copying one demonstrator, picked by attributes such as experience, age or rank."""

from collections.abc import Sequence

from sociallearn.models.rule import SOCIAL_WEIGHT, Numbers, Parameters, SocialRule, State
from sociallearn.models.seen import Seen
from sociallearn.regression.parameters import Parameter
from sociallearn.support import citations

_MEANING = "how strongly demonstrators with more {} are preferred"


class Demonstrators(SocialRule):
    """It stands for all those names in `social` that are no rule's."""

    name = "demonstrator"
    sources = (citations.DEFFNER_2020,)

    def __init__(self, attributes: Sequence[str]) -> None:
        self.needs = tuple(attributes)
        biases = (
            Parameter(f"{x}_bias", unit=f"attribute {x}", power=-1, meaning=_MEANING.format(x))
            for x in attributes
        )
        self.parameters = (SOCIAL_WEIGHT, *biases)
        self.about = (
            f"Individuals could copy one demonstrator, picked by {' and '.join(attributes)}"
        )
        logit = " + ".join(f"{name}_bias·{name}[d]" for name in attributes)
        self.equations = (f"demonstrator[k] ∝ Σ over the d who chose k of exp({logit})",)

    def probabilities(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        return seen.copy_by_attributes({name: parameters[f"{name}_bias"] for name in self.needs})
