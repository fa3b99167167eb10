import json

import numpy as np
import pandas as pd
import pytest
from stored import stored_and_read

import sociallearn as sl
from sociallearn.data.subset import subset
from sociallearn.support.files import write_table


@pytest.mark.parametrize(
    ("column", "cell", "more", "message"),
    [
        ("round", 3, {}, "row 4, column 'round': 'p0' already has trial 3 in row 3"),
        ("round", 3.5, {}, "row 4, column 'round': '3.5' is not a whole number"),
        ("choice", "x", {"options": ["sure", "risky"]}, "row 4, column 'choice': 'x' is not an"),
        ("choice", "Sure", {}, "row 4, column 'choice': 'Sure' and 'sure' differ only in"),
        ("choice", "sure.", {}, "row 4, column 'choice': 'sure.' and 'sure' differ only in"),
        ("person", "P0", {}, "row 4, column 'person': 'P0' and 'p0' differ only in"),
        ("person", "NA", {}, "row 4, column 'person': a label is needed"),
        ("payoff", None, {}, "row 4, column 'payoff': a number is needed"),
        ("payoff", np.inf, {}, "row 4, column 'payoff': 'inf' is not a finite"),
        ("age", None, {"attributes": "age"}, "row 4, column 'age': a number is needed"),
        ("age", None, {"keep_rows": "age > 1"}, "row 4, column 'age': it is empty, so keep_rows"),
        ("age", "?", {"fit_only": "age > 1"}, "row 4, column 'age': '\\?' is not a number"),
        ("age", 0, {"columns": {"x": "log(age)"}}, "row 4, column 'x': log\\(age\\) is infinite"),
    ],
)
def test_bad_cells_name_their_row_and_column(column, cell, more, message, lab, keys):
    lab = lab.astype(object)
    lab.loc[3, column] = cell
    with pytest.raises(sl.InputError, match=message):
        sl.read(lab, **keys, **more)


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ({"payof": "x"}, "Did you mean 'payoff'"),
        ({"payoff": "payof"}, "unknown column 'payof'. Did you mean 'payoff'"),
        ({"simultaneous": False}, "group needs simultaneous = true"),
        ({"window": 3}, "one way only"),
        ({"keep_rows": "age"}, "must be true or false"),
        ({"keep_rows": "age < 0"}, "keeps no row"),
        ({"min_trials": 6}, "no choice is left"),
        ({"columns": {"age": "1"}}, "already has a column 'age'"),
        ({"cues": {"x": {"from": "age", "same": "age"}}}, "exactly one of"),
        ({"simultaneous": False, "time": "round", "window": "3min"}, "plain numbers, not dates"),
    ],
)
def test_bad_keys(more, message, lab, keys):
    with pytest.raises(sl.InputError, match=message):
        sl.read(lab, **keys | more)


def test_a_study_file_supplies_keys_attributes_and_spelling(lab, keys, tmp_path):
    study = tmp_path / "study.toml"
    text = "[data]\npayoff_scale = 2\nmin_trials = 9\n[model]\nsocial = ['cues', 'age']\n"
    study.write_text(text)
    choices = sl.read(lab.rename(columns=str.title), study, min_trials=1, **keys)
    np.testing.assert_array_equal(choices.payoff, 2 * lab["payoff"])
    assert choices.demonstrations.attributes["age"][:2].tolist() == [23, 26]
    study.write_text(text + "[prior]\n")
    with pytest.raises(sl.InputError, match="Did you mean 'priors'"):
        sl.read(lab, study, **keys)


def test_columns_are_numbers_or_categories(lab, keys):
    lab["sex"] = [2, 10, None] * 10
    lab["site"] = ["b", None, "a"] * 10
    lab["mass"] = ["?", *["1.5"] * 29]
    lab["dose"] = pd.Categorical(["high", "low"] * 15, ["low", "high"])
    choices = sl.read(lab, missing_as_level="sex", columns={"half": "age / 2"}, **keys)
    table = choices.table
    assert list(table["sex"].cat.categories) == ["2", "10", "(missing)"]
    assert list(table["site"].cat.categories) == ["a", "b"]
    assert list(table["dose"].cat.categories) == ["low", "high"]
    assert table["site"].isna().sum() == 10
    assert table["half"].tolist() == (lab["age"] / 2).tolist()
    assert table["mass"].isna().tolist() == [True] + [False] * 29
    assert "row 1, column 'mass'" in choices.description["unreadable"]["mass"]


