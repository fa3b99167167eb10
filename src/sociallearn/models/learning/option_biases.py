"""A preference for some options whatever they pay, on top of any learning rule."""

from collections.abc import Sequence

from sociallearn.models.learning.by_option import BIAS, parameters_for, values_of
from sociallearn.models.rule import LearningRule, Numbers, Parameters, SocialRule, State
from sociallearn.models.schema import Schema


class OptionBiases(LearningRule):
    name = "option_biases"
    about = "Options could be preferred whatever they paid"

    def __init__(self, listed: Sequence[str]) -> None:
        self._listed, self.parameters = listed, parameters_for(BIAS, listed)
        self.equations = ("inside own, the logit of option k gains bias_k",) * bool(listed)

    def start(self, attractions: Numbers, parameters: Parameters) -> State:
        return {}

    def logits(self, state: State, parameters: Parameters) -> Numbers:
        return values_of(BIAS, self._listed, self.options, parameters)

    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        return {}

    def objection(self, learner: LearningRule, social: Sequence[SocialRule], schema: Schema) -> str:
        if set(schema.options) <= set(self._listed):
            return "choices show only differences between biases, so leave one option out."
        return ""
