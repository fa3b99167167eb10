"""Matching labels, where `Risky` and `risky` may be one thing or two."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sociallearn.data import limits
from sociallearn.data.cells import as_text, from_codes, normalised, to_labels
from sociallearn.data.choices import MISSED
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec
from sociallearn.data.wording import listed
from sociallearn.support.arrays import Ints
from sociallearn.support.errors import InputError, unknown

_GLANCE = 100_000  # rows
_CASE_ADVICE = 'Correct one, or set letter_case = "ignore" (the same) or "keep" (not) in [data].'


def _plain(labels: pd.Index) -> pd.Index:
    """Without letter case, letter width, a final full stop or characters that do not print."""
    text = pc.utf8_lower(normalised(pa.array(labels, pa.large_string()), "NFKC"))
    return pd.Index(as_text(pc.replace_substring_regex(text, r"\pC|\.$", "")))


def case_twins(labels: pd.Index) -> list[str]:
    """The first labels that differ only in letter case or the like, if any do."""
    lower = _plain(labels)
    return [] if lower.is_unique else list(labels[lower == lower[lower.duplicated()][0]])


def identities(sheet: Sheet, columns: Sequence[str], spec: DataSpec) -> pd.Categorical:
    """Who or what each row belongs to."""
    key = sheet.key(columns)
    if spec.letter_case == "keep" or not (twins := case_twins(key.categories)):
        return key
    if spec.letter_case is None:
        rare, common = sorted(twins, key=lambda label: (key == label).sum())[:2]
        problem = f"{rare!r} and {common!r} differ only in letter case or form. {_CASE_ADVICE}"
        sheet.refuse(key == rare, columns[-1], problem)
    lower = _plain(key.categories)
    return from_codes(pd.factorize(lower)[0][key.codes], key.categories[~lower.duplicated()])


def find(labels: pd.Index | pd.Categorical, among: Sequence[str], any_case: bool = False) -> Ints:
    """Where each label is in `among`, or -1. An exact match comes before one in another case."""
    if isinstance(labels, pd.Categorical):
        return np.asarray(np.append(find(labels.categories, among, any_case), -1)[labels.codes])
    known = pd.Index(among, dtype=str)
    found = known.get_indexer(labels)
    if any_case and (found < 0).any():
        lower = _plain(known)
        single = np.flatnonzero(~lower.duplicated(keep=False))
        loose = np.append(single, -1)[lower[single].get_indexer(_plain(labels))]
        found = np.where(found < 0, loose, found)
    return np.asarray(found, dtype=np.int64)


def options_of(sheet: Sheet, spec: DataSpec) -> tuple[str, ...]:
    options = spec.listed_options
    if not options:
        if (distinct := sheet[spec.choice].head(_GLANCE).nunique()) > 10 * limits.OPTIONS:
            _refuse_too_many(distinct, spec)  # before millions of values are made into labels
        chosen = sheet.labels(spec.choice, needed=False)
        missed = find(chosen.categories, spec.missed, spec.any_case) >= 0
        _refuse_too_many(int((~missed).sum()), spec)
        made = np.flatnonzero(~np.append(missed, True)[chosen.codes])
        only_choice = sheet.only(spec.choice).take(made)
        options = tuple(identities(only_choice, [spec.choice], spec).categories)
        for column in spec.offered:
            options = _with_offered(options, sheet.labels(column, needed=False).categories, spec)
    _refuse_too_many(len(options), spec)
    if len(options) < 2:
        raise InputError(
            f"{sheet.name}, column {spec.choice!r}: a choice needs two options or more, but there "
            f"is {f'only {options[0]!r}' if options else 'none'}. List them all in options."
        )
    return options


def _with_offered(options: tuple[str, ...], offered: pd.Index, spec: DataSpec) -> tuple[str, ...]:
    """An option may be on offer and never chosen."""
    new = offered[find(offered, [*options, *set(spec.missed)], spec.any_case) < 0]
    return tuple(to_labels(pd.Series([*options, *new])).categories) if len(new) else options


def _refuse_too_many(count: int, spec: DataSpec) -> None:
    what = f"options in column {spec.choice!r} ({count:,} or more)"
    limits.refuse_above(limits.OPTIONS, count, what, "Is it really the column of choices?")


def option_codes(sheet: Sheet, column: str, options: Sequence[str], spec: DataSpec) -> Ints:
    """The option in each cell, or MISSED."""
    labels = sheet.labels(column, needed=False)
    codes = find(labels, [*options, *set(spec.missed)], spec.any_case)
    problem = f"{{}} is not an option ({listed(options)}). "
    problem += "Correct it, or list it in options or missed."
    sheet.refuse((codes < 0) & ~labels.isna(), column, problem)
    return np.where(codes < len(options), codes, MISSED)


def column_of_each_option(columns: dict[str, str], options: Sequence[str], key: str) -> list[str]:
    found = find(pd.Index(list(columns), dtype=str), options, any_case=True)
    for label, index in zip(columns, found, strict=True):
        if index < 0:
            raise unknown("option", label, options, key)
    by_option = dict(zip(found.tolist(), columns.values(), strict=True))
    if lacking := [label for index, label in enumerate(options) if index not in by_option]:
        raise InputError(f"{key} names no column for the option {lacking[0]!r}.")
    return [by_option[index] for index in range(len(options))]
