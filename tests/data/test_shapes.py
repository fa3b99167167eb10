"""The shapes and formats that labs have: each holds two people with two trials."""

import sys
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sociallearn as sl

FROM_R = Path(__file__).parent / "from_r"
KEYS = {"individual": "who", "choice": "pick", "payoff": "win", "trial": "t"}
TRIALS = pd.DataFrame(
    {"who": [1, 1, 2, 2], "t": [1, 2, 1, 2], "pick": list("abaa"), "win": [1, 0, 0, 1]}
)
OTREE = {"individual": "participant.code", "choice": "player.choice", "payoff": "player.payoff"}
OTREE |= {"trial": "subsession.round_number"}


def assert_two_by_two(data):
    assert (data.options, data.choice.tolist()) == (("a", "b"), [0, 1, 0, 0])
    assert (data.position.tolist(), data.payoff.tolist()) == ([1, 2, 1, 2], [1, 0, 0, 1])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "2.csv").write_text("t,pick,win\n1,a,1\n2,b,0\n")
    (tmp_path / "10.csv").write_text("Win;T;Pick;note\r\n0;1;a;x\r\n1,0;2;a;\r\n")
    return tmp_path


def test_one_file_for_each_participant(folder):
    for other in ("README.txt", "2.log", "2.psydat", ".hidden.csv", "~$2.xlsx"):
        (folder / other).write_text("no table")
    (folder / "aborted.csv").write_text("t,pick,win\n")
    for source in (folder, folder / "*.csv", [folder / "2.csv", str(folder / "10.csv")]):
        data = sl.read(source, **KEYS | {"individual": "file"})
        assert_two_by_two(data)
        assert data.individuals == ("2", "10")
        assert len(set(data.source_row)) == 4
    assert "no rows: file no. 3." in sl.check(folder, **KEYS | {"individual": "file"}).notes[0]


def test_files_in_folders_of_their_own(tmp_path):
    for who, rows in TRIALS.assign(file="theirs").groupby("who"):
        (tmp_path / f"s{who}").mkdir()
        rows.to_excel(tmp_path / f"s{who}" / "task.xlsx", index=False)
    with pytest.raises(sl.InputError, match=r"holds no table.*pattern"):
        sl.read(tmp_path, **KEYS)
    data = sl.read(tmp_path / "*" / "task.xlsx", **KEYS | {"individual": "file_name"})
    assert_two_by_two(data)
    assert data.individuals == ("s1/task", "s2/task")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("3.csv", "t,pick,win\n1,a,1\n2,b,x\n", "row 3 of 3.csv, column 'win'"),
        ("3.csv", "t,key,win\n1,a,1\n", "3.csv has no column 'pick', which 10.csv has"),
        ("3.csv", "", "3.csv has no rows"),
        ("3.tsv", "t\tpick\twin\n1\ta\t1\n", r"holds .csv, .tsv files.*\*.csv"),
    ],
)
def test_a_fault_in_one_of_many_files_names_it(name, text, message, folder):
    (folder / name).write_text(text)
    with pytest.raises(sl.InputError, match=message):
        sl.read(folder, **KEYS | {"individual": "file"})


def wide():
    columns = {"participant.code": ["k1", "k2", "elsewhere"], "participant.payoff": [1, 1, 0]}
    for number, picks, wins in ((1, "aa", [1, 0]), (2, "ba", [0, 1])):
        columns[f"game.{number}.player.choice"] = [*picks, None]
        columns[f"game.{number}.player.payoff"] = [*wins, None]
    return pd.DataFrame(columns | {"survey.1.player.age": [20, 30, 40]})


def test_otrees_wide_export(tmp_path):
    wide().to_csv(tmp_path / "a.csv", index=False)
    for source in (tmp_path / "a.csv", wide()):
        data = sl.read(source, **OTREE)
        assert_two_by_two(data)
        assert data.table["survey.1.player.age"].tolist() == [20, 20, 30, 30]
    with pytest.raises(sl.InputError, match=r"Did you mean 'player.choice'"):
        sl.read(wide(), **OTREE | {"choice": "game.1.player.choice"})
    with pytest.raises(sl.InputError, match=r"row 2 of round 2, column 'player.payoff'"):
        sl.read(wide().assign(**{"game.2.player.payoff": [0, "x", None]}), **OTREE)


def test_otrees_wide_export_of_two_games():
    both = wide().join(wide().filter(like="game").replace("a", "c").add_prefix("practice_"))
    with pytest.raises(sl.InputError, match="several oTree apps: game, practice_game"):
        sl.read(both, **OTREE)
    assert_two_by_two(sl.read(both, app="game", **OTREE))


@pytest.mark.parametrize(
    "text",
    [
        "who t pick win\n1 1 a 1\n1 2 b 0\n2 1 a 0\n2 2 a 1\n",
        "My study\n\n  who  t pick\twin \r\n  1  1 a  1\r\n\r\n"
        "  1\t2 b  0\r\n  2  1 a  0\r\n  2  2 a  1",
        'who t pick win note\n1 1 a 1,0 "a, b"\n1 2 b 0,0 ""\n2 1 a 0,0 NA\n2 2 a 1,0 c\n',
    ],
)
def test_white_space_between_cells(text, tmp_path):
    (tmp_path / "a.txt").write_bytes(text.encode())
    assert_two_by_two(sl.read(tmp_path / "a.txt", **KEYS))


@pytest.mark.parametrize(("row", "cells"), [("1 2 0", 3), ("1 2 b b 0", 5)])
def test_a_row_between_spaces_never_shifts(row, cells, tmp_path):
    (tmp_path / "a.txt").write_text(f"who t pick win\n1 1 a 1\n\n{row}\n2 1 a 0\n")
    with pytest.raises(sl.InputError, match=f"row 4: {cells} cells, but the header has 4"):
        sl.read(tmp_path / "a.txt", **KEYS)


