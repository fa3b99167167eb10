"""Our own choice table, which needs no study file."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from sociallearn.data.expressions import columns_in
from sociallearn.data.sheet import Sheet
from sociallearn.support.arrays import Bools, Ints

COLUMNS = (
    *("session", "individual", "trial", "group", "choice", "payoff"),
    *("optimal", "experience", "phase", "phase_trial", "after_change", "after_migration"),
)
_BOX = re.compile(r"(?:seen|shown)_(?:choice|experience|payoff|who)(\d+)")
_OTHER_WAYS = ("simultaneous", "counts", "neighbours", "audience", "window", "observed")
_RECENT = 5  # trials that count as just after a change or a migration


def flags(trial: Ints, phase_trial: Ints, experience: Ints) -> dict[str, Bools]:
    """The columns that follow from the three time covariates, each of which counts from 1."""
    return {
        "after_change": (phase_trial <= _RECENT) & (trial > _RECENT),
        "after_migration": (experience <= _RECENT) & (trial > _RECENT),
        "new_phase": (phase_trial == 1) & (trial > 1),
        "new_region": (experience == 1) & (trial > 1),
    }


def is_box(column: str) -> bool:
    return bool(_BOX.fullmatch(column))


def recognises(sheet: Sheet) -> bool:
    """True also where a column is missing, so that the error can name it."""
    return len({*COLUMNS} - {*sheet.spelled_as(COLUMNS).columns}) <= 1


def spelled(sheet: Sheet) -> Sheet:
    boxes = [name.casefold() for name in sheet.columns if _BOX.fullmatch(name.casefold())]
    return sheet.spelled_as([*COLUMNS, *boxes, "hard", "bot", "options", "new_phase", "new_region"])


def keys_for(sheet: Sheet, given: Mapping[str, Any], shown: bool) -> dict[str, Any]:
    """The [data] keys that describe the table, under those that the user gave."""
    keys: dict[str, Any] = {name: name for name in ("individual", "choice", "payoff", "trial")}
    boxes = sorted({int(found[1]) for name in sheet.columns if (found := _BOX.fullmatch(name))})
    free = not any(way in given for way in _OTHER_WAYS)
    if free and (live := _within_trial_keys(sheet, given, shown)):
        keys |= live
    elif free and boxes:
        state = "shown" if shown else "seen"
        optional = [
            kind for kind in ("payoff", "who") if f"{state}_{kind}{boxes[0]}" in sheet.columns
        ]
        keys["neighbours"] = {
            kind: [f"{state}_{kind}{box}" for box in boxes]
            for kind in ("choice", "experience", *optional)
        }
        keys |= {"unseen_attribute": 0, "group": "session"}
    if "options" in sheet.columns:
        listed = sheet.labels("options")
        sheet.refuse(listed.codes != listed.codes[0], "options", "{} differs from the first row's.")
        keys["options"] = listed[0].split("|")
    if given.get("payoffs"):
        del keys["payoff"]
    keys |= given
    rule = str(given.get("fit_only") or "")
    mixed = "bot" in sheet.columns and 0 < np.count_nonzero(sheet.numbers("bot")) < len(sheet)
    if mixed and not (rule and "bot" in columns_in(rule)):
        # Bots that fill seats beside people demonstrate, but are no evidence about people.
        keys["fit_only"] = f"({rule}) and bot == 0" if rule else "bot == 0"
    return keys


def _within_trial_keys(sheet: Sheet, given: Mapping[str, Any], shown: bool) -> dict[str, Any]:
    """Those who chose in turn saw their neighbours' choices, unless a box says otherwise."""
    column = next((name for name in ("tick", "order") if name in sheet.columns), None)
    if not given.get("within_trial", column):
        return {}
    seen = [name for name in sheet.columns if is_box(name) and name.startswith("seen")]
    if "within_trial" not in given and not shown:
        on_screen = {name: name.replace("seen", "shown") for name in seen}
        if any(
            sheet[a].count() < sheet[b].count() for a, b in on_screen.items() if b in sheet.columns
        ):
            return {}
    keys = {"within_trial": column, "group": ["session", "group"], "attributes": ["experience"]}
    if watched := [name for name in sheet.columns if re.fullmatch(r"watched\d+", name)]:
        return keys | {"group": "session", "neighbours": {"who": watched}}
    return keys


def option_columns(sheet: Sheet) -> list[str]:
    """The columns, beside the choice, that hold an option's label."""
    return [name for name in sheet.columns if re.fullmatch(r"optimal|(seen|shown)_choice\d+", name)]
