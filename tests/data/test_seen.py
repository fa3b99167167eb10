"""What was seen, against a row-by-row reading of the definitions."""

import numpy as np
import pandas as pd
import pytest

import sociallearn as sl
from sociallearn.data.seen import sightings

NAMES = np.array(["Ana", "Bo", "Cy", "Di", "Ed"])
OPTIONS = ["a", "b", "c"]
LOG = {"individual": "who", "choice": "choice", "payoff": "payoff", "block": "game"}


def random_log(seed, n=120):
    rng = np.random.default_rng(seed)
    who = rng.choice(NAMES, n)
    watchers = [rng.choice([*NAMES, "Zed"], rng.integers(4), replace=False) for _ in who]
    frame = pd.DataFrame(
        {
            "who": who,
            "troop": rng.choice(["x", "y"], n),
            "game": rng.integers(2, size=n),
            "time": rng.integers(40, size=n),
            "number": rng.permutation(n),
            "choice": rng.choice([*OPTIONS, None], n),
            "payoff": rng.normal(size=n),
            "sex": np.where(np.isin(who, NAMES[:2]), "f", "m"),
            "watchers": [", ".join(each) for each in watchers],
        }
    )
    return frame.drop_duplicates(["who", "game", "time"], ignore_index=True)


def kin(a, b):
    return ord(a[0]) + 0.5 * ord(b[0])


def read_with_cues(frame, folder, **keys):
    pairs = [(a, b, kin(a, b)) for a in NAMES for b in NAMES if a != b]
    pd.DataFrame(pairs, columns=["a", "b", "r"]).to_csv(folder / "kin.csv", index=False)
    cues = {
        "success": {"from": "payoff"},
        "alike": {"same": "sex", "summary": "sum"},
        "kin": {"pairs": folder / "kin.csv"},
    }
    return sl.read(frame, cues=cues, attributes=["payoff", "kin"], **LOG, **keys)


def assert_sees(choices, frame, rule):
    rows, shown = list(frame.itertuples()), choices.demonstrations
    assert choices.counts.sum() > 20
    for index, me in enumerate(rows[number - 1] for number in choices.source_row):
        made = [e for e in rows if e.who != me.who and e.game == me.game and e.choice in OPTIONS]
        seen = rule(me, made)
        for k, option in enumerate(OPTIONS):
            chose = [each for each in seen if each.choice == option]
            assert choices.counts[index, k] == len(chose)
            assert [cue[index, k] for cue in choices.cues.values()] == pytest.approx(
                [
                    np.mean([each.payoff for each in chose] or 0),
                    sum(each.sex == me.sex for each in chose),
                    np.mean([kin(me.who, each.who) for each in chose] or 0),
                ]
            )
        here = slice(*shown.start[index : index + 2])
        values = (shown.choice[here], *(shown.attributes[name][here] for name in ("payoff", "kin")))
        expected = [(OPTIONS.index(e.choice), e.payoff, kin(me.who, e.who)) for e in seen]
        assert sorted(zip(*values, strict=True)) == sorted(expected)


@pytest.mark.parametrize("seed", range(3))
def test_a_group_sees_the_previous_trial(seed, tmp_path):
    frame = random_log(seed, 300)
    choices = read_with_cues(frame, tmp_path, trial="time", group="troop", simultaneous=True)
    assert_sees(
        choices,
        frame,
        lambda me, made: [e for e in made if e.troop == me.troop and e.time == me.time - 1],
    )


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize("window", [7, "3 events", "all"])
@pytest.mark.parametrize("audience", [False, True])
def test_a_log_sees_its_window(audience, window, ordered, tmp_path, monkeypatch):
    monkeypatch.setattr(sightings, "_CHUNK", 16)
    frame = random_log(5)
    keys = {"audience": "watchers", "sees_self": False} if audience else {"group": "troop"}
    keys |= {"time": "time", "window": window, "order": "number" if ordered else None}

    def when(row):
        return row.time, row.number * ordered

    def rule(me, made):
        near = [e for e in made if (me.who in e.watchers if audience else e.troop == me.troop)]
        past = sorted((e for e in near if when(e) < when(me)), key=when)
        if window == "3 events":
            return [e for e in past if when(e) >= when(past[-3:][0])]
        return [e for e in past if window == "all" or me.time - e.time <= window]

    assert_sees(read_with_cues(frame, tmp_path, **keys), frame, rule)


@pytest.mark.parametrize("seed", range(4))
def test_shuffling_rows_changes_nothing(seed, tmp_path, assert_same):
    frame = random_log(seed)
    for keys in (
        {"trial": "time", "group": "troop", "simultaneous": True},
        {"time": "time", "window": "4 events", "audience": "watchers", "sees_self": False},
    ):
        shuffled = frame.sample(frac=1, random_state=seed)
        assert_same(*(read_with_cues(each, tmp_path, **keys) for each in (frame, shuffled)))


