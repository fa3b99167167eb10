"""A project's database to the choice table, the box events, and the people's answers and pay."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from sociallearn import InputError
from sociallearn.experiment import format1
from sociallearn.experiment.games import Game, choices
from sociallearn.experiment.project import Project
from sociallearn.output import (
    as_path,
    claim_table,
    refuse_foreign,
    say,
    spelt,
    write_table,
    write_text,
)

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
        A .csv or .parquet file for the choice table. NAME-people and NAME-boxes go beside it,
        and NAME-bonuses.csv if anyone came from a recruitment platform.
    pilots : bool
        Whether to keep pilots and demos.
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
    *paths, bonus_path = _paths(as_path(out, "out"))
    beside = [path for path in [*paths, bonus_path] if claim_table(path, overwrite).exists()]
    if not all(path.exists() for path in paths[1:]):  # an earlier export would have written both
        refuse_foreign([path for path in beside if path != paths[0]])
    stored = read_stored(project)
    records = tables(stored, project, pilots)
    for table, path in zip(records, paths, strict=True):
        write_table(table, path)
        say(f"Wrote {path}: {len(table):,} rows.")
    if stored["bonuses"]:
        write_text("".join(f"{line}\n" for line in stored["bonuses"]), bonus_path)
        say(f"Wrote {bonus_path}, with the bonuses of every session: take care to pay none twice.")
    if records.choices.empty:
        say("No round has been finished yet.")
    elif piloted := records.choices.loc[records.choices["pilot"] == 1, "session"].nunique():
        say(f"Pilot and demo games: {piloted}. To leave them out, pass {spelt('pilots', False)}.")
    return records


def read_stored(project: Project) -> dict[str, Any]:
    """The games, the people and the lines of the bonus file."""
    if not project.database_url and not project.has_sqlite_data:
        return {"games": [], "people": [], "bonuses": []}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "dump.json"
        project.call(f"Reading {project.database_name}", project.control("dump", path))
        dump: dict[str, Any] = json.loads(path.read_bytes())
    is_format1 = project.layout["format"] == 1
    return format1.stored(dump["stored"], dump["demos"]) if is_format1 else dict(dump["stored"])


def tables(stored: dict[str, Any], project: Project, pilots: bool = True) -> Records:
    games, people = (
        [x for x in stored[name] if pilots or not x["pilot"]] for name in ("games", "people")
    )
    if not people:
        where = f"{project.database_name}{'' if pilots else ', except in pilots and demos'}"
        raise InputError(f"No round has been finished in {where}.")
    games = [game for game in games if game["rounds"]]
    rows = [{k: int(x) if isinstance(x, bool) else x for k, x in each.items()} for each in people]
    events = [event for game in games for event in _events(game)]
    return Records(
        choices(games),
        pd.DataFrame(rows).convert_dtypes(),
        pd.DataFrame(events, columns=_EVENT_COLUMNS),
    )


def _paths(out: Path) -> list[Path]:
    ending = "".join(out.suffixes[-2:]) if out.suffix.lower() == ".gz" else out.suffix
    stem = out.name.removesuffix(ending)
    beside = [f"{stem}-{part}{ending}" for part in Records._fields[1:]]
    return [out, *(out.parent / name for name in [*beside, f"{stem}-bonuses.csv"])]


def _events(game: Game) -> Iterator[tuple[Any, ...]]:
    for seat, is_bot in enumerate(game["bots"]):
        for trial, (_, records) in enumerate([] if is_bot else game["rounds"], start=1):
            row = game["session"], game["first_individual"] + seat, trial
            for box, opened, closed, device in records[seat]["visits"] if records[seat] else ():
                yield *row, box, "open", opened, device
                yield *row, box, "close", closed, device
