"""The keys `missing` and `present`, and data without payoffs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from unsampled import fit_with

import sociallearn as sl

KEYS = {"individual": "who", "choice": "pick", "payoff": "win", "trial": "t"}


def test_an_unknown_payoff_is_scored_and_teaches_nothing():
    frame = pd.DataFrame({"who": 1, "t": range(4), "pick": list("abab"), "win": [1, 999, 1, 0]})
    model = {"learning": "decay", "sensitivity": 3, "learning_rate": "1", "social": []}
    fit = fit_with(sl.read(frame, **KEYS, missing=999), {}, **model)  # a learning rate of 0.5
    lead = 3 * np.array([0, -0.5, 0.5, -0.75])  # of the chosen option
    chosen = fit.trials()[["probability[a]", "probability[b]"]].to_numpy()[range(4), [0, 1, 0, 1]]
    np.testing.assert_allclose(chosen, 1 / (1 + np.exp(-lead)), rtol=1e-5)


def test_codes_spare_who_when_and_which_option(tmp_path):
    text = "who;t;pick;win;age;site\n99;98;99;1;99,0;.\n99;99;1;.;99;x\n1;1;1;99;30;y\n"
    (tmp_path / "a.csv").write_text(text)
    data = sl.read(tmp_path / "a.csv", **KEYS, missing=[99, "."])
    assert (data.individuals, data.options) == (("1", "99"), ("1", "99"))
    assert data.paid.tolist() == [False, True, False]
    assert data.table["age"].isna().tolist() == [False, True, True]
    assert list(data.table["site"].cat.categories) == ["x", "y"]
    data = sl.read(tmp_path / "a.csv", **KEYS, missing={"win": ".", "age": [99]})
    assert data.payoff.tolist() == [99, 1, 0]


def test_a_blank_payoff_needs_to_be_declared(lab, keys):
    lab.loc[3, "payoff"] = np.nan
    for more in ({}, {"missing": {"age": 99}}):
        with pytest.raises(sl.InputError, match=r"row 4.*missing = .*NA"):
            sl.read(lab, **keys, **more)
    data = sl.read(lab, **keys, missing="NA", cues={"x": {"from": "payoff", "summary": "sum"}})
    assert data.paid.sum() == 29
    assert np.isnan(data.demonstrations.attributes["payoff"][data.demonstrations.start[9]])
    mean = lab["payoff"][lab["round"] < 5].mean()
    assert data.cues["x"][9].sum() == pytest.approx(mean + lab["payoff"][13])


def test_without_a_payoff_every_choice_pays_1(lab, keys):
    del keys["payoff"]
    lab.loc[3, "choice"] = None
    assert sl.read(lab, **keys).payoff.tolist() == [1, 1, 1, 0] + [1] * 26
    assert "every choice pays 1" in str(sl.check(lab, **keys))


EVENT = st.tuples(st.integers(0, 3), st.sampled_from("ab"))
END = st.none() | st.integers(0, 12)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(EVENT, min_size=2, max_size=14),
    st.lists(st.tuples(END, END), min_size=4, max_size=4),
    st.sampled_from(["all", "3 events", 4]),
)
def test_presence_equals_a_plain_count(events, spans, window):
    spans = [sorted(span) if None not in span else span for span in spans]
    frame = pd.DataFrame(
        [(*each, *spans[each[0]]) for each in events], columns=["who", "pick", "in", "out"]
    )
    data = sl.read(
        frame.assign(when=frame.index),
        individual="who",
        choice="pick",
        options=["a", "b"],
        time="when",
        window=window,
        present={"from": "in", "until": "out"},
    )
    for now, counts in zip(data.source_row - 1, data.counts, strict=True):
        who = events[now][0]
        since, until = spans[who]
        oldest = max(since or 0, now - 4 if window == 4 else 0)
        seen = [
            pick
            for n, (other, pick) in enumerate(events[:now])
            if other != who and oldest <= n <= (99 if until is None else until)
        ]
        seen = seen[-3:] if window == "3 events" else seen
        assert counts.tolist() == [seen.count("a"), seen.count("b")]


def test_presence_by_dates():
    frame = pd.DataFrame({"who": list("aaaabb"), "pick": list("xyxyxx")})
    frame["when"] = [f"0{day}/03/2020 12:00" for day in (1, 2, 3, 4, 5, 6)]
    frame["in"], frame["out"] = [None] * 4 + ["02/03/2020", None], [None] * 5 + ["03/03/2020"]
    keys = {"individual": "who", "choice": "pick", "time": "when", "window": "all"}
    keys |= {"time_format": "%d/%m/%Y %H:%M", "present": {"from": "in", "until": "out"}}
    assert sl.read(frame, **keys).counts[4:].tolist() == [[1, 1], [1, 1]]
    assert "In 2 rows, an individual acts outside" in "".join(sl.check(frame, **keys).notes)
    with pytest.raises(sl.InputError, match="'in' holds plain numbers"):
        sl.read(frame.assign(**{"in": 3}), **keys)
