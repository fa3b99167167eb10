"""The stored data, for `sociallearn experiment export` and for oTree's own Data page."""

import json

from otree.database import db
from otree.models import Participant, Session
from play import pay
from sqlalchemy import MetaData, Table

import farming as app

from . import configs, payments, storage

_TRIAL_FIELDS = ("choice", "reward", "response_ms", "screen", "visits")
_NOT_ANSWERS = {
    *("id", "id_in_group", "round_number", "session_id", "subsession_id", "group_id"),
    *("participant_id", "_payoff", "_role", "state", "quiz_answers", "points"),
}


def inert(text):
    """Text that stays text in a spreadsheet, since oTree's exports write it as it is."""
    text = text.replace("\0", "").strip()
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def trial_rows(players):
    yield ["session", "participant", "trial", *_TRIAL_FIELDS]
    for code in dict.fromkeys(player.session.code for player in players):
        room = storage.room_of(code)
        for game in room.games.values():
            for trial, records in room.store.rounds(game):
                for seat, record in zip(game.seats, records, strict=True):
                    if record:
                        values = [json.dumps(record[name]) for name in _TRIAL_FIELDS]
                        yield [code, seat.code, trial, *values]


def everything():
    """Each game with its schedule and finished rounds, each person, and the bonus file's lines."""
    sessions = Session.objects_filter().order_by("id")
    sessions = [each for each in sessions if "farming" in each.config["app_sequence"]]
    rooms = [storage.room_of(session.code) for session in sessions]
    answers = _answers()
    bonuses = [line for session in sessions for line in payments.bonus_lines(session)]
    header = configs.default()["bonus_header"]
    return {
        "games": [
            _game(room, game) for room in rooms for game in room.games.values() if game.trial
        ],
        "people": [
            _person(session, person, owed, answers[person.code])
            for session in sessions
            for person, owed in payments.in_session(session)
        ],
        "bonuses": [header, *bonuses] if header and bonuses else bonuses,
    }


def _game(room, game):
    used = app.UsedSchedule.objects_get(id=game.number)
    # A server may have played on since the room was read.
    rounds = [each for each in room.store.rounds(game) if game.over or each[0] < game.trial]
    return {
        "session": game.number,
        "schedule": json.loads(used.content),
        "first_individual": used.seats_before + 1,
        "bots": [bool(seat and room.people[seat.code].bot) for seat in game.seats],
        "pilot": room.config["pilot"],
        "started_as": game.started_as,
        "is_whole": game.over and not room.table(game, 0).is_abandoned(),
        "rounds": rounds,
    }


def _answers():
    """From the database's own columns, which include those of fields that have been removed."""
    session = db.query().session
    table = Table(app.Player.__tablename__, MetaData(), autoload_with=session.connection())
    codes = dict(Participant.objects_filter().with_entities(Participant.id, Participant.code).all())
    return {
        codes[row["participant_id"]]: {k: v for k, v in row.items() if k not in _NOT_ANSWERS}
        for row in session.execute(table.select())
    }


def _person(session, person, owed, answers):
    room, config = storage.room_of(session.code), configs.of(session)
    game, seat = room.games.get(person.game), room.seat(person)
    used = game and _used(game)
    amounts = {"fee": owed.fee, "bonus": owed.bonus, "waiting_pay": owed.waiting, "pay": owed.total}
    row = {
        "session": person.game,
        "individual": game and used.seats_before + person.seat + 1,
        "choices": seat.choices if seat else 0,
        "schedule": game and used.name,
        "otree_session": session.code,
        "otree_participant": person.code,
        "label": person.label or None,
        **person.link,
        "bot": person.bot,
        "pilot": config["pilot"],
        "language": config["language"],
        "condition": person.condition or None,
        "consent": answers.pop("consent"),
        "quiz_mistakes": answers.pop("quiz_mistakes"),
        "waited_seconds": person.waited,
        "started_as": game.started_as if seat else None,
        "outcome": owed.outcome,
        "finished": person.finished,
        "completion_code": pay.completion_code(person, owed, config) or None,
        "points": owed.points,
        "credited_points": seat.credit if seat else 0,
        **{name: float(amount) for name, amount in amounts.items()},
    }
    return row | {f"answer_{name}" if name in row else name: each for name, each in answers.items()}


def _used(game):
    columns = app.UsedSchedule.name, app.UsedSchedule.seats_before
    return app.UsedSchedule.objects_filter(id=game.number).with_entities(*columns).one()
