"""A study's expressions: new columns, the rows to keep and the rows to fit."""

from collections.abc import Iterable
from functools import cache, partial

import numpy as np
import pandas as pd

from sociallearn.data.expressions import columns_in, evaluate_frozen, freeze
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec
from sociallearn.data.trials import order_trials
from sociallearn.support.arrays import Bools, Ints
from sociallearn.support.errors import InputError


def kept_rows(sheet: Sheet, spec: DataSpec) -> Sheet:
    """Only the new columns that keep_rows needs are made first: other rows may hold anything."""
    if spec.keep_rows is None:
        return sheet
    needed = set(columns_in(spec.keep_rows))
    for name in reversed(spec.columns):
        if name in needed:
            needed.update(columns_in(spec.columns[name]))
    early, _ = with_columns(sheet, spec, filter(needed.__contains__, spec.columns))
    keep = condition(early, spec, spec.keep_rows, "keep_rows")
    if not keep.any():
        raise InputError(f"{sheet.name}: keep_rows = {spec.keep_rows!r} keeps no row.")
    return sheet.take(np.flatnonzero(keep))


def with_columns(
    sheet: Sheet, spec: DataSpec, names: Iterable[str]
) -> tuple[Sheet, dict[str, str]]:
    """Also each new column's definition, with the means and SDs of these rows written out."""
    definitions = {}
    for name in names:
        text = spec.columns[name]
        if name in sheet.columns:
            raise InputError(
                f"{sheet.name} already has a column {name!r}. Give the new one another name."
            )
        values, definitions[name] = _evaluate(sheet, spec, text)
        sheet = sheet.adding({name: values})
        if sheet[name].dtype.kind == "f":
            sheet.refuse(np.isinf(sheet[name].to_numpy()), name, f"{text} is infinite here.")
    return sheet, definitions


def condition(
    sheet: Sheet, spec: DataSpec, text: str, key: str, needed: Bools | bool = True
) -> Bools:
    values, _ = _evaluate(sheet, spec, text)
    if values.dtype.kind != "f" or not values.dropna().isin([0, 1]).all():
        raise InputError(f"{key} = {text!r} must be true or false on each row, as age > 3 is.")
    unknown = values.isna().to_numpy() & needed
    for name in columns_in(text):
        problem = f"it is empty, so {key} is neither true nor false. Test it with missing({name})."
        sheet.refuse(unknown & sheet[name].isna().to_numpy(), name, problem)
    sheet.refuse(unknown, key, f"{text} is neither true nor false here.")
    return np.asarray(values == 1)


def _evaluate(sheet: Sheet, spec: DataSpec, text: str) -> tuple[pd.Series, str]:
    columns = {}
    for name in columns_in(text):
        columns[name], problem = sheet.typed(name)
        if problem and any(mark in text for mark in "'\""):  # its words are compared as labels
            columns[name] = pd.Series(sheet.labels(name, needed=False))
        elif problem:
            raise InputError(problem)
        elif name in (spec.choice, *spec.categorical):  # so that lag() keeps them categories
            columns[name] = pd.Series(sheet.labels(name, needed=False))
    table = pd.DataFrame(columns, index=range(len(sheet)))
    previous = cache(partial(_previous_rows, sheet, spec))
    frozen = freeze(text, table, previous)
    return evaluate_frozen(frozen, table, previous), frozen


def _previous_rows(sheet: Sheet, spec: DataSpec) -> Ints:
    trials = order_trials(sheet.adding({"": np.arange(len(sheet))}), spec)
    order, previous = trials.sheet[""].to_numpy(), np.empty(len(sheet), np.int64)
    previous[order] = np.where(trials.starts, -1, np.roll(order, 1))
    return previous
