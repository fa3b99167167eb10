"""Payoffs that a learning rule cannot use as they are."""

from collections.abc import Iterator

import numpy as np

from sociallearn.data.doubts.doubt import Analysis, Doubt, line
from sociallearn.data.wording import span

_FROM_ZERO = ("decay", "delta", "kalman")  # rules in which it matters where a payoff of 0 lies
_FAR_FROM_ZERO = 30  # SDs; the published studies lie within 5
_ANY_ZERO = (
    'The rules "relative" and "best-option" suit payoffs with any zero, and so do "delta" and '
    '"kalman" with first_payoff_updates_all = true. Name one under [model], or as a keyword of '
    "sl.EWA:"
)


def unsuited_rule(analysis: Analysis) -> Iterator[Doubt]:
    choices, rules = analysis.choices, analysis.rules
    rule, made = rules.get("learning", "decay"), choices.paid
    payoff, choice = choices.payoff[made], choices.choice[made]
    if not len(payoff):
        return
    mean, sd = payoff.mean(), payoff.std()
    if np.ptp(payoff) == 0:
        if rule in ("relative", "best-option"):
            evidence = (
                f"Every choice pays {mean:g}, and the {rule} rule learns only from differences "
                "between payoffs, so it would learn nothing."
            )
            remedy = "Name the column of payoffs, or else under [model] a rule that learns habits:"
            yield Doubt("payoff-rule", evidence, remedy, (line("learning", "decay"),), True)
        return
    chosen = np.bincount(choice)
    means = np.bincount(choice, payoff)[chosen > 0] / chosen[chosen > 0]
    losses = payoff.max() <= 0 or (means.max() < 0 and mean < -sd / 2 and len(payoff) >= 30)
    starts_at_zero = not (rules.get("first_payoff_updates_all") or rules.get("initial_attractions"))
    if rule == "decay" and losses:
        evidence = (
            f"Payoffs run from {span(payoff)}, and no option gains on average. Under the decay "
            "rule the options not chosen fade towards 0, so trying an option makes it look worse "
            "than leaving it alone."
        )
    elif rule in _FROM_ZERO and starts_at_zero and abs(mean) > _FAR_FROM_ZERO * sd:
        evidence = (
            f"Payoffs run from {span(payoff)}, far from the 0 at which attractions start. Under "
            f"the {rule} rule, having tried an option would count for much more than what it paid."
        )
    else:
        return
    yield Doubt("payoff-rule", evidence, _ANY_ZERO, (line("learning", "relative"),), True)
