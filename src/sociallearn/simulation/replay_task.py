"""A real study as turns for the engine."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sociallearn.data.choices import MISSED, Demonstrations
from sociallearn.designs.payoffs import settled
from sociallearn.designs.replay.payoffs import forgone
from sociallearn.designs.replay.rebuilding import Outcomes
from sociallearn.designs.replay.study import Replay
from sociallearn.simulation.engine import Record
from sociallearn.simulation.task import FREE, Task, Turns, no_criteria
from sociallearn.support.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Rerun:
    """One playing of a replay."""

    replay: Replay
    payoffs: Floats  # (rows, options): what each would pay, in the units of the file
    # The replay's own data, with any covariates that follow from play as they last stood.
    table: pd.DataFrame
    seen: Demonstrations | None


def task_of_rows(
    rerun: Rerun, rows: Ints, moment_start: Ints, outside: Ints | tuple[()] = ()
) -> Task:
    """The study's `rows` in that order. Each series of trials is a member, and each row has a slot.

    Further slots hold the choices of demonstrators who are `outside` the replay.
    """
    data, options = rerun.replay.data, len(rerun.replay.options)
    member, series = pd.factorize(np.cumsum(data.starts)[rows])
    each, none = np.arange(len(rows)), np.empty((0, options), bool)
    turns = Turns(
        moment_start=moment_start,
        phase=np.zeros(len(moment_start) - 1, np.int64),
        member=member,
        group=np.zeros(len(rows), np.int64),
        slot=each,
        starts=data.starts[rows],
        state=each,
        paid=data.paid[rows],
        forced=np.where(rerun.replay.forced, data.choice, FREE)[rows].astype(np.int8),
        forgone=none if data.payoffs is None else forgone(data)[rows],
    )
    choice = np.append(np.full(len(rows), MISSED), outside)
    return Task(
        turns,
        len(series),
        settled(rerun.payoffs[rows]),
        np.zeros((len(rows), 1), np.int64),
        (none if data.offered is None else data.offered[rows])[..., None].copy(),
        no_criteria(),
        np.empty((0, 1), np.int64),
        1,
        choice[:, None].astype(np.int8),
        np.full((len(choice), 1), np.nan),
    )


def outcomes_of(record: Record, rows: Ints) -> Outcomes:
    """In the order of the study's rows, which `rows` must all hold."""
    place = rows.argsort()
    shown = record.shown_payoffs[place, :, 0] if len(record.shown_payoffs) else None
    return Outcomes(record.choice[place, 0], record.payoff[place, 0], shown)
