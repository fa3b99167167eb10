"""Schedules as the JSON files that a project plays, and back again."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sociallearn import InputError
from sociallearn.designs import Design, Schedule
from sociallearn.live import BY_SESSION, draw_payoffs

FORMAT = 1
_MOST_IN_A_SESSION = 1_000_000  # the server holds each schedule in memory
_MOST_IN_A_POOL = 50_000_000


def check_playable(design: Design, schedules: int) -> None:
    if any(phase.criterion is not None for phase in design.all_phases):
        raise InputError(
            "People cannot play a phase that ends at a criterion: they are told the number of "
            "rounds beforehand. Take `criterion` out of the design."
        )
    if design.shows:
        raise InputError("shows: the game shows people only each other's choices and experience.")
    if not design.whole_points:
        raise InputError(
            "People are shown, and paid for, whole points that are never negative. Take "
            "`whole_points = false` out of the design, and state its payoffs in more points."
        )
    turns, options = design.rounds * design.members, len(design.options)
    size = turns * max(options, 1 if design.alone else design.group_size - 1)
    if size > _MOST_IN_A_SESSION:
        raise InputError(
            "The design is too large to play with people: rounds × members × options or boxes is "
            f"{size:,}, and the limit is {_MOST_IN_A_SESSION:,}."
        )
    most = min(_MOST_IN_A_POOL // (turns * options), 10_000)
    if not 1 <= schedules <= most:
        raise InputError(f"schedules must be from 1 to {most:,} for this design, not {schedules}.")


def write_pool(folder: Path, design: Design, schedules: int, seed: int) -> None:
    rng = np.random.default_rng(seed)
    schedule = design.schedule(schedules, rng)
    payoffs = draw_payoffs(schedule, rng)
    fingerprint = hashlib.sha256(
        design.model_dump_json(exclude_defaults=True).encode()
    ).hexdigest()[:16]
    layout = {name: x for name, x in schedule.to_json().items() if name not in BY_SESSION}
    header = {"format": FORMAT, "design": fingerprint, "members": design.members}
    folder.mkdir()
    _write(folder / "layout.json", header | {"keys": design.model_dump(exclude_none=True)} | layout)
    for index in range(schedules):
        drawn = {name: x for name, x in schedule.to_json(index).items() if name in BY_SESSION}
        drawn["payoffs"] = payoffs[index].astype(np.int64).tolist()  # designs pay whole points
        _write(folder / f"{seed}-{index + 1:05}.json", {"design": fingerprint} | drawn)


def read_entry(folder: Path, name: str) -> dict[str, Any]:
    try:
        entry: dict[str, Any] = json.loads((folder / f"{name}.json").read_bytes())
    except ValueError as error:
        raise InputError(f"{folder / name}.json is damaged: {error}.") from None
    return entry


def to_schedule(stored: Mapping[str, Any]) -> Schedule:
    """The one session in `stored`, which joins the layout and that session's entry."""
    if stored["format"] != FORMAT:
        raise InputError(
            f"The schedules have format {stored['format']}, but this version of sociallearn reads "
            f"format {FORMAT}. Use the version that wrote the project."
        )
    return Schedule.from_json(stored)


def _write(path: Path, content: Mapping[str, Any]) -> None:
    path.write_text(json.dumps(content, separators=(",", ":")), encoding="utf-8")
