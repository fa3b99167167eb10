"""The design travels with a choice table, in one cell, with totals that show any later change."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.data.cells import to_labels
from sociallearn.data.choices import Choices
from sociallearn.data.labels import find
from sociallearn.designs.consistency import already_played
from sociallearn.designs.design import Design
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError

COLUMN = "played_design"
_FORMAT = 1
_SEEN = re.compile(r"seen_(choice|experience)\d+")
_SUMMED = ("trial", "phase", "experience")


def with_design(table: pd.DataFrame, design: Design) -> pd.DataFrame:
    """Let a choice table carry its design, for predictive checks and `sl.what_if`.

    Parameters
    ----------
    table : DataFrame
        From `choice_table`, with all the rows that it will have.
    design : Design
        What was played.

    Returns
    -------
    DataFrame
        With the column `played_design`, whose first cell holds the design and some totals.

    Examples
    --------
    >>> schedule = sl.designs.reversal().schedule(1, rng)
    >>> table = sl.live.choice_table(schedule, sl.CCM().play(schedule, seed=1))
    >>> table = sl.live.with_design(table, sl.designs.reversal())
    """
    choice, best = (table[name].cat.codes.to_numpy() for name in ("choice", "optimal"))
    cell = {
        "format": _FORMAT,
        "design": design.model_dump(mode="json", exclude_defaults=True),
        "totals": _totals(table, choice, best, table["payoff"].to_numpy()),
    }
    codes = np.full(len(table), -1, np.int8)
    codes[:1] = 0
    table = table.copy(deep=False)
    text = json.dumps(cell, separators=(",", ":"))
    table[COLUMN] = pd.Categorical.from_codes(codes, [text], validate=False)
    return table


def played_design(data: Choices) -> Design | None:
    """None if the data carry none. One that their rows no longer belong to raises InputError."""
    cells = data.table[COLUMN].dropna() if COLUMN in data.table else ()
    if not len(cells):
        return None
    if len(cells) > 1:
        raise InputError("The data join several tables, each with a design of its own.")
    try:
        cell = json.loads(next(iter(cells)))
        if cell["format"] > _FORMAT:
            raise InputError("It was written by a newer version of sociallearn.")
        with already_played():
            design = Design.parse(cell["design"])
        unchanged = has_totals(data, cell["totals"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"The design in the column {COLUMN} cannot be read: {error}") from None
    if not unchanged:
        raise InputError("The data have been filtered or edited since their design was played.")
    return design


def has_totals(data: Choices, totals: list[float]) -> bool:
    """The last, which counts the boxes that were looked at, may be left out."""
    table = data.table
    if not {"optimal", "payoff", *_SUMMED} <= set(table):
        return False
    if not all(pd.api.types.is_numeric_dtype(table[name]) for name in ("payoff", *_SUMMED)):
        return False
    best = find(to_labels(table["optimal"]), data.options)
    found = _totals(table, data.choice, best, table["payoff"].to_numpy(float))
    return np.allclose(found[: len(totals)], totals, rtol=1e-11, atol=1e-6)


def _totals(table: pd.DataFrame, choice: Ints, best: Ints, payoff: Floats) -> list[Any]:
    """They do not depend on the order of the rows, nor on the format of a file."""
    made = choice >= 0
    counts: list[Any] = [len(table), np.count_nonzero(choice == best), choice.sum(), best.sum()]
    counts += [table[name].to_numpy().sum() for name in _SUMMED]
    seen = sum(table[name].count() for name in table if _SEEN.fullmatch(name))
    earned = payoff.sum() if made.all() else payoff[made].sum()
    return [*map(int, counts), float(earned), int(seen)]
