"""Who plays with whom, and what each is owed."""

from decimal import Decimal

import pytest
from experiment.rooms import Study, controls
from hypothesis import given, settings
from hypothesis import strategies as st

from sociallearn import designs

THREE = designs.Design(options=["a", "b"], group_size=3, rounds=2, reliability=(1, 0))


def views(study, persons):
    return [study.view(person)["view"] for person in persons]


def test_those_who_are_ready_are_grouped_whoever_opened_the_link_first():
    study = Study(THREE)
    slow = study.room.admit(study.now)
    first, gone = study.arrive(2)
    study.leave(gone)
    study.wait(40)
    assert study.view(first) == {"view": "lobby", "ready": 1, "expected": 3, "seconds_left": 560}
    party = [first, *study.arrive(2)]
    assert views(study, party) == ["choose"] * 3
    study.play_out(party)
    second = [study.join(slow), study.join(gone), *study.arrive(1)]
    assert [each.game for each in party + second] == [1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("choice", "games", "people"),
    [("smaller", [1, 1], 2), ("bots", [1, 1], 2), ("solo", [1, 2], 1)],
)
def test_at_the_limit_the_researchers_choice_applies_and_is_exported(choice, games, people):
    study = Study(THREE, when_too_few=choice, arrival_seconds=30)
    study.store.bots_heard = study.now + 30
    pair = study.arrive(2)
    study.wait(29)
    assert views(study, pair) == ["lobby"] * 2
    study.wait(1)
    assert [each.game for each in pair] == games
    heading = {"smaller": "A smaller game", "bots": "Computer players", "solo": "You play alone"}
    assert study.view(pair[0])["briefing"][0]["heading"] == heading[choice]
    screens = study.play_out([study.join(each) for each in study.room.people.values()])
    assert (
        len(screens[1, pair[0].seat, 2]["farmers"]) == {"smaller": 1, "bots": 2, "solo": 0}[choice]
    )
    table = study.table()
    assert set(table["started_as"]) == {choice}
    assert set(table["people_in_game"]) == set(table["people_in_group"]) == {people}
    assert table["bot"].sum() == 2 * (choice == "bots")
    assert ("played_design" in table) == (choice == "bots")


@pytest.mark.parametrize("choice", ["pay", "smaller", "bots"])
def test_with_nobody_to_play_with_one_is_paid_for_waiting(choice):
    study = Study(THREE, when_too_few=choice, arrival_seconds=30)  # nothing plays the bots
    (person,) = study.arrive(1)
    study.wait(30)
    assert study.view(person) == {"view": "ended"}
    assert study.owed(person) == ("unmatched", 0, 0, 0, 2)


def test_time_out_of_the_lobby_is_neither_paid_nor_counted():
    study = Study(THREE, arrival_seconds=100)
    (person,) = study.arrive(1)
    study.wait(25)
    study.leave(person)
    study.wait(200)
    assert study.owed(person) == ("left the lobby", 0, 0, 0, Decimal("0.50"))
    study.now += 7  # with nobody connected, the server does not tick
    study.join(person)
    study.wait(1)
    assert study.view(person)["seconds_left"] == 74


@pytest.mark.parametrize("limit", [{"places": 3}, {"schedules": 1}])
def test_someone_who_is_ready_after_the_last_place_has_gone_is_paid(limit):
    study = Study(THREE, **limit)
    late = study.room.admit(study.now)
    study.arrive(3)
    assert not study.room.is_open()
    assert study.owed(study.join(late)).outcome == "unmatched"


def test_numbered_seats_wait_for_their_own_game_and_take_a_latecomer():
    study = Study(THREE, numbered=2, arrival_seconds=30)
    a, b, c, d, *_ = study.holders
    for person in (c, a, d):
        study.join(person)
    assert views(study, [a, c, d]) == ["lobby"] * 3
    study.wait(30)
    assert [(x.game, x.seat) for x in (a, c, d)] == [(1, 0), (1, 2), (2, 0)]
    for person in (a, c):
        study.choose(person, 0)
    state = study.view(study.join(b))
    assert (b.game, b.seat, state["trial"], state["missed"]) == (1, 1, 2, 1)
    study.play_out([a, b, c])
    assert study.table()["people_in_game"].tolist() == [2, 2, 2, 3, 3, 3]


