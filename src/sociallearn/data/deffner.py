"""The two published files of Deffner, Kleinow & McElreath (2020), as our own choice table."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data import choice_table, traces
from sociallearn.data.files import load_sheet
from sociallearn.data.sheet import Sheet
from sociallearn.support.arrays import Floats

_OWN = ["Session_ID", "id", "Round", "ChoiceSelf", "ExperienceSelf", "Payoff", "Optimal"]
_OWN += ["PayoffBetter", "Hard", traces.COLUMN]
_SOCIAL = ["group_id", *(f"{kind}{box}" for kind in ("Choice", "Experience") for box in "123")]
_RENAMED = {"SumPayoff": "total_payoff", "ID_In_Session": "seat"}
COLUMNS = (*_OWN, *_SOCIAL, *_RENAMED)

_CROPS = [1, 2, 3, 4]
_PHASE_LENGTH = 25


def load(path: str | Path) -> pd.DataFrame:
    """Open one of the two files of Deffner et al. as it stands. `sl.read` takes the result.

    Parameters
    ----------
    path : str or Path
        data.csv or data_Ind.csv, gzipped or not.

    Returns
    -------
    DataFrame
        With the authors' columns and row order. The column `TRACES` has the mouse traces.

    Examples
    --------
    >>> raw = sl.farming.load("data.csv")  # doctest: +SKIP
    """
    sheet = load_sheet(path, expected=COLUMNS).spelled_as(COLUMNS)
    text = ("Session_ID", "id", traces.COLUMN)
    return pd.DataFrame(
        {name: sheet[name] if name in text else sheet.typed(name)[0] for name in sheet.columns}
    )


def recognises(sheet: Sheet) -> bool:
    """True also where a column is missing, so that the error can name it."""
    return len({*_OWN} - {*sheet.spelled_as(COLUMNS).columns}) <= 2


def convert(sheet: Sheet) -> Sheet:
    sheet = sheet.spelled_as(COLUMNS)
    social = any(name in sheet.columns for name in _SOCIAL)
    trial, experience = _whole(sheet, "Round"), _whole(sheet, "ExperienceSelf")
    repeated = pd.DataFrame({"id": sheet["id"], "round": trial}).duplicated().to_numpy()
    sheet.refuse(repeated, "Round", "this id already has trial {} in an earlier row.")
    phase, phase_trial = np.divmod(trial - 1, _PHASE_LENGTH)
    choice = _crop(sheet, "ChoiceSelf")
    dwell = traces.dwell_times(sheet)
    flags = choice_table.flags(trial, phase_trial + 1, experience) | {"bot": np.zeros(len(sheet))}
    columns = {
        "session": sheet.labels("Session_ID"),
        "individual": sheet.labels("id"),
        "trial": trial,
        "group": _whole(sheet, "group_id") if social else np.ones_like(trial),
        "choice": choice if np.isnan(choice).any() else choice.astype(np.int64),
        "payoff": sheet.numbers("Payoff", ~np.isnan(choice)),
        "optimal": _whole(sheet, "Optimal"),
        "experience": experience,
        "phase": phase + 1,
        "phase_trial": phase_trial + 1,
        "hard": _whole(sheet, "Hard"),
        **{name: flag.astype(np.int64) for name, flag in flags.items()},
        **(_boxes(sheet, dwell) if social else {}),
        "dwell_own_choice": dwell["CropSelf"],
        "dwell_own_payoff": dwell["PayoffSelf"],
        "dwell_own_experience": dwell["ExpSelf"],
        "best_mean": sheet.numbers("PayoffBetter"),
        "options": pd.Categorical(["|".join(map(str, _CROPS))]).repeat(len(sheet)),
    }
    for name in sheet.columns:
        if name not in (*_OWN, *_SOCIAL):
            columns.setdefault(_RENAMED.get(name, name), sheet.typed(name)[0])
    return replace(sheet, columns={}).adding(columns)


def _boxes(sheet: Sheet, dwell: dict[str, Floats]) -> dict[str, Floats]:
    columns = {}
    for box in "123":
        shown = {
            "choice": (_crop(sheet, f"Choice{box}", withheld=0), dwell[f"Crop{box}"]),
            "experience": (sheet.numbers(f"Experience{box}", False), dwell[f"Exp{box}"]),
        }
        for kind, (value, time) in shown.items():
            sheet.refuse(np.isnan(time) & ~np.isnan(value), traces.COLUMN, "the trace is missing.")
            columns[f"shown_{kind}{box}"] = value
            columns[f"seen_{kind}{box}"] = np.where(time > 0, value, np.nan)
            columns[f"dwell_{kind}{box}"] = time
    return columns


def _crop(sheet: Sheet, column: str, withheld: float = np.nan) -> Floats:
    crop = sheet.numbers(column, needed=False)
    crop = np.where(crop == withheld, np.nan, crop)
    sheet.refuse(~np.isin(crop, _CROPS) & ~np.isnan(crop), column, "{} is not an option (1 to 4).")
    return crop


def _whole(sheet: Sheet, column: str) -> Any:
    values = sheet.numbers(column)
    sheet.refuse(values != np.round(values), column, "{} is not a whole number.")
    return values.astype(np.int64)
