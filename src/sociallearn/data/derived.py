"""A study's expressions: new columns, the rows to keep and the rows to fit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sociallearn.data.expressions import columns_in, evaluate
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec
from sociallearn.support.arrays import Bools
from sociallearn.support.errors import InputError


def kept_rows(sheet: Sheet, spec: DataSpec) -> Sheet:
    """Only the new columns that keep_rows needs are made first: other rows may hold anything."""
    if spec.keep_rows is None:
        return sheet
    needed = set(columns_in(spec.keep_rows))
    for name in reversed(spec.columns):
        if name in needed:
            needed.update(columns_in(spec.columns[name]))
    early = {name: text for name, text in spec.columns.items() if name in needed}
    keep = condition(with_columns(sheet, early), spec.keep_rows, "keep_rows")
    if not keep.any():
        raise InputError(f"{sheet.name}: keep_rows = {spec.keep_rows!r} keeps no row.")
    return sheet.take(np.flatnonzero(keep))


def with_columns(sheet: Sheet, columns: Mapping[str, str]) -> Sheet:
    for name, text in columns.items():
        if name in sheet.columns:
            raise InputError(
                f"{sheet.name} already has a column {name!r}. Give the new one another name."
            )
        sheet = sheet.adding({name: _evaluate(sheet, text)})
        if sheet[name].dtype.kind == "f":
            sheet.refuse(np.isinf(sheet[name].to_numpy()), name, f"{text} is infinite here.")
    return sheet


def condition(sheet: Sheet, text: str, key: str, needed: Bools | bool = True) -> Bools:
    values = _evaluate(sheet, text)
    if values.dtype.kind != "f" or not values.dropna().isin([0, 1]).all():
        raise InputError(f"{key} = {text!r} must be true or false on each row, as age > 3 is.")
    unknown = values.isna().to_numpy() & needed
    for name in columns_in(text):
        problem = f"it is empty, so {key} is neither true nor false. Test it with missing({name})."
        sheet.refuse(unknown & sheet[name].isna().to_numpy(), name, problem)
    sheet.refuse(unknown, key, f"{text} is neither true nor false here.")
    return np.asarray(values == 1)


def _evaluate(sheet: Sheet, text: str) -> pd.Series:
    columns = {}
    for name in columns_in(text):
        columns[name], problem = sheet.typed(name)
        if problem and any(mark in text for mark in "'\""):  # its words are compared as labels
            columns[name] = pd.Series(sheet.labels(name, needed=False))
        elif problem:
            raise InputError(problem)
    return evaluate(text, pd.DataFrame(columns, index=range(len(sheet))))