def test_blocks_composite_names_and_letter_case(lab, basics):
    lab = lab.assign(person=np.tile(np.repeat([1, 2, 3], 5), 2), game=lab["round"] > 3)
    lab.loc[0, "choice"] = lab.loc[0, "choice"].upper()
    keys = basics | {"individual": ["room", "person"], "block": "game"}
    choices = sl.read(lab, letter_case="ignore", **keys)
    assert choices.individuals[2:4] == ("east/3", "west/1")
    assert choices.position.tolist() == [1, 2, 3, 1, 2] * 6
    assert len(choices.options) == 2
    assert len(sl.read(lab, letter_case="keep", **keys).options) == 3


def test_choices_are_read_only_and_leave_the_frame_alone(lab, keys):
    choices = sl.read(lab, attributes="age", **keys)
    for array in (choices.choice, choices.counts, choices.demonstrations.attributes["age"]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    lab.loc[0, "age"] = 99
    assert choices.table["age"][0] == 20


@pytest.mark.parametrize("social", [False, True])
def test_storing_loses_nothing(social, lab, keys, basics, tmp_path, assert_same):
    lab = lab.assign(**{"a/b ü": ["<x>", None, "é\0"] * 10, "row": 2**60 + 1, "none": np.nan})
    more = {"attributes": "age", "cues": {"a/b": {"from": "payoff"}}, "fit_only": "round > 1"}
    choices = sl.read(lab, **(keys | more if social else basics))
    loaded = stored_and_read(choices, tmp_path / "a.nc")
    assert_same(loaded, choices)
    assert loaded.table.dtypes.equals(choices.table.dtypes)
    assert loaded.description == json.loads(json.dumps(choices.description)) == choices.description


def test_a_subset_is_what_reading_those_individuals_gives(lab, keys):
    keys |= {"attributes": "age"}
    choices, west = sl.read(lab, **keys), sl.read(lab.tail(15), **keys)
    part = subset(choices, choices.individual >= 3)
    assert part.individuals == west.individuals
    np.testing.assert_array_equal(part.counts, west.counts)
    renumbered = dict(west.demonstrations.attributes, who=west.demonstrations.attributes["who"] + 3)
    expected = vars(west.demonstrations) | {"attributes": renumbered}
    np.testing.assert_equal(vars(part.demonstrations), expected)
    with pytest.raises(ValueError, match="all of an individual's rows"):
        subset(choices, choices.position > 1)


@pytest.fixture
def own():
    clocks = ["session", "group", "experience", "phase", "phase_trial", "optimal", "payoff"]
    return pd.DataFrame(
        {"individual": ["a", "a", "b", "b"], "trial": [1, 2, 1, 2], "choice": [1, None, "-x", 1]}
        | dict.fromkeys(clocks, 1)
        | dict.fromkeys(["after_change", "after_migration", "bot"], 0)
        | {"shown_choice1": [None, "-x", None, 1], "shown_experience1": [None, 2, None, 2]}
        | {"seen_choice1": [None, "-x", None, None], "seen_experience1": None}
        | {"options": "-x|never|1"}
    )


def test_our_own_table_needs_no_study(own, tmp_path, assert_same):
    write_table(own, tmp_path / "a.csv")
    choices = sl.read(tmp_path / "a.csv")
    assert_same(choices, sl.read(own))
    assert choices.options == ("-x", "never", "1")
    assert choices.choice.tolist() == [2, -1, 0, 2]
    assert choices.demonstrations.attributes["experience"].tolist() == [0]
    assert sl.read(own, shown=True).demonstrations.attributes["experience"].tolist() == [2, 2]


def test_bots_beside_people_are_not_fitted_unless_asked(own):
    mixed = own.assign(bot=[0, 0, 1, 1])
    assert sl.read(mixed).individuals == ("a",)
    assert sl.read(mixed, fit_only="bot >= 0").individuals == ("a", "b")
    assert sl.read(own.assign(bot=1)).individuals == ("a", "b")
