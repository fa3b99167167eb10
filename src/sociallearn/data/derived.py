"""A study's expressions: new columns, the rows to keep and the rows to fit."""

from collections.abc import Iterable
from functools import cache, partial

import numpy as np
import pandas as pd

from sociallearn.data.expressions import (
    columns_in,
    evaluate_frozen,
    freeze,
    in_expression,
    sources_of,
)
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec
from sociallearn.data.trials import order_trials
from sociallearn.support.arrays import Bools, Ints
from sociallearn.support.errors import InputError


def kept_rows(sheet: Sheet, spec: DataSpec) -> Sheet:
    """Only the new columns that keep_rows needs are made first: other rows may hold anything."""
    if spec.keep_rows is None:
        return sheet
    early, _ = with_columns(sheet, spec, columns_in(spec.keep_rows))
    keep = condition(early, spec, spec.keep_rows, "keep_rows")
    if not keep.any():
        raise InputError(f"{sheet.name}: keep_rows = {spec.keep_rows!r} keeps no row.")
    return sheet.take(np.flatnonzero(keep))


def with_columns(
    sheet: Sheet, spec: DataSpec, names: Iterable[str]
) -> tuple[Sheet, dict[str, str]]:
    """With the new columns that are among `names`, or that those are made from.

    Also the definition of each, with the means and SDs of these rows written out.
    """
    needed, definitions = sources_of(names, spec.columns), {}
    for name, text in (each for each in spec.columns.items() if each[0] in needed):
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
        advice = f"Test it with missing({in_expression(name)})."
        problem = f"it is empty, so {key} is neither true nor false. {advice}"
        sheet.refuse(unknown & sheet[name].isna().to_numpy(), name, problem)
    sheet.refuse(unknown, key, f"{text} is neither true nor false here.")
    return np.asarray(values == 1)


def _evaluate(sheet: Sheet, spec: DataSpec, text: str) -> tuple[pd.Series, str]:
    columns = {}
    for name in columns_in(text):
        columns[name], problem = sheet.typed(name)
        if problem and not any(mark in text for mark in "'\""):  # else its words are labels
            raise InputError(problem)
        if problem or name in (spec.choice, *spec.categorical):  # so that lag() keeps categories
            columns[name] = pd.Series(sheet.labels(name, needed=False))
    table = pd.DataFrame(columns, index=range(len(sheet)))
    previous = cache(partial(_previous_rows, sheet, spec))
    frozen = freeze(text, table, previous)
    return evaluate_frozen(frozen, table, previous), frozen


def _previous_rows(sheet: Sheet, spec: DataSpec) -> Ints:
    trials, previous = order_trials(sheet, spec), np.empty(len(sheet), np.int64)
    previous[trials.order] = np.where(trials.starts, -1, np.roll(trials.order, 1))
    return previous
