"""Files as people save them give the clean file's result, or say what is ambiguous."""

import gzip

import pandas as pd
import pytest

import sociallearn as sl
from sociallearn.data import limits
from sociallearn.support.files import write_table

SAVED = {
    "tabs": lambda frame: frame.to_csv(index=False, sep="\t"),
    "semicolons": lambda frame: frame.to_csv(index=False, sep=";", decimal=","),
    "quoted commas": lambda frame: frame.to_csv(index=False, decimal=","),
    "mark and CRLF": lambda frame: "\ufeff" + frame.to_csv(index=False, lineterminator="\r\n"),
    "title": lambda frame: "Study 3, March\n\n" + frame.to_csv(index=False),
    "spaces": lambda frame: frame.to_csv(index=False).replace(",", " , "),
    "empty rows": lambda frame: frame.to_csv(index=False).replace("\np1", "\n\n,,,,,\n \np1"),
    "empty columns": lambda frame: frame.to_csv(index=False).replace("\n", ",,\n"),
    "capitals": lambda frame: frame.rename(columns={"room": "ROOM"}).to_csv(index=False),
}


@pytest.mark.parametrize("way", SAVED)
def test_text_files(way, lab, keys, tmp_path, assert_same):
    (tmp_path / "lab.csv").write_bytes(SAVED[way](lab).encode())
    assert_same(sl.read(tmp_path / "lab.csv", **keys), sl.read(lab, **keys))


def test_other_formats(lab, keys, tmp_path, assert_same):
    lab.to_parquet(tmp_path / "a.parquet")
    lab.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(lab.to_csv(index=False).encode()))
    for source in (*tmp_path.iterdir(), lab.convert_dtypes(), lab.astype(object)):
        assert_same(sl.read(source, **keys), sl.read(lab, **keys))


def test_two_likely_sheets_need_a_name(lab, keys, tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        lab.head(15).to_excel(book, sheet_name="pilot")
        lab.to_excel(book, sheet_name="main")
    with pytest.raises(sl.InputError, match="'pilot' and 'main'"):
        sl.read(tmp_path / "a.xlsx", **keys)
    assert len(sl.read(tmp_path / "a.xlsx", sheet="main", **keys)) == 30


def test_other_encodings_are_named(lab, keys, tmp_path):
    for encoding in ("cp1252", "utf-16"):
        lab.replace("sure", "sûr").to_csv(tmp_path / "a.csv", encoding=encoding)
        with pytest.raises(sl.InputError, match="encoding"):
            sl.read(tmp_path / "a.csv", **keys)
        assert sl.read(tmp_path / "a.csv", encoding=encoding, **keys).options == ("risky", "sûr")


@pytest.mark.parametrize(("cell", "decimal"), [("1.234", ","), ("1,234", ".")])
def test_thousands_or_decimals_are_never_guessed(cell, decimal, lab, keys, tmp_path):
    lab.assign(payoff=["7"] + [cell] * 29).to_csv(tmp_path / "a.csv", sep=";")
    with pytest.raises(sl.InputError, match=r"row 3, column 'payoff'.*thousands"):
        sl.read(tmp_path / "a.csv", **keys)
    assert sl.read(tmp_path / "a.csv", decimal=decimal, **keys).payoff[1] == 1234


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%dT%H:%M:%SZ", "%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d %b %Y %H:%M", "%H:%M"],
)
def test_date_spellings(spelling, lab, basics):
    times = pd.Series(pd.date_range("2020-03-14 11:00", periods=30, freq="10min"))
    frame = lab.assign(when=times.dt.strftime(spelling))
    choices = sl.read(frame, time="when", window="20min", **basics)
    assert choices.counts.sum(axis=1).tolist() == [0] * 5 + [2, 1, 0, 0, 0] * 5


def test_unclear_dates_need_their_spelling(lab, basics):
    frame = lab.assign(day=[f"0{1 + row // 15}/02/2020" for row in range(30)], at="09:00")
    keys = basics | {"time": ["day", "at"], "window": "2d"}
    with pytest.raises(sl.InputError, match=r"row 1, column 'day'.*time_format"):
        sl.read(frame, **keys)
    assert sl.read(frame, time_format="%d/%m/%Y %H:%M", **keys).counts[-1].sum() == 15
    assert sl.read(frame, time_format="%m/%d/%Y %H:%M", **keys).counts[-1].sum() == 0


def test_rows_are_numbered_as_in_a_spreadsheet(lab, keys, tmp_path):
    lines = ["Title", "", *lab.to_csv(index=False).splitlines()]
    lines[5:5] = ["", " "]
    for row, message in (
        ("p9,east,1,sure,ten,3", "row 11, column 'payoff': 'ten' is not a number"),
        ("p9,east,1", "row 11: 3 cells, but the header has 6"),
        ('p9,east,1,sure,1,"3', "row 11, column 'age': a quotation mark"),
    ):
        (tmp_path / "a.csv").write_text("\n".join([*lines[:10], row, *lines[10:]]))
        with pytest.raises(sl.InputError, match=message):
            sl.read(tmp_path / "a.csv", **keys)


def test_labels_stay_as_written(lab, keys, tmp_path, assert_same):
    lab = lab.replace({"p0": "007", "p1": "7", "p2": "1.10", "p3": "1.1", "sure": "=1+1"})
    write_table(lab.rename(columns={"age": "@age"}), tmp_path / "a.csv")
    choices = sl.read(tmp_path / "a.csv", **keys)
    assert choices.individuals == ("007", "1.1", "1.10", "7", "p4", "p5")
    assert_same(choices, sl.read(lab.rename(columns={"age": "@age"}), **keys))


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.xlsx", "a.parquet"])
@pytest.mark.parametrize("content", [b"", b"\n\n", b"PK\x03\x04\xff\x00" * 9, b"a,b\n"])
def test_broken_files_give_one_line(name, content, keys, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(sl.InputError, match=rf"^.*{name}.*\Z"):
        sl.read(tmp_path / name, **keys)


def test_limits(lab, keys, tmp_path, monkeypatch):
    many = pd.concat([lab] * 4).assign(choice=[each / 7 for each in range(120)])
    with pytest.raises(sl.InputError, match=r"options in column 'choice' \(120 or more\)"):
        sl.read(many, **keys)
    monkeypatch.setattr(limits, "STORED_SIGHTINGS", 47)
    with pytest.raises(sl.InputError, match="Too many choices seen"):
        sl.read(lab, attributes="age", **keys)
    monkeypatch.setattr(limits, "ROWS", 29)
    lab.to_csv(tmp_path / "a.csv")
    with pytest.raises(sl.InputError, match="Too many rows"):
        sl.read(tmp_path / "a.csv", **keys)
