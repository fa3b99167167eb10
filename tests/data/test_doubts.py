"""Each likely misreading stops a fit, and the lines that it offers settle it."""

import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import sociallearn as sl
from sociallearn.cli.main import main
from sociallearn.data.doubts import raise_doubts, report_lines
from sociallearn.data.doubts.doubt import NAMES

BASICS = {"individual": "person", "choice": "choice", "payoff": "payoff"}
KEYS = BASICS | {"trial": "round", "group": "room", "simultaneous": True}
LOG = BASICS | {"time": "when", "window": "2min", "group": "room"}
COUNTS = BASICS | {"trial": "round", "counts": {"blue": "blue", "green": "green", "red": "red"}}


@pytest.fixture(scope="module")
def tutorial():
    frame = pd.read_csv(sl.example_path())
    assert sorted(frame["choice"].unique()) == list(COUNTS["counts"])
    return frame


@pytest.fixture(scope="module")
def log(tutorial):
    """The tutorial as events ten seconds apart, with all rooms at once."""
    seat = tutorial.groupby("room")["person"].rank(method="dense").astype(int)
    event = (tutorial["round"] - 1) * 5 + seat
    when = pd.Timestamp("2024-03-01 09:00") + pd.to_timedelta(10 * event, "s")
    frame = tutorial.assign(seat=seat, event=event, when=when.astype(str))
    return frame.drop(columns=["round", "age"])


def serious(source, keys):
    return {doubt.name: doubt for doubt in sl.check(source, **keys).serious}


def settled(source, keys, name):
    """The data, read with the lines that the only serious doubt offers."""
    doubts = serious(source, keys)
    assert list(doubts) == [name]
    assert name in NAMES
    assert not serious(source, keys | {"accept": [name]})
    keys = keys | tomllib.loads("\n".join(doubts[name].lines))
    if name == "dropped-demonstrators":
        del keys["keep_rows"]
    assert not serious(source, keys)
    return sl.read(source, **keys)


def every(frame, step):
    return np.arange(len(frame)) % step == 7


def same_social(a, b):
    np.testing.assert_array_equal(a.counts, b.counts)
    np.testing.assert_array_equal(a.choice, b.choice)


