"""The keys that describe a task, and what they must agree in."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from sociallearn.designs.rounding import distortion
from sociallearn.support.errors import InputError, unknown
from sociallearn.support.settings import Settings

MOST_ROUNDS = 1_000_000
MOST_MEMBERS = 1000
MOST_BOXES = 50_000_000  # rounds × members × members of a group
NETWORKS = ("everyone", "ring", "star")
_READ_AS_MISSING = ("", "na", "nan")
_already_played = ContextVar("already_played", default=False)


def _listed(value: Any) -> Any:
    return [value] if np.isscalar(value) else value


Count = Annotated[int, Field(ge=1, le=MOST_ROUNDS)]
Chance = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(gt=0, lt=1)]
Points = Annotated[float, Field(ge=0, le=1e9)]
PointsByPhase = Annotated[tuple[Points, ...], BeforeValidator(_listed), Field(min_length=1)]
Mean = Annotated[float, Field(ge=-1e9, le=1e9)]
MeansByPhase = Annotated[tuple[Mean, ...], BeforeValidator(_listed), Field(min_length=1)]
GRADED = ("best_mean", "gap", "sd")


class Phase(Settings):
    """A stretch of rounds with the same best option."""

    rounds: Count
    criterion: Share | None = None
    window: Count = 50
    group_size: Count | None = None

    @model_validator(mode="after")
    def _check_window(self) -> Self:
        if self.criterion is not None and self.window > self.rounds:
            raise InputError(f"window: {self.window} is more than the {self.rounds} rounds.")
        return self


class DesignKeys(Settings):
    """A task. docs/designs.md describes each key."""

    version: Literal[1] = 1
    options: Annotated[tuple[str, ...], Field(min_length=2, max_length=100)]
    regions: Annotated[int, Field(ge=1, le=100)] = 1
    group_size: Count = 1
    alone: bool = False
    phases: Annotated[tuple[Phase, ...], Field(min_length=1)] | None = None
    rounds: Count = Field(default=None, validate_default=True)
    phase_rounds: Count | None = None
    best: tuple[Annotated[tuple[int, ...], Field(min_length=1)], ...] | None = None
    shuffle_options: bool = False
    best_mean: MeansByPhase | None = None
    gap: Annotated[float, Field(gt=0)] | None = None
    sd: PointsByPhase | None = None
    whole_points: bool = True
    reliability: tuple[Chance, Chance] | None = None
    migrate_every: Count | None = None
    first_migration: Count | None = None
    network: str | tuple[tuple[int, ...], ...] = "everyone"
    shows: tuple[Literal["payoff", "who"], ...] = ()
    look_at_choice: Chance = 1.0
    look_at_experience: Chance = 1.0

    @property
    def members(self) -> int:
        """The number of players in a session."""
        return 1 if self.alone else self.regions * self.group_size

    @property
    def all_phases(self) -> tuple[Phase, ...]:
        """The phases in order, whether listed or given by `phase_rounds`."""
        if self.phases:
            return self.phases
        length = self.phase_rounds or self.rounds
        whole, rest = divmod(self.rounds, length)
        return (Phase(rounds=length),) * whole + ((Phase(rounds=rest),) if rest else ())

    @property
    def distortion(self) -> str | None:
        """How whole points would make it pay other than it says. Such a design is refused."""
        if self.whole_points and self.best_mean and self.gap and self.sd:
            return distortion(self.best_mean, self.gap, self.sd)
        return None

    @field_validator("rounds", mode="before")
    @classmethod
    def _total_rounds(cls, rounds: Any, info: ValidationInfo) -> Any:
        if rounds is None and not info.data.get("phases"):
            raise InputError("give the number of rounds, or list [[phases]].")
        return sum(phase.rounds for phase in info.data["phases"]) if rounds is None else rounds

    @field_validator("options")
    @classmethod
    def _check_labels(cls, options: tuple[str, ...]) -> tuple[str, ...]:
        for label in options:
            if options.count(label) > 1:
                raise InputError(f"{label!r} is listed twice.")
            if label != label.strip() or "|" in label or label.casefold() in _READ_AS_MISSING:
                raise InputError(f"{label!r} would not be read back from a table as a label.")
        return options

    @field_validator("network", mode="wrap")
    @classmethod
    def _read_network(cls, network: Any, read: ValidatorFunctionWrapHandler) -> Any:
        if isinstance(network, str) and network not in NETWORKS:
            raise unknown("network", network, NETWORKS)
        try:
            return read(network)
        except ValidationError:
            raise InputError("give a name, or for each seat a list of seat numbers.") from None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for problems in _CHECKS:
            for problem in problems(self):
                raise InputError(problem)
        return self


@contextmanager
def already_played() -> Iterator[None]:
    """Within this block, a design is not refused because whole points distort its payoffs.

    It is for the stored design of a study that has been run, whose results must still open.

    Returns
    -------
    context manager

    Examples
    --------
    >>> with sl.live.already_played():
    ...     design = sl.designs.farming(gap=13)
    """
    token = _already_played.set(True)
    try:
        yield
    finally:
        _already_played.reset(token)


def _size_problems(design: DesignKeys) -> Iterator[str]:
    if design.alone and design.group_size > 1:
        yield f"group_size: {design.group_size} players cannot play with alone = true."
    if design.members > MOST_MEMBERS:
        yield f"group_size: regions × group_size may be at most {MOST_MEMBERS:,}."
    if design.rounds * design.members * design.group_size > MOST_BOXES:
        yield f"rounds × regions × group_size² may be at most {MOST_BOXES:,}."


def _phase_problems(design: DesignKeys) -> Iterator[str]:
    if not design.phases:
        return
    if design.phase_rounds:
        yield "phase_rounds: give either this or [[phases]], not both."
    if (total := sum(phase.rounds for phase in design.phases)) != design.rounds:
        yield f"rounds: {design.rounds} is not the {total} that the phases add up to."
    for number, phase in enumerate(design.phases, 1):
        if design.group_size % (phase.group_size or 1):
            yield (
                f"group_size: a group of {design.group_size} cannot be split into groups of "
                f"{phase.group_size} for phase {number}."
            )
        if phase.criterion is not None and design.migrate_every:
            yield f"criterion: phase {number} cannot end early in a design with migrate_every."


def _best_problems(design: DesignKeys) -> Iterator[str]:
    if design.best is None:
        return
    if len(design.best) != design.regions:
        yield f"best: needs a row for each of the {design.regions} regions, not {len(design.best)}."
    for number in (number for row in design.best for number in row):
        if not 1 <= number <= len(design.options):
            yield f"best: {number} is no option; they count from 1 to {len(design.options)}."


def _payoff_problems(design: DesignKeys) -> Iterator[str]:
    for key in GRADED:
        if design.reliability and getattr(design, key) is not None:
            yield f"{key}: is for graded payoffs, but reliability makes them all-or-nothing."
        if not design.reliability and getattr(design, key) is None:
            yield f"{key}: missing. Give best_mean, gap and sd, or else reliability."
    if design.reliability and design.reliability[0] < design.reliability[1]:
        yield "reliability: the best option's chance comes first, and cannot be the smaller."
    if design.reliability and not design.whole_points:
        yield "whole_points: is for graded payoffs, but reliability makes them all-or-nothing."
    if design.whole_points and design.best_mean and design.gap:
        remedy = "For plain normal payoffs, set whole_points = false."
        if design.gap > (lowest := min(design.best_mean)):
            yield f"gap: {design.gap:g} below a best_mean of {lowest:g} is negative. {remedy}"
        elif not _already_played.get() and design.distortion:
            yield f"{design.distortion} Use more points. {remedy}"


def _migration_problems(design: DesignKeys) -> Iterator[str]:
    if design.migrate_every and design.regions == 1:
        yield "migrate_every: there is nowhere to go with regions = 1."
    if design.first_migration and not design.migrate_every:
        yield "first_migration: needs migrate_every."


def _network_problems(design: DesignKeys) -> Iterator[str]:
    if isinstance(design.network, str):
        return
    size = design.group_size
    if len(design.network) != size:
        yield f"network: has {len(design.network)} rows, but group_size is {size}."
    for seat, seen in enumerate(design.network, 1):
        if len(set(seen)) < len(seen) or not all(1 <= s <= size and s != seat for s in seen):
            yield f"network: row {seat} must list other seats from 1 to {size}, each at most once."


_CHECKS = (
    _size_problems,
    _phase_problems,
    _best_problems,
    _payoff_problems,
    _migration_problems,
    _network_problems,
)
