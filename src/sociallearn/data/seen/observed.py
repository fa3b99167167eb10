"""Demonstrations that have rows of their own, between the trials of whoever watched them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from sociallearn.data.choices import WHO
from sociallearn.data.derived import condition, with_columns
from sociallearn.data.expressions import columns_in
from sociallearn.data.seen.build import Seen, from_sightings
from sociallearn.data.seen.sightings import Sightings
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec
from sociallearn.data.trials import Trials, order_trials
from sociallearn.support.arrays import Bools, Ints
from sociallearn.support.errors import InputError


class Interleaved:
    """A sheet's trials and demonstrations, in order. Rows that tie keep their order in the file."""

    def __init__(self, sheet: Sheet, spec: DataSpec) -> None:
        rule = str(spec.observed)
        # Other new columns are made for the trials alone, so that lag() and mean() pass over these.
        needed = [*spec.label_columns, *spec.measure_columns, WHO]
        needed += [*columns_in(rule), *columns_in(spec.no_feedback or "0")]
        extended, _ = with_columns(sheet, spec, needed)
        self.rows = order_trials(extended, spec, repeats=True)
        self.watched: Bools = condition(self.rows.sheet, spec, rule, "observed")
        if self.watched.all() or not self.watched.any():
            found = "every" if self.watched.all() else "no"
            raise InputError(f"{sheet.name}: observed = {rule!r} is true on {found} row.")
        place = np.argsort(self.rows.order)
        self._own = place[~self.watched[place]]  # where each row of `own` is among all
        self.own = sheet.take(self.rows.order[self._own])

    def seen_by(self, trials: Trials, folder: Path, needs: tuple[str, ...]) -> Seen:
        """Each of the `own` rows saw the demonstrations since the one before it, in its block."""
        events = self.watched & self.rows.made
        before: Ints = np.cumsum(events) - events
        opens = self.rows.starts | np.roll(~self.watched, 1)
        first = np.maximum.accumulate(np.where(opens, before, 0))
        last = np.where(self.watched, first, before)
        sightings = Sightings(self.rows, np.flatnonzero(events), first, last, skip_own=False)
        seen, index = from_sightings(sightings, folder, needs), self._own[trials.order]
        assert seen.counts is not None
        return replace(
            seen,
            counts=seen.counts[index],
            cues={name: values[index] for name, values in seen.cues.items()},
            demonstrations=seen.demonstrations and seen.demonstrations.of_rows(index),
        )
