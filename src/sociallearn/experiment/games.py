"""Stored games as the choice table: what each person had on the screen, looked at and chose."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sociallearn.designs import Schedule
from sociallearn.experiment.features import FULL_FEEDBACK, NO_FEEDBACK
from sociallearn.experiment.pool import design_of
from sociallearn.live import NO_CHOICE, Played, choice_table, join_tables, with_design

Game = Mapping[str, Any]
_OWN_BOXES = ("own_choice", "own_payoff", "own_experience")
_NAMES_SOMEONE = re.compile(r"individual|(seen_who|shown_who|watched)\d+")


def choices(games: list[Game]) -> pd.DataFrame:
    """It carries the design if every game was the whole of that design."""
    if not games:
        return pd.DataFrame(columns=["session", "individual", "trial", "choice", "payoff"])
    table = join_tables([_Rounds(game).table() for game in games], renumber=False)
    keys = games[0]["schedule"]["keys"]
    if table.empty or not all(
        game["is_whole"]
        and game["started_as"] in ("full", "bots")
        and game["schedule"]["keys"] == keys
        for game in games
    ):
        return table
    return with_design(table, design_of(games[0]["schedule"]))


class _Rounds:
    """One game. Its arrays are (trials, members), up to the last round that was finished."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._planned = Schedule.from_json(game["schedule"]).until(game["rounds"][-1][0])
        self._records = {
            (trial - 1, seat): record
            for trial, records in game["rounds"]
            for seat, record in enumerate(records)
            if record
        }
        self._choice = self._column("choice", NO_CHOICE)
        self._made = self._choice != NO_CHOICE
        self._has_criterion = not np.isnan(self._planned.criterion).all()
        self._has_row = np.full(self._choice.shape, not self._has_criterion)
        self._has_row[tuple(np.transpose(list(self._records)))] = True

    def table(self) -> pd.DataFrame:
        schedule, dwell = self._as_shown(), self._dwell()
        table = choice_table(schedule, self._played(dwell))
        table["session"] = self._game["session"]
        for name in filter(_NAMES_SOMEONE.fullmatch, table):
            shifted = table[name] + self._game["first_individual"] - 1
            table[name] = table[name].mask(table[name] > 0, shifted)
        added = self._who_was_there() | self._times(dwell)
        table = pd.concat([table.drop(columns=added, errors="ignore"), pd.DataFrame(added)], axis=1)
        return table[self._rows(self._made.any(axis=0))].reset_index(drop=True)

    def _column(self, name: str, absent: Any) -> NDArray[Any]:
        values = np.full(self._planned.shape[1:], absent)
        for cell, record in self._records.items():
            if record.get(name) is not None:
                values[cell] = record[name]
        return values

    def _rows(self, values: Any) -> Any:
        return np.broadcast_to(values, self._has_row.shape)[self._has_row]

    def _counts(self, values: Any, missing: Any) -> Any:
        return pd.arrays.IntegerArray(self._rows(values).astype(np.int64), self._rows(missing))

    def _as_shown(self) -> Schedule:
        """With the boxes in their order on each screen, and none for a seat that had none."""
        planned = self._planned
        slot = np.full(planned.neighbours.shape, -1)
        for cell, record in self._records.items():
            slots = record["screen"]["slots"]
            slot[cell][: len(slots)] = slots

        def placed(values: NDArray[Any], empty: Any) -> NDArray[Any]:
            return np.where(slot >= 0, np.take_along_axis(values, slot, axis=2), empty)

        neighbours = placed(planned.neighbours, -1)
        if planned.live:  # these are read as names of people, who must have rows
            neighbours[~self._made.any(axis=0)[neighbours]] = -1
        is_as_planned = (np.sort(neighbours) == np.sort(planned.neighbours))[self._made].all()
        return replace(
            planned,
            neighbours=neighbours,
            choice_shown=placed(planned.choice_shown, False) & (neighbours >= 0),
            ties=None if planned.ties is None else placed(planned.ties, 0.0),
            names_watched=planned.names_watched or (planned.live and not is_as_planned),
        )

    def _dwell(self) -> dict[str, NDArray[np.int64]]:
        """The total ms for which each box was open."""
        places = range(1, self._planned.boxes + 1) if self._has_boxes else ()
        others = [f"{kind}{place}" for place in places for kind in ("choice", "experience")]
        dwell = {box: np.zeros(self._choice.shape, np.int64) for box in [*others, *_OWN_BOXES]}
        for cell, record in self._records.items():
            for box, opened, closed, _ in record["visits"]:
                dwell[box][cell] += closed - opened
        return dwell

    @property
    def _has_boxes(self) -> bool:
        return not (self._planned.live or self._planned.counts_only)

    def _played(self, dwell: Mapping[str, NDArray[np.int64]]) -> Played:
        planned = self._planned

        def looked(kind: str) -> Any:
            boxes = [dwell[f"{kind}{place + 1}"] > 0 for place in range(planned.boxes)]
            return np.stack(boxes or [self._made], axis=2)[None]

        # What stands in plain view was seen by whoever went on to choose.
        in_view = np.array(True) if planned.live else self._made[None, :, :, None]
        return Played(
            self._choice[None],
            self._column("reward", np.nan)[None],
            looked("choice") if self._has_boxes else in_view,
            looked("experience") if self._has_boxes else in_view,
            bot=np.array(self._game["bots"]),
            skipped=~self._has_row[None] if self._has_criterion else None,
            order=self._order()[None] if planned.live else None,
            shown_payoffs=self._shown_payoffs()[None],
        )

    def _order(self) -> NDArray[np.int64]:
        """Those who chose in one interval did not see each other. It is 0 for a missed trial."""
        tick, group = self._column("tick", 0), self._planned.group
        earlier = (tick[:, None] < tick[..., None]) & (group[:, None] == group[..., None])
        return np.where(self._made, 1 + (earlier & self._made[:, None]).sum(axis=2), 0)

    def _shown_payoffs(self) -> NDArray[np.float64]:
        planned = self._planned
        feedback = planned.feedback[planned.phase, None, None]
        offered = True if planned.offered is None else planned.offered[0, :, None]
        chosen = self._choice[..., None] == np.arange(len(planned.options))
        every = self._made[..., None] & offered & (feedback == FULL_FEEDBACK)
        shown = every | (chosen & (feedback != NO_FEEDBACK))
        return np.where(shown, self._game["schedule"]["payoffs"][: len(shown)], np.nan)

    def _who_was_there(self) -> dict[str, Any]:
        present, group = self._column("present", False), self._planned.group
        together = present[:, None] & (group[:, None] == group[..., None])
        return {
            "pilot": self._rows(np.int8(self._game["pilot"])),
            "started_as": self._rows(np.array(self._game["started_as"], object)),
            "people_in_game": self._rows(present.sum(axis=1, keepdims=True)),
            "people_in_group": self._rows(together.sum(axis=2)),
        }

    def _times(self, dwell: Mapping[str, NDArray[np.int64]]) -> dict[str, Any]:
        is_bot, phase = np.array(self._game["bots"]), self._planned.phase
        columns = {f"dwell_{box}": self._counts(ms, is_bot) for box, ms in dwell.items()}
        columns["response_ms"] = self._counts(self._column("response_ms", 0), is_bot | ~self._made)
        if self._planned.live:
            columns["interval"] = self._counts(self._column("tick", 0), ~self._made)
        if self._has_criterion:  # as the game judged it, among those who were playing
            has_met = self._column("has_met", False)
            by_phase = [has_met[phase == each] for each in range(phase[-1] + 1)]
            trials = np.array([(each.argmax(axis=0) + 1) * each.any(axis=0) for each in by_phase])
            columns["trials_to_criterion"] = self._counts(trials[phase], trials[phase] == 0)
        return columns
