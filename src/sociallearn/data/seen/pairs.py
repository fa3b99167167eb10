"""A table with a value for each pair of individuals, such as kinship."""

from pathlib import Path

import numpy as np
import pandas as pd

from sociallearn.data.cells import label_of
from sociallearn.data.files import load_sheet
from sociallearn.data.labels import find
from sociallearn.data.seen.sightings import PairValue
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import FileSpec
from sociallearn.data.trials import Trials
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError


def pair_values(trials: Trials, path: Path, unlisted: float | None) -> PairValue:
    spec, names, individual = trials.spec, trials.individuals.categories, trials.individual
    sheet = load_sheet(path, FileSpec(encoding=spec.encoding, decimal=spec.decimal))
    listed = listed_pairs(sheet, names, spec.any_case)
    if listed.empty:
        raise InputError(f"{path} has no pair of the individuals, such as {names[0]!r}.")
    pairs = pd.Index(listed["a"] * len(names) + listed["b"])
    values = np.append(listed["value"], np.nan if unlisted is None else unlisted)

    def value_of(watcher: Ints, seen: Ints) -> Floats:
        a, b = individual[watcher], individual[seen]
        found: Floats = values[pairs.get_indexer(a * len(names) + b)]
        if np.isnan(found).any():
            index = np.argmax(np.isnan(found))
            raise InputError(
                f"{path} has no value for {names[a[index]]!r} and {names[b[index]]!r}. "
                "Add the pair, or give the cue a value for all such pairs, as in unlisted = 0."
            )
        return found

    return value_of


def listed_pairs(sheet: Sheet, names: pd.Index, any_case: bool) -> pd.DataFrame:
    """Watcher, demonstrator and value, from three columns or from a square table.

    A pair that is listed in one direction only holds for both.
    """

    def who(column: str) -> Ints:
        return find(sheet.labels(column), names, any_case)

    first, *rest = sheet.columns
    heads = find(pd.Index([label_of(name) for name in sheet.columns], dtype=str), names, any_case)
    if len(rest) == 2 and (heads < 0).all():
        parts = [(who(rest[0]), rest[1])]
    elif heads[0] < 0 and (heads >= 0).any():
        parts = list(zip(heads[1:], rest, strict=True))
    else:
        raise InputError(
            f"{sheet.name} must have a header and three columns (watcher, demonstrator, value), "
            "or watchers down the first column and demonstrators along the header."
        )
    a = who(first)
    listed = pd.concat(
        pd.DataFrame({"a": a, "b": b, "value": sheet.numbers(column, False), "row": sheet.rows})
        for b, column in parts
    ).reset_index(drop=True)
    listed = listed[(listed["a"] >= 0) & (listed["b"] >= 0)].dropna()
    clash = listed.duplicated(["a", "b"]) & ~listed.duplicated(["a", "b", "value"])
    for one, other, row in listed.loc[clash, ["a", "b", "row"]].to_numpy():
        pair = f"{names[one]!r} and {names[other]!r}"
        raise InputError(f"{sheet.name}, row {row}: {pair} have a second value.")
    both = pd.concat([listed, listed.rename(columns={"a": "b", "b": "a"})])
    return both.drop_duplicates(["a", "b"])
