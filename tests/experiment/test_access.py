"""What the server lets through without the password."""

import json
import socket
from urllib.error import HTTPError

import pytest
from experiment.lab import ONE_WORKER, PATIENCE, Web
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

pytestmark = ONE_WORKER


@pytest.fixture(scope="module")
def session(lab):
    return lab.open()[0]


def test_admin_pages_and_exports_need_the_password(lab, session):
    pages = ["demo", "sessions", "rooms", "ExportIndex", "ExportWide", "ExportPageTimes"]
    pages += [f"{page}/{session.code}" for page in ("AdminReport", "SessionData", "SessionMonitor")]
    pages += [f"{page}/{session.code}" for page in ("SessionStartLinks", "SessionPayments")]
    strangers, admin = [Web(), lab.admin(""), lab.admin("wrong")], lab.admin()
    for url in [f"{lab.server.url}/{page}" for page in pages]:
        for web in *strangers, admin:
            web.open(url)
            assert web.url == (url if web is admin else f"{lab.server.url}/login")


def test_the_rest_api_and_the_project_files_are_closed(lab, session):
    paths = ["sessions", f"sessions/{session.code}", "export_wide", "export_app_custom?app=farming"]
    refused = {f"api/{path}": 403 for path in paths}
    for file in ".env", "db.sqlite3", "schedules/layout.json":
        refused |= {file: 404, f"static/{file}": 404, f"static/../{file}": 404}
    for path, status in refused.items():
        with pytest.raises(HTTPError) as error:
            Web().open(f"{lab.server.url}/{path}")
        assert error.value.code == status, path


def test_admin_websockets_ignore_strangers(lab, session):
    number = int(lab.open()[0].seats[0].schedule[-5:])
    before = lab.server.rest("sessions")
    requests = {"delete_sessions": [session.code], "export": {}}
    requests["create_demo_session"] = {"session_config": "farming"}
    for path, request in requests.items():
        replies = send_before_closing(lab.server, path, json.dumps(request))
        assert replies == []
    assert lab.server.rest("sessions") == before
    assert int(lab.open()[0].seats[0].schedule[-5:]) == number + 1  # no demo took a schedule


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
    for trial in range(1, 6):
        person.choose(trial, 0)
    assert person.submit() and person.page == "Survey"
    page = person.submit(age="999", comments="</textarea><script>alert(1)</script>")
    assert person.page == "Survey" and "<script>alert" not in page
    person.submit(comments=" =1+1", strategy="a\0b")
    assert person.page == "Pay"
    assert ",ab,'=1+1," in lab.admin().open(f"{lab.server.url}/ExportWide")
