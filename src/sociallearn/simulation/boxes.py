"""The columns of a choice table that say what each member was shown of others, and saw."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sociallearn.designs.schedule import NO_CHOICE, NO_FEEDBACK, Schedule
from sociallearn.simulation.played import Played, Rows
from sociallearn.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class _Box:
    """Arrays broadcast to (sessions, trials, members)."""

    choice: Ints  # as shown, or NO_CHOICE
    experience: Ints
    empty: Bools
    who: Floats  # the individual's number; a scripted demonstrator's is negative
    attributes: Mapping[str, Floats]


class Boxes:
    def __init__(self, schedule: Schedule, played: Played, times: Mapping[str, Any]) -> None:
        self._schedule, self._played, self._times = schedule, played, times
        self._trial = np.arange(schedule.shape[1])[:, None]

    def parts(self) -> list[Callable[[], dict[str, Any]]]:
        """Each makes some of the columns, and they can run side by side."""
        if self._schedule.counts_only:
            return [self._counts]
        return [partial(dict, self._columns(number)) for number in range(self._schedule.boxes)]

    def _columns(self, number: int) -> Iterator[tuple[str, Any]]:
        schedule, box = self._schedule, self._box(number)
        rows = Rows(schedule, self._played.skipped)
        seen = self._seen(box, number)
        read = self._look(self._played.looked_at_experience, number)
        level: Any = box.experience.astype(np.int16 if schedule.shape[1] < 2**15 else np.int32)
        yield f"shown_choice{number + 1}", rows.labels(box.choice)
        yield f"shown_experience{number + 1}", rows.counts(level, box.empty)
        yield f"seen_choice{number + 1}", rows.labels(seen)
        yield f"seen_experience{number + 1}", rows.counts(level.copy(), box.empty | ~read)
        for name, values in box.attributes.items():
            hidden = {"shown": box.choice < 0, "seen": seen < 0}
            if name == "payoff":
                withheld = schedule.hide_payoffs[schedule.phase, None]
                unread = ~self._look(self._played.looked_at_payoff, number)
                hidden = {
                    "shown": hidden["shown"] | withheld,
                    "seen": hidden["seen"] | withheld | unread,
                }
            for state, blank in hidden.items():
                yield f"{state}_{name}{number + 1}", rows.numbers(np.where(blank, np.nan, values))
        if schedule.names_watched:
            yield f"watched{number + 1}", rows.numbers(box.who)

    def _counts(self) -> dict[str, Any]:
        options, rows = self._schedule.options, Rows(self._schedule, self._played.skipped)
        shown, seen = np.zeros((2, len(options), *self._schedule.shape), np.int16)
        for number in range(self._schedule.boxes):
            box = self._box(number)
            for counts, choice in ((shown, box.choice), (seen, self._seen(box, number))):
                counts += choice == np.arange(len(options), dtype=np.int8)[:, None, None, None]
        return {
            f"{state}_count_{name}": rows.numbers(values)
            for state, counts in (("shown", shown), ("seen", seen))
            for name, values in zip(options, counts, strict=True)
        }

    def _seen(self, box: _Box, number: int) -> Ints:
        # NO_CHOICE has every bit set, so `|` blanks a code several times faster than np.where.
        looked = self._look(self._played.looked_at_choice, number)
        return box.choice | (looked.view(np.int8) - 1)

    def _look(self, looks: Bools | bool, number: int) -> Bools:
        looks = np.asarray(looks)
        return looks[..., min(number, looks.shape[-1] - 1)] if looks.ndim else looks

    def _box(self, number: int) -> _Box:
        scripted = number - self._schedule.neighbours.shape[2]
        return self._neighbour(number) if scripted < 0 else self._script(scripted)

    def _neighbour(self, number: int) -> _Box:
        schedule, members = self._schedule, self._schedule.shape[2]
        other = schedule.neighbours[:, :, number]
        now = self._trial * members + np.maximum(other, 0)
        then = now if schedule.live else np.maximum(now - members, 0)

        def theirs(values: NDArray[Any], cell: Ints) -> NDArray[Any]:
            whole = np.broadcast_to(values, (len(values), *other.shape))
            return whole.reshape(len(values), -1).take(cell, axis=1)

        choice = theirs(self._choices, then)
        choice |= schedule.choice_shown[:, :, number].view(np.int8) - 1
        if schedule.live and self._played.order is not None:
            choice |= (theirs(self._played.order, now) < self._played.order).view(np.int8) - 1
        empty = (other < 0) | ((self._trial == 0) & (not schedule.live))
        who = np.zeros(0)
        if "who" in schedule.shows or schedule.names_watched:
            who = np.where(other < 0, np.nan, theirs(self._times["individual"], now))
        attributes = {}
        for name in schedule.shows:
            if name in schedule.covariates:
                attributes[name] = theirs(schedule.covariates[name], now)
            elif name == "tie" and schedule.ties is not None:
                attributes[name] = schedule.ties[:, :, number]
            else:
                attributes[name] = who if name == "who" else theirs(self._payoffs, then)
        return _Box(choice, theirs(self._times["experience"], now), empty, who, attributes)

    def _script(self, number: int) -> _Box:
        schedule = self._schedule
        assert schedule.scripted_choice is not None and schedule.scripted_payoff is not None
        place = np.s_[:, self._trial, schedule.region, number]
        choice = schedule.scripted_choice[place].astype(np.int8)
        known = {name: each[:, [number]] for name, each in schedule.scripted_attributes.items()}
        known["payoff"] = schedule.scripted_payoff[place]
        empty, attributes = choice == NO_CHOICE, {name: known[name] for name in schedule.shows}
        who = np.where(empty, np.nan, known["who"])
        return _Box(choice, self._times["trial"], empty, who, attributes)

    @cached_property
    def _choices(self) -> Ints:
        return self._carried_over(self._played.choice.astype(np.int8, copy=False))

    @cached_property
    def _payoffs(self) -> Floats:
        """Others cannot see a payoff that was withheld from whoever earned it."""
        unpaid = self._schedule.feedback[self._schedule.phase, None] == NO_FEEDBACK
        return self._carried_over(np.where(unpaid, np.nan, self._played.payoff))

    def _carried_over(self, values: NDArray[Any]) -> NDArray[Any]:
        """Fill skipped trials with the last one played, which is what the next phase starts on."""
        if self._played.skipped is None:
            return values
        skipped = np.broadcast_to(self._played.skipped, values.shape)
        return np.take_along_axis(values, np.maximum.accumulate(~skipped * self._trial, 1), 1)
