"""Each single choice that was seen in a group, in a log or on a row of its own."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from sociallearn.data import limits
from sociallearn.data.choices import OUTSIDE, PAYOFF, REPEATED, WHO, Demonstrations
from sociallearn.data.labels import identities
from sociallearn.data.outcomes import chosen_payoffs
from sociallearn.data.seen.pairs import pair_values
from sociallearn.data.seen.sightings import PairValue, Sightings
from sociallearn.data.spec import MISSING_LEVEL
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError

NARROWER = "Use a shorter window or smaller groups."


def demonstrations(
    sightings: Sightings, folder: Path, needs: Sequence[str]
) -> Demonstrations | None:
    """With the study's attributes, and with the reserved ones that its rules need.

    Single sightings can far outnumber rows, so only where they are few are they kept unasked.
    """
    spec, size = sightings.trials.spec, sightings.size
    few = size <= limits.UNASKED_SIGHTINGS or spec.layout == "observed"
    if not (few or needs or spec.attributes):
        return None
    what = "choices seen for demonstrator attributes"
    asked = len({*spec.attributes, *needs})
    limits.refuse_above(limits.STORED_SIGHTINGS, size * asked, what, NARROWER)
    named = (name for name in spec.attributes if name not in (WHO, REPEATED))
    value_of = {name: pair_value(sightings, name, folder) for name in named}
    if PAYOFF in needs:
        value_of.setdefault(PAYOFF, _of_row(_payoffs(sightings)))
    elif few and PAYOFF not in value_of and (spec.payoff or spec.payoffs):
        with suppress(InputError):  # those who only demonstrate may have anything for a payoff
            value_of[PAYOFF] = _of_row(_payoffs(sightings, needed=False))
    if (few or WHO in (*needs, *spec.attributes)) and (who := _who(sightings)) is not None:
        value_of[WHO] = _of_row(who)
    choice, again = np.empty(size, dtype=np.int64), np.zeros(size, dtype=bool)
    cue_of = {
        name: cue_value(sightings, name, folder) for name, x in spec.cues.items() if not x.columns
    }
    attributes, cues = ({name: np.empty(size) for name in each} for each in (value_of, cue_of))
    source, starts, done = np.full(size, OUTSIDE, np.int32), [], 0
    for watcher, seen, part in sightings.one_by_one(mark_repeats=spec.layout == "log"):
        here = slice(done, done + len(seen))
        choice[here], again[here] = part.choice, part.attributes.get(REPEATED, False)
        source[here] = OUTSIDE if spec.observed else seen
        for found, value in (attributes, value_of), (cues, cue_of):
            for name, values in found.items():
                values[here] = value[name](watcher, seen)
        starts.append(part.start[:-1] + done)
        done = here.stop
    if again.any():
        attributes[REPEATED] = again.astype(np.float64)
    return Demonstrations(np.append(np.concatenate(starts), size), choice, attributes, source, cues)


def cue_value(sightings: Sightings, name: str, folder: Path) -> PairValue:
    column = sightings.trials.spec.cues[name].column
    return _of_row(cue_values(sightings, column)) if column else pair_value(sightings, name, folder)


def cue_values(sightings: Sightings, column: str) -> Floats:
    """What each row adds to a cue that is made from this column."""
    values = row_values(sightings, column)
    return or_mean(values, values[sightings.in_view()]) if np.isnan(values).any() else values


def summarised(summary: str, sums: Floats, counts: Floats) -> Floats:
    """A cue for each row and option, which is 0 for an option that was not seen."""
    return np.where(counts > 0, sums / np.maximum(counts, 1) if summary == "mean" else sums, 0)


def pair_value(sightings: Sightings, name: str, folder: Path) -> PairValue:
    """The value of the cue with this name, or else of the column, for each single sighting."""
    trials = sightings.trials
    cue = trials.spec.cues.get(name)
    if cue and cue.pairs:
        return pair_values(trials, folder / cue.pairs, cue.unlisted)
    if cue and cue.same:
        sheet = trials.sheet
        if cue.same in trials.spec.missing_as_level:
            labels = pd.Series(sheet.labels(cue.same, needed=False)).astype(object)
            sheet = sheet.adding({cue.same: labels.fillna(MISSING_LEVEL)})
        kind = identities(sheet, [cue.same], trials.spec).codes
        return lambda watcher, seen: np.asarray(kind[watcher] == kind[seen], dtype=np.float64)
    values = row_values(sightings, cue.column if cue and cue.column else name)
    if (unseen := trials.spec.unseen_attribute) is not None:
        values = np.nan_to_num(values, nan=unseen)
    return _of_row(values if name == PAYOFF else or_mean(values, values[sightings.in_view()]))


def row_values(sightings: Sightings, column: str) -> Floats:
    """A column's value on the demonstrator's own row. Only a payoff can be NaN."""
    sheet, spec = sightings.trials.sheet, sightings.trials.spec
    if column == spec.payoff or (column == PAYOFF and column not in sheet.columns):
        return _payoffs(sightings)
    values = sheet.numbers_on(sightings.in_view(), column, needed=False)
    if spec.unseen_attribute is not None:
        values[np.isnan(values)] = spec.unseen_attribute
    problem = "a number is needed, since others saw this row. Fill it in, or set unseen_attribute."
    sheet.refuse(np.isnan(values), column, problem)
    return values


def or_mean(values: Floats, seen: Floats) -> Floats:
    """A payoff that is not known should favour no option, so it is the mean of those `seen`."""
    known = seen[~np.isnan(seen)]
    return np.nan_to_num(values, nan=known.mean() if len(known) else 0.0)


def _payoffs(sightings: Sightings, needed: bool = True) -> Floats:
    trials = sightings.trials
    return chosen_payoffs(trials, sightings.in_view(), needed and not trials.spec.observed)


def _who(sightings: Sightings) -> Floats | None:
    """An observed row is filed under its watcher, so only a column `who` can name the other."""
    trials = sightings.trials
    if not trials.spec.observed:
        return trials.individual.astype(np.float64)
    if WHO not in trials.sheet.columns or WHO in trials.spec.individual:
        return None
    return trials.sheet.labels(WHO, sightings.in_view()).codes.astype(np.float64)  # type: ignore[no-any-return]


def _of_row(values: Floats) -> PairValue:
    return lambda _, seen: values[seen]
