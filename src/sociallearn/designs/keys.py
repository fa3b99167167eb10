"""The keys that describe a task."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from sociallearn.designs.parts import (
    LISTED,
    Chance,
    Count,
    Covariate,
    Demonstrators,
    Drift,
    Feedback,
    Label,
    Labels,
    Mean,
    Means,
    Offer,
    Payoff,
    Phase,
    Points,
    or_else,
)
from sociallearn.designs.rounding import distortion
from sociallearn.support.errors import InputError, blaming, unknown
from sociallearn.support.settings import Settings

NETWORKS = ("everyone", "ring", "star")
GRADED = ("best_mean", "gap", "sd")
_A_NETWORK = or_else("give a name, a table's file, or for each seat a list of seat numbers.")
_READ_AS_MISSING = ("", "na", "nan")


def names_a_table(value: Any) -> bool:
    """Whether it is a file or a DataFrame, rather than a name or a list."""
    return bool(Path(value).suffix) if isinstance(value, str | Path) else hasattr(value, "columns")


def _with_tables(keys: Any, options: Any) -> Any:
    """A copy in which the numbers of any tables stand in for them."""
    if not isinstance(keys, Mapping):
        return keys
    has_network = names_a_table(keys.get("network"))
    has_payoffs = keys.get("payoff_file") is not None
    if has_network or has_payoffs:
        from sociallearn.designs import tables  # the readers are slow to import

        with blaming("network"):
            keys = tables.with_network(keys) if has_network else keys
        with blaming("payoff_file"):
            keys = tables.with_payoffs(keys, options) if has_payoffs else keys
    return dict(keys)


class DesignKeys(Settings):
    """A task. docs/designs.md describes each key."""

    version: Literal[1] = 1
    options: Annotated[tuple[Label, ...], Field(min_length=2, max_length=100)]
    regions: Annotated[int, Field(ge=1, le=100)] = 1
    group_size: Count = 1
    alone: bool = False
    phases: Annotated[tuple[Phase, ...], Field(min_length=1)] | None = None
    rounds: Count = Field(default=None, validate_default=True)
    phase_rounds: Count | None = None
    best: tuple[Annotated[tuple[int, ...], Field(min_length=1)], ...] | None = None
    shuffle_options: bool = False
    best_mean: Means | None = None
    gap: Annotated[float, Field(gt=0)] | None = None
    sd: Annotated[tuple[Points, ...], LISTED, Field(min_length=1)] | None = None
    whole_points: bool = True
    reliability: tuple[Chance, Chance] | None = None
    rewards: tuple[Mean, Mean] = (1.0, 0.0)
    payoffs: dict[Label, Payoff] | None = None
    payoff_file: None = None  # once it is read, its numbers are in `payoffs`
    decimals: Annotated[int, Field(ge=0, le=9)] | None = None
    drift: Drift | None = None
    fresh: bool = False
    offered: Offer | None = None
    feedback: Feedback = "chosen"
    criterion_by: Literal["session", "individual"] = "session"
    migrate_every: Count | None = None
    first_migration: Count | None = None
    turnover_every: Count | None = None
    network: Annotated[str | tuple[tuple[int, ...], ...], _A_NETWORK] = "everyone"
    ties: tuple[tuple[Points, ...], ...] | None = None
    ties_are: Literal["chances", "attributes"] = "chances"
    visible: Literal["choices", "counts"] = "choices"
    timing: Literal["previous", "live"] = "previous"
    shows: Annotated[tuple[str, ...], LISTED] = ()
    hide_payoffs: bool = False
    look_at_choice: Chance = 1.0
    look_at_experience: Chance = 1.0
    demonstrators: Demonstrators = ()
    types: Labels | None = None
    initial_attractions: tuple[tuple[Mean, ...], ...] | None = None
    covariates: dict[str, Covariate] = Field(default_factory=dict)
    conditions: dict[str, dict[Label, dict[str, Any]]] = Field(default_factory=dict)
    counterbalance: bool = False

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

    def by_phase(self, key: str) -> list[Any]:
        """Give the value that a key has in each phase: the phase's own, or else the design's.

        Parameters
        ----------
        key : str
            One that both a design and a phase have, such as "feedback".

        Returns
        -------
        list

        Examples
        --------
        >>> sizes = sl.designs.reversal(reversal_group_size=1).by_phase("group_size")
        """
        own = (getattr(phase, key) for phase in self.all_phases)
        return [getattr(self, key) if each is None else each for each in own]

    @model_validator(mode="before")
    @classmethod
    def _read_tables(cls, keys: Any) -> Any:
        if not isinstance(keys, Mapping):
            return keys
        found = _with_tables(keys, keys.get("options", ()))
        if isinstance(conditions := keys.get("conditions"), Mapping):
            found["conditions"] = {
                name: {level: _with_tables(x, keys.get("options", ())) for level, x in each.items()}
                if isinstance(each, Mapping)
                else each
                for name, each in conditions.items()
            }
        return found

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

    @field_validator("network")
    @classmethod
    def _check_network(cls, network: Any) -> Any:
        if isinstance(network, str) and network not in NETWORKS:
            raise unknown("network", network, NETWORKS)
        return network
