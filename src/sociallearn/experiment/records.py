"""A project's database to the choice table, the box events, and the people's answers and pay."""

import json
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sociallearn import InputError
from sociallearn.designs import Design, Schedule
from sociallearn.experiment.pool import to_schedule
from sociallearn.experiment.project import Project
from sociallearn.live import NO_CHOICE, Played, already_played, choice_table, with_design
from sociallearn.output import as_path, claim_table, refuse_foreign, say, spelt, write_table

Game = Mapping[str, Any]
_OWN_BOXES = ("own_choice", "own_payoff", "own_experience")
_EVENT_COLUMNS = ("session", "individual", "trial", "box", "event", "ms", "device")


class Records(NamedTuple):
    choices: pd.DataFrame
    people: pd.DataFrame
    boxes: pd.DataFrame


def export(
    folder: str | Path, out: str | Path, *, pilots: bool = True, overwrite: bool = False
) -> Records:
    """Write what has been played in a project. The server may be running.

    Parameters
    ----------
    folder : str or Path
        The project.
    out : str or Path
        A .csv or .parquet file for the choice table. NAME-people and NAME-boxes go beside it.
    pilots : bool
        Whether to keep sessions with a bot.
    overwrite : bool
        Whether to replace an earlier export.

    Returns
    -------
    Records
        The three tables: `choices`, `people` and `boxes`.

    Examples
    --------
    >>> records = sl.experiment.export("lab", "choices.csv")  # doctest: +SKIP
    """
    project = Project.open(folder)
    paths = [claim_table(path, overwrite) for path in _paths(as_path(out, "out"))]
    beside = [path for path in paths[1:] if path.exists()]
    if len(beside) < len(paths[1:]):  # the user did not name these, and an export writes them all
        refuse_foreign(beside)
    records = read_records(project, pilots)
    for table, path in zip(records, paths, strict=True):
        write_table(table, path)
        say(f"Wrote {path}: {len(table):,} rows.")
    if piloted := records.choices.loc[records.choices["bot"] == 1, "session"].nunique():
        say(f"Sessions with bots: {piloted}. To leave them out, pass {spelt('pilots', False)}.")
    return records


def read_records(project: Project, pilots: bool = True) -> Records:
    games = [
        game
        for game in _dump(project)
        if pilots or not any(person["bot"] for person in game["people"])
    ]
    played = [game for game in games if game["trials"][0]]
    if not played:
        where = f"{project.database_name}{'' if pilots else ', except with bots'}"
        raise InputError(f"No round has been finished in {where}.")
    people = [person for game in games for person in _people(game)]
    events = [event for game in played for event in _events(game)]
    return Records(
        _with_their_design(pd.concat(map(_choices, played), ignore_index=True), played),
        pd.DataFrame(people).convert_dtypes(),
        pd.DataFrame(events, columns=_EVENT_COLUMNS),
    )


def _with_their_design(table: pd.DataFrame, games: list[Game]) -> pd.DataFrame:
    """Unless a game stopped early, or a database holds games of several designs."""
    keys = games[0]["schedule"]["keys"]
    if any(
        each["schedule"]["keys"] != keys or len(each["trials"][0]) != keys["rounds"]
        for each in games
    ):
        return table
    with already_played():
        return with_design(table, Design.parse(keys))


def _paths(out: Path) -> list[Path]:
    ending = "".join(out.suffixes[-2:]) if out.suffix.lower() == ".gz" else out.suffix
    stem = out.name.removesuffix(ending)
    return [out, *(out.parent / f"{stem}-{part}{ending}" for part in Records._fields[1:])]


def _dump(project: Project) -> list[Game]:
    if not project.database_url and not project.has_sqlite_data:
        return []
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "dump.json"
        project.call(f"Reading {project.database_name}", project.control("dump", path))
        games: list[Game] = json.loads(path.read_bytes())
    return games


def _choices(game: Game) -> pd.DataFrame:
    rounds = list(zip(*game["trials"], strict=True))

    def column(name: str, kind: type) -> Any:
        return np.array([[trial[name] for trial in members] for members in rounds], dtype=kind)

    schedule = _as_shown(to_schedule(game["schedule"]), rounds)
    places = range(1, schedule.neighbours.shape[2] + 1)
    others = [f"{kind}{place}" for place in places for kind in ("choice", "experience")]
    dwell = _dwell(rounds, [*others, *_OWN_BOXES])
    looked = dwell[None, :, :, : len(others)] > 0
    choice = column("choice", int)
    bot = np.array([person["bot"] for person in game["people"]])
    played = Played(
        choice[None], column("reward", float)[None], looked[..., 0::2], looked[..., 1::2], bot
    )
    table = choice_table(schedule, played)
    table["session"] = game["session"]
    table["individual"] = np.tile([each["individual"] for each in game["people"]], len(rounds))
    is_bot = table["bot"].to_numpy() == 1
    for index, box in enumerate([*others, *_OWN_BOXES]):
        table[f"dwell_{box}"] = pd.arrays.IntegerArray(dwell[:, :, index].ravel(), is_bot.copy())
    untimed = is_bot | (choice.ravel() == NO_CHOICE)
    table["response_ms"] = pd.arrays.IntegerArray(column("response_ms", int).ravel(), untimed)
    ever_chose = (choice != NO_CHOICE).any(axis=0)
    return table[np.tile(ever_chose, len(rounds))]


def _as_shown(schedule: Schedule, rounds: list[Any]) -> Schedule:
    """The rounds that were finished, with the boxes in their order on each screen."""
    count = len(rounds)
    neighbours = np.full_like(schedule.neighbours[:count], -1)
    shown = np.zeros_like(schedule.choice_shown[:count])
    for now, members in enumerate(rounds):
        for seat, trial in enumerate(members):
            slots = trial["screen"]["slots"]
            neighbours[now, seat, : len(slots)] = schedule.neighbours[now, seat, slots]
            shown[now, seat, : len(slots)] = schedule.choice_shown[now, seat, slots]
    return replace(
        schedule,
        phase=schedule.phase[:count],
        region=schedule.region[:count],
        group=schedule.group[:count],
        experience=schedule.experience[:count],
        neighbours=neighbours,
        choice_shown=shown,
    )


def _dwell(rounds: list[Any], boxes: list[str]) -> NDArray[np.int64]:
    """Total ms, as (trials, members, boxes)."""
    index = {box: place for place, box in enumerate(boxes)}
    dwell = np.zeros((len(rounds), len(rounds[0]), len(boxes)), dtype=np.int64)
    for now, members in enumerate(rounds):
        for seat, trial in enumerate(members):
            for box, opened, closed, _ in trial["visits"]:
                dwell[now, seat, index[box]] += closed - opened
    return dwell


def _people(game: Game) -> Iterator[dict[str, Any]]:
    for person, trials in zip(game["people"], game["trials"], strict=True):
        yield {
            "session": game["session"],
            "individual": person["individual"],
            "choices": sum(trial["choice"] != NO_CHOICE for trial in trials),
        } | {name: int(each) if isinstance(each, bool) else each for name, each in person.items()}


def _events(game: Game) -> Iterator[tuple[Any, ...]]:
    for person, trials in zip(game["people"], game["trials"], strict=True):
        for trial in () if person["bot"] else trials:
            row = game["session"], person["individual"], trial["trial"]
            for box, opened, closed, device in trial["visits"]:
                yield *row, box, "open", opened, device
                yield *row, box, "close", closed, device
