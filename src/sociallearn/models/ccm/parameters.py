"""The CCM's parameters, and whether they can play a given schedule."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from sociallearn.designs.schedule import Schedule
from sociallearn.regression.parameters import Parameter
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


Response = Literal["saturating", "linear"]


def _rate(name: str, meaning: str) -> Parameter:
    """The prior reaches from the paper's 0.001, and below, up to rates of about 0.1."""
    return Parameter(name, ("logit",), centre=-5.0, width=1.5, meaning=meaning)


NONSOCIAL_RATE = _rate("nonsocial_rate", "how fast the chosen option's strength is learnt")
SOCIAL_RATE = _rate("social_rate", "how fast the strength of another individual is learnt")
UNREWARDED = tuple(
    _rate(f"{each.name}_unrewarded", f"{each.meaning} after no reward")
    for each in (NONSOCIAL_RATE, SOCIAL_RATE)
)
EXPLORATION = Parameter(
    "exploration", ("logit",), centre=-3.0, width=1.5,
    meaning="the chance that an option of no strength fires on a tick",
)  # fmt: skip
SCALE = Parameter(
    "scale", ("log",), centre=math.log(0.2), meaning="how strength turns into the chance of firing"
)
# The keys that can have a formula. The asymptote cannot: it cancels out of every choice.
VARIABLE = tuple(
    each.name for each in (NONSOCIAL_RATE, SOCIAL_RATE, *UNREWARDED, EXPLORATION, SCALE)
)


class Traits(NamedTuple):
    """The parameters as the compiled loops take them. Arrays end in (agents, runs)."""

    nonsocial_rate: Floats  # (2, agents, runs): after no reward, after a reward
    social_rate: Floats
    asymptote: Floats
    exploration: Floats
    half_way: Floats  # c·λ, the strength at which the saturating response is half way up
    slope: Floats  # c/λ, of the linear response
    linear: bool
    reward_threshold: float


def traits_of(
    values: Mapping[str, Floats], asymptote: Floats, response: Response, threshold: float
) -> Traits:
    """`values` has an array for each of VARIABLE. A rate after no reward may be left out."""

    def rates(name: str) -> Floats:
        return np.stack([values.get(f"{name}_unrewarded", values[name] / 2), values[name]])

    return Traits(
        nonsocial_rate=rates("nonsocial_rate"),
        social_rate=rates("social_rate"),
        asymptote=asymptote,
        exploration=values["exploration"],
        half_way=values["scale"] * asymptote,
        slope=values["scale"] / asymptote,
        linear=response == "linear",
        reward_threshold=threshold,
    )


class Parameters(Settings):
    """docs/ccm.md describes each key. The defaults are those of the paper's Figure 3."""

    nonsocial_rate: Rate = 0.001
    social_rate: Rate = 0.001
    nonsocial_rate_unrewarded: Rate | None = None
    social_rate_unrewarded: Rate | None = None
    asymptote: Positive = 1.0
    exploration: Exploration = 0.05
    scale: Positive = 0.2
    response: Response = "saturating"
    fixed_dummies: Dummies = 0
    random_dummies: Dummies = 0
    reward_threshold: float | None = None

    def traits(self, schedule: Schedule, runs: int = 1) -> Traits:
        """Give each member of a session its values, refusing any that cannot play `schedule`."""
        shape = schedule.shape[2], runs
        given = (name for name in VARIABLE if getattr(self, name) is not None)
        values = {name: self._each(name, shape) for name in given}
        asymptote = self._each("asymptote", shape)
        traits = traits_of(
            values, asymptote, self.response, threshold_for(self.reward_threshold, schedule)
        )
        self._refuse_divergence(traits, schedule)
        return traits

    def _each(self, name: str, shape: tuple[int, int]) -> Floats:
        values = getattr(self, name)
        if isinstance(values, tuple) and len(values) != shape[0]:
            raise InputError(
                f"{name}: has {len(values)} values, but a session has {shape[0]} agents."
            )
        return np.full(shape, np.reshape(values, (-1, 1)), dtype=float)

    def _refuse_divergence(self, traits: Traits, schedule: Schedule) -> None:
        """A trial multiplies the error by 1 minus the summed rates of the cues present.

        Above 1 it overshoots, and under uncertain rewards swings wildly well before 2.
        """
        dummies = self.fixed_dummies + self.random_dummies
        others = (schedule.neighbours >= 0).sum(axis=2).max(axis=0)
        summed = summed_rates(traits, dummies, others[:, None])[..., 0].T
        agent, rewarded = np.unravel_index(summed.argmax(), summed.shape)
        if summed[agent, rewarded] > 1 + _SMALLEST:
            ending = "" if rewarded else "_unrewarded"
            raise InputError(
                f"Learning would overshoot or diverge: nonsocial_rate{ending} × {1 + dummies} + "
                f"social_rate{ending} × {others[agent]} others is {summed.max():g}, above 1."
            )


def summed_rates(traits: Traits, dummies: int, others: Any) -> Floats:
    """Over all the cues that can be present at one option."""
    return np.asarray((1 + dummies) * traits.nonsocial_rate + others * traits.social_rate)


def threshold_for(threshold: float | None, schedule: Schedule) -> float:
    """The smallest payoff of a design that counts as a reward."""
    low, high = sorted(schedule.rewards) if schedule.all_or_nothing else (-np.inf, np.inf)
    if threshold is None:
        if schedule.all_or_nothing:
            return high
        raise InputError(
            "reward_threshold: this design has graded payoffs, but the CCM needs "
            "all-or-nothing rewards. Give the smallest payoff that counts as a reward."
        )
    if threshold <= (0 if schedule.whole_points and not schedule.all_or_nothing else low):
        raise InputError(f"reward_threshold: {threshold:g} makes every payoff a reward.")
    if threshold > high:
        raise InputError(
            f"reward_threshold: {threshold:g} makes neither of this design's payoffs, {low:g} and "
            f"{high:g}, a reward."
        )
    return threshold


def are_numbers(table: Mapping[str, Any]) -> bool:
    """Whether these keys of [ccm] state agents by their numbers, with no formula or prior."""
    known = (
        isinstance(table, Mapping) and table.keys() - {"timing"} <= Parameters.model_fields.keys()
    )
    return known and not any(isinstance(table.get(name), str) for name in VARIABLE)


def numbers_of(table: Mapping[str, Any]) -> Parameters:
    """`timing` bears only on a fit."""
    return Parameters.parse({key: each for key, each in table.items() if key != "timing"}, "CCM")
