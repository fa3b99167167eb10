"""Copying the best of the options that were seen (Aplin, Sheldon & McElreath 2017)."""

from sociallearn.compiler.functions import maximum, select
from sociallearn.compiler.graph import LOG_ZERO
from sociallearn.data.choices import PAYOFF
from sociallearn.models.rule import SOCIAL_WEIGHT, Numbers, Parameters, SocialRule, State
from sociallearn.models.seen import Seen
from sociallearn.support import citations


class CopyBest(SocialRule):
    """The best has the highest mean payoff among those seen, or else the highest value of a cue."""

    name, share = "copy-best", "best_weight"
    parameters = (SOCIAL_WEIGHT,)
    sources = (citations.APLIN_2017,)
    settings = ("best_by",)
    needs: tuple[str, ...] = (PAYOFF,)

    def __init__(self, best_by: str | None) -> None:
        self._cue, self.needs = best_by, () if best_by else (PAYOFF,)
        measure = best_by or "mean payoff"
        self.about = f"Individuals could copy the option seen with the highest {measure}"
        self.equations = (
            f"copy-best[k] = 1 for the option seen with the highest {measure}; ties share",
        )

    def probabilities(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        if self._cue:
            counts, value = seen.counts, seen.cue(self._cue)
        else:
            counts = seen.sum(lambda other: other.chosen * other.has_payoff)
            value = seen.sum(lambda other: other.chosen * other.payoff) / maximum(counts, 1)
        eligible = (counts > 0) * seen.offered
        value = select(eligible, value, LOG_ZERO)
        # Equal means may differ in their last digits.
        return eligible * (value >= value.max() - 1e-6 * abs(value.max()))
