"""Options that others chose look better for this choice, and nothing is learnt from it."""

from sociallearn.compiler.functions import select
from sociallearn.models.rule import Numbers, Parameters, SocialRule, State
from sociallearn.models.seen import Seen
from sociallearn.regression.parameters import Parameter


class SocialBonus(SocialRule):
    name = "social-bonus"
    about = (
        "Each option had a bonus, for one choice only, in proportion to its share of the choices "
        "seen"
    )
    parameters = (
        Parameter(
            "social_bonus",
            meaning="the passing appeal of an option that everyone was seen to choose",
        ),
    )
    equations = ("inside own, the logit of k gains social_bonus·n[k]/Σn",)

    def logits(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        total = seen.counts.sum()
        return seen.counts * (parameters["social_bonus"] / select(total > 0, total, 1.0))
