"""What the imitation rules of Najar et al. (2020) share."""

from collections.abc import Sequence

from sociallearn.compiler.functions import select
from sociallearn.models.rule import LearningRule, Numbers, SocialRule
from sociallearn.models.schema import Schema
from sociallearn.models.seen import Demonstration


def imitate(attractions: Numbers, other: Demonstration, rate: Numbers) -> Numbers:
    """Towards +1 for the option that was demonstrated, and −1 for the rest."""
    return attractions + rate * (select(other.chosen, 1.0, -1.0) - attractions)


class Imitation(SocialRule):
    """Two of these together would each pull the same attractions to the same targets."""

    def objection(self, learner: LearningRule, social: Sequence[SocialRule], schema: Schema) -> str:
        rivals = [each for each in social if isinstance(each, Imitation) and each is not self]
        if lasting := [each.name for each in rivals if each.lasts and self.lasts]:
            return (
                f"it and {lasting[0]} are two accounts of the same update. Fit each, and compare."
            )
        if learner.attraction_unit != "payoff":
            return (
                f"it moves attractions towards payoffs of ±1, but {learner.name} learns no payoffs."
            )
        if not schema.has_small_payoffs:
            return (
                "it moves attractions towards ±1, so payoffs must be of about that size. Bring "
                "them there with payoff_scale."
            )
        return ""

    @property
    def lasts(self) -> bool:
        return type(self).observe is not SocialRule.observe