def test_the_shared_link_fills_only_the_seat_of_someone_who_has_not_come():
    study = Study(THREE, numbered=1)
    ready, reading, absent = study.holders
    study.join(ready)
    reading.status = "reading"
    guests = study.arrive(2)
    assert views(study, [ready, *guests]) == ["lobby"] * 3
    study.join(reading)
    assert [each.seat for each in (ready, reading, guests[0])] == [0, 1, 2]
    assert [study.owed(x).outcome for x in (guests[1], study.join(absent))] == ["unmatched"] * 2


def test_starting_without_one_person_or_dropping_them_touches_nobody_else():
    study = Study(THREE, numbered=1)
    ready, reading, absent = study.holders
    study.join(ready)
    reading.status = "reading"
    for _ in range(2):
        controls.go_on_without(study.room, absent, study.now)
    assert (reading.status, study.view(ready)["expected"]) == ("reading", 2)
    study.join(reading)
    study.choose(ready, 0)
    for _ in range(2):
        controls.drop(study.room, reading, study.now)
    assert study.view(study.join(reading)) == {"view": "ended"}
    assert study.view(ready)["trial"] == 2 and study.view(ready)["farmers"] == []


def test_conditions_are_filled_one_game_at_a_time():
    study = Study(THREE.replace(conditions={"size": {"three": {}, "two": {"group_size": 2}}}))
    persons = [study.room.admit(study.now) for _ in range(10)]
    assert [each.condition for each in persons] == (["size three"] * 3 + ["size two"] * 2) * 2
    study.play_out([study.join(each) for each in persons])
    sizes = study.table().groupby("size", observed=True)["people_in_game"].unique()
    assert sizes.map(list).to_dict() == {"three": [3], "two": [2]}


@pytest.mark.parametrize(("points", "bonus"), [(1, "0.01"), (3, "0.02"), (5, "0.03"), (-9, "0")])
def test_half_a_cent_is_always_rounded_up_and_a_bonus_is_never_negative(points, bonus):
    study = Study(THREE)
    persons = study.arrive(3)
    study.play_out(persons)
    study.room.seat(persons[0]).harvested = points
    assert study.owed(persons[0]).total == 6 + Decimal(bonus)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.sampled_from(["smaller", "bots", "solo", "pay"]),
    st.integers(0, 2),
    st.lists(st.tuples(st.sampled_from("sshhlwxd"), st.integers(0, 9)), max_size=25),
)
def test_everyone_who_stays_gets_one_seat_or_is_paid(choice, numbered, steps):
    study = Study(THREE, 4, numbered, when_too_few=choice, arrival_seconds=10)
    for step, number in steps:
        everyone = [each for each in study.room.people.values() if not each.bot]
        study.store.bots_heard = study.now
        if step == "s" or not everyone:
            study.arrive(1)
        elif step == "w":
            study.wait(number)
        else:
            act = {"x": controls.go_on_without, "d": controls.drop}.get(step)
            person = everyone[number % len(everyone)]
            if act:
                act(study.room, person, study.now)
            else:
                (study.join if step == "h" else study.leave)(person)
    study.wait(10)
    persons = list(study.room.people.values())
    assert all(
        each.seated or each.status in ("unmatched", "dropped") for each in persons if each.connected
    )
    seats = [seat.code for game in study.room.games.values() for seat in game.seats if seat]
    assert sorted(seats) == sorted(each.code for each in persons if each.seated)
    assert all(study.room.seat(each).code == each.code for each in persons if each.seated)
    assert all(each.waited <= 10 for each in persons)
