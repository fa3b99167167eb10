"""Counts, cues and demonstrator attributes, from whichever layout the study has."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from sociallearn.data import limits
from sociallearn.data.choices import Demonstrations
from sociallearn.data.labels import column_of_each_option, identities
from sociallearn.data.missing import payoffs
from sociallearn.data.seen.audience import Audience, read_audience
from sociallearn.data.seen.columns import neighbours, ready_counts, totals
from sociallearn.data.seen.log import within_window
from sociallearn.data.seen.pairs import pair_values
from sociallearn.data.seen.presence import Presence, read_presence
from sociallearn.data.seen.sightings import PairValue, Sightings, previous_trial
from sociallearn.data.spec import MISSING_LEVEL, CueSpec
from sociallearn.data.trials import Trials
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown

_NARROWER = "Use a shorter window or smaller groups."


@dataclass(frozen=True, eq=False)
class Seen:
    counts: Floats | None = None
    cues: Mapping[str, Floats] = field(default_factory=dict)
    demonstrations: Demonstrations | None = None
    audience: Audience | None = None
    sightings: Sightings | None = None
    presence: Presence | None = None


def what_was_seen(trials: Trials, folder: Path) -> Seen:
    """`folder` is where tables of pairs are looked for."""
    spec = trials.spec
    if spec.layout == "none":
        return Seen()
    if spec.layout in ("counts", "neighbours"):
        return _spelled_out(trials)
    audience = read_audience(trials) if spec.audience else None
    presence = read_presence(trials)
    in_log = spec.layout == "log"
    sightings = within_window(trials, audience, presence) if in_log else previous_trial(trials)
    counts = sightings.totals()
    cues = {}
    for name, cue in spec.cues.items():
        if cue.columns:
            cues[name] = _ready_cue(trials, name, cue.columns, counts)
        elif cue.column:
            cues[name] = _summary(cue, sightings.totals(_values(sightings, cue.column)), counts)
        else:
            what = f"choices seen for the cue {name!r}"
            limits.refuse_above(limits.PAIRED_SIGHTINGS, sightings.size, what, _NARROWER)
            sums = sightings.pair_totals(_pair_value(sightings, name, folder))
            cues[name] = _summary(cue, sums, counts)
    return Seen(counts, cues, _demonstrations(sightings, folder), audience, sightings, presence)


def _spelled_out(trials: Trials) -> Seen:
    spec, n_options = trials.spec, len(trials.options)
    seen = neighbours(trials) if spec.neighbours else None
    counts = totals(seen, n_options) if seen else ready_counts(trials)
    for name in spec.attributes:
        if not seen:
            raise InputError(
                f"The attribute {name!r} needs to know who was seen, which counts do not say. "
                "Use neighbours, a group or an event log."
            )
        if name not in seen.attributes:
            raise unknown("attribute", name, seen.attributes, "neighbours")
    cues = {}
    for name, cue in spec.cues.items():
        if cue.columns:
            cues[name] = _ready_cue(trials, name, cue.columns, counts)
        elif not (seen and cue.column):
            raise InputError(
                f"The cue {name!r} needs to know who was seen, which {spec.layout} do not say. "
                "Give it ready-made columns, or use a group or an event log."
            )
        elif cue.column in seen.attributes:
            cues[name] = _summary(cue, totals(seen, n_options, seen.attributes[cue.column]), counts)
        else:
            raise unknown("attribute", cue.column, seen.attributes, f"cues.{name}")
    return Seen(counts, cues, seen)


def _ready_cue(trials: Trials, name: str, columns: dict[str, str], counts: Floats) -> Floats:
    """A cue may be blank for an option that was not seen."""
    ordered = enumerate(column_of_each_option(columns, trials.options, f"cues.{name}"))
    values = [trials.sheet.numbers(column, counts[:, option] > 0) for option, column in ordered]
    return np.nan_to_num(np.column_stack(values), copy=False)


def _summary(cue: CueSpec, sums: Floats, counts: Floats) -> Floats:
    return np.where(counts > 0, sums / np.maximum(counts, 1) if cue.summary == "mean" else sums, 0)


def _values(sightings: Sightings, column: str) -> Floats:
    """A column's value on the demonstrator's own row."""
    sheet, spec = sightings.trials.sheet, sightings.trials.spec
    rows = sightings.in_view()
    if column == spec.payoff or (column == "payoff" and column not in sheet.columns):
        values = payoffs(sightings.trials, rows)
        unknown = np.isnan(values)
        if unknown.any():  # a payoff that is not known should favour no option
            values[unknown] = np.nanmean(values[rows])
        return values
    values = sheet.numbers_on(rows, column, needed=False)
    if spec.unseen_attribute is not None:
        values[np.isnan(values)] = spec.unseen_attribute
    problem = "a number is needed, since others saw this row. Fill it in, or set unseen_attribute."
    sheet.refuse(np.isnan(values), column, problem)
    return values


def _pair_value(sightings: Sightings, name: str, folder: Path) -> PairValue:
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
    values = _values(sightings, cue.column if cue and cue.column else name)
    return lambda _, seen: values[seen]


def _demonstrations(sightings: Sightings, folder: Path) -> Demonstrations | None:
    """Single sightings can far outnumber rows, so they are kept only for attributes."""
    names, size = sightings.trials.spec.attributes, sightings.size
    if not names:
        return None
    what = "choices seen for demonstrator attributes"
    limits.refuse_above(limits.STORED_SIGHTINGS, size * len(names), what, _NARROWER)
    value_of = {name: _pair_value(sightings, name, folder) for name in names}
    choice, attributes = np.empty(size, dtype=np.int64), {name: np.empty(size) for name in names}
    starts, done = [], 0
    for watcher, seen, part in sightings.one_by_one():
        here = slice(done, done + len(seen))
        choice[here] = part.choice
        for name in names:
            attributes[name][here] = value_of[name](watcher, seen)
        starts.append(part.start[:-1] + done)
        done = here.stop
    return Demonstrations(np.append(np.concatenate(starts), size), choice, attributes)
