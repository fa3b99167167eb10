"""Several individuals taken for one, because names such as seat numbers are used again."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from sociallearn.data import names
from sociallearn.data.doubts.doubt import Doubt, line
from sociallearn.data.doubts.reading import Reading
from sociallearn.data.grouping import changes, codes_of
from sociallearn.data.wording import listed
from sociallearn.support.arrays import Bools, Ints

_MOST_SEATS = 12


def repeated_names(reading: Reading) -> Iterator[Doubt]:
    spec, trials = reading.spec, reading.trials
    if list(trials.clocks) == ["trial"] and "trial" not in trials.dated and not spec.block:
        return  # a name that was used again would have some trial twice, which is refused
    follows = ~changes(trials.individual)
    trait, conflict = _changing_trait(reading, follows)
    places = reading.columns_about({*names.GROUPS, *names.SESSIONS, *names.SITES, "file"})
    candidates = [spec.group] * bool(spec.group) + [(n,) for n in places if (n,) != spec.group]
    if len(places) > 1:
        candidates.append(tuple(places))
    for columns in candidates:
        place = trials.group if columns == spec.group else reading.codes(*columns)
        moves = changes(place) & follows
        if not moves.any() or (place < 0).any() or (conflict & ~moves).any():
            continue
        if why := _reason(reading, columns, place, moves, trait):
            row = int(np.argmax(conflict if trait else moves))
            evidence = (
                f"{_pair(reading, row)} were taken for one individual, although they differ in "
                f"{listed([repr(name) for name in columns])}. {why}"
            )
            named = [name for name in columns if name not in spec.individual]
            lines = (line("individual", [*named, *spec.individual]),)
            yield Doubt(
                "repeated-names", evidence, "If names are used again, say where:", lines, True
            )
            return
    if trait:
        evidence = (
            f"{_pair(reading, int(np.argmax(conflict)))} were taken for one individual, although "
            f"they differ in {trait!r}, as do the rows of many other names."
        )
        remedy = "If names are used again, add a column for the group or session to individual."
        # Otherwise the column may describe something else, such as a face that was shown.
        seats = any(map(names.is_seat, spec.individual))
        yield Doubt("repeated-names", evidence, remedy, serious=seats)


def _pair(reading: Reading, row: int) -> str:
    return f"{reading.choices.place(row - 1).capitalize()} and {reading.at(row)}"


def _changing_trait(reading: Reading, follows: Bools) -> tuple[str, Bools]:
    """A sex that changes, or an age that falls by more than a slip, for a quarter of the names."""
    individual = reading.trials.individual
    for name in reading.columns_about({*names.SEXES, "age"}):
        cells = reading.choices.table[name]
        if names.topic(name) != "age":
            codes = reading.codes(name)
            conflict = changes(codes) & follows & (codes >= 0) & (np.roll(codes, 1) >= 0)
            if codes.max() > 1:  # a young animal's sex may be "unknown" at first
                conflict &= np.bincount(individual, conflict)[individual] > 1
        elif cells.dtype.kind in "iuf":  # blocks need not be in the order of time
            conflict = (cells.diff() < -1).to_numpy() & ~reading.trials.starts
        else:
            continue
        if len(np.unique(individual[conflict])) >= max(2, (individual[-1] + 1) / 4):
            return name, conflict
    return "", np.zeros(len(follows), dtype=bool)


def _reason(reading: Reading, columns: Sequence[str], place: Ints, moves: Bools, trait: str) -> str:
    """Why these are not individuals who move between groups, or "" if they may be."""
    spec, trials = reading.spec, reading.trials
    individual, labels = trials.individual, trials.individuals.categories
    if len(np.unique(individual[moves])) < len(labels) / 2:
        return ""
    if trait:
        return f"Their {trait!r} differs too."
    clock = trials.clocks.get("time")
    tied = np.zeros_like(moves) if clock is None else ~changes(clock) & ~trials.starts
    # A coarse clock, such as the date alone, ties rows within one place as well.
    if (tied & moves).sum() >= max(2, 0.9 * tied.sum()):
        return f"In {(tied & moves).sum():,} rows, a name is in two places at the same time."
    visits = moves | changes(individual)
    held = codes_of(place[visits], individual[visits]).max() + 1
    count = len(np.unique(place[visits]))
    seats = any(map(names.is_seat, spec.individual))
    rooms = columns == spec.group or all(names.topic(name) in names.GROUPS for name in columns)
    few = len(labels) <= _MOST_SEATS and held >= 0.75 * count * len(labels)
    if seats or (rooms and few and (_counting(labels) or count >= len(labels))):
        return f"The same names ({listed(labels, 5)}) turn up in {count:,} such places."
    return ""


def _counting(labels: Sequence[str]) -> bool:
    """1, 2, 3 or P1, P2, P3 or A, B, C."""
    endings = [re.fullmatch(r"(\D*)(\d{1,2})|(|.*[\W_])([A-Za-z])", label) for label in labels]
    if not all(endings):
        return False
    parts = [(m[1], int(m[2])) if m[2] else (m[3], ord(m[4].lower()) - 96) for m in endings if m]
    numbers = [number for _, number in parts]
    return len({stem for stem, _ in parts}) == 1 and max(numbers) <= len(labels)
