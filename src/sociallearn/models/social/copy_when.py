"""Copying more when one is uncertain, or when one's last payoff disappointed."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from sociallearn.compiler.functions import logistic, select
from sociallearn.models.rule import LearningRule, Numbers, Parameters, SocialRule, State
from sociallearn.models.schema import Schema
from sociallearn.models.seen import Seen
from sociallearn.regression.parameters import Parameter


class _CopyWhen(SocialRule):
    """The logit of the social weight has a slope on one signal."""

    @abstractmethod
    def signal(self, state: State) -> Numbers: ...

    def weight(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        base, odds = (
            parameters["social_weight"],
            logistic(parameters[self.parameters[0].name] * self.signal(state)),
        )
        return base * odds / (base * odds + (1 - base) * (1 - odds) + 1e-30)

    def objection(self, learner: LearningRule, social: Sequence[SocialRule], schema: Schema) -> str:
        if not any(each.copies for each in social):
            return 'it says when to copy, so add a rule for what to copy, such as "conformity".'
        return ""


class CopyWhenUncertain(_CopyWhen):
    name = "copy-when-uncertain"
    about = "The chance of copying depended on the entropy of one's own choice probabilities"
    parameters = (
        Parameter("uncertainty_slope", meaning="how much uncertainty raises the chance of copying"),
    )
    equations = ("logit(social_weight) gains uncertainty_slope·entropy(own), in nats",)

    def signal(self, state: State) -> Numbers:
        return -(state["own"] * np.log(state["own"] + 1e-30)).sum()

    def quantities(self, state: State, seen: Seen, parameters: Parameters) -> State:
        return {"entropy": self.signal(state)}


class CopyWhenDissatisfied(_CopyWhen):
    name = "copy-when-dissatisfied"
    about = "The chance of copying depended on one's last prediction error"
    parameters = (
        Parameter(
            "dissatisfaction_slope",
            unit="payoff",
            power=-1,
            meaning="how much a disappointing payoff raises the chance of copying",
        ),
    )
    equations = ("logit(social_weight) gains dissatisfaction_slope·(−last prediction error)",)

    def start(self, seen: Seen, parameters: Parameters) -> State:
        return {"last_error": 0.0}

    def learn(
        self, state: State, seen: Seen, chosen: Numbers, payoff: Numbers, parameters: Parameters
    ) -> State:
        return {
            "last_error": select(seen.has_payoff, state["prediction_error"], state["last_error"])
        }

    def signal(self, state: State) -> Numbers:
        return -state["last_error"]

    def objection(self, learner: LearningRule, social: Sequence[SocialRule], schema: Schema) -> str:
        if not learner.learns_payoffs and type(learner).quantities is LearningRule.quantities:
            return f"it needs a prediction error, and {learner.name} has none."
        return super().objection(learner, social, schema)
