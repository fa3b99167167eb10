import numpy as np
import pandas as pd
import pytest

import sociallearn as sl
from sociallearn.report.farming import behaviour_numbers
from sociallearn.report.farming_figure import add_behaviour
from sociallearn.report.page import Page


def figures_for(table):
    page = Page("A fit", [])
    add_behaviour(page, table)
    return page.html().count("<figure")


def test_people_count_equally_and_first_rounds_misses_bots_and_empty_boxes_not_at_all():
    table = pd.DataFrame(
        [
            ("x", 1, "b", 0, None, None),
            ("x", 2, "a", 0, "a", "a"),
            ("x", 3, "a", 0, None, None),
            ("x", 4, "a", 0, "a", None),
            ("x", 5, None, 0, "a", None),
            ("y", 2, "b", 0, "b", "b"),
            ("z", 2, "b", 1, "b", None),
        ],
        columns=["individual", "trial", "choice", "bot", "shown_choice1", "seen_choice1"],
    ).assign(optimal="a", experience=1, phase_trial=1, options="a|b|c|d")
    numbers = behaviour_numbers(table).query("clock == 'experience'").set_index("measure")
    columns = ["mean", "sem", "participants"]
    assert numbers.loc["optimal", [*columns, "chance"]].tolist() == pytest.approx(
        [0.5, 0.5, 2, 0.25]
    )
    assert numbers.loc["choice boxes", columns].tolist() == pytest.approx([0.75, 0.25, 2])


def test_agents_view_as_many_boxes_as_the_design_says():
    design = sl.designs.farming().replace(look_at_choice=0.8, look_at_experience=0.5)
    table = sl.simulate(design, sessions=20, seed=1)
    numbers = behaviour_numbers(sl.read(table).table)
    shares = numbers.groupby("measure")["mean"].mean()
    assert shares[["choice boxes", "experience boxes"]].tolist() == pytest.approx(
        [0.8, 0.4], abs=0.03
    )
    assert np.allclose(behaviour_numbers(table)["mean"], numbers["mean"])


def test_hard_phases_are_labelled_hard():
    table = sl.simulate("farming", seed=1)
    table["choice"] = table["optimal"].astype(object).where(table["hard"] == 0, "none")
    optimal = behaviour_numbers(table).query("measure == 'optimal'")
    assert optimal.groupby("difficulty", observed=True)["mean"].mean().to_dict() == {
        "easy": 1,
        "hard": 0,
    }


@pytest.mark.parametrize(
    ("design", "rounds", "clocks", "measures"),
    [("farming-solo", 100, 2, 1), ("farming", 2, 1, 3), ("farming", 8, 2, 3)],
)
def test_solo_and_short_sessions_show_what_they_have(design, rounds, clocks, measures):
    table = sl.simulate(design, seed=1).query(f"trial <= {rounds}")
    assert behaviour_numbers(table)[["clock", "measure"]].nunique().tolist() == [clocks, measures]
    assert figures_for(table) == 1


def test_other_data_add_nothing():
    table = sl.simulate("farming", seed=1)
    others = table.drop(columns="optimal"), table.assign(experience="some"), table[table.trial == 1]
    assert [figures_for(each) for each in others] == [0, 0, 0]
