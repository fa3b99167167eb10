"""Whose choices replace those that were seen, and when there are none to be had."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import random_table, read_table

import sociallearn as sl
from sociallearn.data.seen.columns import totals
from sociallearn.data.strangers.swap import with_strangers

KEYS = {"individual": "person", "choice": "choice", "payoff": "payoff", "trial": "round"}
GROUPS = KEYS | {"group": "room", "simultaneous": True}


def rooms(choices, rounds=20, size=3, best=None):
    """Everyone in room r chooses `choices[r]`, but for one trial in four. Only `best[r]` pays."""
    rows = []
    for room, seat, trial in np.ndindex(len(choices), size, rounds):
        choice = choices[room] if (trial + seat) % 4 else "abc"[(trial // 4 + seat) % 3]
        paid = float(choice == best[room]) if best else 1.0
        rows.append((f"{room}-{seat}", room, trial + 1, choice, paid))
    return pd.DataFrame(rows, columns=["person", "room", "round", "choice", "payoff"])


def seen_by_room(data):
    return pd.DataFrame(data.counts, columns=data.options).groupby(data.community).sum()


def test_where_all_options_pay_alike_each_group_sees_the_others_tradition():
    data = sl.read(rooms("ab"), **GROUPS)
    swapped = with_strangers(data, [], 1)
    assert swapped.aligned == "by label"
    assert list(seen_by_room(swapped.data).idxmax(axis=1)) == ["b", "a"]
    assert np.array_equal(swapped.data.choice, data.choice)


@pytest.mark.parametrize("stated", [True, False])
def test_options_are_aligned_by_when_they_were_best(stated):
    table = rooms("abc", best="abc")
    if stated:
        table["optimal"] = table.room.map(dict(enumerate("abc")))
    swapped = with_strangers(sl.read(table, **GROUPS), [], 1)
    assert swapped.aligned == ("by when they were best" if stated else "by when they paid best")
    assert list(seen_by_room(swapped.data).idxmax(axis=1)) == ["a", "b", "c"]


def test_renaming_keeps_a_liking_for_one_option():
    agents = {
        "model": {"social": [], "option_biases": ["potatoes"]},
        "typical": {"sensitivity": 0.2, "learning_rate": 0.6, "bias_potatoes": 1.0},
    }
    data = sl.read(sl.simulate("farming", agents, 6, seed=1))
    own, strangers = (
        each.counts[:, 1].sum() / each.counts.sum()
        for each in (data, with_strangers(data, [], 1).data)
    )
    assert own > 0.35 and strangers == pytest.approx(own, abs=0.025)


def test_strangers_come_from_ones_own_condition():
    table = rooms("aabb").assign(condition=lambda rows: np.where(rows.room < 2, "x", "y"))
    swapped = with_strangers(sl.read(table, **GROUPS), ["condition"], 1).data
    assert list(seen_by_room(swapped).idxmax(axis=1)) == ["a", "a", "b", "b"]


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.booleans())
def test_each_row_gets_all_that_one_row_of_another_group_saw_on_that_trial(seed, blocks):
    table = random_table(seed, people=20).assign(payoff=1.0)
    table["rank"] = table.room * 100 + table["round"]  # marks where a demonstration is from
    data = read_table(table, **({"block": "game"} if blocks else {}))
    others = with_strangers(data, [], seed).data
    seen = others.demonstrations
    row = np.repeat(np.arange(len(data)), np.diff(seen.start))
    room, trial = np.divmod(seen.attributes["rank"], 100)
    assert len(row) and (room != data.community[row]).all()
    assert np.array_equal(trial + 1, data.table.trial.to_numpy()[row])
    assert np.array_equal(totals(seen, 3), others.counts)
    assert np.array_equal(others.cues["gain"], others.counts > 0)


def test_counts_are_swapped_only_where_the_groups_are_known():
    table = rooms("ab").assign(na=lambda t: 2 - 2 * t.room, nb=lambda t: 2 * t.room, nc=0)
    keys = KEYS | {"counts": {"a": "na", "b": "nb", "c": "nc"}}
    with pytest.raises(sl.InputError, match="name their column as `group`"):
        with_strangers(sl.read(table, **keys), [], 1)
    data = sl.read(table, **keys, group="room")
    assert np.array_equal(with_strangers(data, [], 1).data.counts, data.counts[:, [1, 0, 2]])


def test_a_log_is_matched_by_each_individuals_count_of_its_own_trials():
    table = rooms("ab").assign(second=lambda t: t["round"] * 10 + t.index // 20)
    keys = {"individual": "person", "choice": "choice", "group": "room", "time": "second"}
    data = sl.read(table.drop(columns="round"), **keys, window="2 events")
    assert list(seen_by_room(with_strangers(data, [], 1).data).idxmax(axis=1)) == ["b", "a"]


def test_demonstration_rows_come_from_someone_who_was_shown_other_choices():
    def read(shown):
        own = rooms(shown, size=1).assign(watched=0, round=lambda t: 2 * t["round"])
        watched = own.assign(watched=1, round=own["round"] - 1)
        return sl.read(pd.concat([own, watched]), **KEYS, observed="watched == 1")

    data = read("aab")
    counts = with_strangers(data, [], 1).data.counts
    assert np.array_equal(counts, data.counts.reshape(3, -1, 3)[[2, 2, 0]].reshape(-1, 3))
    with pytest.raises(sl.InputError, match="no strangers"):
        with_strangers(read("aaa"), [], 1)


def test_groups_whose_payoffs_cannot_be_aligned_are_refused():
    table = rooms("aa", rounds=120, size=6)
    table["choice"] = np.random.default_rng(1).choice(list("abc"), len(table))
    best = np.where(table.room == 0, table["round"] // 10, table["round"] // 40) % 3
    table["payoff"] = (table.choice == np.array(list("abc"))[best]).astype(float)
    with pytest.raises(sl.InputError, match="different payoffs"):
        with_strangers(sl.read(table, **GROUPS), [], 1)


def test_groups_that_were_offered_other_options_are_refused():
    table = rooms("ab").assign(
        one=lambda t: t.choice, other=lambda t: np.where(t.choice == "c", "a", "c")
    )
    with pytest.raises(sl.InputError, match="offered other options"):
        with_strangers(sl.read(table, **GROUPS, offered=["one", "other"]), [], 1)


def test_one_group_has_no_strangers():
    with pytest.raises(sl.InputError, match="no strangers"):
        with_strangers(sl.read(rooms("a"), **GROUPS), [], 1)


@pytest.mark.parametrize("ticks", [False, True])
def test_within_a_trial_one_sees_the_strangers_who_had_chosen_by_ones_own_moment(ticks):
    table = rooms("ab").assign(choice=lambda t: np.where(t.room == 0, "a", "b"))
    table["when"] = np.random.default_rng(1).permutation(len(table)) + 1
    if not ticks:
        table["when"] = table.groupby(["room", "round"]).when.rank()
    data = sl.read(table, **KEYS, group="room", within_trial="when")
    others = with_strangers(data, [], 1).data
    assert np.array_equal(others.tick, data.tick)
    assert not others.counts[np.arange(len(data)), data.choice].any()
    if ticks:
        row = np.repeat(np.arange(len(data)), 2)
        before = np.bincount(row, others.companions.attributes["tick"] < data.tick[row])
        assert set(others.companions.attributes["tick"][:40]) <= set(table.when[table.room == 1])
        assert np.array_equal(others.counts.sum(axis=1), before)
    else:
        assert np.array_equal(others.counts, data.counts[:, ::-1])


def test_groups_with_drifting_payoffs_of_their_own_are_refused():
    agents = {"model": {"social": []}, "typical": {"sensitivity": 0.1, "learning_rate": 0.4}}
    with pytest.raises(sl.InputError, match="different payoffs"):
        with_strangers(sl.read(sl.simulate("restless", agents, 4, seed=1)), [], 1)


def test_trials_are_matched_within_phases_that_end_at_different_times():
    table = rooms("aa")
    change = np.where(table.room == 0, 6, 12)
    later = table["round"] > change
    table = table.assign(
        phase=later + 1,
        phase_trial=table["round"] - change * later,
        choice=np.where(later, "b", "a"),
    )
    data = sl.read(table, **GROUPS)
    counts = with_strangers(data, [], 1).data.counts
    settled = (data.table.phase_trial > 1).to_numpy()
    assert counts[settled].any() and not counts[settled, 1 - data.choice[settled]].any()


def test_groups_that_saw_far_less_are_no_match():
    table = rooms("ab", size=8)
    table = table[(table.room == 0) | table.person.isin(["1-0", "1-1"])]
    with pytest.raises(sl.InputError, match="saw far less"):
        with_strangers(sl.read(table, **GROUPS), [], 1)
