"""The span of a log in which each row's individual was there to see anything."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sociallearn.data.spec import FIRST_ROW, LAST_ROW
from sociallearn.data.times import DAY, moments
from sociallearn.data.trials import Trials
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError


@dataclass(frozen=True, eq=False)
class Presence:
    """For each row, on the log's clock. Both ends belong to the span."""

    since: Floats
    until: Floats


def read_presence(trials: Trials) -> Presence | None:
    present = trials.spec.present
    if present is None or trials.main_clock not in ("time", "order"):
        return None
    since, until = _end(trials, present.since), _end(trials, present.until)
    dates = trials.main_clock in trials.dated and present.until != LAST_ROW
    if dates and not (until[~np.isnan(until)] % DAY).any():
        until = until + DAY - 1  # a date without a time includes that day
    problem = f"{{}} lies before the arrival in {present.since!r}."
    trials.sheet.refuse(until < since, str(present.until), problem)
    return Presence(np.nan_to_num(since, nan=-np.inf), np.nan_to_num(until, nan=np.inf))


def _end(trials: Trials, column: str | None) -> Floats:
    """NaN where no end is given. One that is written on only some of an individual's rows holds
    for all of them."""
    sheet, values = trials.sheet, np.full(len(trials), np.nan)
    if column is None:
        return values
    if column in (FIRST_ROW, LAST_ROW) and column not in sheet.columns:
        own = pd.Series(trials.clocks[trials.main_clock]).groupby(trials.individual)
        return np.asarray(own.transform("min" if column == FIRST_ROW else "max"))
    given = np.flatnonzero(sheet[column].notna())
    if not len(given):
        return values
    values[given], dated = _moments(trials, column, given)
    if dated != (trials.main_clock in trials.dated):
        kinds = ("plain numbers", "dates")
        raise InputError(
            f"{sheet.name}: for present, the column {column!r} holds {kinds[dated]}, but the "
            f"log's {trials.main_clock} holds {kinds[not dated]}. Give both in the same way."
        )
    if len(given) < len(trials):
        own = pd.Series(values).groupby(trials.individual)
        only = own.transform("min").where(own.transform("nunique") == 1)
        values = np.where(np.isnan(values), only, values)
    return values


def _moments(trials: Trials, column: str, rows: np.ndarray) -> tuple[Floats, bool]:
    """Spelled as the log's times are, as their dates alone are, or in any way that is clear."""
    cells = trials.sheet.only(column).take(rows)
    if spelling := trials.spec.time_format:
        for each in (spelling, spelling.partition("%H")[0].partition("%I")[0].rstrip(" T,")):
            with suppress(InputError):
                return moments(cells, (column,), each)
    return moments(cells, (column,))
