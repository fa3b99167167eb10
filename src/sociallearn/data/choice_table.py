"""Our own choice table, which needs no study file."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.expressions import columns_in
from sociallearn.data.sheet import Sheet
from sociallearn.support.arrays import Bools, Ints

COLUMNS = (
    *("session", "individual", "trial", "group", "choice", "payoff"),
    *("optimal", "experience", "phase", "phase_trial", "after_change", "after_migration"),
)
_BOX = re.compile(r"(?:seen|shown)_(?:choice|experience|payoff|who)(\d+)")
_SHOWN = re.compile(r"shown_(choice|experience)\d+")
_WATCHED = re.compile(r"watched\d+")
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
    listed = sheet.labels("options")[0].split("|") if "options" in sheet.columns else []
    keys |= _trial_keys(sheet, listed)
    if not any(way in given for way in _OTHER_WAYS):
        state = "shown" if shown else "seen"
        keys |= _within_trial_keys(sheet, given, shown) or _seen_keys(sheet, state, listed)
    if "options" in sheet.columns:
        codes = sheet.labels("options").codes
        sheet.refuse(codes != codes[0], "options", "{} differs from the first row's.")
        keys["options"] = listed
    if given.get("payoff"):
        keys.pop("payoffs", None)
    elif given.get("payoffs") or "payoffs" in keys:
        del keys["payoff"]
    keys |= given
    rule = str(given.get("fit_only") or "")
    mixed = "bot" in sheet.columns and 0 < np.count_nonzero(sheet.numbers("bot")) < len(sheet)
    if mixed and not (rule and "bot" in columns_in(rule)):
        # Bots that fill seats beside people demonstrate, but are no evidence about people.
        keys["fit_only"] = f"({rule}) and bot == 0" if rule else "bot == 0"
    return keys


def _by_option(sheet: Sheet, stem: str, options: Sequence[str]) -> dict[str, str]:
    columns = {option: f"{stem}_{option}" for option in options}
    return columns if all(name in sheet.columns for name in columns.values()) else {}


def _trial_keys(sheet: Sheet, options: Sequence[str]) -> dict[str, Any]:
    keys = {
        "block": "option_set" in sheet.columns and "option_set",
        "no_feedback": "no_feedback" in sheet.columns and "no_feedback == 1",
        "offered": _by_option(sheet, "offered", options),
        "payoffs": _by_option(sheet, "shown_payoff", options),
    }
    return {key: value for key, value in keys.items() if value}


def _seen_keys(sheet: Sheet, state: str, options: Sequence[str]) -> dict[str, Any]:
    if counts := _by_option(sheet, f"{state}_count", options):
        return {"counts": counts, "group": "session"}
    boxes = sorted({int(found[1]) for name in sheet.columns if (found := _BOX.fullmatch(name))})
    kinds = ["choice", "experience", *_attributes(sheet, state)]
    neighbours = {kind: [f"{state}_{kind}{box}" for box in boxes] for kind in kinds}
    return {"neighbours": neighbours, "unseen_attribute": 0, "group": "session"} if boxes else {}


def _attributes(sheet: Sheet, state: str) -> list[str]:
    """What the boxes show beside choices and experience."""
    possible = dict.fromkeys(("payoff", "who", "tie", *sheet.columns))
    shown = (name for name in possible if f"{state}_{name}1" in sheet.columns)
    return [name for name in shown if name not in ("choice", "experience")]


def _within_trial_keys(sheet: Sheet, given: Mapping[str, Any], shown: bool) -> dict[str, Any]:
    """Those who chose in turn saw their neighbours' choices, unless a box says otherwise."""
    column = next((name for name in ("tick", "order") if name in sheet.columns), None)
    if not given.get("within_trial", column):
        return {}
    if "within_trial" not in given and column == "order" and _boxes_say_more(sheet, shown):
        return {}
    keys = {"within_trial": column, "group": ["session", "group"], "attributes": ["experience"]}
    if watched := [name for name in sheet.columns if _WATCHED.fullmatch(name)]:
        return keys | {"group": "session", "neighbours": {"who": watched}}
    return keys


def _boxes_say_more(sheet: Sheet, shown: bool) -> bool:
    """Than that each saw the choices of the neighbours who came before it."""
    names = list(sheet.columns)
    attributes = set(_attributes(sheet, "seen")) - {"who"}  # the rows say who it was
    if attributes or any(name.startswith("seen_count_") for name in names):
        return True
    if sheet["order"].count() < sheet["choice"].count():
        return True  # only some sessions were live
    watched = (sheet.typed(name)[0] for name in names if _WATCHED.fullmatch(name))
    if any(pd.to_numeric(each.astype(object), errors="coerce").min() < 0 for each in watched):
        return True  # scripted demonstrators
    pairs = [
        (sheet[x], sheet[x.replace("shown", "seen")])
        for x in names
        if _SHOWN.fullmatch(x) and x.replace("shown", "seen") in names
    ]
    first = sheet.numbers("trial") == 1
    if pairs and not any(there[first].count() for there, _ in pairs):
        return True  # they hold the trial before, so `order` is some other order
    return not shown and any(seen.count() < there.count() for there, seen in pairs)


def option_columns(sheet: Sheet) -> list[str]:
    """The columns, beside the choice, that hold an option's label."""
    return [name for name in sheet.columns if re.fullmatch(r"optimal|(seen|shown)_choice\d+", name)]
