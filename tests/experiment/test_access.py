"""What the server lets through without the password."""

import json
import socket

import pytest
from experiment.lab import ONE_WORKER, PATIENCE, Web, csrf_token, play
from websockets.client import ClientProtocol
from websockets.exceptions import InvalidStatus
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

pytestmark = ONE_WORKER


@pytest.fixture(scope="module")
def session(shared_lab):
    return shared_lab.open()[0]


def test_admin_pages_and_exports_need_the_password(lab, session):
    pages = ["demo", "sessions", "rooms", "ExportIndex", "ExportWide", "ExportPageTimes"]
    pages += [f"{page}/{session.code}" for page in ("AdminReport", "SessionData")]
    pages += [f"{page}/{session.code}" for page in ("SessionStartLinks", "SessionPayments")]
    strangers, admin = [Web(), lab.admin(""), lab.admin("wrong")], lab.admin()
    for url in [f"{lab.url}/{page}" for page in pages]:
        for web in *strangers, admin:
            web.open(url)
            assert web.url == (url if web is admin else f"{lab.url}/login")


def test_the_rest_api_and_the_project_files_are_closed(lab, session):
    paths = ["sessions", f"sessions/{session.code}", "export_wide", "export_app_custom?app=farming"]
    paths += ["bots", "schedule/1", f"overview/{session.code}"]
    refused = {f"api/{path}": 403 for path in paths}
    for file in ".env", "db.sqlite3", "schedules/layout.json":
        refused |= {file: 404, f"static/{file}": 404, f"static/../{file}": 404}
    for path, status in refused.items():
        (web := Web()).open(f"{lab.url}/{path}")
        assert web.status == status, path


def test_admin_websockets_ignore_strangers(lab, session):
    games = lab.open()[0].links[0].name.split()[2]
    before = lab.site.rest("sessions")
    requests = {"delete_sessions": [session.code], "export": {}}
    requests["create_demo_session"] = {"session_config": "farming"}
    for path, request in requests.items():
        replies = send_before_closing(lab.site, path, json.dumps(request))
        assert replies == []
    assert lab.site.rest("sessions") == before
    assert lab.open()[0].links[0].name.split()[2] == str(int(games) + 1)  # no demo took one


def send_before_closing(server, path, text):
    """Send one message between the handshake and our answer to the server's closing frame."""
    protocol = ClientProtocol(parse_uri(f"ws://{server.host}:{server.port}/{path}"))
    protocol.send_request(protocol.connect())
    replies = []
    with socket.create_connection((server.host, server.port), timeout=PATIENCE) as stream:
        stream.sendall(b"".join(protocol.data_to_send()))
        protocol.receive_data(stream.recv(65536))
        stream.sendall(Frame(Opcode.TEXT, text.encode()).serialize(mask=True))
        for _ in range(100):
            replies += [
                e for e in protocol.events_received() if getattr(e, "opcode", 0) == Opcode.TEXT
            ]
            stream.sendall(b"".join(protocol.data_to_send()))
            if not (data := stream.recv(65536)):
                break
            protocol.receive_data(data)
    return replies


def test_otree_s_own_export_keeps_a_formula_as_text(lab):
    _, people = lab.open(arrival_seconds=0)
    person = people[0].arrive()
    play([person], range(1, 6))
    person.expect("over")
    assert person.submit() and person.page == "Survey"
    page = person.submit(age="999", comments="</textarea><script>alert(1)</script>")
    assert person.page == "Survey" and "<script>alert" not in page
    person.submit(comments=" =1+1", strategy="a\0b")
    assert person.page == "Pay"
    assert ",ab,'=1+1," in lab.admin().open(f"{lab.url}/ExportWide")


def test_the_monitors_controls_need_the_password(lab):
    session, (person, *_) = lab.open()
    stranger = Web()
    form = {"action": "drop", "person": person.consent().code}
    form["csrftoken"] = csrf_token(stranger.open(f"{lab.url}/login"))
    stranger.open(f"{lab.url}/AdminReport/{session.code}", form)
    assert stranger.url == f"{lab.url}/login" and "dropped" not in lab.monitor(session)


@pytest.mark.parametrize("name", ["participant_label", "PROLIFIC_PID"])
def test_an_id_alone_opens_nobodys_page_but_their_code_does(lab, name):
    room = {"session_config_name": "farming", "num_participants": 8, "room_name": "lab"}
    join = lab.site.rest("sessions", **room)["session_wide_url"].removeprefix(lab.url)
    owner = lab.person(f"{join}?{name}=abc-{name}").consent()
    for path in f"{join}?", "/room/lab?welcome_page_ok=1&":
        for parameter in "participant_label", "PROLIFIC_PID":
            other = Web()
            assert owner.code not in other.open(f"{lab.url}{path}{parameter}=abc-{name}")
            assert other.status == 403 and "already been used" in other.text
    assert owner.code in owner.open(owner.link) and owner.page == "Instructions"  # by its cookie
    assert "do not know that code" in other.open(f"{lab.url}/return", {"code": f"abc-{name}"})
    other.open(f"{lab.url}/return", {"code": f" {owner.code.upper()} "})
    assert other.url == owner.url


def test_labels_that_are_not_plain_and_links_without_an_id_are_turned_away(lab):
    session, _ = lab.open(1, online=True)
    for query in (
        "",
        "PROLIFIC_PID=%3Cscript%3E",
        "PROLIFIC_PID={{%25PROLIFIC_PID%25}}",
        "PROLIFIC_PID=a,9",
    ):
        assert "lacks a valid ID" in Web().open(f"{lab.url}{session.join_path}?{query}")
    assert "P1" not in lab.monitor(session)


def test_nobody_reaches_the_lobby_without_consent_and_the_quiz(lab):
    person = lab.open()[1][0].consent()
    person.submit()
    for answers in "", "none", "2,2,1", '"><script>alert(1)</script>':
        assert "<script>alert" not in person.submit(quiz_answers=answers)
        assert person.page == "Quiz"
    with pytest.raises(InvalidStatus):
        person.join()
