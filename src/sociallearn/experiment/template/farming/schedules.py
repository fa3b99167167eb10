"""The pool of schedules that `sociallearn experiment new` wrote. The game's rules are all in it.

layout.json says who is where and who sees whom; each other file holds one session's payoffs.
Arrays are indexed by round, then seat, both from 0.
"""

import json
import sys
from functools import lru_cache
from pathlib import Path

from otree.session import CreateSessionInvalidArgs

import farming as app

FORMAT = 1
POOL = Path("schedules")
LAYOUT = json.loads((POOL / "layout.json").read_bytes())
MEMBERS = LAYOUT["members"]

if LAYOUT["format"] != FORMAT:
    sys.exit(f"schedules/ has format {LAYOUT['format']}, but this project plays format {FORMAT}.")


def take(count):
    """Hand out schedules that no session has had, copying them into the database."""
    columns = app.UsedSchedule.name, app.UsedSchedule.seats
    used = dict(app.UsedSchedule.objects_filter().with_entities(*columns).all())
    unused = sorted({path.stem for path in POOL.glob("*.json")} - {*used, "layout"})
    if len(unused) < count:
        raise CreateSessionInvalidArgs(
            f"{len(unused)} unused schedules are left, and {count} are needed. "
            "README.md says how to add more."
        )
    drawn = {name: json.loads((POOL / f"{name}.json").read_bytes()) for name in unused[:count]}
    for name, session in drawn.items():
        if session["design"] != LAYOUT["design"]:
            raise CreateSessionInvalidArgs(f"schedules/{name}.json is from another design.")
    for index, (name, session) in enumerate(drawn.items()):
        app.UsedSchedule.create(
            name=name,
            seats=MEMBERS,
            seats_before=sum(used.values()) + index * MEMBERS,
            content=json.dumps(LAYOUT | session),
        )
    return list(drawn)


@lru_cache(maxsize=256)
def load(name):
    return json.loads(app.UsedSchedule.objects_get(name=name).content)
