"""A real study, ready to be played again."""

from collections.abc import Iterator, Mapping
from copy import copy
from typing import Any, Self

import numpy as np
from pydantic import StrictBool

from sociallearn.data.choices import Choices
from sociallearn.data.expressions import evaluate
from sociallearn.data.spec import Names
from sociallearn.designs.parts import Label
from sociallearn.designs.replay.payoffs import PayoffSource, StatedPayoff, payoff_source
from sociallearn.designs.replay.rebuilding import Rebuilder, with_cue_values
from sociallearn.designs.replay.sessions import resampled, session_of
from sociallearn.designs.replay.sources import depths, with_sources
from sociallearn.support.arrays import Bools, Ints
from sociallearn.support.errors import InputError, blaming
from sociallearn.support.settings import Settings


class ReplayKeys(Settings):
    payoffs: dict[Label, StatedPayoff] | None = None
    payoffs_by: Names | None = None
    forced: StrictBool | str = False


class Replay:
    """A real study as a design: who acted when, who watched whom, and every covariate.

    Attributes
    ----------
    data : Choices
        The study.
    sessions : int
        How many it has: groups, or else individuals, who never saw each other.
    notes : list of str
        Where the payoffs come from, and what stays as it was.
    """

    def __init__(
        self, data: Choices, keys: Mapping[str, Any] | None = None, fit: Any = None
    ) -> None:
        self.fit = fit  # whose agents play unless others are given
        self.keys = ReplayKeys.parse(keys or {}, "replay")
        if self.keys.payoffs is not None and self.keys.payoffs_by is not None:
            raise InputError("replay: give payoffs or payoffs_by, not both.")
        self.data = with_cue_values(with_sources(data))
        self.depth, self.rebuilder = depths(self.data), Rebuilder(self.data)
        self.sessions = int(session_of(self.data).max()) + 1
        self.forced = ~data.fitted | ~data.made | self._asked()
        self.payoffs: PayoffSource = payoff_source(
            self.data, self.depth, self.keys.payoffs, self.keys.payoffs_by
        )

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent the agents, and have no use for the fit."""
        return vars(self) | {"fit": None}

    def __repr__(self) -> str:
        head = (
            f"<Replay of {len(self.data):,} trials of {len(self.data.individuals):,} individuals>"
        )
        return "\n".join([head, *self.notes])

    @property
    def options(self) -> tuple[str, ...]:
        return self.data.options

    @property
    def rebuilds_what_was_seen(self) -> bool:
        """Whether any agent sees the new choice of another."""
        seen = self.data.demonstrations
        return bool(seen and seen.source is not None and (seen.source >= 0).any())

    @property
    def notes(self) -> list[str]:
        return [*self._seen_notes(), self.payoffs.note, *self._forced_notes()]

    def size(self, sessions: int | None = None) -> tuple[int, int]:
        """Individuals and trials. With other than its own number of sessions, they are averages."""
        share = (sessions or self.sessions) / self.sessions
        return round(share * len(self.data.individuals)), round(share * len(self.data))

    def resized(self, sessions: int, rng: np.random.Generator) -> tuple[Self, Ints]:
        """With that many sessions, and the rows of the study that its own repeat."""
        if sessions == self.sessions:
            return self, np.arange(len(self.data))
        other, (data, rows) = copy(self), resampled(self.data, sessions, rng)
        other.data, other.rebuilder, other.sessions = data, Rebuilder(data), sessions
        other.depth, other.forced = self.depth[rows], self.forced[rows]
        return other, rows

    def _asked(self) -> Bools | bool:
        if isinstance(rule := self.keys.forced, bool):
            return rule
        with blaming("forced"):
            values = evaluate(rule, self.data.table)
            if not values.isin([0, 1]).all():
                raise InputError(f"{rule!r} must be true or false on each row, as trial <= 5 is.")
        return np.asarray(values == 1)

    def _seen_notes(self) -> Iterator[str]:
        data, seen = self.data, self.data.demonstrations
        if data.counts is None or not (data.counts.any() or data.companions):
            return
        if not self.rebuilds_what_was_seen:
            yield (
                f"What was seen of others stays as it was, since {self._why_it_stays()}. The "
                "agents therefore do not influence each other."
            )
            return
        assert seen is not None and seen.source is not None
        yield "What was seen of others is rebuilt from the agents' own choices."
        if outside := int((seen.source < 0).sum()):
            yield (
                f"{outside:,} of the {len(seen.source):,} choices seen stay as they were, since "
                "those who made them were not fitted."
            )
        if ready := [name for name in data.cues if name not in seen.cues]:
            yield f"Ready-made cues stay as they were: {', '.join(ready)}."

    def _why_it_stays(self) -> str:
        layout, seen = self.data.description["layout"], self.data.demonstrations
        if layout == "counts":
            return "the data have only ready-made counts"
        if layout == "observed" or (seen and seen.source is not None):
            return "the demonstrators are not among the fitted individuals"
        if layout == "neighbours":
            return "the data do not show which individual each neighbour was"
        return (
            "single sightings were not kept with these data (to keep them, fit the data again "
            'with "who" in attributes)'
        )

    def _forced_notes(self) -> Iterator[str]:
        if count := int((self.forced & self.data.made).sum()):
            why = "are forced" if self.keys.forced else "were not fitted"
            yield f"{count:,} choices that {why} stay as they were, with their payoffs."
