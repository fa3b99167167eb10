"""The game on a real server, played over websockets."""

import json
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from experiment.lab import CROPS, ONE_WORKER, PATIENCE, Lab, choice, csrf_token, until
from websockets.sync.client import connect

from sociallearn import designs, read
from sociallearn.designs.played_design import played_design
from sociallearn.experiment.server import serve

pytestmark = ONE_WORKER


def start(lab, **settings):
    session, people = lab.open(**settings)
    return session, [person.arrive() for person in people]


def play(people, trials):
    for trial in trials:
        for person in people:
            person.choose(trial, (person.seat.number + trial) % 4)


def missed(table):
    rows = table[table["choice"].isna()]
    assert rows["payoff"].isna().all() and rows["response_ms"].isna().all()
    return set(zip((rows["individual"] - 1) % 8, rows["trial"], strict=True))


def test_a_hundred_rounds_follow_the_schedule_and_leak_nothing(make_project):
    with serve(make_project("farming"), "127.0.0.1", 0) as server:
        lab = Lab(server)
        session, people = start(lab)
        game_page = people[0].text
        play(people, range(1, 101))
        people[0].expect("over")
        table = lab.records(session).choices.set_index(["individual", "trial"])
    schedule = lab.schedule(session.seats[0])
    assert len(table) == 800
    assert played_design(read(table.reset_index())) == designs.farming()
    assert not {"best", "payoffs", "mean"} & set(game_page.replace("&quot;", '"').split('"'))
    orders, withheld = set(), 0
    for seat, person in enumerate(people):
        assert {key for state in person.received for key in state} <= {
            *("view", "ready", "expected", "trial", "region", "options", "boxes", "notices"),
            *("total", "missed", "seconds_left", "resume_ms"),
        }
        screens = {state["trial"]: state for state in person.received if "boxes" in state}
        for trial, state in screens.items():
            row, boxes = table.loc[seat + 1, trial], state["boxes"]
            option = (seat + 1 + trial) % 4
            assert row["payoff"] == schedule["payoffs"][trial - 1][seat][option]
            assert row["optimal"] == CROPS[schedule["best"][(trial - 1) // 25][state["region"]]]
            assert len(boxes) == (9 if trial > 1 else 0)
            orders.add(tuple(state["options"]))
            for place in (1, 2, 3) if boxes else ():
                shown, experience = boxes[f"choice{place}"], boxes[f"experience{place}"]
                assert (shown is None) == (experience == 1)
                assert row[f"shown_experience{place}"] == experience
                assert str(row[f"shown_choice{place}"]) == (
                    "nan" if shown is None else CROPS[shown]
                )
                withheld += shown is None
            if boxes:
                assert boxes["own_payoff"] == table.loc[(seat + 1, trial - 1), "payoff"]
    assert withheld == 19 * 2 * 3  # migrations × newcomers × residents
    assert len(orders) == 24
    # From round 21 every member of a group has another experience, so this shows their shuffling.
    late = table.loc[1].loc[21:]
    assert 0.2 < (late["shown_experience1"] < late["shown_experience2"]).mean() < 0.8


def test_a_malformed_repeated_or_out_of_turn_message_changes_nothing(lab):
    session, people = start(lab)
    play(people, [1])
    person, good = people[0], choice(2, 1, [["choice1", 10, 30, "mouse"]])
    person.expect("choose", 2)
    visits = [
        ["choice4", 0, 1, "mouse"], ["choice1", 5, 4, "mouse"], ["choice1", -1, 4, "mouse"],
        ["choice1", 0, 1e99, "mouse"], ["choice1", 0, 1, "=1+1"], [[], 0, 1, []], ["choice1"], None,
    ]  # fmt: skip
    bad = [None, [], "choose", 3, {}, {"type": []}, {"type": "choose"}, {"type": "win"}]
    bad += [choice(2, 0) | {"option": each} for each in (4, -1, 0.0, True, "0", None, [0])]
    bad += [choice(2, 0) | {"trial": each} for each in (0, 1, 3, "2", 2.0, 10**30)]
    bad += [choice(2, 0) | {"response_ms": each} for each in (-1, float("nan"), 2**31)]
    bad += [choice(2, 0, [visit]) for visit in visits]
    bad += [choice(2, 0) | {"payoff": 99}, choice(2, 0, [["choice2", 0, 1, "mouse"]] * 5001)]
    look = {"type": "look", "trial": 2, "visits": [["choice1", 10, 20, "mouse"]]}
    late_look = look | {"visits": [["choice2", 40, 50, "mouse"]]}
    for message in [*bad, look, look, good, good, choice(2, 3), late_look, choice(3, 0)]:
        person.send(message)
    person.send({"type": "ping"})
    person.expect("wait", 2)
    person.join()
    assert person.state["view"] == "wait"
    person.submit()
    assert person.page == "Game"
    play(people[1:], [2])
    person.expect("choose", 3)
    records = lab.records(session)
    row = records.choices.query("trial == 2").iloc[0]
    assert (row["choice"], row["response_ms"], row["dwell_choice1"]) == ("potatoes", 1002, 20)
    assert records.boxes["ms"].tolist() == [10, 30]
    assert len(records.choices) == 16


def test_a_new_connection_resumes_the_same_screen_with_its_looks(lab):
    session, people = start(lab)
    play(people, [1])
    before = people[0].expect("choose", 2)
    people[0].send({"type": "look", "trial": 2, "visits": [["choice3", 5, 700, "touch"]]})
    until(lambda: people[0].receive()["resume_ms"])
    assert people[0].join().state == before | {"resume_ms": 700}
    play(people, [2])
    assert lab.records(session).choices["dwell_choice3"].sum() == 695


def pair(lab, **settings):
    """A session in which all but two decline."""
    session, people = lab.open(**settings)
    for refuser in people[2:]:
        refuser.decline()
    return session, people[0].arrive(), people[1].arrive()


def test_a_deadline_records_missed_trials_until_the_player_counts_as_away(lab):
    session, slow, quick = pair(lab, deadline_seconds=20, notice_seconds=5)
    for trial, allowed in (1, 20), (2, 20), (3, 25):  # the slow one migrates before round 3
        quick.choose(trial, 2)
        lab.wait(allowed - 1, quick, slow)
        assert slow.join().state["seconds_left"] == 1  # a reload buys no time
        assert slow.state["missed"] == (trial > 1)
        lab.wait(1)
        slow.send(choice(trial, 0))  # too late, though nobody has yet told the server the time
        assert quick.expect("choose", trial + 1)["boxes"]["own_choice"] == 2
    assert slow.ping() == {"view": "away"}
    quick.choose(4, 2)
    assert slow.join().state["notices"] == ["migration", "phase"]  # never read before
    records = lab.records(session)
    assert missed(records.choices) == set() and len(records.choices) == 4  # it has never chosen
    assert records.people["consent"].tolist() == [1, 1, *[0] * 6]
    assert records.people["pay"].isna().tolist() == [False, False, *[True] * 6]
    play([slow, quick], [5])
    assert missed(lab.records(session).choices) == {(0, 1), (0, 2), (0, 3), (0, 4)}


@pytest.mark.parametrize(("window_is_open", "patience"), [(False, 90), (True, 300)])
def test_someone_who_leaves_is_not_waited_for_and_may_return(lab, window_is_open, patience):
    session, leaver, stayer = pair(lab)
    stayer.choose(1, 0)
    lab.wait(patience, stayer, *[leaver] * window_is_open)
    assert stayer.ping()["view"] == "wait"
    lab.wait(1, stayer)
    stayer.choose(2, 0)
    assert leaver.join().state["trial"] == 3
    play([stayer, leaver], [3])
    assert missed(lab.records(session).choices) == {(0, 1), (0, 2)}


def test_an_outage_makes_nobody_late(lab):
    _, first, second = pair(lab, deadline_seconds=20)
    first.choose(1, 0)
    lab.wait(1000)
    assert first.ping()["view"] == "wait"
    assert second.ping()["seconds_left"] == 20


def test_the_game_pauses_while_no_person_is_present(lab):
    session, *people = pair(lab)
    lab.wait(400, *people)
    assert "round 1 of 5, paused" in lab.monitor(session)
    assert people[0].join().state["trial"] == 1


def test_the_game_starts_without_a_latecomer_and_the_monitor_says_who_is_awaited(lab):
    session, people = lab.open(arrival_seconds=0)
    people[0].open(people[0].link + "?participant_label=%3Cscript%3Ealert(1)%3C/script%3E")
    monitor = lab.monitor(session)
    assert "has not opened the link" in monitor and "on the page Consent" in monitor
    assert "&lt;script&gt;alert(1)" in monitor and "<script>alert" not in monitor
    people[0].arrive().choose(1, 0)
    people[5].arrive()
    people[0].choose(2, 0)
    assert "Waiting for P6<" in lab.monitor(session)
    people[5].choose(2, 3)
    table = lab.records(session).choices
    assert len(table) == 4 and missed(table) == {(5, 1)}


def test_the_lobby_waits_for_everyone_until_its_limit(lab):
    session, people = lab.open()
    assert people[0].arrive().state == {"view": "lobby", "ready": 1, "expected": 8}
    assert "Waiting for P2, P3, P4, P5, P6, P7, P8<" in lab.monitor(session)
    lab.wait(599, people[0])
    assert people[0].ping()["view"] == "lobby"
    lab.wait(1)
    assert people[0].ping()["view"] == "choose"


def test_the_quiz_lets_only_right_answers_through(lab):
    _, (person, *_) = lab.open()
    person.open(person.link)
    person.submit(consent="True")
    person.submit()
    for answers in "", "none", "2,2,1,3", "2,2,1,3,2", '"><script>alert(1)</script>':
        assert "<script>alert" not in person.submit(quiz_answers=answers)
        assert person.page == "Quiz"


def test_the_experimenter_can_start_without_someone_by_advancing_them(lab):
    session, people = lab.open()
    for refuser in people[2:]:
        refuser.decline()
    assert people[0].arrive().state["view"] == "lobby"
    admin = lab.admin()
    token = csrf_token(admin.open(f"{lab.server.url}/SessionMonitor/{session.code}"))
    for _ in range(2):  # to the consent page, and past it
        admin.open(
            f"{lab.server.url}/AdvanceSession/{session.code}",
            {"csrftoken": token, "selected_participant": people[1].seat.code},
        )
    assert people[0].ping()["view"] == "choose"


def test_creating_sessions_in_the_admin_does_not_disturb_a_game(lab):
    session, people = start(lab)
    headers = {"Cookie": "; ".join(f"{each.name}={each.value}" for each in lab.admin().cookies)}
    url = lab.server.url.replace("http", "ws") + "/create_demo_session"

    def create(_):
        with connect(url, additional_headers=headers, proxy=None) as socket:
            socket.send(json.dumps({"session_config": "farming"}))
            replies = (json.loads(socket.recv(PATIENCE)) for _ in range(20))
            return next(reply for reply in replies if "progress" not in reply)

    with ThreadPoolExecutor(3) as threads:
        created = threads.map(create, range(12))
        play(people, range(1, 6))
    assert all("session_url" in reply for reply in created)
    assert lab.records(session).choices["choice"].count() == 40


@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_kill_9_loses_no_round_and_play_resumes(make_project, request, monkeypatch, database):
    if database == "postgres":
        monkeypatch.setenv("DATABASE_URL", request.getfixturevalue("postgres"))
    project = make_project(designs.farming(rounds=6, migrate_every=2))
    with serve(project, "127.0.0.1", 0) as server:
        lab = Lab(server)
        session, people = start(lab)
        play(people, [1, 2, 3])
        play(people[:3], [4])
        screens = [json.dumps(person.expect("choose", 4)) for person in people[3:]]
        server.process.kill()
    before = lab.records(session).choices
    assert len(before) == 24 and before["choice"].notna().all()
    with serve(project, "127.0.0.1", 0) as lab.server:
        assert [person.join().state["view"] for person in people[:3]] == ["wait"] * 3
        assert [json.dumps(person.join().state) for person in people[3:]] == screens
        play(people[3:], [4])
        play(people, [5, 6])
        people[0].expect("over")
        after = lab.records(session).choices
    # Only a finished game carries its design.
    pd.testing.assert_frame_equal(after[:24].drop(columns="played_design"), before)
    assert after["choice"].tolist() == [
        CROPS[(s + t) % 4] for t in range(1, 7) for s in range(1, 9)
    ]
    assert project.has_sqlite_data == (database == "sqlite")
