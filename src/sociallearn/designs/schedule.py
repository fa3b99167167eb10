"""What a design comes to once its random parts are drawn: the thing that gets played."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from sociallearn.support.arrays import Bools, Floats, Ints

NO_CHOICE = -1
FEEDBACK = ("none", "chosen", "full")
NO_FEEDBACK, CHOSEN_FEEDBACK, FULL_FEEDBACK = range(3)
# The fields that differ between sessions, which are their first axis.
BY_SESSION = (
    *("best", "mean", "sd", "hard", "deviations", "chances", "offered"),
    *("scripted_choice", "scripted_payoff", "covariates"),
)
# The fields that have a row for each trial: first, or else after the sessions.
_BY_TRIAL = (
    *("phase", "region", "group", "experience", "neighbours", "choice_shown", "holder", "ties"),
    *("scripted_attributes", "offered", "scripted_choice", "scripted_payoff", "covariates"),
)


@dataclass(frozen=True, eq=False)
class Schedule:
    """Sessions of one design. Indices count from 0, and a member is a place at the table.

    A phase that ends at a criterion is laid out at its cap; players skip what is left of it.
    """

    options: tuple[str, ...]
    phase: Ints  # (trials,)
    fresh: Bools  # (phases,): the options are new, so learning starts again
    feedback: Ints  # (phases,): an index into FEEDBACK
    criterion: Floats  # (phases,): the share correct that ends the phase early, or NaN
    criterion_window: Ints  # (phases,)

    region: Ints  # (trials, members): whose payoffs apply
    group: Ints  # (trials, members): who plays together
    experience: Ints  # (trials, members): 1 on the first trial in a region
    neighbours: Ints  # (trials, members, boxes): the member in each box, or -1
    choice_shown: Bools  # (trials, members, boxes): False where the choice is withheld
    hide_payoffs: Bools  # (phases,): others' payoffs are withheld, whatever `shows` says
    look_at_choice: float  # the chance that a simulated player opens such a box
    look_at_experience: float  # the same, given that it opened that member's choice box

    best: Ints  # (sessions, periods, regions): of the options on offer
    mean: Floats  # (sessions, periods, regions, options); a probability if all_or_nothing
    sd: Floats  # (sessions, phases, options)
    hard: Bools  # (sessions, phases)
    all_or_nothing: bool
    by_trial: bool = False  # a period is a trial, not a phase
    rewards: tuple[float, float] = (1.0, 0.0)  # what a success pays, and a failure
    whole_points: bool = True  # graded payoffs are rounded, and drawn again if negative
    decimals: int | None = None  # or else rounded to these
    deviations: Floats | None = None  # (sessions, phases, options, outcomes): of lotteries
    chances: Floats | None = None
    offered: Bools | None = None  # (sessions, trials, options)

    criterion_by_individual: bool = False  # a group goes on once each member has met it
    holder: Ints | None = None  # (trials, members): with turnover, the individual in each place
    shows: tuple[str, ...] = ()  # what else comes with a choice that is looked at
    ties: Floats | None = None  # (trials, members, boxes)
    ties_are_chances: bool = True  # of looking at that box
    names_watched: bool = False  # its table must say who is in each box, as `group` does not
    counts_only: bool = False
    live: bool = False  # boxes hold those who chose earlier in the same trial
    # Scripted demonstrators have further boxes, which all members of a region see.
    scripted_choice: Ints | None = None  # (sessions, trials, regions, boxes), or NO_CHOICE
    scripted_payoff: Floats | None = None
    scripted_attributes: Mapping[str, Floats] = field(default_factory=dict)  # (trials, boxes)
    # Each (sessions, trials or 1, members or 1), of numbers or of labels.
    covariates: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    @property
    def shape(self) -> tuple[int, int, int]:
        """Sessions, trials and members."""
        return len(self.best), len(self.phase), self.region.shape[1]

    @property
    def boxes(self) -> int:
        """How many each member has: its neighbours', and then the scripted demonstrators'."""
        scripted = 0 if self.scripted_choice is None else self.scripted_choice.shape[3]
        return int(self.neighbours.shape[2] + scripted)

    @property
    def period(self) -> Ints:
        """(trials,): where in `best` and `mean` each trial is."""
        return np.arange(len(self.phase)) if self.by_trial else self.phase

    @property
    def state(self) -> Ints:
        """(trials, members): a number for each period and region."""
        return self.period[:, None] * self.best.shape[2] + self.region  # type: ignore[no-any-return]

    @property
    def individual(self) -> Ints:
        """(trials or 1, members): who is in each place, numbered within the session."""
        return np.arange(self.shape[2])[None] if self.holder is None else self.holder

    @property
    def starts(self) -> Bools:
        """(trials, members): a newcomer's first trial, and everyone's first with new options."""
        afresh = self.fresh[self.phase] & (np.diff(self.phase, prepend=-1) > 0)
        holder = np.broadcast_to(self.individual, self.region.shape)
        return np.asarray(afresh[:, None] | (np.diff(holder, axis=0, prepend=-1) != 0))

    def some(self, sessions: slice) -> Self:
        """Keep some of the sessions.

        Parameters
        ----------
        sessions : slice
            Which.

        Returns
        -------
        Schedule

        Examples
        --------
        >>> first = sl.designs.farming().schedule(5, rng).some(slice(1))
        """
        kept = {name: _each(getattr(self, name), lambda x: x[sessions]) for name in BY_SESSION}
        return replace(self, **kept)

    def until(self, trials: int) -> Self:
        """Keep the first trials, as of a game that was broken off.

        Parameters
        ----------
        trials : int
            How many.

        Returns
        -------
        Schedule

        Examples
        --------
        >>> half = sl.designs.farming().schedule(5, rng).until(50)
        """
        kept = {}
        for name in _BY_TRIAL:
            rows = np.s_[:, :trials] if name in BY_SESSION else np.s_[:trials]
            kept[name] = _each(getattr(self, name), lambda x, rows=rows: x[rows])  # type: ignore[misc]
        return replace(self, **kept)

    def to_json(self, session: int = 0) -> dict[str, Any]:
        """Write one session as plain lists. The fields in `BY_SESSION` lose their first axis.

        Parameters
        ----------
        session : int
            Which, from 0.

        Returns
        -------
        dict
            With None where a phase has no criterion.

        Examples
        --------
        >>> stored = sl.designs.farming().schedule(1, rng).to_json()
        """
        found = {}
        for name in (each.name for each in fields(self)):
            own = session if name in BY_SESSION else ...
            found[name] = _each(getattr(self, name), lambda x, own=own: np.asarray(x)[own].tolist())  # type: ignore[misc]
        return found | {"criterion": [None if np.isnan(x) else x for x in found["criterion"]]}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """Read what `to_json` wrote, or a schedule that an experiment stored in format 1.

        Parameters
        ----------
        stored : dict
            Keys that are no field of a schedule are passed over.

        Returns
        -------
        Schedule

        Examples
        --------
        >>> schedule = sl.designs.farming().schedule(1, rng)
        >>> same = sl.designs.Schedule.from_json(schedule.to_json())
        """
        phases = len(stored["criterion"])
        before = {"fresh": [True] + [False] * (phases - 1), "hide_payoffs": [False] * phases}
        stored = before | {"feedback": [CHOSEN_FEEDBACK] * phases} | dict(stored)
        values = {x.name: _each(stored[x.name], _array) for x in fields(cls) if x.name in stored}
        values |= {x: tuple(stored[x]) for x in ("options", "shows", "rewards") if x in stored}
        for name, kind in ("neighbours", np.int64), ("choice_shown", bool), ("criterion", float):
            values[name] = np.array(stored[name], dtype=kind)  # empty or null, they show no type
        by_option = phases, len(stored["options"])
        values["sd"] = np.broadcast_to(values["sd"].reshape(phases, -1), by_option)
        values |= {x: _each(values[x], lambda y: y[None]) for x in BY_SESSION if x in values}
        return cls(**values)


def _each(value: Any, change: Callable[[Any], Any]) -> Any:
    """Of a field that is an array, a table of them, or None."""
    if isinstance(value, Mapping):
        return {name: change(each) for name, each in value.items()}
    return None if value is None else change(value)


def _array(value: Any) -> Any:
    found = np.array(value) if isinstance(value, list) else value
    return found.astype(object) if np.asarray(found).dtype.kind == "U" else found
