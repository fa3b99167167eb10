"""Counts, cues and demonstrator attributes, from whichever layout the study has."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from sociallearn.data import limits
from sociallearn.data.choices import WHO, Demonstrations
from sociallearn.data.labels import column_of_each_option
from sociallearn.data.seen import live
from sociallearn.data.seen.audience import Audience, read_audience
from sociallearn.data.seen.columns import neighbours, ready_counts, totals
from sociallearn.data.seen.demonstrations import (
    NARROWER,
    cue_values,
    demonstrations,
    or_mean,
    pair_value,
    summarised,
)
from sociallearn.data.seen.log import within_window
from sociallearn.data.seen.presence import Presence, read_presence
from sociallearn.data.seen.sightings import Sightings, previous_trial
from sociallearn.data.trials import Trials
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown


@dataclass(frozen=True, eq=False)
class Seen:
    counts: Floats | None = None
    cues: Mapping[str, Floats] = field(default_factory=dict)
    demonstrations: Demonstrations | None = None
    audience: Audience | None = None
    sightings: Sightings | None = None
    presence: Presence | None = None
    tick: Floats | None = None
    companions: Demonstrations | None = None


def what_was_seen(trials: Trials, folder: Path, needs: tuple[str, ...] = ()) -> Seen:
    """`folder` is where tables of pairs are looked for. `needs` are reserved attributes."""
    spec = trials.spec
    if spec.layout == "none":
        return Seen()
    if spec.within_trial:
        return _within_trial(trials, folder, needs)
    if spec.layout in ("counts", "neighbours"):
        return _spelled_out(trials)
    audience = read_audience(trials) if spec.audience else None
    presence = read_presence(trials)
    in_log = spec.layout == "log"
    sightings = within_window(trials, audience, presence) if in_log else previous_trial(trials)
    seen = from_sightings(sightings, folder, needs)
    return replace(seen, audience=audience, sightings=sightings, presence=presence)


def from_sightings(sightings: Sightings, folder: Path, needs: tuple[str, ...]) -> Seen:
    trials, counts, cues = sightings.trials, sightings.totals(), {}
    for name, cue in trials.spec.cues.items():
        if cue.columns:
            cues[name] = _ready_cue(trials, name, cue.columns, counts)
        elif cue.column:
            values = cue_values(sightings, cue.column)
            cues[name] = summarised(cue.summary, sightings.totals(values), counts)
        else:
            what = f"choices seen for the cue {name!r}"
            limits.refuse_above(limits.PAIRED_SIGHTINGS, sightings.size, what, NARROWER)
            sums = sightings.pair_totals(pair_value(sightings, name, folder))
            cues[name] = summarised(cue.summary, sums, counts)
    return Seen(counts, cues, demonstrations(sightings, folder, needs))


def _within_trial(trials: Trials, folder: Path, needs: tuple[str, ...]) -> Seen:
    tick = live.read_ticks(trials)
    before, everyone = live.same_trial(trials, tick)
    companions = None
    if everyone.size <= limits.COMPANIONS:
        needs = (*needs, WHO)
        seen = demonstrations(everyone, folder, needs)
        companions = seen and live.with_ticks(seen, tick[seen.source])
    found = from_sightings(before, folder, needs)
    return replace(found, sightings=before, tick=tick, companions=companions)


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
            values = seen.attributes[cue.column]
            cues[name] = summarised(
                cue.summary, totals(seen, n_options, or_mean(values, values)), counts
            )
        else:
            raise unknown("attribute", cue.column, seen.attributes, f"cues.{name}")
    return Seen(counts, cues, seen)


def _ready_cue(trials: Trials, name: str, columns: dict[str, str], counts: Floats) -> Floats:
    """A cue may be blank for an option that was not seen."""
    ordered = enumerate(column_of_each_option(columns, trials.options, f"cues.{name}"))
    values = [trials.sheet.numbers(column, counts[:, option] > 0) for option, column in ordered]
    return np.nan_to_num(np.column_stack(values), copy=False)
