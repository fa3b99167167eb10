"""The table of a replayed study, whose first row says how it is to be read."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.doubts.doubt import NAMES
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec, FileSpec
from sociallearn.support.errors import InputError

COLUMN = "replayed_study"
_FORMAT = 1


def marked(
    columns: Mapping[str, Any], keys: Mapping[str, Any], study: Mapping[str, Any], notes: list[str]
) -> pd.DataFrame:
    """`keys` read the table, and `study` read the real data."""
    cell = json.dumps({"format": _FORMAT, "notes": notes, "keys": keys, "study": study})
    codes = np.where(np.arange(len(columns["individual"])), -1, 0).astype(np.int8)
    return pd.DataFrame({**columns, COLUMN: pd.Categorical.from_codes(codes, [cell])})


def recognises(sheet: Sheet) -> bool:
    return COLUMN in sheet.columns


def keys_for(sheet: Sheet, given: Mapping[str, Any]) -> dict[str, Any]:
    """Of the keys given, those of the real study are passed over: the replay has applied them."""
    cells = set(sheet[COLUMN].dropna())
    try:
        (cell,) = map(json.loads, cells)
        version, keys, study = cell["format"], cell["keys"], cell["study"]
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{sheet.name} is a replay, but the cell of {COLUMN} that says how to read it is lost, "
            "damaged or one of several. To leave rows out, keep the first and use keep_rows."
        ) from None
    if version > _FORMAT:
        raise InputError(f"{sheet.name} was written by a newer version of sociallearn.")
    both = DataSpec.parse({**study, **given}, "[data]")
    tidy = both.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    of_the_file = {*FileSpec.model_fields, "attributes", "accept"}
    changed = {
        k: x for k, x in given.items() if tidy.get(k) != study.get(k) and k not in of_the_file
    }
    if "fit_only" in changed and "fit_only" in keys:
        changed["fit_only"] = f"({changed['fit_only']}) and {keys['fit_only']}"
    if "columns" in changed:
        own = {name: x for name, x in changed["columns"].items() if name not in sheet.columns}
        changed["columns"] = keys["columns"] | own
    return {**keys, "accept": list(NAMES), **changed}