@pytest.mark.parametrize("labels", [[2, 0, 1], [3, 1, 2], ["z", "<script>", "=1+1"], [10, 2, 9]])
def test_relabelling_options_only_permutes_them(labels, tmp_path):
    frame = random_log(1)
    relabelled = frame.assign(choice=frame["choice"].map(dict(zip(OPTIONS, labels, strict=True))))
    a, b = (read_with_cues(each, tmp_path, time="time", window=9) for each in (frame, relabelled))
    assert b.options == tuple(map(str, sorted(labels)))
    new = np.array([b.options.index(str(label)) for label in labels])
    np.testing.assert_array_equal(np.append(new, -1)[a.choice], b.choice)
    np.testing.assert_array_equal(a.counts, b.counts[:, new])
    for name in a.cues:
        np.testing.assert_array_equal(a.cues[name], b.cues[name][:, new])


def test_own_choice_comes_off_only_if_made_on_the_trial_just_before(basics):
    frame = pd.DataFrame(
        {
            "person": "p",
            "round": [1, 2, 3, 5, 6],
            "choice": ["a", "miss", "a", "b", "b"],
            "payoff": [1, "too slow", 1, 1, 1],
            "na": [None, 2, 2, 2, 2],
            "nb": [None, 1, 1, 1, 1],
        }
    )
    keys = basics | {"counts": {"a": "na", "b": "nb"}, "counts_include_self": True}
    choices = sl.read(frame, missed="miss", **keys)
    assert choices.counts.tolist() == [[0, 0], [1, 1], [2, 1], [2, 1], [2, 0]]
    assert choices.choice.tolist() == [0, -1, 0, 1, 1]
    with pytest.raises(sl.InputError, match=r"row 5, column 'nb'.*counts_include_self"):
        sl.read(frame.assign(nb=0), missed="miss", **keys)


def test_neighbours_carry_attributes_and_cues(basics):
    frame = pd.DataFrame(
        {"person": "p", "round": [1, 2], "choice": [0, 1], "payoff": 1}
        | {"c1": [None, 1], "c2": [0, 1], "e1": [9, 2], "e2": [None, 4]}
    )
    keys = basics | {"neighbours": {"choice": ["c1", "c2"], "rank": ["e1", "e2"]}}
    with pytest.raises(sl.InputError, match=r"row 1, column 'e2'.*unseen_attribute"):
        sl.read(frame, **keys)
    choices = sl.read(frame, unseen_attribute=0, cues={"rank": {"from": "rank"}}, **keys)
    assert choices.counts.tolist() == [[1, 0], [0, 2]]
    assert choices.demonstrations.attributes["rank"].tolist() == [0, 2, 4]
    assert choices.cues["rank"].tolist() == [[0, 0], [0, 3]]


def test_those_left_out_still_demonstrate(lab, keys):
    everyone = sl.read(lab, **keys)
    some = sl.read(lab, fit_only="person != 'p1' and round > 1", **keys)
    assert some.description["left_out"] == ["p1"]
    np.testing.assert_array_equal(some.counts, everyone.counts[everyone.individual != 1])
    assert some.fitted.tolist() == [False, True, True, True, True] * 5
    short = sl.read(lab.drop(index=9), min_trials=5, **keys)
    np.testing.assert_array_equal(short.counts, some.counts)
    assert sl.read(lab, keep_rows="person != 'p1'", **keys).counts[1].sum() == 1


def test_communities_join_groups_that_share_a_member(lab, keys):
    lab["session"] = np.where(lab["round"] < 3, "morning", "evening")
    assert len(set(sl.read(lab, **keys).community)) == 2
    lab.loc[4, "room"] = "west"
    choices = sl.read(lab, **keys)
    assert len(set(choices.community)) == 1
    assert list(choices.table["session"].cat.categories) == ["evening", "morning"]


def test_pairs_may_be_square_or_one_sided(lab, keys, tmp_path):
    def kin_seen_by_p0(text, **more):
        (tmp_path / "kin.csv").write_text(text)
        cue = {"pairs": tmp_path / "kin.csv", "summary": "sum", **more}
        return sl.read(lab, cues={"kin": cue}, **keys).cues["kin"][1].sum()

    assert kin_seen_by_p0("a,b,r\np1,p0,0.5\np0,p2,0.25\n", unlisted=0) == 0.75
    assert kin_seen_by_p0(",p0,p1,p2\np0,,0.5,0.25\np1,9,,\np2,9,,\n", unlisted=0) == 0.75
    with pytest.raises(sl.InputError, match="must have a header"):
        kin_seen_by_p0("p1,p0,0.5\np0,p2,0.25\n", unlisted=0)
    with pytest.raises(sl.InputError, match="no value for 'p0' and 'p2'"):
        kin_seen_by_p0("a,b,r\np1,p0,0.5\n")
    with pytest.raises(sl.InputError, match=r"row 3: .* second value"):
        kin_seen_by_p0("a,b,r\np1,p0,0.5\np1,p0,0.1\n")


def test_an_audience_of_everyone_present_is_ambiguous():
    with pytest.raises(sl.InputError, match=r"own audience.*sees_self"):
        sl.read(random_log(0), time="time", window=5, audience="watchers", **LOG)


def test_the_edge_of_a_window_survives_rounding():
    frame = pd.DataFrame({"who": ["a", "b"], "t": [0.3, 0.4], "choice": [0, 1], "payoff": 1})
    assert sl.read(frame.assign(game=1), time="t", window=0.1, **LOG).counts[1].sum() == 1
