"""The experimenter's view, under Report in the admin: what everyone is doing, and the controls."""

import time

from otree.models import Participant
from play import controls, people
from play.lobby import Lobby
from starlette.responses import Response

from . import storage, texts

_STARTED_AS = {"smaller": ", a smaller group", "bots": ", filled with bots", "solo": ", alone"}
_FOR_ONE = {"without": controls.go_on_without, "drop": controls.drop}


def redirect(view, request, code):
    return view.redirect("AdminReport", code=storage.room_of(code).store.code)


def act(view, request, code):
    form, now = view.get_post_data(), time.time()
    action = form.get("action")
    with storage.editing(code) as room:
        if action in _FOR_ONE and form.get("person") in room.people:
            _FOR_ONE[action](room, room.people[form["person"]], now)
        elif action == "end_wait":
            controls.end_the_wait(room, now)
        elif action in ("close", "open"):
            room.config["closed"] = action == "close"
            view.session.config = view.session.config | {"closed": action == "close"}
        else:
            return Response("There is no such control or person.", status_code=400)
    return Response("Done.")


def describe(session):
    room, now = storage.room_of(session.code), time.time()
    pages = session.pp_set.with_entities(Participant.code, Participant._current_page_name)
    monitor = _Monitor(room, now, dict(pages.all()))
    unseated = [
        person
        for person in room.people.values()
        if person.game is None and (person.numbered or person.status != people.INVITED)
    ]
    games = sorted(room.games.values(), key=lambda game: game.over)
    tables = [monitor.game(game) for game in games]
    if unseated:
        tables.insert(0, monitor.table("Without a seat", unseated, []))
    return texts.escaped(
        {
            "tables": tables,
            "pilot": room.config["pilot"],
            "ready": len(monitor.lobby.ready()),
            "when_too_few": room.config["when_too_few"],
            "lacks_bots": room.config["when_too_few"] == "bots" and not room.has_bots(now),
            "closed": room.config["closed"],
            "is_open": room.is_open(),
            "shared_link": f"/join/{session._anonymous_code}",
        }
    )


class _Monitor:
    def __init__(self, room, now, pages):
        self.room, self.now, self.pages, self.lobby = room, now, pages, Lobby(room, now)

    def game(self, game):
        table = self.room.table(game, self.now)
        persons = [each for each in self.room.people.values() if each.game == game.number]
        if not game.trial:
            progress, awaited = "not started", self.lobby.awaited(game)
        elif game.over:
            progress, awaited = "finished", []
        elif table.is_paused():
            progress, awaited = f"{_round(game)}, paused until someone returns", []
        else:
            progress, awaited = _round(game), list(filter(table.is_awaited, table.seated()))
        condition = f" ({game.condition})" if game.condition else ""
        title = f"Game {game.number}{condition}{_STARTED_AS.get(game.started_as, '')}: {progress}"
        return self.table(title, sorted(persons, key=lambda person: person.seat), awaited)

    def table(self, title, persons, awaited):
        rows = [self._row(person, person in awaited) for person in persons]
        return {"title": title, "awaited": ", ".join(each.name for each in awaited), "rows": rows}

    def _row(self, person, is_awaited):
        seat = self.room.seat(person)
        is_silent = person.heard_at and not person.is_present(self.now)
        can_drop = controls.can_drop(self.room, person)
        return {
            "name": person.name,
            "seat": "" if person.seat is None else person.seat + 1,
            "code": "" if person.bot else person.code,
            "label": "bot" if person.bot else person.label,
            "doing": self._doing(person, seat),
            "heard": f"{self.now - person.heard_at:.0f} s ago" if is_silent and can_drop else "",
            "points": f"{seat.points:g}" if seat else "",
            "awaited": is_awaited,
            "without": ("Go on" if seat else "Start") if is_awaited and not person.bot else "",
            "can_drop": can_drop,
        }

    def _doing(self, person, seat):
        if person.status in people.ENDED or person.finished:
            return "finished" if person.finished else person.status
        if seat:
            return self._playing(person, seat)
        if person.bot:
            return "ready"
        if person.status == people.INVITED:
            doing = "has not opened the link"
        elif person.status == people.READING:
            doing = f"on the page {self.pages[person.code]}"
        else:
            is_here = person.is_present(self.now)
            doing = f"ready, for {person.waited} s" if is_here else "has left the lobby"
        return doing + (", not waited for" if person.excused else "")

    def _playing(self, person, seat):
        game = self.room.games[person.game]
        table = self.room.table(game, self.now)
        if game.over:
            return "finished" if person.bot else f"on the page {self.pages[person.code]}"
        if person.status == people.AWAY:
            return "away"
        if not person.is_present(self.now):
            return "not connected"
        if seat.resting:
            return "has met the criterion"
        if table.is_awaited(person):
            return f"choosing, for {table.seconds_taken(seat):.0f} s"
        return "has chosen" if seat.tick else "out of time"


def _round(game):
    return f"round {game.trial} of {game.schedule.trials}"
