"""A fit's social estimates against a control: fits of data in which nobody can have copied."""

from collections.abc import Sequence

import numpy as np

from sociallearn.results.validation.finding import Row
from sociallearn.results.validation.social_estimates import Record, SocialEstimates
from sociallearn.support.arrays import Floats

CLEAR = 0.025  # the posterior chance of the opposite, below which a difference is clear
_VAGUE = 2.0  # times the fit's own SD, beyond which a control says little of a parameter


def chance_above(one: Floats, other: Floats) -> float:
    """That a draw of `one` exceeds an independent draw of `other`."""
    return float(np.searchsorted(np.sort(other), one).mean() / len(other))


def mixed_poorly(fits: Sequence[Record]) -> list[str]:
    """A sentence, if at least half of them did."""
    rough = 2 * sum(not each["settled"] for each in fits) >= len(fits)
    return ["The check's short chains mixed poorly, so its estimates are rough."] * rough


class AgainstControl:
    """`name` is what verdicts call the control. The draws of its `fits` are pooled."""

    def __init__(
        self,
        name: str,
        social: SocialEstimates,
        population: Floats,
        fits: Sequence[Record],
        interval: float,
    ) -> None:
        own = social.of(population)
        control = {label: np.concatenate([each["draws"][label] for each in fits]) for label in own}
        self._name, self._social, self._own, self._control = name, social, own, control
        # A parameter has a chance in each of its conditions, so they share the error rate.
        self.clear = {
            label: self._is_beyond(label, CLEAR / len(labels))
            for labels in social.strengths.values()
            for label in labels
        }
        self.own = {label: Row.of(label, own[label], interval) for label in own}
        self.rows = {
            label: Row.of(label, control[label], interval, self._verdict(label)) for label in own
        }

    @property
    def passed(self) -> bool | None:
        """Whether each parameter that says how much others matter is clear in some condition."""
        strengths = self._social.strengths.values()
        return all(any(map(self.clear.get, each)) for each in strengths) if strengths else None

    def sentences(self, whose: str) -> list[str]:
        """One for each strength, the doubtful ones first. `whose` is as in "the strangers'"."""
        if not self.clear:
            return ["No free parameter says by itself how much others matter, so see each one."]
        return [
            f"{'The social weight' if label == 'social_weight' else label} is "
            f"{self._relation(label)} {whose}: {self.own[label].estimate} against "
            f"{self.rows[label].estimate}."
            for label in sorted(self.clear, key=self.clear.__getitem__)
        ]

    def _sign(self, label: str) -> int:
        """Negative where others are avoided, or where a rule counts its strength downwards."""
        return -1 if np.median(self._own[label]) < 0 else 1

    def _is_beyond(self, label: str, error_rate: float) -> bool:
        own, control = (self._sign(label) * each[label] for each in (self._own, self._control))
        return min(chance_above(own, control), float((own > 0).mean())) >= 1 - error_rate

    def _relation(self, label: str) -> str:
        direction = "above" if self._sign(label) > 0 else "below"
        return f"{'clearly' if self.clear[label] else 'not clearly'} {direction}"

    def _verdict(self, label: str) -> str:
        if label in self.clear:
            return f"{self._relation(label)} {self._name}"
        own, control = self._own[label], self._control[label]
        if (chance := chance_above(own, control)) >= 1 - CLEAR or chance <= CLEAR:
            return f"clearly {'above' if chance > 0.5 else 'below'} {self._name}"
        ours, theirs = (self._social.on_link_scale(label, each).std() for each in (own, control))
        if theirs > _VAGUE * ours:
            return f"too vague with {self._name} to compare"
        return f"not clearly different from {self._name}"
