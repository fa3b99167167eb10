from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sociallearn as sl
from sociallearn.data import deffner

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_what_was_seen_equals_the_authors_own(shared):
    choices = sl.read(shared / "data/deffner2020/data.csv.gz")
    reference = pd.read_csv(shared / "reference/deffner2020_seen.csv.gz")
    reference = reference.sort_values(["id", "Round"])
    table = choices.table
    assert table["individual"].tolist() == reference["id"].tolist()
    choice, experience = (reference.filter(regex=f"^{k}").to_numpy() for k in ("choice", "exp"))
    np.testing.assert_array_equal(table.filter(like="seen_choice").astype(float).fillna(0), choice)
    np.testing.assert_array_equal(table.filter(like="seen_exp").fillna(0), experience)
    seen = choices.demonstrations
    np.testing.assert_array_equal(np.diff(seen.start), (choice > 0).sum(axis=1))
    np.testing.assert_array_equal(seen.choice + 1, choice[choice > 0])
    np.testing.assert_array_equal(seen.attributes["experience"], experience[choice > 0])
    flags = ["after_change", "after_migration"]
    np.testing.assert_array_equal(table[flags], reference[flags])


def test_the_solo_file_is_asocial(shared, assert_same):
    path = shared / "data/deffner2020/data_Ind.csv.gz"
    choices = sl.read(path)
    assert (len(choices.individuals), choices.counts) == (37, None)
    assert_same(choices, sl.read(deffner.load(path)))


def trace(*events):
    lines = [
        f'"mouse{kind}","{box}","{"info" * (kind == "over")}","{time}"'
        for kind, box, time in events
    ]
    return "  ".join(['"event","name","value","time"', '"onload","body","body","5"', *lines])


def farm(mouse, choice=1):
    ones = ["Session_ID", "id", "Payoff", "Optimal", "PayoffBetter", "Hard", "group_id"]
    boxes = {"Choice1": 2, "Choice2": 3, "Choice3": 0} | {f"Experience{b}": 2 for b in "123"}
    return pd.DataFrame(
        {"Round": [1, 2], "ExperienceSelf": [1, 2], "ChoiceSelf": [1, choice]}
        | dict.fromkeys(ones, 1)
        | {name: [None, value] for name, value in boxes.items()}
        | {"MouseTracking": [None, mouse]}
    )


def test_a_box_is_seen_if_it_was_open_for_any_time():
    visits = [("Crop1", 10, 30), ("Crop2", 30, 30), ("Crop3", 40, 50), ("Crop1", 60, 65)]
    raw = farm(trace(*(e for box, a, b in visits for e in (("over", box, a), ("out", box, b)))))
    choices = sl.read(raw)
    assert choices.counts[1].tolist() == [0, 1, 0, 0]
    assert choices.table["dwell_choice1"][1] == 25
    assert sl.read(raw, shown=True).counts[1].tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (farm(trace(("over", "Crop1", 9))), "row 2, column 'MouseTracking'.*never closed"),
        (farm(trace(("out", "Crop1", 9))), "row 2, column 'MouseTracking'.*never opened"),
        (farm(trace(("over", "Exp1", 9), ("out", "Exp1", 8))), "closes before it opens"),
        (farm(trace(("over", "Exp1", 9), ("out", "Exp1", 99))[:-2]), "has no time"),
        (farm("garbage"), "row 2, column 'MouseTracking'.*not an event"),
        (farm(None), "row 2, column 'MouseTracking': the trace is missing"),
        (farm(trace(), choice=7), "row 2, column 'ChoiceSelf': '7' is not an option"),
        (farm(trace()).drop(columns="Payoff"), "unknown column 'Payoff'"),
        (farm(trace()).assign(Round=1), "row 2, column 'Round'.*already has trial '1'"),
    ],
)
def test_faults_in_the_authors_layout(raw, message):
    with pytest.raises(sl.InputError, match=message):
        sl.read(raw)


def published(shared, name):
    path = max((shared / "data" / name).glob("*.csv"))  # two_arms.csv, not four_arms.csv
    return path, EXAMPLES / name / "study.toml"


def test_vervet_counts_are_rebuilt_from_the_audience(shared):
    path, study = published(shared, "canteloup2021")

    def agreeing(choices):
        return (choices.counts == choices.table[["freq1", "freq2", "freq3"]]).all(axis=1).sum()

    assert agreeing(sl.read(path, study)) == 3512
    # The authors' counts miss watchers whose names end in a space.
    as_the_authors_matched = pd.read_csv(path).replace(r"^(\w+) +$", r"\1_", regex=True)
    assert agreeing(sl.read(as_the_authors_matched, study)) == 3599


@pytest.mark.parametrize(
    ("name", "sizes"), [("toyokawa2022", (8027, 123, 2)), ("barrett2017", (1441, 23, 7))]
)
def test_the_other_examples_are_read_whole(shared, name, sizes):
    choices = sl.read(*published(shared, name))
    assert (len(choices), len(choices.individuals), len(choices.options)) == sizes
