"""Each session's room, held in memory and written to the database before anyone hears of a change.

Callers hold oTree's lock, as every page does. A room in which a step failed is read afresh.
"""

import json
from contextlib import contextmanager
from dataclasses import fields

from otree.database import db
from otree.models import Participant, Session
from play.game import Game, Seat
from play.people import Person
from play.room import Room
from sqlalchemy import text

import farming as app

from . import configs, schedules

rooms = {}  # by session code


class OtherApp(Exception):
    """The session is of another app that was added to the project."""


def room_of(code):
    if code not in rooms:
        session = db.get_or_404(Session, code=code)
        if "farming" not in session.config["app_sequence"]:
            raise OtherApp
        rooms[code] = Store(session).read()
    return rooms[code]


def find(player):
    """The room of an oTree player, and the person in it."""
    room = room_of(player.participant._session_code)
    return room, room.people[player.participant.code]


@contextmanager
def editing(code):
    """All or nothing."""
    try:
        room = room_of(code)
        yield room
        room.store.write(room)
        db.commit()
    except Exception:
        rooms.pop(code, None)
        db.rollback()
        raise


def seat_everyone(subsession):
    """In a new session: keep a numbered seat for each participant, unless it is online."""
    store, config = Store(subsession.session), configs.of(subsession.session)
    room = store.read()
    persons = iter(room.people.values())
    for condition in schedules.plan(config, len(room.people)):
        game = store.add_game(condition)
        seats = game.schedule.seats
        for seat, person in zip(range(seats), persons, strict=False):
            person.game, person.seat, person.own_seat = game.number, seat, seat
            person.condition, person.bot = condition, seat >= seats - config["bots"]
    store.write(room)


class Store:
    """What a `Room` asks of the database."""

    bots_heard = 0  # when the process that plays the bots last asked for seats

    def __init__(self, session):
        self.code, self._config = session.code, configs.of(session)
        self._subsession = app.Subsession.objects_get(session_id=session.id).id
        self._rows, self._stored = {}, {}

    conditions = staticmethod(lambda: schedules.CONDITIONS)
    sample = staticmethod(schedules.sample)

    def has_schedule(self, condition):
        return bool(schedules.unused(condition))

    def bots_heard_at(self):
        return Store.bots_heard

    def read(self):
        players = app.Player.objects_filter(subsession_id=self._subsession).join(Participant)
        columns = app.Player.id, app.Player.state, Participant.code, Participant.id_in_session
        rows = players.with_entities(*columns).order_by(app.Player.id)
        persons = [self._person(*row) for row in rows]
        rows = app.StoredGame.objects_filter(subsession_id=self._subsession).order_by("id")
        return Room(self._config, self, persons, list(map(self._game, rows)))

    def write(self, room):
        for each in (*room.people.values(), *room.games.values()):
            if (state := _state(each)) != self._stored.get(each):
                table, row = self._rows[each]
                update = text(f"UPDATE {table} SET state = :state WHERE id = :row")
                db.query().session.execute(update, {"state": json.dumps(state), "row": row})
                self._stored[each] = state

    def add_person(self):
        """oTree makes all participants with the session, but the shared link needs any number."""
        first = app.Player.objects_first(subsession_id=self._subsession)
        session = first.session
        session.num_participants += 1
        participant = Participant.objects_create(
            session=session,
            _session_code=self.code,
            id_in_session=session.num_participants,
            _max_page_index=first.participant._max_page_index,
        )
        for earlier in first.participant.get_players():
            type(earlier).objects_create(
                participant=participant,
                session=session,
                subsession_id=earlier.subsession_id,
                group_id=earlier.group_id,
                round_number=earlier.round_number,
                id_in_group=participant.id_in_session,
            )
        player = app.Player.objects_get(participant=participant)
        return self._person(player.id, "{}", participant.code, participant.id_in_session)

    def add_game(self, condition):
        used = schedules.take(condition)
        db.query().session.flush()
        state = _state(Game(used.id, condition, [None] * used.seats))
        row = app.StoredGame.create(
            subsession_id=self._subsession, schedule=used.name, state=json.dumps(state)
        )
        db.query().session.flush()
        return self._game(row)

    def add_round(self, game, seats):
        app.Round.create(game_id=self._rows[game][1], trial=game.trial, seats=json.dumps(seats))

    def rounds(self, game):
        """Each finished round, as its row in the schedule and the record of each seat."""
        query = app.Round.objects_filter(game_id=self._rows[game][1]).order_by("trial")
        rows = query.with_entities(app.Round.trial, app.Round.seats)
        return [(trial, json.loads(seats)) for trial, seats in rows]

    def _person(self, row, state, code, number):
        person = Person(**json.loads(state) | {"code": code, "number": number})
        return self._kept(person, app.Player, row)

    def _game(self, row):
        state = json.loads(row.state)
        game = Game(**state | {"seats": [seat and Seat(**seat) for seat in state["seats"]]})
        game.schedule = schedules.load(row.schedule)
        return self._kept(game, app.StoredGame, row.id)

    def _kept(self, thing, model, row):
        self._rows[thing], self._stored[thing] = (model.__tablename__, row), _state(thing)
        return thing


_FIELDS = {kind: [each.name for each in fields(kind)] for kind in (Person, Game)}


def _state(thing):
    """A snapshot. The game replaces its other lists and dicts, and never changes them in place."""
    state = {name: getattr(thing, name) for name in _FIELDS[type(thing)]}
    if isinstance(thing, Game):
        state["seats"] = [seat and dict(vars(seat)) for seat in thing.seats]
        state["last"] = list(thing.last)
    return state
