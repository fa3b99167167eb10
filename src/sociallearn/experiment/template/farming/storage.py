"""The database work behind each live message: all or nothing, before the reply, and quick.

oTree handles one message at a time, so every millisecond here is paid by all who are waiting.
"""

from contextlib import contextmanager

from otree import middleware
from otree.channels.consumers import BaseCreateSession
from otree.database import db
from otree.models import Participant
from sqlalchemy import bindparam
from sqlalchemy.ext import baked
from sqlalchemy.orm import object_session

import farming as app

_compiled = baked.bakery()
_configs = {}


@contextmanager
def transaction(player):
    """Left to itself, oTree replies before it commits, and commits half of a step that failed."""
    session = object_session(player)
    session.expire_on_commit = False  # this session ends with the message
    try:
        with session.no_autoflush:
            yield
        db.commit()
    except Exception:
        db.rollback()
        raise


def players(group):
    """As `group.get_players()`, but building the SQL only once."""
    return sorted(_find(app.Player, group_id=group.id), key=lambda player: player.id_in_group)


def config(group):
    if group.schedule not in _configs:
        _configs[group.schedule] = group.session.config
    return _configs[group.schedule]


def adjust_otree():
    """Two changes to the internals of the oTree version in requirements.txt."""
    # The admin creates sessions and exports in threads that share the game's one connection, and
    # so can roll back its writes. Make them take turns with everything else.
    BaseCreateSession.lock = middleware.lock2
    middleware.PATHS_WITHOUT_LOCK = set()
    # oTree builds the SQL of these look-ups anew for each message, which is half of its time.
    _shortcut(Participant, "objects_get", {"code"}, baked.Result.one)
    _shortcut(Participant, "objects_exists", {"code", "is_browser_bot"}, lambda r: bool(r.first()))
    _shortcut(app.Player, "objects_get", {"participant", "round_number"}, baked.Result.one)


def _shortcut(model, method, keys, fetch):
    usual = getattr(model, method)

    def look_up(*conditions, **values):
        if conditions or set(values) != keys:
            return usual(*conditions, **values)
        if "participant" in values:
            values["participant_id"] = values.pop("participant").id
        return fetch(_find(model, **values))

    setattr(model, method, staticmethod(look_up))


def _find(model, **values):
    def build(session):
        return session.query(model).filter_by(**{name: bindparam(name) for name in values})

    return _compiled(build, model, *values)(db.query().session).params(values)
