"""Dates and times, however they are spelled, as microseconds."""

from contextlib import suppress
from datetime import datetime
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.cells import TEXT, to_labels, to_numbers
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import Names
from sociallearn.support.arrays import Floats

_DATES = [
    *(
        mark.join(parts)
        for mark, year in product("/.- ", ("%Y", "%y"))
        for month in ("%m", "%b", "%B")
        for parts in (("%d", month, year), (month, "%d", year))
    ),
    *(mark.join((year, "%m", "%d")) for mark, year in product("/.-", ("%Y", "%y"))),
    "%d. %m. %Y",
]
_CLOCKS = ["%H:%M:%S", "%H:%M:%S.%f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H.%M.%S"]
_FORMATS = [*_DATES, *_CLOCKS, *(" ".join(pair) for pair in product(_DATES, _CLOCKS))]
DAY = 86_400e6
_ADVICE = 'Give its spelling in [data], such as time_format = "%d/%m/%Y %H:%M:%S".'


def moments(sheet: Sheet, columns: Names, spelling: str | None = None) -> tuple[Floats, bool]:
    """Plain numbers and False, or microseconds since 1970 and True. Columns are read joined."""
    name, cells = columns[0], sheet[columns[0]]
    for column in columns:
        sheet.refuse(sheet[column].isna().to_numpy(), column, "it is empty or NA.")
    if len(columns) == 1:
        if cells.dtype.kind == "M":
            return _microseconds(cells), True
        points, commas = (np.isfinite(to_numbers(cells[:99], mark, False)[0]) for mark in ".,")
        if not spelling and (points.any() or commas.all()):
            return sheet.numbers(name), False
    text = cells.astype(TEXT)
    for column in columns[1:]:  # a spreadsheet's date carries a time of midnight
        text = text.str.removesuffix(" 00:00:00") + " " + sheet[column].astype(TEXT)
    readings = _readings(text, spelling)
    best = min(readings, key=lambda reading: int(np.isnan(reading).sum()))
    sheet.refuse(np.isnan(best), name, f"{{}} is not a number, a date or a time. {_ADVICE}")
    for other in readings:
        if not np.isnan(other).any():
            sheet.refuse(
                other != best, name, f"in {{}}, day, month and year are unclear. {_ADVICE}"
            )
    return best, True


def _readings(text: pd.Series, spelling: str | None) -> list[Floats]:
    """The column under every order of day, month and year that fits its first cell."""
    standard = _parsed(text, spelling or "ISO8601")
    if spelling or not np.isnan(standard).any():
        return [standard]
    labels = to_labels(text.str.replace(",", " ").str.replace(r"\s+", " ", regex=True))
    values, readings = labels.categories.to_series(), [standard]
    for date in _DATES if len(str(values.iloc[0]).split(":")[0]) > 2 else [""]:
        spellings = [each for each in _FORMATS if each.startswith(date)] if date else _CLOCKS
        if any(_fits(labels[0], each) for each in spellings):
            reading = np.full(len(values), np.nan)
            for each in sorted(spellings, key=lambda each: not _fits(labels[0], each)):
                left = np.isnan(reading)
                reading[left] = _parsed(values[left], each)
            readings.append(reading[labels.codes])
    return readings


def _fits(text: str, spelling: str) -> bool:
    with suppress(ValueError):
        return bool(datetime.strptime(text, spelling))
    return False


def _parsed(text: pd.Series, spelling: str) -> Floats:
    try:
        return _microseconds(pd.to_datetime(text, format=spelling, errors="coerce", utc=True))
    except ValueError:  # the spelling itself is wrong
        return np.full(len(text), np.nan)


def _microseconds(times: Any) -> Floats:
    exact = pd.to_datetime(times, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.where(np.isnat(exact), np.nan, exact.astype(np.int64))
