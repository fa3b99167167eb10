"""The tables within a design: payoffs, drift, demonstrators, covariates and phases."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from sociallearn.support.errors import InputError
from sociallearn.support.settings import Settings

MOST_ROUNDS = 1_000_000


def _listed(value: Any) -> Any:
    return [value] if np.isscalar(value) else value


def _label(value: Any) -> Any:
    return str(value) if isinstance(value, int) else value


def or_else(advice: str) -> WrapValidator:
    """For a key of several forms, whose error would otherwise speak only of the first."""

    def validate(value: Any, read: ValidatorFunctionWrapHandler) -> Any:
        try:
            return read(value)
        except ValidationError:
            raise InputError(advice) from None

    return WrapValidator(validate)


LISTED = BeforeValidator(_listed)
Count = Annotated[int, Field(ge=1, le=MOST_ROUNDS)]
Chance = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Points = Annotated[float, Field(ge=0, le=1e9)]
Mean = Annotated[float, Field(ge=-1e9, le=1e9)]
Means = Annotated[tuple[Mean, ...], LISTED, Field(min_length=1)]
Chances = Annotated[tuple[Chance, ...], LISTED, Field(min_length=1)]
Label = Annotated[str, BeforeValidator(_label)]
Labels = Annotated[tuple[Label, ...], Field(min_length=1)]
Feedback = Literal["chosen", "full", "none"]
Offer = Annotated[
    Annotated[int, Field(ge=1)] | Annotated[tuple[Labels, ...], Field(min_length=1)],
    or_else('give a number, or a list of sets such as [["a", "b"]].'),
]


def _one_of(settings: Settings, *keys: str) -> None:
    if sum(getattr(settings, key) is not None for key in keys) != 1:
        raise InputError(f"give exactly one of {', '.join(keys[:-1])} and {keys[-1]}.")


def _check_chances(chances: tuple[float, ...] | None, outcomes: Any, key: str) -> None:
    if chances is None:
        return
    if len(chances) != len(outcomes or ()):
        raise InputError(f"chances needs a number for each of the {key}.")
    if abs(sum(chances) - 1) > 0.011:
        raise InputError(f"the chances add up to {sum(chances):g}, not 1.")


def shares(chances: tuple[float, ...] | None, count: int) -> Any:
    """Chances that add up to exactly 1. Without any, they are equal."""
    return np.full(count, 1 / count) if chances is None else np.divide(chances, sum(chances))


class Payoff(Settings):
    """What one option pays. A `mean` or a `chance` is one number, or one for each round."""

    mean: Means | None = None
    chance: Chances | None = None
    values: Annotated[Means, Field(max_length=100)] | None = None
    chances: Chances | None = None
    sd: Points = 0.0

    @model_validator(mode="before")
    @classmethod
    def _sure_amount(cls, given: Any) -> Any:
        return given if isinstance(given, Mapping | cls) else {"mean": given}

    @model_validator(mode="after")
    def _check(self) -> Self:
        _one_of(self, "mean", "chance", "values")
        _check_chances(self.chances, self.values, "values")
        if self.chance and self.sd:
            raise InputError("sd does not apply to a chance. Give values, chances and sd.")
        return self


class Drift(Settings):
    """A random walk of each option's mean, or chance, about the one that is stated."""

    sd: Annotated[Points, Field(gt=0)]
    decay: Chance = 1.0
    bounds: tuple[Mean, Mean] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.bounds and self.bounds[0] >= self.bounds[1]:
            raise InputError("bounds: the lower one comes first.")
        return self


class Demonstrator(Settings):
    """One whose choices follow a script, and who learns nothing."""

    skill: Chance | None = None
    choices: Labels | None = None
    per_trial: Annotated[Chances, Field(min_length=2, max_length=21)] = (0.0, 1.0)
    attributes: dict[str, Mean] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _one_of(self, "skill", "choices")
        _check_chances(self.per_trial, self.per_trial, "numbers")
        return self


class Covariate(Settings):
    """Something about an individual that is settled before it plays."""

    mean: Mean | None = None
    sd: Points | None = None
    between: tuple[Mean, Mean] | None = None
    levels: Annotated[tuple[Mean, ...], Field(min_length=1)] | Labels | None = None
    chances: Chances | None = None
    by: Literal["individual", "seat", "group", "session"] = "individual"

    @model_validator(mode="before")
    @classmethod
    def _by_seat(cls, given: Any) -> Any:
        return given if isinstance(given, Mapping | cls) else {"levels": given, "by": "seat"}

    @model_validator(mode="after")
    def _check(self) -> Self:
        _one_of(self, "mean", "between", "levels")
        _check_chances(self.chances, self.levels, "levels")
        if (self.mean is None) != (self.sd is None):
            raise InputError("mean and sd go together.")
        if self.between and self.between[0] >= self.between[1]:
            raise InputError("between: the lower end comes first.")
        if self.by == "seat" and (self.chances or not self.levels):
            raise InputError("by seat, list each seat's value.")
        return self

    @property
    def is_number(self) -> bool:
        return not (self.levels and isinstance(self.levels[0], str))


Demonstrators = Annotated[tuple[Demonstrator, ...], Field(max_length=50)]


class Phase(Settings):
    """A stretch of rounds. What it leaves unsaid is as the whole design has it."""

    rounds: Count
    criterion: Share | None = None
    window: Count = 50
    group_size: Count | None = None
    fresh: bool | None = None
    payoffs: dict[Label, Payoff] | None = None
    offered: Offer | None = None
    feedback: Feedback | None = None
    hide_payoffs: bool | None = None
    demonstrators: Demonstrators | None = None
    conditions: dict[str, Label] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.criterion is not None and self.window > self.rounds:
            raise InputError(f"window: {self.window} is more than the {self.rounds} rounds.")
        return self
