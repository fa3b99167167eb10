"""Many runs of the CCM, summarised as they go, in memory that does not grow with their number."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sociallearn.designs.design import Design
from sociallearn.designs.layout import redraw
from sociallearn.designs.schedule import Schedule
from sociallearn.models.ccm.parameters import Parameters
from sociallearn.simulation.ccm import MEASURES, Players, Record, Seed
from sociallearn.simulation.table import NO_CHOICE
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled


def summarise(
    parameters: Parameters,
    design: Design,
    runs: int,
    window: int,
    seed: Seed,
    threads: int | None,
    advance: Callable[[int], None] = lambda done: None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Means over runs for each window of trials, and for each whole phase.

    A run is the unit of Monte Carlo error, since neither its members nor its trials are
    independent. `advance` hears how many runs are done.
    """
    layout = design.schedule(1, np.random.default_rng(0))
    players = Players(parameters, layout)
    phase_start = np.searchsorted(layout.phase, np.arange(len(layout.criterion) + 1))
    phase_trial = np.arange(design.rounds) - phase_start[layout.phase]
    window_start = np.append(np.flatnonzero(phase_trial % window == 0), design.rounds)

    def work(some: slice, rng: np.random.Generator) -> tuple[Floats, Floats, Ints]:
        record = players.play(redraw(design, layout, some.stop - some.start, rng), rng)
        by_window = _moments(record.measures, record.choice, window_start)
        by_phase = _moments(record.measures, record.choice, phase_start)
        return by_window, by_phase, _criterion_counts(record, phase_start)

    blocks = players.in_blocks(work, runs, seed, threads)
    by_window, by_phase, met_on = totals = next(blocks)
    for block in blocks:
        for total, part in zip(totals, block, strict=True):
            np.add(total, part, out=total)
        advance(int(by_phase[0, 0, 0]))
    windows = pd.DataFrame(
        {
            "phase": layout.phase[window_start[:-1]] + 1,
            "first_trial": phase_trial[window_start[:-1]] + 1,
            "last_trial": phase_trial[window_start[1:] - 1] + 1,
        }
        | _means(by_window)
    )
    phases = pd.DataFrame({"phase": np.arange(1, len(phase_start))} | _means(by_phase))
    if not np.isnan(layout.criterion).all():
        phases = phases.join(_trials_to_criterion(layout, met_on, phase_start, runs))
    return windows[windows["runs"] > 0].reset_index(drop=True), phases


@compiled
def _moments(measures: Floats, choice: Ints, start: Ints) -> Floats:
    """The count, sum and sum of squares of the runs' means over each stretch of trials."""
    moments = np.zeros((3, len(start) - 1, len(MEASURES)))
    for run in range(len(measures)):
        for stretch in range(len(start) - 1):
            first = end = start[stretch]
            while end < start[stretch + 1] and choice[run, end, 0] != NO_CHOICE:
                end += 1
            for measure in range(len(MEASURES) if end > first else 0):
                total = 0.0
                for trial in range(first, end):
                    total += measures[run, trial, measure]
                mean = total / (end - first)
                moments[0, stretch, measure] += 1.0
                moments[1, stretch, measure] += mean
                moments[2, stretch, measure] += mean * mean
    return moments


def _means(moments: Floats) -> dict[str, Floats | Ints]:
    runs, total, squares = moments
    with np.errstate(invalid="ignore", divide="ignore"):  # one run has no standard error
        mean = total / runs
        se = np.sqrt(np.maximum(squares / runs - mean**2, 0.0) / (runs - 1))
    columns: dict[str, Floats | Ints] = {"runs": runs[:, 0].astype(np.int64)}
    for index, name in enumerate(MEASURES):
        columns |= {name: mean[:, index], f"{name}_se": se[:, index]}
    return columns


def _criterion_counts(record: Record, phase_start: Ints) -> Ints:
    """For each trial, how many runs met a criterion on it."""
    played = record.choice[:, :, 0] != NO_CHOICE
    last = phase_start[:-1] + np.add.reduceat(played, phase_start[:-1], axis=1, dtype=np.int64) - 1
    return np.bincount(last[record.met], minlength=phase_start[-1])


def _trials_to_criterion(
    layout: Schedule, met_on: Ints, phase_start: Ints, runs: int
) -> pd.DataFrame:
    """A censored run counts as the cap, so the mean is a restricted one."""
    rows = {}
    for phase in np.flatnonzero(~np.isnan(layout.criterion)):
        met = met_on[phase_start[phase] : phase_start[phase + 1]]
        trials, censored = np.arange(1, len(met) + 1), runs - met.sum()
        ended = np.append(met[:-1], met[-1] + censored)
        mean = np.average(trials, weights=ended)
        half_met = trials[met.cumsum() >= runs / 2]
        rows[phase] = {
            "censored": censored,
            "median_trials": half_met[0] if len(half_met) else np.nan,
            "restricted_mean_trials": mean,
            "restricted_mean_trials_se": np.sqrt(ended @ (trials - mean) ** 2 / (runs - 1) / runs),
        }
    return pd.DataFrame.from_dict(rows, orient="index")
