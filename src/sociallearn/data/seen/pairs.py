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
    """A pair that is listed in one direction only holds for both."""
    spec, names, individual = trials.spec, trials.individuals.categories, trials.individual
    sheet = load_sheet(path, FileSpec(encoding=spec.encoding, decimal=spec.decimal))
    listed = listed_pairs(sheet, names, spec.letter_case != "keep")
    if listed.empty:
        raise InputError(f"{path} has no pair of the individuals, such as {names[0]!r}.")
    clash = listed.duplicated(["a", "b"]) & ~listed.duplicated(["a", "b", "value"])
    if clash.any():
        a, b, row = listed.loc[clash, ["a", "b", "row"]].iloc[0]
        raise InputError(f"{path}, row {row}: {names[a]!r} and {names[b]!r} have a second value.")
    both = pd.concat([listed, listed.rename(columns={"a": "b", "b": "a"})])
    both = both.drop_duplicates(["a", "b"])
    pairs = pd.Index(both["a"] * len(names) + both["b"])
    values = np.append(both["value"], np.nan if unlisted is None else unlisted)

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
    """Watcher, demonstrator and value, from three columns or from a square table."""

    def who(column: str) -> Ints:
        labels = sheet.labels(column)
        found: Ints = find(labels.categories, names, any_case)[labels.codes]
        return found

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
    return listed[(listed["a"] >= 0) & (listed["b"] >= 0)].dropna()
