"""Learning from what others' choices paid, as from one's own."""

from collections.abc import Sequence

from sociallearn.data.choices import PAYOFF
from sociallearn.models.rule import LearningRule, Numbers, Parameters, SocialRule, State
from sociallearn.models.schema import Schema
from sociallearn.models.seen import Demonstration, Seen
from sociallearn.regression.parameters import Parameter


class OthersPayoffs(SocialRule):
    name = "others-payoffs"
    about = "Each payoff that others were seen to earn moved that option's attraction towards it"
    parameters = (
        Parameter(
            "vicarious_rate",
            ("logit",),
            meaning="how far another's payoff moves what has been learnt",
        ),
    )
    needs = (PAYOFF,)
    equations = ("for each payoff seen, A[its option] moves by vicarious_rate towards it",)

    def observe(self, state: State, seen: Seen, parameters: Parameters) -> State:
        def step(attractions: Numbers, other: Demonstration) -> Numbers:
            rate = other.has_payoff * parameters["vicarious_rate"]
            return attractions + other.chosen * (rate * (other.payoff - attractions))

        return {"attractions": seen.in_order(step, state["attractions"])}

    def objection(self, learner: LearningRule, social: Sequence[SocialRule], schema: Schema) -> str:
        if not learner.learns_payoffs:
            return f"it needs attractions that are payoffs, which those of {learner.name} are not."
        return ""
