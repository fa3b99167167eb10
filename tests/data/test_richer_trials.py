"""Options on offer, feedback, and single demonstrations with their payoff and identity."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from stored import stored_and_read

import sociallearn as sl
from sociallearn.data import limits
from sociallearn.models import registry
from sociallearn.rules import SocialRule

KEYS = {"individual": "who", "choice": "pick", "trial": "t"}
NAN = np.nan


def rows_of(data, name):
    seen = data.demonstrations
    values = seen.choice if name == "choice" else seen.attributes[name]
    return [part.tolist() for part in np.split(values, seen.start[1:-1])]


@pytest.fixture
def cards():
    columns = {"left": "abcabdca", "right": "bcdcdaab", "pick": "accabdcb"}
    return pd.DataFrame({name: list(text) for name, text in columns.items()}).assign(
        who=1, t=range(8), win=[1, 0] * 4
    )


def test_both_ways_of_saying_what_was_on_offer(cards):
    cards.loc[4, "right"] = "never"
    labels = ["a", "b", "c", "d", "never"]
    flags = pd.DataFrame(
        {f"{n}_open": (cards["left"] == n) | (cards["right"] == n) for n in labels}
    )
    for offered in (["left", "right"], {label: f"{label}_open" for label in labels}):
        data = sl.read(cards.join(flags), **KEYS, offered=offered)
        assert list(data.options) == labels
        np.testing.assert_array_equal(data.offered, flags)
        with pytest.raises(sl.InputError, match=r"row 2, column 'pick': 'a' was chosen, but"):
            sl.read(cards.join(flags).assign(pick="a"), **KEYS, offered=offered)


def test_an_offer_that_the_study_leaves_out_is_a_doubt(cards):
    (doubt,) = sl.check(cards, **KEYS, payoff="win").serious
    assert doubt.lines == ('offered = ["left", "right"]',)
    assert not sl.check(cards, **KEYS, payoff="win", offered=["left", "right"]).doubts


def test_rows_without_feedback(cards):
    frame = cards[:4].assign(win=[1, 0, 999, None])
    review = sl.check(frame, **KEYS, payoff="win", no_feedback="t > 1")
    data = sl.read(frame, **KEYS, payoff="win", no_feedback="t > 1")
    assert (data.paid.tolist(), data.payoff.tolist()) == ([1, 1, 0, 0], [1, 0, 0, 0])
    assert data.scored.all()
    assert not review.serious
    with pytest.raises(sl.InputError, match=r"row 4, column 'win'.*no_feedback"):
        sl.read(frame, **KEYS, payoff="win", no_feedback="t == 2")


def test_a_payoff_for_each_option(tmp_path):
    frame = pd.DataFrame(
        {"who": 1, "t": range(4), "pick": list("abba"), "x": [1, 2, 3, 4], "y": [5, 6, None, 8]}
    )
    more = {"payoffs": {"a": "x", "b": "y"}, "payoff_scale": 10, "no_feedback": "t == 3"}
    data = sl.read(frame, **KEYS, **more)
    for each in (data, stored_and_read(data, tmp_path / "a.nc")):
        np.testing.assert_array_equal(each.payoffs, [[10, 50], [20, 60], [30, NAN], [NAN, NAN]])
        assert (each.payoff.tolist(), each.paid.tolist()) == ([10, 60, 0, 0], [1, 1, 0, 0])
    assert not sl.check(frame, **KEYS, **more).doubts
    assert sl.check(frame.assign(x=[1, -999, 2, 3]), **KEYS, **more).serious


def test_demonstrations_on_rows_of_their_own():
    rows = [
        *((1, 1, "x", "a", 5), (1, 1, "y", "c", None), (1, 1, "me", "b", 1), (1, 2, "me", "a", 0)),
        *((1, 3, "x", None, None), (1, 3, "y", "b", 7), (1, 3, "me", "a", 2), (1, 4, "x", "a", 1)),
        (2, 1, "me", "b", 3),
    ]
    frame = pd.DataFrame(rows, columns=["part", "t", "who", "pick", "win"]).assign(person="p")
    keys = KEYS | {
        "individual": "person",
        "payoff": "win",
        "block": "part",
        "observed": "who != 'me'",
    }
    data = sl.read(frame, **keys, attributes="t", columns={"last": "lag(win)"})
    assert (data.source_row.tolist(), data.position.tolist()) == ([3, 4, 7, 9], [1, 2, 3, 1])
    assert data.counts.tolist() == [[1, 0, 1], [0, 0, 0], [0, 1, 0], [0, 0, 0]]
    assert rows_of(data, "choice") == [[0, 2], [], [1], []]
    assert (rows_of(data, "who"), rows_of(data, "t")) == (
        [[1, 2], [], [2], []],
        [[1, 1], [], [3], []],
    )
    np.testing.assert_array_equal(data.demonstrations.attributes["payoff"], [5, NAN, 7])
    np.testing.assert_array_equal(data.table["last"], [NAN, 1, 0, NAN])
    with pytest.raises(sl.InputError, match="true on no row"):
        sl.read(frame, **keys | {"observed": "t > 9"})


@pytest.mark.parametrize("task", ["task1", "task2"])
def test_najars_files_are_read_as_they_are(task, shared):
    path = shared / "data/najar2020" / f"{task}.csv"
    keys = {"individual": "expid", "choice": "cgb", "payoff": "out", "trial": "trial"}
    keys |= {"block": ["session", "state"], "observed": "id == 'dem'"}
    data, raw = sl.read(path, **keys), pd.read_csv(path)
    expected, waiting = {}, {}
    for number, row in enumerate(raw.itertuples(), 2):
        block = row.expid, row.session, row.state
        if row.id == "dem":
            waiting.setdefault(block, []).append(row.cgb)
        else:
            expected[number] = waiting.pop(block, [])
    assert dict(zip(data.source_row.tolist(), rows_of(data, "choice"), strict=True)) == expected
    assert not sl.check(path, **keys).serious


def test_a_group_shows_who_chose_and_what_it_paid(lab, keys, monkeypatch):
    data = sl.read(lab, **keys, payoff_scale=10)
    assert rows_of(data, "who")[:2] == [[], [1, 2]]
    assert rows_of(data, "payoff")[1] == lab["payoff"][[5, 10]].tolist()
    assert "repeated" not in data.demonstrations.attributes
    monkeypatch.setattr(limits, "UNASKED_SIGHTINGS", 47)
    assert sl.read(lab, **keys).demonstrations is None
    assert rows_of(sl.read(lab, **keys, attributes="who"), "who") == rows_of(data, "who")


def test_neighbours_with_names_and_payoffs(cards):
    frame = cards[:2].assign(p1=[3, None], p2=[4, 5], w1=["Cy", "Ann"], w2=["Bo", "Cy"])
    boxes = {"choice": ["left", "right"], "payoff": ["p1", "p2"], "who": ["w1", "w2"]}
    data = sl.read(
        frame, **KEYS, options=list("abc"), neighbours=boxes, cues={"x": {"from": "payoff"}}
    )
    assert rows_of(data, "who") == [[2, 1], [0, 2]]
    np.testing.assert_array_equal(rows_of(data, "payoff"), [[3, 4], [NAN, 5]])
    assert data.cues["x"].tolist() == [[3, 4, 0], [0, 4, 5]]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), min_size=2, max_size=14),
    st.sampled_from(["all", "2 events", 3]),
)
def test_an_event_is_new_to_a_watcher_once(events, window):
    frame = pd.DataFrame(events, columns=["who", "site"]).assign(pick="a", t=range(len(events)))
    data = sl.read(
        frame,
        individual="who",
        choice="pick",
        payoff="t",
        options=["a", "b"],
        time="t",
        group="site",
        window=window,
    )
    seen = data.demonstrations
    pairs = pd.DataFrame(
        {"watcher": data.individual.repeat(np.diff(seen.start)), "event": seen.attributes["payoff"]}
    )
    assert (seen.attributes.get("repeated", 0) == pairs.duplicated()).all()


def test_a_studys_rules_say_what_is_kept_and_a_misspelt_one_is_named(
    lab, keys, tmp_path, monkeypatch
):
    class Elders(SocialRule):
        name, needs, parameters = "elders", ("choice", "who", "age"), ()

    monkeypatch.setitem(registry._added, "elders", Elders)
    monkeypatch.setattr(limits, "UNASKED_SIGHTINGS", 0)
    study = tmp_path / "study.toml"
    study.write_text("[model]\nsocial = ['conformity', 'elders']")
    assert set(sl.read(lab, study, **keys).demonstrations.attributes) == {"who", "age"}
    study.write_text("[model]\nsocial = ['conformty']")
    with pytest.raises(sl.InputError, match="Did you mean 'conformity'"):
        sl.read(lab, study, **keys)
