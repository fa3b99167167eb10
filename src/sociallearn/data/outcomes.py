"""What was on offer on each trial, and what the options were seen to pay."""

import numpy as np
import pandas as pd

from sociallearn.data.cells import to_labels
from sociallearn.data.choices import MISSED, Choices
from sociallearn.data.derived import condition
from sociallearn.data.expressions import sources_of
from sociallearn.data.formats.typed import CODES
from sociallearn.data.labels import column_of_each_option, find, option_codes
from sociallearn.data.trials import Trials
from sociallearn.data.wording import quoted, toml
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError

_FEWEST_ROWS = 30  # on which a column that mirrors the choice or payoff cannot do so by chance


def on_offer(trials: Trials) -> Bools | None:
    """For each row and option. On a missed trial that names no option, all count as offered."""
    sheet, spec, made = trials.sheet, trials.spec, trials.made
    if not spec.offered:
        return None
    offered = np.zeros((len(trials), len(trials.options)), dtype=bool)
    if isinstance(spec.offered, dict):
        columns = column_of_each_option(spec.offered, trials.options, "offered")
        for option, column in enumerate(columns):
            values = np.nan_to_num(sheet.numbers(column, made))
            sheet.refuse(~np.isin(values, (0, 1)), column, "{} must be 1 (on offer) or 0 (not).")
            offered[:, option] = values
    else:
        for column in spec.offered:
            codes = option_codes(sheet, column, trials.options, spec)
            offered[codes != MISSED, codes[codes != MISSED]] = True
    absent = made & ~offered[np.arange(len(trials)), trials.choice]
    sheet.refuse(absent, spec.choice, "{} was chosen, but offered says that it was not on offer.")
    offered[~offered.any(axis=1)] = True
    return offered


def shown_payoffs(trials: Trials) -> Floats | None:
    """For each row and option, as written in the columns of `payoffs`. NaN was not shown."""
    if not trials.spec.payoffs:
        return None
    shown = _with_feedback(trials)
    columns = column_of_each_option(trials.spec.payoffs, trials.options, "payoffs")
    values = np.column_stack([trials.sheet.numbers_on(shown, name, False) for name in columns])
    values[~shown] = np.nan
    return values


def chosen_payoffs(trials: Trials, rows: Bools, needed: bool = True) -> Floats:
    """The payoffs on `rows`, as written, and 0 elsewhere. NaN was not shown or is not known.

    A blank is an error if payoffs are `needed`, unless the study allows for it.
    """
    sheet, spec = trials.sheet, trials.spec
    if (every := shown_payoffs(trials)) is not None:
        return np.where(rows, every[np.arange(len(trials)), trials.choice], 0)
    shown = rows & _with_feedback(trials)
    values = (
        _column(trials, shown, spec.payoff, needed) if spec.payoff else shown.astype(np.float64)
    )
    values[rows & ~shown] = np.nan
    if needed and shown.any() and np.isnan(values[shown]).all():
        raise InputError(f"{sheet.name}, column {spec.payoff!r}: every payoff is missing.")
    return values


def _with_feedback(trials: Trials) -> Bools:
    if (rule := trials.spec.no_feedback) is None:
        return np.ones(len(trials), dtype=bool)
    return ~condition(trials.sheet, trials.spec, rule, "no_feedback", trials.made)


def _column(trials: Trials, rows: Bools, column: str, needed: bool) -> Floats:
    spec = trials.spec
    by_column = isinstance(spec.missing, dict)
    declared = sources_of([column], spec.columns) & {*spec.missing} if by_column else spec.missing
    try:
        return trials.sheet.numbers_on(rows, column, needed and not declared)
    except InputError as error:
        if column not in trials.sheet.columns:
            raise
        raise InputError(f"{error} {_advice(trials, rows, column)}".strip()) from None


def _advice(trials: Trials, rows: Bools, column: str) -> str:
    """A payoff that is no number often belongs to a "choice" that is none."""
    sheet = trials.sheet
    values, bad = sheet.parsed(column)
    unpaid = rows & np.isnan(values)
    if not unpaid.any() or (bad and "thousands" in bad.problem):
        return ""
    if (codes := CODES.format(column)) in sheet.columns:
        return f"The numbers behind its labels are in the column {codes!r}."
    made = rows & trials.made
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
    return (
        f"If that payoff is not known, set missing = {toml(more)} in [data]. If none was shown, "
        "say on which rows with no_feedback."
    )


def stated_best(data: Choices) -> Ints | None:
    """From a column `optimal` that names options. One of 0 and 1 may mark correct choices."""
    column = data.table.get("optimal")
    if column is None or (column.dtype.kind in "biuf" and {"0", "1"} <= {*data.options}):
        return None
    best = find(to_labels(column), data.options)
    return best if best.min() >= 0 else None


def mirrors(values: pd.Series, choice: np.ndarray) -> bool:
    """Whether the values change, and the choice alone decides them."""
    if len(values) < _FEWEST_ROWS:
        return False
    codes = values.factorize()[0]
    decided = np.empty(choice.max() + 1, codes.dtype)
    decided[choice] = codes
    return bool(codes.max() > 0 and (decided[choice] == codes).all())


def rescales(values: pd.Series, payoff: np.ndarray) -> bool:
    """Whether the values are the payoffs in other units."""
    if len(values) < _FEWEST_ROWS:
        return False
    numbers = values.to_numpy(float) if values.dtype == float else values.cat.codes.to_numpy(float)
    with np.errstate(all="ignore"):
        return bool(abs(np.corrcoef(numbers, payoff)[0, 1]) > 1 - 1e-9)


def unscaled(payoffs: Floats, scale: float) -> Floats:
    """As they were in the file: 12 and not 12.000000000000002."""
    plain = payoffs / scale
    return np.where(plain.round(9) * scale == payoffs, plain.round(9), plain)
