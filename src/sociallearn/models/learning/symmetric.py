"""The update of Najar et al. (2020): what one of two options pays, the other would have lost."""

from collections.abc import Sequence

from sociallearn.compiler.functions import select
from sociallearn.models.rule import (
    LEARNING_RATE,
    SENSITIVITY,
    LearningRule,
    Numbers,
    Parameters,
    SocialRule,
    State,
)
from sociallearn.models.schema import Schema
from sociallearn.support import citations


class Symmetric(LearningRule):
    name = "symmetric"
    about = (
        "The chosen option's attraction moved towards its payoff, and the other's towards the "
        "opposite of that payoff"
    )
    sources = (citations.NAJAR_2020,)
    parameters = (SENSITIVITY, LEARNING_RATE)
    equations = (
        "own[k] = softmax(sensitivity·A)[k]",
        "A[k] ← A[k] + learning_rate·(±payoff − A[k]), with + for the option chosen",
    )

    def learn(
        self, state: State, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        before, target = state["attractions"], select(chosen, payoff, -(chosen * payoff).sum())
        return {"attractions": before + parameters["learning_rate"] * (target - before)}

    def objection(self, learner: LearningRule, social: Sequence[SocialRule], schema: Schema) -> str:
        if len(schema.options) > 2:
            return 'it is for two options with opposite payoffs. With more, use "delta".'
        return ""
