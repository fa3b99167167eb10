"""Copying by cues that belong to the options, such as the mean payoff of those who chose each."""

from collections.abc import Sequence

from sociallearn.models.rule import (
    SOCIAL_WEIGHT,
    LearningRule,
    Numbers,
    Parameters,
    SocialRule,
    State,
)
from sociallearn.models.schema import Schema
from sociallearn.models.seen import Seen
from sociallearn.regression.parameters import Parameter
from sociallearn.support import citations

_MEANING = "how strongly copying favours options with a higher {}"


class Cues(SocialRule):
    name = "cues"
    sources = (citations.CANTELOUP_2021,)
    settings = ("option_cues",)

    def __init__(self, option_cues: Sequence[str]) -> None:
        self.cues = option_cues
        self.biases = [
            Parameter(f"{cue}_bias", unit=f"cue {cue}", power=-1, meaning=_MEANING.format(cue))
            for cue in option_cues
        ]
        self.factors = [f"exp({cue}_bias·{cue}[k])" for cue in option_cues]
        self.parameters = (SOCIAL_WEIGHT, *self.biases)
        self.about = (
            f"Individuals could copy an option according to its {' and '.join(option_cues)}"
        )
        self.equations = (f"{self.name}[k] ∝ {' · '.join(self.factors)}",)

    def probabilities(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        biases = [parameters[each.name] for each in self.biases]
        return seen.choose_by_features(biases, list(map(seen.cue, self.cues)), 1.0, seen.anyone)

    def objection(self, learner: LearningRule, social: Sequence[SocialRule], schema: Schema) -> str:
        if not self.cues or any(each.name == "conformity" for each in social):
            return 'it needs option_cues, and goes instead of "conformity".'
        return ""
