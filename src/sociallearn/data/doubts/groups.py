"""Individuals who never met, taken for one group because the names of groups are used again."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sociallearn.data import names
from sociallearn.data.doubts.doubt import Doubt, line
from sociallearn.data.doubts.reading import Reading
from sociallearn.data.grouping import codes_of
from sociallearn.support.arrays import Ints

_OF_PEOPLE = {*names.SEXES, "age", "role", "type", "rank", "seat", "position", "species", "bot"}


def repeated_groups(reading: Reading) -> Iterator[Doubt]:
    spec, trials = reading.spec, reading.trials
    if spec.layout not in ("group", "log") or spec.audience:
        return
    rows = np.flatnonzero(trials.starts)
    arena = codes_of(trials.block[rows], trials.group[rows])
    seat, shared = _shared_seat(reading, rows, arena)
    found = []
    for name in trials.sheet.columns:
        if name in (*spec.group, *spec.block, spec.choice, spec.payoff, seat):
            continue
        cells = reading.choices.table[name].iloc[rows]
        if cells.isna().any():
            continue
        part = codes_of(arena, cells)
        if part.max() > arena.max() and (weight := _weight(reading, name, rows, part, seat)):
            values = reading.codes(name)
            if (values == values[rows][np.cumsum(trials.starts) - 1]).all():
                found.append((weight, -part.max(), name, part))
    where = "the same group" if spec.group else "one group, since no group is named,"
    if found:
        weight, _, name, part = max(found, key=lambda each: each[:2])
        a, b = rows[list(_differing(arena, part))]
        evidence = (
            f"The individuals of {reading.at(a)} and {reading.at(b)} are in {where} "
            f"and so see each other's choices, although they differ in {name!r}. That column "
            f"would make {part.max() + 1:,} groups out of {arena.max() + 1:,}."
        )
        remedy = "If they never met, add it to the group:"
        lines = (line("group", [name, *spec.group]),)
        yield Doubt("repeated-groups", evidence, remedy, lines, weight > 1)
    elif shared:
        a, b = rows[list(shared)]
        evidence = (
            f"The individuals of {reading.at(a)} and {reading.at(b)} are in {where} and yet have "
            f"the same {seat!r}."
        )
        remedy = "If the names of groups are used again, add a column for the session to group."
        yield Doubt("repeated-groups", evidence, remedy, serious=True)


def _shared_seat(reading: Reading, rows: Ints, arena: Ints) -> tuple[str, tuple[int, ...]]:
    """A column of seats that most members of a group share with another, and two who do."""
    for name in reading.columns_about({"seat"}):
        cells = reading.choices.table[name].iloc[rows]
        held = codes_of(arena, cells)
        # Someone who takes over a seat that was left does not start on the same trial.
        if reading.spec.layout == "group":
            held = codes_of(held, reading.trials.clocks["trial"][rows])
        if cells.notna().all() and pd.Series(held).duplicated(keep=False).mean() > 0.5:
            return name, _differing(held, np.arange(len(rows)))
    return "", ()


def _weight(reading: Reading, name: str, rows: Ints, part: Ints, seat: str) -> int:
    """How strongly a column that divides groups into `part`s looks like their session: 0 for not
    at all, 1 for perhaps, and more for enough to stop a fit."""
    sizes, topic, spec = np.bincount(part), names.topic(name), reading.spec
    in_company = (sizes[part] > 1).mean()
    if in_company < 0.8 or topic in _OF_PEOPLE:
        return 0
    weight = 0
    if seat:
        weight += 2 * pd.Index(codes_of(part, reading.codes(seat)[rows])).is_unique
    usual = np.bincount(sizes).argmax()
    even = (sizes == usual).mean() >= 0.8 and usual > 1
    places = {*names.SITES, *names.DATES - {"year"}, *names.GROUPS}
    if topic in names.SESSIONS:
        return weight + 4
    if topic in places and (even or not spec.group or in_company >= 0.95):
        return weight + 3
    if topic in names.COHORTS and spec.layout == "group" and (even or in_company >= 0.95):
        return weight + 2
    if even and usual >= 3 and spec.group:  # few traits are shared out so evenly
        levels = reading.choices.table[name].iloc[rows].nunique()
        return weight + (2 if levels >= 3 and len(sizes) >= 6 else 1)
    return weight


def _differing(same: Ints, other: Ints) -> tuple[int, int]:
    """Two places that agree in `same` and differ in `other`."""
    _, first, inverse = np.unique(same, return_index=True, return_inverse=True)
    second = int(np.argmax(other != other[first[inverse]]))
    return int(first[inverse[second]]), second
