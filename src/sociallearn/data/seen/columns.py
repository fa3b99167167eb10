"""What was seen, where the file spells it out: counts by option, or a column for each neighbour."""

import numpy as np
import pandas as pd

from sociallearn.data import choice_table
from sociallearn.data.choices import MISSED, PAYOFF, WHO, Demonstrations
from sociallearn.data.labels import column_of_each_option, option_codes
from sociallearn.data.trials import Trials
from sociallearn.support.arrays import Bools, Floats


def ready_counts(trials: Trials) -> Floats:
    sheet = trials.sheet
    columns = column_of_each_option(trials.spec.counts, trials.options, "counts")
    counts = np.column_stack([sheet.numbers(column, needed=False) for column in columns])
    told = ~np.isnan(counts).all(axis=1)
    counts = np.nan_to_num(counts, copy=False)
    own = np.full(len(trials), MISSED)
    if trials.spec.counts_include_self:
        steps = trials.steps()
        follows = told & ~trials.starts & (steps == np.roll(steps, 1) + 1)
        own[follows] = np.roll(trials.choice, 1)[follows]
    for option, column in enumerate(columns):
        sheet.refuse(counts[:, option] < 0, column, "a count cannot be {}.")
        counts[:, option] -= own == option
        sheet.refuse(
            counts[:, option] < 0,
            column,
            "the count leaves out this individual's own last choice, against counts_include_self.",
        )
    return counts


def neighbours(trials: Trials) -> Demonstrations:
    sheet, spec = trials.sheet, trials.spec
    boxes = spec.neighbours["choice"]
    choice = np.column_stack([option_codes(sheet, box, trials.options, spec) for box in boxes])
    seen = choice != MISSED
    attributes = {
        name: (_who if name == WHO else _attribute)(trials, name, seen)[seen]
        for name in spec.neighbours
        if name != "choice"
    }
    return Demonstrations(np.append(0, np.cumsum(seen.sum(axis=1))), choice[seen], attributes)


def _who(trials: Trials, name: str, seen: Bools) -> Floats:
    columns = enumerate(trials.spec.neighbours[name])
    labels = [trials.sheet.labels(column, seen[:, box]) for box, column in columns]
    codes = pd.api.types.union_categoricals(labels, sort_categories=True).codes
    return np.asarray(codes, dtype=np.float64).reshape(len(labels), -1).T


def _attribute(trials: Trials, name: str, seen: Bools) -> Floats:
    """Only a payoff may stay NaN, where it was not shown."""
    sheet, spec, columns = trials.sheet, trials.spec, trials.spec.neighbours[name]
    values = np.column_stack([sheet.numbers(column, needed=False) for column in columns])
    # In our own tables, unseen_attribute is there for the experience.
    if name == PAYOFF and (spec.unseen_attribute is None or choice_table.is_box(columns[0])):
        return values
    if spec.unseen_attribute is not None:
        values[np.isnan(values)] = spec.unseen_attribute
    for box, column in enumerate(columns):
        problem = "it is empty, but the choice was seen. Fill it in, or set unseen_attribute."
        sheet.refuse(np.isnan(values[:, box]) & seen[:, box], column, problem)
    return values


def totals(seen: Demonstrations, n_options: int, values: Floats | None = None) -> Floats:
    """For each row and option, the number of choices seen or the sum of their `values`."""
    rows = len(seen.start) - 1
    cell = seen.watcher * n_options + seen.choice
    return np.bincount(cell, values, rows * n_options).astype(np.float64).reshape(rows, n_options)
