"""oTree's wide export, with a row for each participant, as its export of one app."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd

from sociallearn.data import limits
from sociallearn.data.cells import tidy, tidy_names
from sociallearn.data.formats.header import hits
from sociallearn.data.formats.table import Table
from sociallearn.data.wording import listed
from sociallearn.support.errors import InputError, unknown

ROUND = "subsession.round_number"
_COLUMN = re.compile(r"(?i)(\w+)\.([0-9]+)\.((?:player|group|subsession)\..+)")

Rounds = dict[int, dict[str, int]]  # for each round, the place of each field's column


def lengthened(table: Table, name: str, app: str | None, expected: set[str]) -> Table:
    """A row for each participant and round. Apps of one round, such as surveys, stay columns."""
    names = tidy_names(table.names)
    apps: dict[str, Rounds] = defaultdict(lambda: defaultdict(dict))
    for place, column in enumerate(names):
        if found := _COLUMN.fullmatch(column):
            apps[found[1]][int(found[2])][found[3]] = place
    repeated = {each: rounds for each, rounds in apps.items() if len(rounds) > 1}
    if app is not None and app not in repeated:
        raise unknown("oTree app with several rounds", app, repeated, name)
    if not repeated:
        return table
    rounds = repeated[app or _likeliest(repeated, name, expected)]
    limits.refuse_above(limits.ROWS, len(table.rows) * len(rounds), "rows")
    wide = table.frame().set_axis(names, axis=1).reset_index(drop=True)
    numbers = sorted(rounds)
    pieces = [
        wide.iloc[:, list(rounds[number].values())].set_axis(list(rounds[number]), axis=1)
        for number in numbers
    ]
    long = pd.concat(pieces, ignore_index=True)
    # Those who took another session's apps have nothing in these columns.
    played = np.any([tidy(cells).notna() for _, cells in long.items()], axis=0)
    if not hits(list(long.columns), {ROUND}):
        long[ROUND] = np.repeat(numbers, len(wide))
    in_rounds = {p for app in repeated.values() for each in app.values() for p in each.values()}
    once = [place for place in range(len(names)) if place not in in_rounds]
    constant = wide.iloc[np.tile(np.arange(len(wide)), len(numbers)), once].reset_index(drop=True)
    offsets = np.arange(len(numbers)) * table.rows.max(initial=0)
    files = [(first, f"{file}, ") for first, file in table.parts] or [(0, "")]
    parts = tuple(
        (int(offset) + first, f"{file}round {number}")
        for offset, number in zip(offsets, numbers, strict=True)
        for first, file in files
    )
    rows = (offsets[:, None] + table.rows).ravel()
    cells = pd.concat([constant, long], axis=1)
    return replace(table, cells=cells[played], rows=rows[played], parts=parts)


def _likeliest(apps: dict[str, Rounds], name: str, expected: set[str]) -> str:
    found = {app: hits(list(rounds[min(rounds)]), expected) for app, rounds in apps.items()}
    best, *rivals = [app for app in apps if found[app] == max(found.values())]
    if rivals:
        raise InputError(
            f"{name} holds the rounds of several oTree apps: {listed([best, *rivals])}. "
            "Name one with app in [data]."
        )
    return best
