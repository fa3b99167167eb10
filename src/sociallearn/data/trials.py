"""The rows of a sheet in order: by individual, then block, then time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sociallearn.data import limits
from sociallearn.data.choices import MISSED
from sociallearn.data.grouping import changes
from sociallearn.data.labels import identities, option_codes, options_of
from sociallearn.data.sheet import Sheet
from sociallearn.data.spec import DataSpec
from sociallearn.data.times import moments
from sociallearn.support.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Trials:
    sheet: Sheet
    order: Ints  # where each row was in the sheet that was given
    spec: DataSpec
    options: tuple[str, ...]
    choice: Ints
    individuals: pd.Categorical
    block: Ints
    group: Ints
    starts: Bools
    position: Ints
    clocks: dict[str, Floats]  # whichever of time, order and trial were given, in that order
    dated: set[str]  # the clocks that are microseconds rather than plain numbers

    def __len__(self) -> int:
        return len(self.choice)

    @property
    def individual(self) -> Ints:
        return np.asarray(self.individuals.codes, dtype=np.int64)

    @property
    def made(self) -> Bools:
        return np.asarray(self.choice != MISSED)

    @property
    def main_clock(self) -> str:
        """The clock that orders the rows before any other does, or "" if none is given."""
        return next(iter(self.clocks), "")

    def steps(self) -> Ints:
        """Trial numbers on which the trial just before is one less, even if its row is absent."""
        if "trial" not in self.clocks:
            return self.position
        trial = self.clocks["trial"]
        self.sheet.refuse(
            (trial != np.round(trial)) | (np.abs(trial) > 2**53),
            str(self.spec.trial),
            "{} is not a whole number, so the trial just before it is unknown.",
        )
        elapsed: Ints = (trial - trial.min()).astype(np.int64)
        return elapsed // max(int(np.gcd.reduce(elapsed)), 1)


def order_trials(
    sheet: Sheet, spec: DataSpec, options: tuple[str, ...] = (), repeats: bool = False
) -> Trials:
    """`options` are found if not given. `repeats` allows an individual a trial number twice."""
    options = options or options_of(sheet, spec)
    cells = len(sheet) * len(options) * (1 + len(spec.cues))
    limits.refuse_above(limits.CELLS, cells, "values (rows × options, for counts and each cue)")
    individuals = identities(sheet, spec.individual, spec)
    block = identities(sheet, spec.block, spec).codes.astype(np.int64)
    read = {key: read_clock(sheet, spec, key) for key in clock_columns(spec)}
    run = individuals.codes.astype(np.int64) * (block.max() + 1) + block
    order = np.lexsort([*(values for values, _ in reversed(read.values())), run])
    sheet = sheet.take(order)
    starts = changes(run[order])
    index = np.arange(len(sheet))
    trials = Trials(
        sheet=sheet,
        order=order,
        spec=spec,
        options=options,
        choice=option_codes(sheet, spec.choice, options, spec),
        individuals=individuals[order],
        block=block[order],
        group=identities(sheet, spec.group, spec).codes.astype(np.int64),
        starts=starts,
        position=index - np.maximum.accumulate(np.where(starts, index, 0)) + 1,
        clocks={key: values[order] for key, (values, _) in read.items()},
        dated={key for key, (_, dated) in read.items() if dated},
    )
    if not repeats:
        _refuse_repeats(trials)
    return trials


def clock_columns(spec: DataSpec) -> dict[str, tuple[str, ...]]:
    named = {"time": spec.time, "order": (spec.order,), "trial": (spec.trial,)}
    return {key: tuple(map(str, columns)) for key, columns in named.items() if any(columns)}


def read_clock(sheet: Sheet, spec: DataSpec, key: str) -> tuple[Floats, bool]:
    spelled = key == ("time" if spec.time else "trial")
    return moments(sheet, clock_columns(spec)[key], spec.time_format if spelled else None)


def _refuse_repeats(trials: Trials) -> None:
    spec, sheet = trials.spec, trials.sheet
    if not (column := spec.trial or spec.order):
        return
    keys = [trials.clocks["trial"]] if spec.layout == "group" else trials.clocks.values()
    repeated = ~trials.starts & ~changes(*keys)
    if repeated.any():
        index = int(np.argmax(repeated))
        raise sheet.error(
            index,
            column,
            f"{trials.individuals[index]!r} already has trial {sheet[column].iloc[index]} in "
            f"{sheet.place(index - 1)}. If names or trial numbers are used again, name more "
            "columns in individual or block. If the rows were entered twice, remove the copies.",
        )
