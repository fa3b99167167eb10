"""The game on a real server, played over websockets."""

import json

import pandas as pd
import pytest
from experiment.lab import CROPS, ONE_WORKER, Lab, choice, until

from sociallearn import designs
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
                assert str(row[f"shown_choice{place}"]) == ("nan" if shown is None else CROPS[shown])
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


def test_a_deadline_records_missed_trials_until_the_player_counts_as_away(lab):
    session, people = lab.open(deadline_seconds=1, notice_seconds=0)
    for refuser in people[1:]:
        refuser.open(refuser.link)
        refuser.submit(consent="False")
        assert refuser.page == "Declined"
    person = people[0].arrive()
    person.expect("away")
    assert "round 4 of 5, paused" in lab.monitor(session)
    assert any(state.get("missed") for state in person.received)
    records = lab.records(session)
    assert records.choices.empty  # nobody ever chose
    assert records.people["consent"].tolist() == [1, *[0] * 7]
    assert records.people["pay"].isna().tolist() == [False, *[True] * 7]
    assert set(person.join().state["notices"]) == {"migration", "phase"}  # never read before


def test_the_group_goes_on_after_a_deadline(lab):
    session, people = lab.open(deadline_seconds=4)
    for person in people:
        person.arrive()
    for person in people[1:]:
        person.send(choice(1, 2))
    assert people[0].expect("choose", 2)["missed"]
    people[0].send(choice(1, 2))
    shown = people[1].expect("choose", 2)["boxes"]
    assert [shown[f"choice{place}"] for place in (1, 2, 3)].count(None) == 1
    for person in people:
        person.send(choice(2, 0))
    people[0].expect("choose", 3)
    assert missed(lab.records(session).choices.query("trial <= 2")) == {(0, 1)}


@pytest.mark.parametrize("limit", ["absent_seconds", "idle_seconds"])
def test_someone_who_leaves_is_not_waited_for_and_may_return(lab, limit):
    session, people = lab.open(**{limit: 2})
    for refuser in people[2:]:
        refuser.open(refuser.link)
        refuser.submit(consent="False")
    leaver, stayer = people[0].arrive(), people[1].arrive()
    if limit == "absent_seconds":
        leaver.leave()
    stayer.choose(1, 0)
    stayer.choose(2, 0)
    assert leaver.join().state["trial"] == 3
    leaver.choose(3, 1)
    stayer.join().choose(3, 0)
    assert missed(lab.records(session).choices.query("trial <= 3")) == {(0, 1), (0, 2)}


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
    _, people = lab.open(arrival_seconds=1)
    people[0].arrive().expect("choose", 1)


def test_the_quiz_lets_only_right_answers_through(lab):
    _, (person, *_) = lab.open()
    person.open(person.link)
    person.submit(consent="True")
    person.submit()
    for answers in "", "none", "2,2,1,3", "2,2,1,3,2", '"><script>alert(1)</script>':
        assert "<script>alert" not in person.submit(quiz_answers=answers)
        assert person.page == "Quiz"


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
    pd.testing.assert_frame_equal(after[:24], before)
    assert after["choice"].tolist() == [CROPS[(s + t) % 4] for t in range(1, 7) for s in range(1, 9)]
    assert project.has_sqlite_data == (database == "sqlite")