def test_one_cell_more_than_the_header_is_row_names_only_if_they_differ(tmp_path):
    header, *rows = TRIALS.to_csv(index=False).splitlines()
    (tmp_path / "a.csv").write_text("\n".join([header, *(f"{row}," for row in rows)]))
    assert_two_by_two(sl.read(tmp_path / "a.csv", **KEYS))
    (tmp_path / "a.csv").write_text("\n".join([header, *(f"{row},5" for row in rows)]))
    with pytest.raises(sl.InputError, match="row 2: 5 cells, but the header has 4"):
        sl.read(tmp_path / "a.csv", **KEYS)


@pytest.mark.parametrize(
    "name",
    ["one.rda", "tibble.rds", "list.rds", "spaces.txt", "commas.csv", "tabs.tsv", "semicolons.csv"],
)
def test_files_written_by_r(name):
    data = sl.read(FROM_R / name, **KEYS)
    assert_two_by_two(data)
    np.testing.assert_array_equal(
        data.table["age"], [20 if name == "list.rds" else np.nan] * 2 + [30] * 2
    )


def test_rs_dates_are_dates():
    keys = KEYS | {"source": FROM_R / "one.rda"}
    assert sl.read(**keys, time="at", window="1min").counts.sum(axis=1).tolist() == [0, 1, 1, 1]
    assert sl.read(**keys, time="day", window="1d").counts.sum(axis=1).tolist() == [0, 0, 1, 0]


def test_an_rda_with_several_objects_names_them():
    with pytest.raises(sl.InputError, match="2 objects: trials, pilot"):
        sl.read(FROM_R / "two.RData", **KEYS)
    assert_two_by_two(sl.read(FROM_R / "two.RData", sheet="trials", **KEYS))


def test_the_great_tits_are_read_as_they_are(shared):
    path = shared / "data/aplin2017/WythamUnequal.rda"
    review = sl.check(path, individual="bird", choice="solve_hi")
    assert "every choice pays 1" in str(review)
    data = sl.read(path, individual="bird", choice="solve_hi")
    assert (len(data), len(data.individuals), set(data.payoff)) == (30_638, 239, {1})
    assert data.is_trait(data.table["A_init"])


def test_feather_stata_and_spss(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    TRIALS.to_feather(tmp_path / "a.feather")
    coded = TRIALS.assign(pick=[1, 2, 1, 1], age=[20, 20, 999, 999])
    labels = {"pick": {1: "a", 2: "b"}, "age": {999: "refused"}}
    coded.to_stata(tmp_path / "a.dta", write_index=False, value_labels=labels)
    pyreadstat.write_sav(coded, tmp_path / "a.sav", variable_value_labels=labels)
    for path in tmp_path.iterdir():
        assert_two_by_two(data := sl.read(path, **KEYS))
        if path.suffix != ".feather":
            assert data.table["age"].tolist() == [20, 20, 999, 999]
            assert data.table["pick_code"].tolist() == [1, 2, 1, 1]


def test_spss_names_its_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    (tmp_path / "a.sav").touch()
    with pytest.raises(sl.InputError, match=r"sociallearn\[spss\]"):
        sl.read(tmp_path / "a.sav", **KEYS)


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.mat", b"MATLAB 5.0 MAT-file", "a MATLAB file"),
        ("a.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "Portable Network Graphics"),
        ("a", b"SQLite format 3\0\x10\0\x01\x01", "SQLite"),
        ("a.zip", b"PK\x03\x04\x14\0", "ZIP"),
        ("a.xyz", b"\xa7\x02\xf3\x91\x05", "a binary .xyz file"),
        ("a.json", b'[{"who": 1}]', "JSON"),
    ],
)
def test_other_files_are_called_what_they_are(name, content, kind, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(sl.InputError, match=f"it is .*{kind}") as error:
        sl.read(tmp_path / name, **KEYS)
    assert "encoding" not in str(error.value)


def test_accents_are_composed_without_arrows_help(monkeypatch):
    monkeypatch.setattr(pc, "utf8_normalize", None)
    apart = unicodedata.normalize("NFD", "Zürich")
    frame = TRIALS.assign(pick=["Zürich", "Bern", apart, apart]).rename(columns={"who": apart})
    for options in ([], ["Bern", apart]):
        data = sl.read(frame, **KEYS | {"individual": "Zürich"}, options=options)
        assert (data.options, data.choice.tolist()) == (("Bern", "Zürich"), [1, 0, 1, 1])


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.sampled_from(["a", "b c", "d,e", "f;g"]), min_size=4, max_size=9),
    st.sampled_from([",", ";", "\t", " "]),
    st.booleans(),
)
def test_any_separator_and_any_division_into_files_give_the_frame(
    tmp_path_factory, picks, mark, row_names
):
    count = len(picks)
    frame = pd.DataFrame(
        {"who": np.arange(count) % 3, "t": np.arange(count), "pick": picks, "win": 2}
    )
    folder, keys = tmp_path_factory.mktemp("files"), KEYS | {"options": ["a", "b c", "d,e", "f;g"]}
    for who, rows in frame.groupby("who"):
        rows.to_csv(folder / f"{who}.txt", sep=mark, index=row_names, index_label=False)
    read, expected = sl.read(folder, **keys), sl.read(frame, **keys)
    np.testing.assert_array_equal(read.choice, expected.choice)
    np.testing.assert_array_equal(read.table["t"], expected.table["t"])
