"""The links. An ID says who is to be paid; only a person's secret code opens their pages."""

import re
import time

from otree.common import participant_start_url
from otree.database import db
from otree.models import Participant, Session
from otree.room import ROOM_DICT
from otree.templating import render
from otree.views.participant import AssignVisitorToRoom, validate_room_visitor
from play import people
from starlette.responses import RedirectResponse

from . import configs, storage, texts

# oTree's admin shows labels as HTML, and bonus files are not quoted.
_PLAIN = re.compile(r"[^\W_][\w .:@+=-]{0,99}")
_room_page = AssignVisitorToRoom.get


def shared_link(view, request):
    code = request.path_params["anonymous_code"]
    return _enter(request, db.get_or_404(Session, _anonymous_code=code))


def room_link(view, request):
    room, query = ROOM_DICT.get(request.path_params["room_name"]), request.query_params
    is_let_in = room and query.get("welcome_page_ok") and not validate_room_visitor(room, query)
    if not is_let_in or not room.has_session():
        return _room_page(view, request)
    return _enter(request, room.get_session(), label_is_secret=room.use_secure_urls)


def own_link(view, request):
    participant = db.get_or_404(Participant, code=request.path_params["code"])
    config = configs.of(participant.session)
    with storage.editing(participant._session_code) as room:
        person = room.people[participant.code]
        if person.bot:
            return _notice("no_place", config, 403)
        if person.status == people.INVITED:
            if problem := _identify(person, _identity(request, config), room, participant.session):
                return _notice(problem, config, 403)
            person.status = people.READING
            person.condition = person.condition or room.next_condition(time.time())
        return _open(request, participant, person)


async def come_back(request):
    """For someone on another device, who has their code."""
    latest = Session.objects_filter().order_by(Session.id.desc()).first()
    config = configs.of(latest) if latest else configs.default()  # for its language
    if request.method != "POST":
        return _notice("come_back", config)
    code = str((await request.form()).get("code", "")).strip().lower()
    if not code.isalnum() or not Participant.objects_exists(code=code, visited=True):
        return _notice("wrong_code", config, 403)
    return RedirectResponse(participant_start_url(code), 303)


def _enter(request, session, label_is_secret=False):
    config = configs.of(session)
    identity = _identity(request, config)
    with storage.editing(session.code) as room:
        person = None if session.is_demo else room.people.get(request.session.get(_cookie(session)))
        if person and identity["label"] not in ("", person.label):
            person = None  # someone else, at the same computer
        if label_is_secret:
            person = _labelled(room, identity["label"])
        if person is None:
            if problem := _why_not(identity, room, session):
                return _notice(problem, config, 403)
            person = room.admit(time.time())
            vars(person).update(identity)
        return _open(request, Participant.objects_get(code=person.code), person)


def _why_not(identity, room, session):
    config = room.config
    wants_id = config["online"] and config["id_parameter"] and not config["pilot"]
    if wants_id and not identity["recruited"]:
        return "no_id"
    return _unusable(identity, room, session) or (None if room.is_open() else "no_place")


def _identify(person, identity, room, session):
    problem = _unusable(identity, room, session)
    if not problem:
        vars(person).update(identity)
    return problem


def _unusable(identity, room, session):
    label = identity["label"]
    if not label:
        return None
    if not _PLAIN.fullmatch(label):
        return "no_id"
    is_repeat = identity["recruited"] and not room.config["pilot"] and _has_played(label, session)
    return "id_in_use" if _labelled(room, label) or is_repeat else None


def _has_played(label, session):
    """In an earlier session. Someone who got no seat there may try again."""
    others = Participant.objects_filter(Participant.session_id != session.id, label=label)
    others = [each for each in others if "farming" in each.session.config["app_sequence"]]
    rooms = [(storage.room_of(each._session_code), each.code) for each in others]
    return any(room.people[code].seated and not room.config["pilot"] for room, code in rooms)


def _labelled(room, label):
    return next((each for each in room.people.values() if label and each.label == label), None)


def _identity(request, config):
    query = request.query_params
    recruited = query.get(config["id_parameter"], "").strip()
    others = {name: query.get(name, "") for name in config["other_parameters"].split()}
    return {
        "label": recruited or query.get("participant_label", "").strip(),
        "recruited": bool(recruited),
        "link": {name: value for name, value in others.items() if _PLAIN.fullmatch(value)},
    }


def _cookie(session):
    return f"session_{session.code}_participant"


def _open(request, participant, person):
    participant.initialize(person.label)
    request.session[_cookie(participant.session)] = person.code
    return RedirectResponse(participant._url_i_should_be_on(), 302)


def _notice(name, config, status=200):
    words = texts.for_strangers(config)
    page = render("farming/Entrance.html", {"t": words, "notice": words["entrance"][name]})
    page.status_code = status
    return page
