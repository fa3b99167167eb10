"""The CCM's parameters, and whether they can play a given schedule."""

from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from sociallearn.designs.schedule import Schedule
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError
from sociallearn.support.settings import Settings

_SMALLEST, _LARGEST = 1e-9, 1e9


def _within(low: float, high: float, why: str = "") -> BeforeValidator:
    """Accept one number for everyone, or a list with one for each agent."""

    def check(given: Any) -> float | tuple[float, ...]:
        values = np.asarray(given)
        if values.dtype.kind not in "iuf" or values.ndim > 1 or not values.size:
            raise InputError(f"give a number, or a list with one for each agent, not {given!r}.")
        for value in values.flat:
            if not low <= value <= high:
                raise InputError(f"{value:g} is not between {low:g} and {high:g}.{why}")
        return tuple(map(float, values)) if values.ndim else float(values)

    return BeforeValidator(check)


Each = float | tuple[float, ...]
Rate = Annotated[Each, _within(0, 1)]
Positive = Annotated[Each, _within(_SMALLEST, _LARGEST)]
Exploration = Annotated[
    Each, _within(_SMALLEST, 1, " At 0, an agent that has learnt nothing never ends its race.")
]
Dummies = Annotated[int, Field(ge=0, le=1000)]


class Traits(NamedTuple):
    """The parameters as the compiled loops take them. Arrays have a row for each agent."""

    nonsocial_rate: Floats  # (agents, 2): after no reward, after a reward
    social_rate: Floats
    asymptote: Floats
    exploration: Floats
    half_way: Floats  # c·λ, the strength at which the saturating response is half way up
    slope: Floats  # c/λ, of the linear response
    linear: bool
    reward_threshold: float


class Parameters(Settings):
    """docs/ccm.md describes each key. The defaults are those of the paper's Figure 3."""

    nonsocial_rate: Rate = 0.001
    social_rate: Rate = 0.001
    nonsocial_rate_unrewarded: Rate | None = None
    social_rate_unrewarded: Rate | None = None
    asymptote: Positive = 1.0
    exploration: Exploration = 0.05
    scale: Positive = 0.2
    response: Literal["saturating", "linear"] = "saturating"
    fixed_dummies: Dummies = 0
    random_dummies: Dummies = 0
    reward_threshold: float | None = None

    def traits(self, schedule: Schedule) -> Traits:
        """Give each member of a session its values, refusing any that cannot play `schedule`."""
        agents = schedule.shape[2]
        asymptote, scale = self._each("asymptote", agents), self._each("scale", agents)
        traits = Traits(
            nonsocial_rate=self._rates("nonsocial_rate", agents),
            social_rate=self._rates("social_rate", agents),
            asymptote=asymptote,
            exploration=self._each("exploration", agents),
            half_way=scale * asymptote,
            slope=scale / asymptote,
            linear=self.response == "linear",
            reward_threshold=self._threshold(schedule),
        )
        self._refuse_divergence(traits, schedule)
        return traits

    def _each(self, name: str, agents: int) -> Floats:
        values = getattr(self, name)
        if isinstance(values, tuple) and len(values) != agents:
            raise InputError(
                f"{name}: has {len(values)} values, but a session has {agents} agents."
            )
        return np.full(agents, values, dtype=float)

    def _rates(self, name: str, agents: int) -> Floats:
        rewarded, other = self._each(name, agents), f"{name}_unrewarded"
        unrewarded = rewarded / 2 if getattr(self, other) is None else self._each(other, agents)
        return np.column_stack([unrewarded, rewarded])

    def _threshold(self, schedule: Schedule) -> float:
        threshold = self.reward_threshold
        if threshold is None:
            if schedule.all_or_nothing:
                return 1.0
            raise InputError(
                "reward_threshold: this design has graded payoffs, but the CCM needs "
                "all-or-nothing rewards. Give the smallest payoff that counts as a reward."
            )
        if threshold <= 0 or (schedule.all_or_nothing and threshold > 1):
            share = (
                "every payoff" if threshold <= 0 else "neither of this design's payoffs, 0 and 1,"
            )
            raise InputError(f"reward_threshold: {threshold:g} makes {share} a reward.")
        return threshold

    def _refuse_divergence(self, traits: Traits, schedule: Schedule) -> None:
        """A trial multiplies the error by 1 minus the summed rates of the cues present.

        Above 1 it overshoots, and under uncertain rewards swings wildly well before 2.
        """
        cues = 1 + self.fixed_dummies + self.random_dummies
        others = (schedule.neighbours >= 0).sum(axis=2).max(axis=0)
        summed = cues * traits.nonsocial_rate + others[:, None] * traits.social_rate
        agent, rewarded = np.unravel_index(summed.argmax(), summed.shape)
        if summed[agent, rewarded] > 1 + _SMALLEST:
            ending = "" if rewarded else "_unrewarded"
            raise InputError(
                f"Learning would overshoot or diverge: nonsocial_rate{ending} × {cues} + "
                f"social_rate{ending} × {others[agent]} others is {summed.max():g}, above 1."
            )