@pytest.mark.parametrize("codes", [[999], [-99], [-1], [99], [9999, -999], [998, 999], [999.9]])
def test_codes_among_payoffs(codes, tutorial):
    coded = every(tutorial, 50)
    payoff = np.where(
        coded, np.resize(codes, (len(tutorial) // 50 + 1)).repeat(50)[:3000], tutorial["payoff"]
    )
    data, clean = (
        settled(tutorial.assign(payoff=payoff), KEYS, "missing-code"),
        sl.read(tutorial, **KEYS),
    )
    np.testing.assert_array_equal(data.paid, ~coded[data.source_row - 1])
    np.testing.assert_array_equal(data.payoff, clean.payoff * data.paid)
    assert data.scored.all()
    same_social(data, clean)


def test_a_code_amid_large_payoffs_and_one_behind_a_derived_payoff(tutorial):
    payoff = np.random.default_rng(1).integers(0, 2000, len(tutorial))
    frame = tutorial.assign(payoff=np.where(every(tutorial, 50), 999, payoff))
    assert "missing-code" in serious(frame, KEYS)
    frame = tutorial.assign(payoff=tutorial["payoff"].mask(every(tutorial, 50), 999))
    keys = KEYS | {"payoff": "tenths", "columns": {"tenths": "payoff / 10"}}
    assert settled(frame, keys, "missing-code").paid.sum() == 2940


@pytest.mark.parametrize(("code", "formula"), [(999, "age"), (-9, "scale(age)"), (99, "square")])
def test_a_code_in_a_covariate_stops_only_a_model_that_uses_it(code, formula, tutorial):
    frame = tutorial.assign(age=tutorial["age"].mask(tutorial["person"].isin(["p03", "p40"]), code))
    keys = KEYS | {"columns": {"square": "age ** 2"}}
    data, model = sl.read(frame, **keys), sl.EWA(social_weight=formula)
    raise_doubts(data, sl.EWA().specification)
    assert f"'age' is {code} in 100 rows" in "".join(sl.check(frame, **keys).notes)
    with pytest.raises(sl.InputError, match=rf"'age' is {code} in 100 rows.*'p03'") as error:
        model.fit(data)
    lines = [line for line in str(error.value).splitlines() if line.startswith("    ")]
    data = sl.read(frame, **keys, **tomllib.loads("\n".join(lines[:2])))
    raise_doubts(data, model.on(data).specification)
    assert (len(data.individuals), data.counts.sum()) == (58, 58 * 49 * 4)


def test_codes_in_what_was_seen(tutorial):
    frame = tutorial.assign(age=tutorial["age"].mask(tutorial["person"] == "p03", 999))
    assert "missing-code" in serious(frame, KEYS | {"attributes": "age"})
    frame = with_counts(tutorial, own=False)
    frame.loc[frame["round"] == 1, ["blue", "green", "red"]] = 99
    assert "missing-code" in serious(frame, COUNTS)


@pytest.mark.parametrize("label", ["-999", "None", "[]", "timeout", ".", "No response", "-1", "99"])
def test_labels_for_no_choice(label, tutorial):
    missed = every(tutorial, 40)
    data = settled(
        tutorial.assign(choice=tutorial["choice"].mask(missed, label)), KEYS, "missed-label"
    )
    same_social(data, sl.read(tutorial.assign(choice=tutorial["choice"].mask(missed)), **KEYS))


@pytest.mark.parametrize("code", [0, -1, 9, -99])
def test_numbers_for_no_choice(code, tutorial):
    missed, number = every(tutorial, 40), pd.factorize(tutorial["choice"])[0] + 1
    frame = tutorial.assign(
        choice=np.where(missed, code, number), payoff=tutorial["payoff"] * ~missed
    )
    assert settled(frame, KEYS, "missed-label").options == ("1", "2", "3")


def test_an_unpaid_label_is_named_where_reading_stops(tutorial):
    frame = tutorial.astype({"payoff": float})
    frame.loc[every(frame, 40), ["choice", "payoff"]] = "zu spät", np.nan
    with pytest.raises(sl.InputError, match=r'missed = \["zu spät"\]'):
        sl.read(frame, **KEYS)


@pytest.mark.parametrize("slip", ["geren", "gren"])
def test_a_misspelt_option(slip, tutorial):
    frame = tutorial.assign(choice=tutorial["choice"].mask(every(tutorial, 1000), slip))
    assert len(settled(frame, KEYS, "rare-option").options) == 3


def test_group_numbers_of_otree_repeat_across_sessions():
    frame = pd.DataFrame(
        [
            (f"{day}{seat}", seat, pick, 1 + trial % 2, 1, trial, day)
            for day, pick in (("mon", "x"), ("tue", "y"))
            for trial in (1, 2, 3)
            for seat in (1, 2)
        ],
        columns=[
            "person",
            "player.id_in_group",
            "choice",
            "payoff",
            "room",
            "round",
            "session.code",
        ],
    )
    assert sl.read(frame, **KEYS).counts.sum(axis=1).max() == 3
    assert serious(frame, KEYS)["repeated-groups"].lines == ('group = ["session.code", "room"]',)
    assert settled(frame, KEYS, "repeated-groups").counts.sum(axis=1).max() == 1
    assert "repeated-groups" in serious(frame.drop(columns="session.code"), KEYS)


@pytest.mark.parametrize("column", ["SessionNr", "date", "lab", "Termin"])
def test_room_names_repeat(column, tutorial):
    number = tutorial["room"].str[1:].astype(int) - 1
    frame = tutorial.assign(room=number % 3, **{column: number // 3})
    same_social(settled(frame, KEYS, "repeated-groups"), sl.read(tutorial, **KEYS))


def test_a_log_of_several_rooms_without_a_group(log):
    same_social(settled(log, LOG | {"group": []}, "repeated-groups"), sl.read(log, **LOG))


@pytest.mark.parametrize("name", ["seat", "player"])
@pytest.mark.parametrize("at_once", [True, False])
def test_seat_numbers_repeat_across_the_rooms_of_a_log(name, at_once, log):
    hours = pd.to_timedelta(log["room"].str[1:].astype(int) * (not at_once), "h")
    frame = log.assign(when=pd.to_datetime(log["when"]) + hours).rename(columns={"seat": name})
    keys = LOG | {"individual": name}
    with pytest.raises(sl.InputError, match=rf'individual = \["room", "{name}"\]'):
        sl.EWA().fit(sl.read(frame, **keys))
    same_social(settled(frame, keys, "repeated-names"), sl.read(log, **LOG))


def test_names_repeat_where_no_group_is_named(tutorial, log):
    frame = tutorial.assign(person=log["seat"] * 100, session=tutorial["room"]).drop(columns="room")
    frame["sex"] = np.where(frame["age"] % 2, "f", "m")
    assert len(settled(frame, BASICS, "repeated-names").individuals) == 60
    keys = BASICS | {"individual": "seat", "trial": "event", "block": "room"}
    assert len(settled(log, keys, "repeated-names").individuals) == 60


def with_counts(frame, own, lag=1):
    chosen = pd.get_dummies(frame["choice"], dtype=int)
    totals = chosen.groupby([frame["room"], frame["round"]]).transform("sum") - chosen * (not own)
    return frame.join(totals.groupby(frame["person"]).shift(lag))


@pytest.mark.parametrize("rooms", [1, 12])
@pytest.mark.parametrize(("lag", "name"), [(1, "own-choice-seen"), (0, "same-trial-seen")])
def test_counts_that_include_oneself(lag, name, rooms, tutorial):
    frame = tutorial[tutorial["room"] <= f"r{rooms:02}"]
    same_social(settled(with_counts(frame, True, lag), COUNTS, name), sl.read(frame, **KEYS))
    assert not serious(with_counts(frame, own=False), COUNTS)


def test_oneself_among_the_neighbours(log):
    last = log.assign(round=(log["event"] - 1) // 5 + 1)
    boxes = last.pivot(index=["room", "round"], columns="seat", values="choice").add_prefix("box")
    frame = last.join(boxes.groupby("room").shift(), on=["room", "round"])
    keys = BASICS | {"trial": "round", "neighbours": {"choice": list(boxes.columns)}}
    assert list(serious(frame, keys)) == ["own-choice-seen"]


@pytest.mark.parametrize(
    "change", [lambda x: x - 30, lambda x: -1.0 * (x < 12), lambda x: x - 18, lambda x: x + 1000]
)
def test_payoffs_that_do_not_suit_the_rule(change, tutorial):
    frame = tutorial.assign(payoff=change(tutorial["payoff"]))
    data = sl.read(frame, **KEYS)
    shifted = settled(frame, KEYS, "payoff-rule")
    np.testing.assert_array_equal(shifted.payoff, data.payoff - data.payoff.min())
    with pytest.raises(sl.InputError, match=r'(?s)payoff-rule.*"delta".*learning = "relative"'):
        sl.EWA().fit(data)
    sl.EWA().on(data)
    raise_doubts(data, sl.EWA(learning="relative").specification)
    raise_doubts(data, sl.EWA(learning="delta", first_payoff_updates_all=True).specification)
    raise_doubts(data, sl.EWA().specification, simulated=True)


@pytest.mark.parametrize("shift", [0, -10])
def test_a_running_total_as_the_payoff(shift, tutorial):
    frame = tutorial.assign(payoff=tutorial["payoff"] + shift)
    frame["score"] = frame.groupby("person")["payoff"].cumsum()
    data = settled(frame, KEYS | {"payoff": "score"}, "payoff-total")
    np.testing.assert_array_equal(data.payoff, sl.read(frame, **KEYS).payoff)
    frame["score"] = frame.groupby("person")["payoff"].transform("sum")
    assert "payoff-total" in serious(frame, KEYS | {"payoff": "score"})


@pytest.mark.parametrize("offset", ["+02:00", "Z", "-0500"])
def test_stamps_with_and_without_an_offset(offset, log):
    assert list(
        serious(log.assign(when=log["when"].mask(log["seat"] == 2, log["when"] + offset)), LOG)
    ) == ["mixed-offsets"]
    assert not serious(log.assign(when=log["when"] + offset), LOG)


def test_clocks_that_disagree(log):
    keys = LOG | {"order": "event"}
    assert not serious(log, keys)
    slow = (pd.to_datetime(log["when"]) - pd.Timedelta("5min")).astype(str)
    one_slow_watch = log.assign(when=log["when"].mask(log["seat"] == 2, slow))
    late_half = log.assign(when=log["when"].mask(log["event"] > 100, slow))
    for frame, more in (
        (log.assign(event=-log["event"]), keys),
        (one_slow_watch, keys),
        (late_half, LOG | {"trial": "event"}),
    ):
        assert list(serious(frame, more)) == ["clocks-disagree"]
    review = sl.check(log.assign(when=log["when"].mask(log.index == 900, slow)), **keys)
    assert (review.doubts[0].name, review.serious) == ("clocks-disagree", ())


def test_a_clock_without_its_date(log):
    day, event = np.divmod(log["event"] - 1, 50)
    when = pd.Timestamp("2024-03-20 09:00") + pd.to_timedelta(day * 20 * 1440 + event * 3, "min")
    frame = log.assign(on=when.dt.strftime("%Y-%m-%d"), when=when.dt.strftime("%H:%M:%S"))
    keys = LOG | {"window": "20min"}
    same_social(settled(frame, keys, "no-date"), sl.read(log.assign(when=when), **keys))
    frame = frame.drop(columns="on")
    assert list(serious(frame, keys)) == ["no-date"]
    assert list(serious(frame.sample(frac=1, random_state=1), keys | {"order": "event"})) == [
        "no-date"
    ]
    for one_day in (frame[day == 0], frame[day == 0].sort_values("person", kind="stable")):
        assert not serious(one_day, keys)


def test_rows_entered_twice(log, tutorial):
    by_the_minute = log.assign(when=log["when"].str[:16])
    for frame in (
        pd.concat([log, log]),
        pd.concat([log, log]).sort_values("when"),
        pd.concat([log, log[100:130]]),
        pd.concat([by_the_minute, by_the_minute]),
    ):
        assert list(serious(frame, LOG)) == ["repeated-rows"]
    copy = tutorial[tutorial["person"] == "p07"]
    for frame in (tutorial, copy, copy.assign(person="p07 (1)")):
        assert list(serious(pd.concat([tutorial, frame]), BASICS)) == ["repeated-rows"]
    assert not serious(by_the_minute, LOG)
    assert not serious(
        log.assign(when=log["when"].str[:15] + "0", payoff=1), LOG | {"window": "1h"}
    )


def birds(days, dated):
    """Two residents, and a third bird that is first there on day 100."""
    rows = [(bird, day) for day in days for bird in ("Ann", "Bo")]
    frame = pd.DataFrame(
        rows + [("Cy", day) for day in range(100, 110)], columns=["person", "when"]
    )
    frame = frame.assign(choice=np.resize(["left", "right", "right"], len(frame)), payoff=1)
    frame["arrived"] = np.where(frame["person"] == "Cy", 100, 1)
    for name in ("when", "arrived") if dated else ():
        frame[name] = (pd.Timestamp("2020-01-01") + pd.to_timedelta(frame[name], "D")).astype(str)
    return frame


@pytest.mark.parametrize("dated", [False, True])
@pytest.mark.parametrize("column", [[], ["arrived"]])
@pytest.mark.parametrize(("days", "window"), [(range(1, 11), "10 events"), (range(1, 100), "all")])
def test_a_late_arrival_sees_nothing_from_before(days, window, column, dated):
    frame, keys = (
        birds(days, dated).drop(columns=column),
        BASICS | {"time": "when", "window": window},
    )
    assert sl.read(frame, **keys).counts[-10:].any()
    assert not settled(frame, keys, "late-arrival").counts[-10:].any()


def test_a_late_first_choice_with_a_short_window_is_no_doubt():
    assert not serious(birds(range(1, 110), True), BASICS | {"time": "when", "window": "10 events"})


@pytest.mark.parametrize("layout", ["group", "log", "audience"])
def test_keep_rows_removes_demonstrators(layout, tutorial, log):
    frame = log.assign(age=tutorial["age"], round=tutorial["round"])
    frame["watchers"] = frame.groupby("room")["person"].transform(lambda n: " ".join(n.unique()))
    audience = LOG | {"group": [], "audience": "watchers", "sees_self": False}
    keys = {"group": KEYS, "log": LOG, "audience": audience}[layout]
    data, whole = (
        settled(frame, keys | {"keep_rows": "age > 38"}, "dropped-demonstrators"),
        sl.read(frame, **keys),
    )
    np.testing.assert_array_equal(data.counts, whole.counts[whole.table["age"] > 38])
    for harmless in ("room != 'r03'", "round > 5", "round <= 40"):
        assert not serious(frame, keys | {"keep_rows": harmless})


def test_keep_rows_of_single_trials_and_of_other_sessions(tutorial):
    assert "dropped-demonstrators" in serious(tutorial, KEYS | {"keep_rows": "payoff > 10"})
    number = tutorial["room"].str[1:].astype(int)
    frame = tutorial.assign(room=number % 6, session=(number > 6) * 1, wave=(number > 6) * 1)
    assert not sl.check(frame, **KEYS, keep_rows="wave == 1").serious
    frame = pd.concat([tutorial.assign(part="main"), tutorial.assign(part="practice")])
    assert not sl.check(frame, **KEYS, keep_rows="part == 'main'").doubts


def test_accepted_and_lesser_doubts_reach_the_fit_and_its_report(tutorial, tmp_path, capsys):
    frame = tutorial[tutorial["room"] <= "r04"].assign(email=lambda rows: rows["person"] + "@x.org")
    frame.loc[every(frame, 400), "choice"] = "<b>"
    frame.loc[every(frame, 50), "payoff"] = 999
    data = sl.read(frame, **KEYS, accept="missing-code")
    fit = sl.EWA(default="1").fit(data, draws=30, chains=1)
    assert "Worth a look (rare-option)" in capsys.readouterr().err
    fit.save(tmp_path / "run")
    loaded = sl.load(tmp_path / "run")
    lines = report_lines(loaded.data, loaded.model.specification)
    assert [line.split(":")[0] for line in lines] == [
        "Accepted (missing-code)",
        "Worth a look (rare-option)",
    ]
    page = (tmp_path / "run" / "report.html").read_text(encoding="utf-8")
    assert "Accepted (missing-code)" in page
    assert "&lt;b&gt;" in page


def test_stored_doubts_quote_no_column_that_the_study_leaves_alone(tutorial, tmp_path):
    number = tutorial["room"].str[1:].astype(int) - 1
    frame = tutorial.assign(room=number % 3, session="secret" + (number // 3).astype(str))
    frame["income"] = np.where(number == 0, 9_999_999, 31_337)
    for person, rows in frame.groupby("person"):
        rows.to_csv(tmp_path / f"secret {person}.csv", index=False)
    read = sl.read(tmp_path, **KEYS).description
    stored = json.dumps([read["doubts"], read["parts"]])
    assert "row 2 of file no. 1 ('p01')" in stored
    assert not any(text in stored for text in ("secret", "31337", "9999999"))


def test_the_command_stops_before_it_makes_a_folder(tutorial, tmp_path):
    tutorial.assign(choice=tutorial["choice"].mask(every(tutorial, 40), "timeout")).to_csv(
        tmp_path / "a.csv"
    )
    given = [str(tmp_path / "a.csv"), "--study", str(sl.example_path().with_suffix(".toml"))]
    checked = CliRunner().invoke(main, ["check", *given])
    fitted = CliRunner().invoke(main, ["fit", *given, "--out", str(tmp_path / "run")])
    assert (checked.exit_code, fitted.exit_code) == (0, 1)
    for text in (checked.stdout, fitted.stderr):
        assert 'missed = ["timeout"]' in text
        assert 'accept = ["missed-label"]' in text
    assert "stands out" not in checked.stdout
    assert not (tmp_path / "run").exists()


def test_accept_knows_its_names(tutorial):
    with pytest.raises(sl.InputError, match="Did you mean 'rare-option'"):
        sl.read(tutorial, **KEYS, accept="rare_option")
