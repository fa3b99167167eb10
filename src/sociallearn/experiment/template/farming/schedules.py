"""The pool of schedules that `sociallearn experiment new` wrote. The game's rules are all in it.

layout.json holds what the games of each condition share, and each other file the rest of one game.
"""

import json
import sys
from functools import cache, lru_cache
from itertools import cycle
from pathlib import Path

from otree.session import CreateSessionInvalidArgs
from play.schedule import Schedule

import farming as app

FORMAT = 2
POOL = Path("schedules")
LAYOUT = json.loads((POOL / "layout.json").read_bytes())

if LAYOUT["format"] != FORMAT:
    sys.exit(f"schedules/ has format {LAYOUT['format']}, but this project plays format {FORMAT}.")

CONDITIONS = list(LAYOUT["conditions"])


@cache
def sample(condition):
    """All that is needed to write the instructions, before there is a game."""
    return Schedule(LAYOUT["conditions"][condition])


def unused(condition):
    used = {name for (name,) in _used().with_entities(app.UsedSchedule.name)}
    return [name for name in _names(condition, POOL.stat().st_mtime_ns) if name not in used]


@cache
def _names(condition, changed_at):
    """The files of a pool go through the conditions in turn."""
    names = sorted(path.stem for path in POOL.glob("[0-9]*-" + "[0-9]" * 5 + ".json"))
    turn = CONDITIONS.index(condition)
    return [name for name in names if (int(name[-5:]) - 1) % len(CONDITIONS) == turn]


def plan(config, participants):
    """The condition of each game that the numbered seats of a new session need."""
    left = {condition: unused(condition) for condition in CONDITIONS}
    first = _used().count() % len(CONDITIONS)
    planned = []
    for condition in cycle(CONDITIONS[first:] + CONDITIONS[:first]):
        if config["online"] or participants <= 0 or 0 < config["games"] == len(planned):
            break
        planned.append(condition)
        participants -= sample(condition).seats
    if not any(left.values()):
        planned = planned or CONDITIONS[:1]  # refused below: even online, one game is needed
    for condition, names in left.items():
        if len(names) < (needed := planned.count(condition)):
            raise CreateSessionInvalidArgs(
                f"{len(names)} unused schedules are left, and {needed} are needed. "
                "README.md says how to add more."
            )
        for name in names[:needed]:
            _read(name)
    return planned


def take(condition):
    """Hand out a schedule that no game has had, copying it into the database."""
    name = unused(condition)[0]
    content = {"format": FORMAT, "keys": LAYOUT["keys"]} | LAYOUT["conditions"][condition]
    content |= _read(name)
    before = sum(seats for (seats,) in _used().with_entities(app.UsedSchedule.seats))
    return app.UsedSchedule.create(
        name=name, seats=Schedule(content).seats, seats_before=before, content=json.dumps(content)
    )


@lru_cache(maxsize=256)
def load(name):
    return Schedule(json.loads(app.UsedSchedule.objects_get(name=name).content))


def _used():
    return app.UsedSchedule.objects_filter()


def _read(name):
    content = json.loads((POOL / f"{name}.json").read_bytes())
    if content["design"] != LAYOUT["design"]:
        raise CreateSessionInvalidArgs(f"schedules/{name}.json is from another design.")
    return content
