"""The [ccm] table as a model that can be fitted."""

from collections.abc import Mapping, Sequence
from typing import Literal, Self

import numpy as np
from pydantic import Field, StrictBool

from sociallearn.data import limits
from sociallearn.data.choices import WHO, Choices
from sociallearn.models.ccm.parameters import (
    EXPLORATION,
    NONSOCIAL_RATE,
    SCALE,
    SOCIAL_RATE,
    UNREWARDED,
    VARIABLE,
    Dummies,
    Parameters,
    Response,
)
from sociallearn.models.companions import holds_ranks
from sociallearn.models.family import Family, Table
from sociallearn.regression.parameters import Parameter
from sociallearn.support.arrays import Floats
from sociallearn.support.citations import GILDEA_2025, RESCORLA_1972, cited
from sociallearn.support.errors import InputError, unknown

Timing = Literal["ticks", "order"]

_TICK_COLUMNS = ("tick", "ticks")
_RESPONSES = {
    "saturating": "exploration + (1 − exploration)·u/(u + scale)",
    "linear": "min(exploration + scale·u, 1)",
}


class CueRules(Family):
    """docs/ccm.md describes each key."""

    table = "ccm"

    response: Response = "saturating"
    asymptote: float = Field(1.0, gt=0)
    fixed_dummies: Dummies = 0
    random_dummies: Dummies = 0
    reward_threshold: float | None = None
    timing: Timing | None = None
    # True makes it a parameter. Otherwise it is half the rate after a reward.
    nonsocial_rate_unrewarded: StrictBool = False
    social_rate_unrewarded: StrictBool = False

    @classmethod
    def separated(cls, table: Table, formulas: Table) -> tuple[Table, Table]:
        for key in sorted(table.keys() - {*VARIABLE, *cls.model_fields}):
            raise unknown("key", key, [*VARIABLE, *cls.model_fields], cls.table)
        table = {key: value for key, value in table.items() if value is not None}
        moved = {
            name: table.pop(name)
            for name in VARIABLE
            if not isinstance(table.get(name, True), bool)
        }
        for name in moved.keys() & formulas.keys():
            raise InputError(f"{name} is given twice, in [ccm] and in [formulas].")
        formulas = formulas | moved
        numbers = {k: v for k, v in formulas.items() if k in VARIABLE and not isinstance(v, str)}
        for name, value in Parameters.parse(numbers, "ccm").model_dump(include={*numbers}).items():
            if isinstance(value, tuple):
                raise InputError(
                    f"{name}: a value for each agent can only be simulated, and without formulas. "
                    'To let individuals differ, give a formula such as "1 + (1 | individual)".'
                )
        return table | {each.name: True for each in UNREWARDED if each.name in formulas}, formulas

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        unrewarded = (each for each in UNREWARDED if getattr(self, each.name))
        return NONSOCIAL_RATE, SOCIAL_RATE, *unrewarded, EXPLORATION, SCALE

    @property
    def social_parameters(self) -> list[str]:
        return [each.name for each in self.parameters if each.name.startswith(SOCIAL_RATE.name)]

    @property
    def needs(self) -> list[str]:
        return [WHO]

    @property
    def needs_order(self) -> bool:
        return True

    @property
    def defaults(self) -> Mapping[str, str | float]:
        """Exploration sets the pace of the race, which ticks show and the order hardly does."""
        paper = Parameters()
        exploration = "1" if self.timing == "ticks" else float(np.mean(paper.exploration))
        return {EXPLORATION.name: exploration, SCALE.name: float(np.mean(paper.scale))}

    @property
    def of_choices(self) -> Self:
        return self.model_copy(update={"timing": "order"}) if self.timing == "ticks" else self

    def asocial(self, option_biases: bool) -> Table:
        table = self.model_dump(exclude_unset=True, exclude={"social_rate_unrewarded"})
        return table | {SOCIAL_RATE.name: 0.0}

    def meeting(self, options: Sequence[str], sees_others: bool) -> Table:
        return {} if sees_others else {SOCIAL_RATE.name: 0.0}

    def meeting_data(self, data: Choices) -> Table:
        if objection := self._objection(data):
            raise InputError(f"The CCM cannot be fitted: {objection}")
        column = data.description.get("data", {}).get("within_trial", "")
        timing = self.timing or ("ticks" if column.casefold() in _TICK_COLUMNS else "order")
        if timing == "ticks":
            _refuse_other_than_ticks(data, column)
        settled = {"timing": timing, "reward_threshold": self.threshold_in(data)}
        return self.meeting(data.options, _has_company(data)) | settled

    def _objection(self, data: Choices) -> str:
        if len(data.options) != 2:
            return (
                f"its likelihood is for two options, and these data have {len(data.options)}. "
                "With more, an agent rejects options unseen. It can still be simulated."
            )
        if data.offered is not None and not data.offered[data.scored].all():
            return "both options must be on offer. Leave forced trials out with fit_only."
        if self.random_dummies:
            return "random_dummies are placed unseen, so they can only be simulated."
        if data.tick is None and _has_company(data):
            return (
                "it needs the order in which a group chose within each trial. Name that column in "
                'the [data] table or in sl.read, as in within_trial = "tick".'
            )
        if data.companions is None and _has_company(data):
            return f"it reads at most {limits.COMPANIONS:,} choices of others within trials."
        if not (_payoffs(data) >= self.threshold_in(data)).any():
            return "no payoff counts as a reward, so it would learn nothing."
        return ""

    def threshold_in(self, data: Choices) -> float:
        """Unless it is stated, the larger of two payoffs is the reward, as is a single gain."""
        if self.reward_threshold is not None:
            return self.reward_threshold
        if len(payoffs := _payoffs(data)) > 2:
            raise InputError(
                "The CCM needs all-or-nothing rewards, and these payoffs are graded. Give the "
                "smallest payoff that counts as a reward in reward_threshold."
            )
        return float(payoffs.max()) if len(payoffs) == 2 or (payoffs > 0).any() else 1.0

    @property
    def equations(self) -> list[str]:
        cues = f"{1 + self.fixed_dummies}·" * bool(self.fixed_dummies)
        halved = [each.name for each in UNREWARDED if not getattr(self, each.name)]
        likelihood = {
            "ticks": ["likelihood = go[chosen] on the last tick, times 1 − Σ go on each before it"],
            "order": ["likelihood = go[chosen] / Σ go, on the tick of the choice"],
        }
        return [
            f"S[k] = {cues}V[k] + Σ W[other], over the others who reached k on an earlier tick",
            f"fires[k] = {_RESPONSES[self.response]}, with u = max(S[k], 0)/{self.asymptote:g}",
            "go[k] = fires[k]·(1 − fires[the other option]), on each tick",
            *likelihood.get(self.timing or "", []),
            *[f"rewarded: a payoff of {self.reward_threshold or 0:g} or more"]
            * (self.reward_threshold is not None),
            f"error = {self.asymptote:g}·[rewarded] − S[chosen], once everyone has chosen",
            "V[chosen] ← V[chosen] + nonsocial_rate·error",
            "W[other] ← W[other] + social_rate·error, for each other who chose the same",
            "after no reward the rates are nonsocial_rate_unrewarded and social_rate_unrewarded",
            *(f"{name} = {name.removesuffix('_unrewarded')}/2" for name in halved),
            "V and W start at 0",
        ]

    @property
    def account(self) -> list[str]:
        likelihood = {
            "ticks": [
                "The likelihood was that of each choice and of the tick on which it was made."
            ],
            "order": [
                "The likelihood was the partial one of each choice, given who had chosen before it."
            ],
        }
        return [
            cited(
                "Choices were modelled by a reconstruction of the Conspecific Cue Model, in which "
                f"options race to be chosen, with a {self.response} response function",
                [GILDEA_2025],
            ),
            cited(
                "Each option, and each other individual at it, was a cue whose strength was learnt "
                "from their common prediction error",
                [RESCORLA_1972],
            ),
            *likelihood.get(self.timing or "", []),
        ]

    @property
    def sources(self) -> list[str]:
        return [GILDEA_2025, RESCORLA_1972]


def _payoffs(data: Choices) -> Floats:
    """The different ones, in the file's units."""
    return np.unique(data.payoff[data.paid]) / data.payoff_scale


def _has_company(data: Choices) -> bool:
    if data.companions is not None:
        return bool(len(data.companions.choice))
    return data.counts is not None and bool(data.counts.any())


def _refuse_other_than_ticks(data: Choices, column: str) -> None:
    advice = 'To use only the order of the choices, set timing = "order".'
    if data.tick is None:
        raise InputError('timing = "ticks" needs their column, as in within_trial = "tick".')
    for row in np.flatnonzero(data.scored & ((data.tick < 1) | (data.tick % 1 != 0)))[:1]:
        raise InputError(
            f"Ticks are whole numbers that count from 1 in each trial, but {column} is "
            f"{data.tick[row]:g} in {data.place(row)}. {advice}"
        )
    if column.casefold() in ("order", "rank") or holds_ranks(data):
        raise InputError(f"{column} holds ranks, not the ticks that each choice took. {advice}")
