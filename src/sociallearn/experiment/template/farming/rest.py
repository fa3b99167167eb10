"""What `sociallearn experiment` asks of a running server. Like oTree's, these need the REST key."""

import json
import time

from otree.database import db
from otree.views.cbv import BaseRESTView
from play import people
from starlette.responses import JSONResponse, Response

import farming as app

from . import storage


class Overview(BaseRESTView):
    def get(self):
        with storage.editing(self.request.path_params["code"]) as room:
            room.tick(time.time())  # a game of bots alone has nobody else to start it
        persons = [person for person in room.people.values() if not person.bot]
        games = room.games.values()
        links = [_link(room, each) for each in persons if each.numbered and not _is_done(each)]
        active = [each.active_at for each in persons] + [game.opened_at for game in games]
        is_under_way = any(game.trial and not game.over for game in games)
        expected = [each for game in room.unstarted() for each in room.holders(game)]
        is_awaited = (
            room.has_places() if room.config["online"] else not all(map(_is_done, expected))
        )
        return JSONResponse(
            {
                "links": links,
                "under_way": is_under_way,
                "over": not (is_under_way or is_awaited),
                "idle_seconds": time.time() - max(active) if any(active) else 0,
            }
        )


class Bots(BaseRESTView):
    """The seats of bots in every unfinished game. Asking shows that someone can play them."""

    has_read_all = False

    def get(self):
        storage.Store.bots_heard = time.time()
        if not Bots.has_read_all:  # any game that starts later is in a room that has been read
            for row in app.StoredGame.objects_filter():
                if not json.loads(row.state)["over"]:
                    storage.room_of(row.subsession.session.code)
            Bots.has_read_all = True
        return JSONResponse(
            [
                _bot(room, person)
                for room in storage.rooms.values()
                for person in room.people.values()
                if person.bot and person.seated and not room.games[person.game].over
            ]
        )


class UsedSchedule(BaseRESTView):
    def get(self):
        used = db.get_or_404(app.UsedSchedule, id=self.request.path_params["game"])
        return Response(used.content, media_type="application/json")


def _is_done(person):
    return person.finished or person.status in people.ENDED


def _link(room, person):
    place = "" if person.game is None else f"game {person.game} seat {person.seat + 1}"
    return {"name": f"{person.name} {place}".strip(), "code": person.code}


def _bot(room, person):
    how = {name: room.config.get(name) for name in ("agents", "seed")}
    return {"code": person.code, "game": person.game, "seat": person.seat} | how
