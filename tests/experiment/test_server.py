"""The game, the monitor and the payments on a real server, played over websockets."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from experiment.lab import CROPS, ONE_WORKER, PATIENCE, SHORT, Lab, csrf_token, play, until
from websockets.sync.client import connect

from sociallearn import experiment
from sociallearn.experiment.served import Served
from sociallearn.experiment.server import serve

pytestmark = ONE_WORKER


def status(lab, session, name):
    row = re.search(f'<tr id="{name}".*?</tr>', lab.monitor(session), re.S)[0]
    return re.findall("<td>(.*?)</td>", row, re.S)[4]


def as_admin(lab, path, message):
    headers = {"Cookie": "; ".join(f"{each.name}={each.value}" for each in lab.admin().cookies)}
    with connect(
        lab.url.replace("http", "ws") + path, additional_headers=headers, proxy=None
    ) as socket:
        socket.send(json.dumps(message))
        replies = (json.loads(socket.recv(PATIENCE)) for _ in range(20))
        return next(reply for reply in replies if "progress" not in reply)


def test_the_experimenter_runs_the_room_and_has_one_true_list_of_payments(lab):
    session, people = lab.open()
    first, second, reader, absent, *refusers = people
    for refuser in refusers:
        assert refuser.consent(False).page == "Pay" and "Your pay" not in refuser.text
    reader.open(reader.link)
    first.arrive(), second.arrive()
    assert "Waiting for P3, P4<" in lab.monitor(session)
    doing = [status(lab, session, f"P{number}") for number in (3, 4, 5)]
    assert doing == ["on the page Consent", "has not opened the link", "declined"]

    admin = lab.admin()
    token = csrf_token(admin.open(f"{lab.url}/SessionMonitor/{session.code}"))  # it leads to ours
    admin.open(
        f"{lab.url}/AdvanceSession/{session.code}", {"csrftoken": token, "advancemode": "all"}
    )
    assert admin.status == 403
    lab.control(session, "without", session.links[3].code)
    assert first.state["view"] == "lobby" and status(lab, session, "P3") == "on the page Consent"
    lab.control(session, "drop", reader.code)
    assert "has ended for you" in reader.submit(consent="True")

    play([first, second], [1])
    first.leave(), second.leave()
    until(lambda: "round 2 of 5, paused" in lab.monitor(session))
    assert status(lab, session, "P1") == "not connected"
    play([first.join(), second.join()], range(2, 6))
    shown = first.finish().pay + second.finish().pay
    records = lab.records(session)
    points = records.choices.groupby("individual")["payoff"].sum()
    cents = [600 + (int(each) + 1) // 2 for each in points]
    assert (100 * records.people["pay"]).round().tolist() == [*cents, *[0] * 6]
    assert round(100 * shown) == sum(cents)
    assert f'id="total">{sum(cents) / 100:.2f}<' in lab.payments(session)
    assert absent.state["view"] is None and "This study is full" not in absent.open(absent.link)


def test_a_second_window_takes_the_game_over_and_a_closed_link_says_so(lab):
    session, _ = lab.open(1, online=True, id_parameter="", arrival_seconds=0, fewest_people=1)
    first, second = lab.person(session.join_path).arrive(), lab.person("/return")
    second.open(second.link, {"code": first.code})
    before = first.expect("choose", 1)
    assert second.join().state["options"] == before["options"]
    first.expect("elsewhere")
    second.choose(1, 0)
    lab.control(session, "close")
    late = lab.person(session.join_path)
    assert "This study is full" in late.open(late.link)


def test_demos_are_marked_and_making_or_deleting_sessions_disturbs_no_game(lab, tmp_path):
    session, people = lab.open()
    for person in people:
        person.arrive()
    with ThreadPoolExecutor(2) as threads:
        request = "/create_demo_session", {"session_config": "farming"}
        created = [threads.submit(as_admin, lab, *request) for _ in range(3)]
        play(people, range(1, 4))
    demo, doomed, _ = (each.result()["session_url"].rpartition("/")[2] for each in created)
    assert as_admin(lab, "/delete_sessions", [doomed]) == "ok"
    play(people, [4, 5])
    demo = Served(lab.site).session(demo)
    player = lab.person(demo.links[0].path).arrive()
    lab.control(demo, "end_wait")
    play([player], [1, 2])
    records = experiment.export(lab.project.folder, tmp_path / "real.csv", pilots=False)
    sessions = records.people.groupby("otree_session")["choices"].sum()
    assert sessions[session.code] == 40 and demo.code not in sessions
    assert not records.choices["pilot"].any()
    assert session.code in lab.admin().open(f"{lab.url}/ExportWide")


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_kill_9_loses_no_choice_and_play_resumes(make_project, request, monkeypatch, database):
    if database == "postgres":
        monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres"))
    project = make_project(SHORT)
    with serve(project, "127.0.0.1", 0) as server:
        lab = Lab(server)
        session, _ = lab.open(1, online=True, id_parameter="", arrival_seconds=3600)
        *people, waiting = [lab.person(session.join_path).arrive() for _ in range(9)]
        play(people, [1, 2, 3])
        play(people[:3], [4])
        screens = [person.expect("choose", 4) for person in people[3:]]
        server.process.kill()
    app = project.folder / "farming/__init__.py"
    app.write_text(
        app.read_text().replace("    age =", "    new = models.FloatField(initial=1)\n    age =")
    )
    with serve(project, "127.0.0.1", server.port):
        assert [person.join().state["view"] for person in people[:3]] == ["wait"] * 3
        assert [person.join().state for person in people[3:]] == screens
        assert waiting.join().state["view"] == "lobby"
        for number, person in enumerate(people[3:], start=3):
            person.choose(4, number % 4)
        play(people, [5])
        lab.send_everyone_home()
        choices, persons, _ = lab.records(session)
    assert persons["new"].tolist() == [1] * 9
    table = pd.merge(choices, persons[["individual", "otree_participant"]]).groupby(
        "otree_participant"
    )
    for number, person in enumerate(people):
        made = table.get_group(person.code)["choice"].tolist()
        assert made == [CROPS[(number + trial) % 4] for trial in range(1, 6)]
    assert project.has_sqlite_data == (database == "sqlite")
