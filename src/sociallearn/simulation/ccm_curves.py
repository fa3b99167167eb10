"""Many runs of the CCM, summarised as they go, in memory that does not grow with their number."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from sociallearn.designs.design import Design
from sociallearn.designs.layout import lay_out
from sociallearn.designs.schedule import Schedule
from sociallearn.models.ccm.parameters import Parameters
from sociallearn.simulation.ccm import MEASURES, team_of_numbers
from sociallearn.simulation.task import task_of, turns_of
from sociallearn.simulation.teams import Seed, in_blocks, play_task
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError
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
    if layout.criterion_by_individual:
        raise InputError('Curves need criterion_by = "session". Use sl.simulate for this design.')
    team, turns = team_of_numbers(parameters, layout), turns_of(layout)
    phase_start = np.searchsorted(layout.phase, np.arange(len(layout.criterion) + 1))
    phase_trial = np.arange(design.rounds) - phase_start[layout.phase]
    window_start = np.append(np.flatnonzero(phase_trial % window == 0), design.rounds)

    def work(some: slice, rng: np.random.Generator) -> tuple[Floats, Floats, Ints]:
        block = lay_out(design, some.stop - some.start, rng, layout)
        learners, play = play_task(
            team, task_of(block, turns, False, rng), some, rng, recorded=False
        )
        met = play.met_on >= 0
        end = np.where(met, play.met_on + 1, phase_start[1:, None])
        by_window, by_phase = (
            _moments(learners.measures, starts, layout.phase, end)
            for starts in (window_start, phase_start)
        )
        return by_window, by_phase, np.bincount(play.met_on[met], minlength=design.rounds)

    blocks = in_blocks(work, runs, team.runs_at_once, seed, threads)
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
        | _means(by_window, design.members)
    )
    phases = pd.DataFrame(
        {"phase": np.arange(1, len(phase_start))} | _means(by_phase, design.members)
    )
    if not np.isnan(layout.criterion).all():
        phases = phases.join(_trials_to_criterion(layout, met_on, phase_start, runs))
    return windows[windows["runs"] > 0].reset_index(drop=True), phases


@compiled
def _moments(measures: Floats, start: Ints, phase: Ints, phase_end: Ints) -> Floats:
    """The count, sum and sum of squares of the runs' means over each stretch of trials."""
    _, kinds, runs = measures.shape
    moments, totals = np.zeros((3, len(start) - 1, kinds)), np.zeros(runs)
    for stretch in range(len(start) - 1):
        first, last, end = start[stretch], start[stretch + 1], phase_end[phase[start[stretch]]]
        for kind in range(kinds):
            totals[:] = 0.0
            for trial in range(first, last):
                for run in range(runs):
                    totals[run] += measures[trial, kind, run] * (trial < end[run])
            count = total = squares = 0.0
            for run in range(runs):
                mean = totals[run] / max(min(last, end[run]) - first, 1)
                count, total, squares = count + (first < end[run]), total + mean, squares + mean**2
            moments[:, stretch, kind] = count, total, squares
    return moments


def _means(moments: Floats, members: int) -> dict[str, Floats | Ints]:
    runs, total, squares = moments
    with np.errstate(invalid="ignore", divide="ignore"):  # one run has no standard error
        mean = total / runs
        se = np.sqrt(np.maximum(squares / runs - mean**2, 0.0) / (runs - 1))
    columns: dict[str, Floats | Ints] = {"runs": runs[:, 0].astype(np.int64)}
    for index, name in enumerate(MEASURES):
        columns |= {name: mean[:, index] / members, f"{name}_se": se[:, index] / members}
    return columns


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
