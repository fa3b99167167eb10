"""A task, which can be changed and laid out as a schedule."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from sociallearn.designs.conditions import combinations, showing_alike
from sociallearn.designs.consistency import refuse_contradictions
from sociallearn.designs.keys import GRADED, DesignKeys
from sociallearn.designs.layout import lay_out, names_watched
from sociallearn.designs.parts import Phase
from sociallearn.designs.schedule import Schedule
from sociallearn.support.errors import InputError, blaming, unknown
from sociallearn.support.signatures import keywords_of

# Setting a key through `replace` clears those that say the same thing another way.
_BY_OPTION = ("payoffs", "decimals")
_AGAINST_REST = (*GRADED, "whole_points", "reliability", "best")
_RIVALS = {
    "phases": ("rounds", "phase_rounds"),
    "phase_rounds": ("phases",),
    "reliability": (*GRADED, "whole_points", *_BY_OPTION),
    "best_mean": ("reliability", "rewards", *_BY_OPTION),
    "payoffs": _AGAINST_REST,
    "payoff_file": (*_AGAINST_REST, "payoffs"),
    "network": ("ties",),
}


class Design(DesignKeys):
    """A task: its options, payoffs, phases and groups. The manual's page on designs has the
    details.

    Parameters
    ----------
    options : list of str
        Their labels.
    regions, group_size, alone
        Each region holds one group. With `alone`, a session is one player.
    rounds, phase_rounds, phases
        The rounds of a session and of each phase, or else a list of phases.
    best, shuffle_options
        The best option in each region and phase, and whether each session numbers options afresh.
    best_mean, gap, sd, whole_points
        Graded payoffs: the best option's mean, how much less the others pay, their SD, and whether
        they are rounded.
    reliability : (float, float)
        All-or-nothing payoffs instead: the chance of a 1 for the best option, and for any other.
    payoffs, payoff_file
        Or else a distribution for each option, whose numbers may come from a table's columns.
    rewards, decimals, drift
        What a success and a failure pay, how payoffs are rounded, and how their means wander.
    fresh, offered, feedback
        Whether each phase has new options, which are on offer, and which payoffs one is shown.
    criterion_by : str
        Whether a phase's criterion is met by the "session" or by each "individual".
    migrate_every, first_migration, turnover_every : int
        The rounds between migrations, before the first, and between replacements by newcomers.
    network, ties, ties_are
        Who sees whom in a group, with what weight, and what a weight does.
    visible, timing, shows, hide_payoffs
        Whether single choices or only counts are seen, of which trial, and what comes with them.
    demonstrators : list of dict
        Those whose choices follow a script.
    types, initial_attractions, covariates
        The type of agent and the attractions in each seat, and what is drawn for individuals.
    conditions, counterbalance
        What differs between sessions: some keys, or the order of the phases.
    look_at_choice, look_at_experience : float
        The chance that a simulated agent opens such a box.
    version : int
        Of the format of design files.

    Examples
    --------
    >>> design = sl.designs.Design(options=["a", "b"], rounds=60, reliability=(0.8, 0.2))
    """

    @model_validator(mode="after")
    def _check(self) -> Self:
        refuse_contradictions(self)
        self.variants  # noqa: B018  # each is checked as it is made
        return self

    def __hash__(self) -> int:
        return hash((self.options, self.rounds, self.members))

    @property
    def variants(self) -> tuple[Self, ...]:
        """A plain design for each combination of conditions between sessions; else, only itself."""
        return self._variants if self.conditions or self.counterbalance else (self,)

    @cached_property
    def _variants(self) -> tuple[Self, ...]:
        plain, found = self.replace(conditions={}, counterbalance=False), []
        for levels, changes, first in combinations(self):
            labels = {name: {"levels": [x], "by": "session"} for name, x in levels.items()}
            with blaming(f"conditions: {', '.join(levels.values())}"):
                variant = plain.replace(**changes, covariates=labels | plain.covariates)
                phases = variant.all_phases
                rotated = {"phases": [*phases[first:], *phases[:first]]} if first else {}
                found.append(variant.replace(**rotated))
        alike = zip(found, showing_alike([*found]), strict=True)
        return tuple(each.replace(**changes) for each, changes in alike)

    @keywords_of(DesignKeys)
    def replace(self, **changes: Any) -> Self:
        """Copy the design with some keys changed.

        Parameters
        ----------
        options, regions, rounds, ...
            Any keys of a `Design`. `rounds` stretches listed phases evenly. Dots reach into a
            table or a list, which counts from 1, as in `**{"drift.sd": 2, "phases.2.rounds": 9}`.

        Returns
        -------
        Design

        Examples
        --------
        >>> shorter = sl.designs.farming().replace(rounds=50)
        """
        table = self.model_dump(mode="json", exclude_none=True)
        for key in [key for key in changes if "." in key]:
            _set(table, key.split("."), changes.pop(key), key)
            if key.startswith("phases."):
                table.pop("rounds", None)
        for key in changes:
            for rival in _RIVALS.get(key, ()) if changes[key] is not None else ():
                table.pop(rival, None)
        if "rounds" in changes and "phases" in table and "phases" not in changes:
            rounds = Phase.parse({"rounds": changes["rounds"]}).rounds
            table["phases"] = _stretched(table["phases"], rounds)
        return self.parse(table | changes, "design")

    def schedule(self, sessions: int, rng: np.random.Generator) -> Schedule:
        """Draw the random parts of some sessions.

        Parameters
        ----------
        sessions : int
            How many.
        rng : numpy.random.Generator
            The source of chance.

        Returns
        -------
        Schedule

        Examples
        --------
        >>> schedule = sl.designs.farming().schedule(5, rng)
        """
        if len(self.variants) > 1:
            raise InputError(
                "This design differs between sessions, so it has no one schedule. Take one of its "
                "`variants`."
            )
        return self.schedules(sessions, rng)[0]

    def schedules(self, sessions: int, rng: np.random.Generator) -> list[Schedule]:
        """Share some sessions equally among the `variants`, and draw their random parts.

        Parameters
        ----------
        sessions : int
            How many in all. Those left over go to the first variants.
        rng : numpy.random.Generator
            The source of chance.

        Returns
        -------
        list of Schedule
            One for each variant that has a session.

        Examples
        --------
        >>> schedules = sl.designs.imitation().schedules(24, rng)
        """
        named = any(map(names_watched, self.variants))  # in all or none: the tables are joined
        shared = self._shared(sessions)
        return [replace(lay_out(each, count, rng), names_watched=named) for each, count in shared]

    def size(self, sessions: int) -> tuple[int, int]:
        """Count the individuals in some sessions, and the most choices that they can make.

        Parameters
        ----------
        sessions : int
            How many.

        Returns
        -------
        individuals, choices : int

        Examples
        --------
        >>> individuals, choices = sl.designs.farming().size(25)
        """
        individuals = choices = 0
        for each, count in self._shared(sessions):
            replacements = (each.rounds - 1) // (each.turnover_every or each.rounds)
            individuals += count * (each.members + replacements * each.members // each.group_size)
            choices += count * each.members * each.rounds
        return individuals, choices

    def _shared(self, sessions: int) -> list[tuple[Self, int]]:
        if not isinstance(sessions, int | np.integer) or sessions < 1:
            raise InputError(f"sessions must be a whole number, 1 or more, not {sessions!r}.")
        each, over = divmod(int(sessions), len(self.variants))
        return [(x, each + (n < over)) for n, x in enumerate(self.variants[:sessions])]


def _set(table: Any, path: list[str], value: Any, key: str) -> None:
    """A table that is not there yet is begun. Its keys are checked with the whole design's."""
    place, *inner = path
    if isinstance(table, list):
        if place not in (numbers := [str(n + 1) for n in range(len(table))]):
            raise unknown("entry", place, numbers, key)
        place = int(place) - 1  # type: ignore[assignment]
    elif not isinstance(table, dict):
        raise InputError(f"{key}: what stands before {place!r} is no table or list.")
    elif inner:
        table.setdefault(place, {})
    if inner:
        _set(table[place], inner, value, key)
    else:
        table[place] = value


def _stretched(phases: Sequence[dict[str, Any]], rounds: int) -> list[dict[str, Any]]:
    if rounds < len(phases):
        raise InputError(f"design: rounds: {rounds} is too few for {len(phases)} phases.")
    ends = np.cumsum([phase["rounds"] for phase in phases])
    lengths = np.diff(np.rint(ends * rounds / ends[-1]), prepend=0)
    return [phase | {"rounds": int(n)} for phase, n in zip(phases, lengths, strict=True)]
