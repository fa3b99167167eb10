"""The rounds of a game: what is shown, what counts, and who is waited for."""

import pytest
from experiment.lab import CROPS, SHORT
from experiment.rooms import Study, choice, controls

from sociallearn import designs, read
from sociallearn.designs.played_design import played_design


def missed(table):
    rows = table[table["choice"].isna()]
    assert rows["payoff"].isna().all() and rows["response_ms"].isna().all()
    return set(zip(rows["individual"] - 1, rows["trial"], strict=True))


def pair(**settings):
    """A game in which all but the first two decline."""
    study = Study(SHORT, 1, numbered=1, **settings)
    for refuser in study.holders[2:]:
        refuser.status = "declined"
    return study, *map(study.join, study.holders[:2])


def test_a_hundred_rounds_follow_the_schedule_and_leak_nothing():
    study = Study(designs.farming(), 1, numbered=1)
    persons = list(map(study.join, study.holders))
    screens = study.play_out(persons, lambda person, state: (person.seat + state["trial"]) % 4)
    table, schedule = study.table(), study.store.contents[1]
    assert len(table) == 800 and played_design(read(table)) == designs.farming()
    table, withheld = table.set_index(["individual", "trial"]), 0
    for (_, seat, trial), state in screens.items():
        assert set(state) - {"briefing"} == {
            *("view", "trial", "round", "region", "varieties", "options", "boxes", "farmers"),
            *("notices", "total", "missed", "seconds_left", "shown_ms"),
        }
        assert all(set(farmer) <= {"place", "attributes"} for farmer in state["farmers"])
        row, boxes = table.loc[seat + 1, trial], state["boxes"]
        assert row["payoff"] == schedule["payoffs"][trial - 1][seat][(seat + trial) % 4]
        assert row["optimal"] == CROPS[schedule["best"][(trial - 1) // 25][state["region"]]]
        assert len(boxes) == (9 if trial > 1 else 0)
        for place in (1, 2, 3) if boxes else ():
            shown, experience = boxes[f"choice{place}"], boxes[f"experience{place}"]
            assert (shown is None) == (experience == 1)
            assert row[f"shown_experience{place}"] == experience
            assert str(row[f"shown_choice{place}"]) == ("nan" if shown is None else CROPS[shown])
            withheld += shown is None
        if boxes:
            assert boxes["own_payoff"] == table.loc[(seat + 1, trial - 1), "payoff"]
    assert withheld == 19 * 2 * 3  # migrations × newcomers × residents
    assert len({tuple(state["options"]) for state in screens.values()}) == 24
    # From round 21 every member of a group has another experience, so this shows their shuffling.
    late = table.loc[1].loc[21:]
    assert 0.2 < (late["shown_experience1"] < late["shown_experience2"]).mean() < 0.8


def test_a_malformed_repeated_or_out_of_turn_message_changes_nothing():
    study, person, other = pair()
    for each in person, other:
        study.choose(each, 0)
    good = choice(2, 1, [["choice1", 10, 30, "mouse"]])
    visits = [
        ["choice2", 0, 1, "mouse"], ["choice1", 5, 4, "mouse"], ["choice1", -1, 4, "mouse"],
        ["choice1", 0, 1e99, "mouse"], ["choice1", 0, 1, "=1+1"], [[], 0, 1, []], ["choice1"], None,
    ]  # fmt: skip
    bad = [None, [], "choose", 3, {}, {"type": []}, {"type": "choose"}, {"type": "win"}]
    bad += [choice(2, 0) | {"option": each} for each in (4, -1, 0.0, True, "0", None, [0])]
    bad += [choice(2, 0) | {"trial": each} for each in (0, 1, 3, "2", 2.0, 10**30)]
    bad += [choice(2, 0) | {"response_ms": each} for each in (-1, float("nan"), 2**31)]
    bad += [choice(2, 0, [visit]) for visit in visits]
    bad += [choice(2, 0) | {"payoff": 99}, choice(2, 0, [["choice1", 0, 1, "mouse"]] * 5001)]
    look = {"type": "look", "trial": 2, "visits": [["choice1", 10, 20, "mouse"]], "shown_ms": 20}
    late_look = look | {"visits": [["own_choice", 40, 50, "mouse"]]}
    for message in [*bad, look, look, good, good, choice(2, 3), late_look, choice(3, 0)]:
        study.send(person, message)
    study.choose(other, 0)
    row = study.table().query("trial == 2").iloc[0]
    assert (row["choice"], row["response_ms"]) == ("potatoes", 1002)
    assert (row["dwell_choice1"], row["dwell_own_choice"]) == (20, 0)
    assert study.view(person)["view"] == "choose"


def test_a_round_is_timed_from_when_it_was_first_on_any_screen():
    study, person, _ = pair()
    study.wait(5)
    assert study.view(person)["shown_ms"] == 0
    study.send(person, {"type": "look", "trial": 1, "visits": [], "shown_ms": 950})
    study.wait(8)
    assert study.view(study.join(person))["shown_ms"] == 8950


def test_a_deadline_records_missed_trials_until_the_player_counts_as_away():
    study, slow, quick = pair(deadline_seconds=20, notice_seconds=5)
    # Both are told of their smaller game, and the slow one migrates before round 3. After a miss,
    # the time for which a browser says so is added.
    for trial, allowed in (1, 25), (2, 26.5), (3, 26.5):
        study.choose(quick, 2)
        study.wait(int(allowed) - 1)
        state = study.view(study.join(slow))  # a reload buys no time
        assert (state["seconds_left"], state["missed"]) == (1 + allowed % 1, trial - 1)
        study.now += state["seconds_left"]
        study.send(slow, choice(trial, 0))  # too late, though the clock has not ticked
        assert study.view(quick)["trial"] == trial + 1
    assert study.view(slow) == {"view": "away"}
    study.choose(quick, 2)
    assert len(study.table()) == 4 and study.owed(slow).total == 0  # it has never chosen
    state = study.view(study.join(slow))
    assert (state["notices"], state["missed"]) == (["start", "migration", "phase"], 4)
    assert state["briefing"][0]["heading"] == "A smaller game"  # never read before
    study.play_out([slow, quick])
    assert missed(study.table()) == {(0, 1), (0, 2), (0, 3), (0, 4)}
    assert study.table().query("individual == 2")["people_in_game"].tolist() == [2, 2, 2, 1, 2]


@pytest.mark.parametrize(("window_is_open", "patience"), [(False, 90), (True, 300)])
def test_someone_who_leaves_is_not_waited_for_and_may_return(window_is_open, patience):
    study, leaver, stayer = pair()
    leaver.connected = window_is_open
    study.choose(stayer, 0)
    study.wait(patience)
    assert study.view(stayer)["view"] == "wait"
    study.wait(1)
    study.choose(stayer, 0)
    assert study.view(study.join(leaver))["missed"] == 2
    study.play_out([stayer, leaver])
    assert missed(study.table()) == {(0, 1), (0, 2)}


def test_an_outage_pauses_the_game_and_makes_nobody_late():
    study, first, second = pair(deadline_seconds=20, notice_seconds=0)
    study.choose(first, 0)
    first.connected = second.connected = False
    assert study.room.table(study.room.games[1], study.now).is_paused()
    study.wait(1000)
    assert study.view(study.join(first))["view"] == "wait"
    assert study.view(study.join(second))["seconds_left"] == 20


def test_a_game_ends_when_everyone_has_been_dropped():
    study, *persons = pair()
    for person in persons:
        study.choose(person, 0)
    for person in persons:
        controls.drop(study.room, person, study.now)
    assert study.room.games[1].over
    assert [study.owed(each)[::2] for each in persons] == [("dropped", 6, 0)] * 2


LIVE = designs.Design(
    options=["a", "b"], group_size=3, rounds=2, reliability=(1, 0), timing="live", shows="who"
)


def test_live_choices_are_exported_in_the_order_in_which_they_could_be_seen():
    study = Study(LIVE, 1, numbered=1)
    first, tied, last = map(study.join, study.holders)
    study.choose(first, 1)
    study.wait(1)
    assert study.choose(tied, 0)["arrivals"] == []
    study.wait(1)
    study.send(last, choice(1, 0) | {"arrived": 0})  # it crossed with the news of the other two
    state = study.choose(last, 1)
    assert [(each["who"], each["choice"]) for each in state["arrivals"]] == [(1, 1), (2, 0)]
    assert [(x["who"], x["choice"]) for x in study.view(first)["ended"]] == [(2, 0), (3, 1)]
    table = study.table()
    assert table["choice"].tolist() == ["b", "a", "b"]
    assert (table["order"].tolist(), table["interval"].tolist()) == ([1, 1, 3], [1, 1, 2])
    assert read(table).counts.tolist() == [[0, 0], [0, 0], [1, 1]]


def test_a_live_game_with_an_empty_seat_says_who_was_watched():
    study = Study(LIVE, 1, arrival_seconds=5)
    persons = study.arrive(2)
    study.wait(6)
    study.play_out(persons)
    table = study.table()
    watched = table.filter(regex=r"^watched\d+$")
    assert (watched.count(axis=1) == 1).all()
    assert (watched.max(axis=1) == table["individual"].sum() / 2 - table["individual"]).all()


def criterion_study(**keys):
    phases = [{"rounds": 9, "criterion": 0.7, "window": 2, **keys.pop("phase", {})}, {"rounds": 2}]
    design = designs.Design(
        options=["a", "b"], group_size=2, reliability=(1, 0), phases=phases, **keys
    )
    study = Study(design, 1, numbered=1)
    persons = list(map(study.join, study.holders))
    # Option 0 is best in the first phase. One player always takes it, the other from round 4 on.
    screens = study.play_out(persons, lambda person, state: int(person.seat and state["round"] < 4))
    return study, persons, screens


def test_a_sessions_criterion_ends_the_phase_and_the_rounds_left_out_are_paid():
    study, persons, screens = criterion_study()
    table = study.table()  # in rounds 3 and 4, three of four choices are right
    assert table.query("individual == 1")["phase"].tolist() == [1, 1, 1, 1, 2, 2]
    assert set(table.query("phase == 1")["trials_to_criterion"]) == {4}
    assert screens[1, 0, 10]["round"] == 5
    assert [study.owed(each).points for each in persons] == [4 + 5, 1 + 5]


def test_with_individual_criteria_a_lone_learner_rests_until_the_next_phase():
    study, persons, screens = criterion_study(criterion_by="individual", phase={"group_size": 1})
    first = study.table().query("phase == 1").groupby("individual")["trials_to_criterion"]
    assert first.agg(["size", "max"]).to_numpy().tolist() == [[2, 2], [5, 5]]
    assert [screens[1, seat, 10]["round"] for seat in (0, 1)] == [3, 6]
    assert [study.owed(each).points for each in persons] == [2 + 7, 2 + 4]
