"""The stored data, for `sociallearn experiment export` and for oTree's own Data page."""

import json

import farming as app

from . import game

_TRIAL_FIELDS = ("trial", "choice", "reward", "response_ms", "screen", "visits")


def inert(text):
    """Text that stays text in a spreadsheet, since oTree's exports write it as it is."""
    text = text.replace("\0", "").strip()
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def pay(player):
    """The fee, the bonus and their sum."""
    session, participant = player.session, player.participant
    total = participant.payoff_plus_participation_fee()
    fee = session.config["participation_fee"]
    return float(fee), float(total - fee), float(total)


def trial_rows(players):
    yield ["session", "participant", *_TRIAL_FIELDS]
    trials = _trials_by_player()
    for player in players:
        for trial in trials.get(player.id, []):
            yield [player.session.code, player.participant.code, *trial]


def everything():
    """Each game with its schedule, its people and their finished rounds."""
    trials = _trials_by_player()
    games = []
    for group in app.Group.objects_filter().order_by("id"):
        used = app.UsedSchedule.objects_first(name=group.field_maybe_none("schedule"))
        if used is None:  # its session is still being created, or could not be
            continue
        players = group.get_players()
        games.append(
            {
                "session": used.id,
                "schedule": json.loads(used.content),
                "people": [_person(player, used) for player in players],
                "trials": [list(map(_trial, trials.get(player.id, []))) for player in players],
            }
        )
    return games


def _trials_by_player():
    """In one query, so that a game in progress is read at one instant."""
    trials = {}
    columns = [getattr(app.Trial, name) for name in ("player_id", *_TRIAL_FIELDS)]
    query = app.Trial.objects_filter().with_entities(*columns).order_by(app.Trial.trial)
    for player, *trial in query.all():
        trials.setdefault(player, []).append(trial)
    return trials


def _trial(values):
    trial = dict(zip(_TRIAL_FIELDS, values, strict=True))
    return trial | {name: json.loads(trial[name]) for name in ("screen", "visits")}


def _person(player, used):
    took_part = player.field_maybe_none("consent") and player.status != game.DECLINED
    fee, bonus, total = pay(player) if took_part else (None, None, None)
    return {
        "individual": used.seats_before + player.id_in_group,
        "schedule": used.name,
        "otree_session": player.session.code,
        "otree_participant": player.participant.code,
        "label": player.participant.label,
        "bot": player.bot,
        "language": player.session.config["language"],
        "consent": player.field_maybe_none("consent"),
        "quiz_mistakes": player.quiz_mistakes,
        "finished": player.finished,
        "points": player.points,
        "fee": fee,
        "bonus": bonus,
        "pay": total,
    } | {name: player.field_maybe_none(name) for name in app.C.SURVEY}
