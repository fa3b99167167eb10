"""The one list of what is owed: the admin's Payments, the bonus file, and the export."""

from otree.templating import render
from play import pay, people
from starlette.responses import Response

from . import configs, storage, texts


def to_person(player):
    """The person and their pay. The fee and the rate can be edited in the admin at any time."""
    room, person = storage.find(player)
    return person, pay.owed(person, room.seat(person), configs.of(player.session))


def in_session(session):
    room, config = storage.room_of(session.code), configs.of(session)
    persons = [
        each for each in room.people.values() if each.numbered or each.status != people.INVITED
    ]
    return [(person, pay.owed(person, room.seat(person), config)) for person in persons]


def bonus_lines(session):
    config = configs.of(session)
    lines = [pay.bonus_line(person, owed, config) for person, owed in in_session(session)]
    return [] if config["pilot"] else list(filter(None, lines))


def page(view, request, code):
    config, lines = configs.of(view.session), bonus_lines(view.session)
    if "bonuses" in request.query_params:
        content = "".join(f"{line}\n" for line in [config["bonus_header"], *lines] if line)
        download = {"Content-Disposition": f'attachment; filename="bonuses-{code}.csv"'}
        return Response(content, media_type="text/csv", headers=download)
    listed = [(person, owed) for person, owed in in_session(view.session) if not person.bot]
    rows = [
        owed._asdict()
        | {"name": person.name, "code": person.code, "label": person.label, "total": owed.total}
        | {"points": f"{owed.points:g}", "completion": pay.completion_code(person, owed, config)}
        for person, owed in listed
    ]
    shown = {"rows": rows, "total": sum(owed.total for _, owed in listed)}
    shown |= {"pilot": config["pilot"], "has_bonuses": bool(lines)}
    return render("farming/Payments.html", view.get_context_data() | texts.escaped(shown))
