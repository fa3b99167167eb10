"""The key `missing`: codes for "not known" become blanks, and a payoff may be one of them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sociallearn.data.cells import to_labels, to_numbers
from sociallearn.data.choices import MISSED
from sociallearn.data.expressions import columns_in
from sociallearn.data.formats.typed import CODES
from sociallearn.data.labels import find
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec
from sociallearn.data.trials import Trials
from sociallearn.data.wording import quoted, toml
from sociallearn.support.arrays import Bools, Floats
from sociallearn.support.errors import InputError


def without_codes(sheet: Sheet, spec: DataSpec, option_columns: Sequence[str] = ()) -> Sheet:
    """A plain list of codes spares the columns that say who, when and which option."""
    if isinstance(spec.missing, dict):
        codes = spec.missing
    elif spec.missing:
        spared = {*spec.label_columns, *option_columns}
        codes = {name: spec.missing for name in sheet.columns if name not in spared}
    else:
        return sheet
    return sheet.adding({name: _blanked(sheet, name, each) for name, each in codes.items()})


def _blanked(sheet: Sheet, column: str, codes: Sequence[str]) -> pd.Series:
    cells = sheet[column]
    numbers = pd.to_numeric(pd.Series(codes), errors="coerce").dropna().to_numpy()
    if cells.dtype.kind in "bM":
        return cells
    if cells.dtype.kind in "iuf":
        coded = np.isin(cells, numbers.astype(cells.dtype if cells.dtype.kind == "f" else float))
    else:
        labels = to_labels(cells)
        written = labels.categories.to_series(index=range(len(labels.categories)))
        values, _ = to_numbers(written, sheet.decimal, sheet.semicolons)  # 999,0 is 999 too
        among = (find(labels.categories, sorted(set(codes)), True) >= 0) | np.isin(values, numbers)
        coded = np.append(among, False)[labels.codes]
    return cells.mask(coded) if coded.any() else cells


def sources(column: str, spec: DataSpec) -> list[str]:
    """The column, and all that it is derived from."""
    found = [column]
    for name in reversed(spec.columns):
        if name in found:
            found += columns_in(spec.columns[name])
    return list(dict.fromkeys(found))


def payoffs(trials: Trials, rows: Bools) -> Floats:
    """The payoffs on `rows`, as written, and 0 elsewhere. NaN is a payoff that is not known."""
    sheet, spec = trials.sheet, trials.spec
    if spec.payoff is None:
        return rows.astype(np.float64)
    by_column = isinstance(spec.missing, dict)
    declared = {*sources(spec.payoff, spec)} & {*spec.missing} if by_column else spec.missing
    try:
        values = sheet.numbers_on(rows, spec.payoff, needed=not declared)
    except InputError as error:
        if spec.payoff not in sheet.columns:
            raise
        raise InputError(f"{error} {_advice(trials, rows, spec.payoff)}".strip()) from None
    if rows.any() and np.isnan(values[rows]).all():
        raise InputError(f"{sheet.name}, column {spec.payoff!r}: every payoff is missing.")
    return values


def _advice(trials: Trials, rows: Bools, column: str) -> str:
    """A payoff that is no number often belongs to a "choice" that is none."""
    sheet = trials.sheet
    values, bad = to_numbers(sheet[column], sheet.decimal, sheet.semicolons)
    unpaid = rows & np.isnan(values)
    if not unpaid.any() or (bad and "thousands" in bad.problem):
        return ""
    if (codes := CODES.format(column)) in sheet.columns:
        return f"The numbers behind its labels are in the column {codes!r}."
    made = rows & (trials.choice != MISSED)
    paid = np.bincount(trials.choice[made & ~unpaid], minlength=len(trials.options))
    labels = [trials.options[each] for each in np.unique(trials.choice[unpaid]) if not paid[each]]
    if labels and paid.any():
        return (
            f"The choice {quoted(labels[0])} never has a payoff. If it means that no choice was "
            f"made, set missed = {toml([*trials.spec.missed, *labels])} in [data]."
        )
    cell = sheet[column][unpaid].iloc[np.argmin(sheet.rows[unpaid])]
    code = "NA" if pd.isna(cell) else str(cell)[:60]
    if any(map(str.isdigit, code.removeprefix("#DIV/0"))):  # a number, oddly written
        return ""
    earlier = trials.spec.missing
    more = earlier | {column: [code]} if isinstance(earlier, dict) else [*earlier, code]
    return f"If that payoff is not known, set missing = {toml(more)} in [data]."
