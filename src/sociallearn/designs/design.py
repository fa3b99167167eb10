"""A task, which can be changed and laid out as a schedule."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from sociallearn.designs.keys import GRADED, DesignKeys, Phase
from sociallearn.designs.layout import lay_out
from sociallearn.designs.schedule import Schedule
from sociallearn.support.errors import InputError
from sociallearn.support.signatures import keywords_of

# Setting a key through `replace` clears those that say the same thing another way.
_RIVALS = {
    "phases": ("rounds", "phase_rounds"),
    "phase_rounds": ("phases",),
    "reliability": (*GRADED, "whole_points"),
    "best_mean": ("reliability",),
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
    migrate_every, first_migration : int
        The rounds between migrations, and before the first.
    network, shows
        Who sees whom in a group, and whether their "payoff" or "who" they are is shown too.
    look_at_choice, look_at_experience : float
        The chance that a simulated agent opens such a box.
    version : int
        Of the format of design files.

    Examples
    --------
    >>> design = sl.designs.Design(options=["a", "b"], rounds=60, reliability=(0.8, 0.2))
    """

    @keywords_of(DesignKeys)
    def replace(self, **changes: Any) -> Self:
        """Copy the design with some keys changed.

        Parameters
        ----------
        options, regions, rounds, ...
            Any keys of a `Design`. `rounds` stretches listed phases evenly.

        Returns
        -------
        Design

        Examples
        --------
        >>> shorter = sl.designs.farming().replace(rounds=50)
        """
        table = self.model_dump(exclude_none=True)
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
        if not isinstance(sessions, int | np.integer) or sessions < 1:
            raise InputError(f"sessions must be a whole number, 1 or more, not {sessions!r}.")
        return lay_out(self, int(sessions), rng)


def _stretched(phases: Sequence[dict[str, Any]], rounds: int) -> list[dict[str, Any]]:
    if rounds < len(phases):
        raise InputError(f"design: rounds: {rounds} is too few for {len(phases)} phases.")
    ends = np.cumsum([phase["rounds"] for phase in phases])
    lengths = np.diff(np.rint(ends * rounds / ends[-1]), prepend=0)
    return [phase | {"rounds": int(n)} for phase, n in zip(phases, lengths, strict=True)]
