"""A design's tables of payoffs and of ties, written into its keys so that it stands alone."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from unicodedata import normalize

import pandas as pd

from sociallearn.data.files import load_sheet
from sociallearn.data.seen.pairs import listed_pairs
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import texts_in
from sociallearn.support.errors import InputError


def with_network(keys: Mapping[str, Any]) -> dict[str, Any]:
    """As in a study's table of pairs, a tie that is listed one way only holds both ways."""
    sheet = load_sheet(keys["network"])
    if len(sheet.columns) == 2:
        sheet = sheet.adding({"weight of the tie": pd.Series(1.0, index=range(len(sheet)))})
    names = _members(sheet)
    listed = listed_pairs(sheet, names, any_case=False)
    listed = listed[listed["a"] != listed["b"]]
    for row in listed.loc[listed["value"] < 0, "row"]:
        raise InputError(f"{sheet.name}, row {row}: a weight cannot be negative.")
    listed = listed[listed["value"] > 0].sort_values("b")
    seats = [listed[listed["a"] == seat] for seat in range(len(names))]
    return {"group_size": len(names), **keys} | {
        "network": [(each["b"] + 1).tolist() for each in seats],
        "ties": [each["value"].tolist() for each in seats],
    }


def _members(sheet: Sheet) -> pd.Index:
    """Whole numbers are seats. Names take the seats in the order in which they first appear."""
    first, *rest = sheet.columns
    if not rest:
        raise InputError(f"{sheet.name} needs a column of watchers and one of demonstrators.")
    names = pd.Index(sheet.labels(first).astype(str)).unique()
    if names.isin(rest).any():
        names = names.append(pd.Index(rest))
    else:
        sheet.numbers(rest[-1])  # a blank is no tie in a square table, but a slip in a list
        names = names.append(pd.Index(sheet.labels(rest[0]).astype(str)))
    names = names.unique()
    if names.str.fullmatch(r"[1-9]\d{0,2}|1000").all():
        return pd.Index(range(1, names.astype(int).max() + 1)).astype(str)
    if (numbers := names[names.str.fullmatch(r"[\d.,]+")]).size not in (0, len(names)):
        raise InputError(f"{sheet.name} mixes names with numbers such as {numbers[0]!r}.")
    plain = pd.Index([re.sub(r"[\W_]", "", normalize("NFKD", x).casefold()) or x for x in names])
    if len(alike := names[plain.duplicated(keep=False)]):
        raise InputError(
            f"{sheet.name}: {', '.join(map(repr, alike[:4]))} may be one. Respell them."
        )
    return names


def with_payoffs(keys: Mapping[str, Any], options: Iterable[object]) -> dict[str, Any]:
    """The file has a row for each round. Without `payoffs`, a column named as each option holds
    what it pays."""
    source: str | Path | pd.DataFrame = keys["payoff_file"]
    stated = keys.get("payoffs") or {name: str(name) for name in options}
    sheet = load_sheet(source, expected=list(texts_in(stated))).spelled_as(texts_in(stated))

    def read(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: read(each) for key, each in value.items()}
        return sheet.numbers(value).tolist() if isinstance(value, str) else value

    if (payoffs := read(stated)) == stated:
        raise InputError(f"payoffs names no column of {sheet.name}.")
    rounds = {} if keys.get("phases") else {"rounds": len(sheet)}
    return rounds | dict(keys) | {"payoffs": payoffs, "payoff_file": None}
