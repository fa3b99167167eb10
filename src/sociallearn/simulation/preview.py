"""What agents must know of a task before they can be made for it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from sociallearn.data.expressions import Previous, columns_in, evaluate, previous_rows, variables_in
from sociallearn.designs import Design, Schedule
from sociallearn.designs.payoffs import draw_payoffs
from sociallearn.designs.replay.study import Replay
from sociallearn.models.observations import units
from sociallearn.regression.columns import spread
from sociallearn.simulation.population import flat_table, previous_trials
from sociallearn.simulation.table import design_columns
from sociallearn.simulation.teams import Columns
from sociallearn.support.arrays import Floats

_INDIVIDUALS, _MOST_ROWS = 2000, 200_000  # of the sample that stands for drawn covariates


class Preview(Protocol):
    @property
    def options(self) -> tuple[str, ...]: ...

    @property
    def counts_only(self) -> bool:
        """Whether nothing is seen of any single demonstrator."""

    @property
    def payoff_scale(self) -> float:
        """For agents that bring none of their own."""

    @property
    def trials(self) -> tuple[pd.DataFrame, Previous, Mapping[str, str]]:
        """Typical rows of covariates, the row before each, and how derived ones are defined."""

    @property
    def units(self) -> dict[str, float]:
        """The standard scale of payoffs, and of the attributes that can be seen."""

    @property
    def payoffs(self) -> Floats:
        """Typical payoffs of each option, as (occasions, options)."""


class DesignPreview:
    """It is the same every time, so that the same agents always mean the same."""

    payoff_scale = 1.0

    def __init__(self, design: Design, covariates: Mapping[str, str] | None = None) -> None:
        self._design, self._covariates, self.options = design, covariates or {}, design.options
        self.counts_only = design.visible == "counts"

    @cached_property
    def trials(self) -> tuple[pd.DataFrame, Previous, Mapping[str, str]]:
        variants, rng = self._design.variants, np.random.default_rng(0)
        tables, starts = list[pd.DataFrame](), []
        for each in variants:
            rows = each.rounds * each.members * len(variants)
            is_drawn = any(
                x.by != "seat" and len(x.levels or "..") > 1 for x in each.covariates.values()
            )
            sessions = (
                max(min(_INDIVIDUALS // each.members, _MOST_ROWS // rows), 20) if is_drawn else 1
            )
            schedule = each.schedule(sessions, rng)
            session = np.arange(sessions)[:, None, None] + sessions * len(tables)
            columns = design_columns(schedule) | any_outcomes(schedule, rng)
            columns |= {"session": session, "individual": session * 10**7 + schedule.individual}
            columns |= {
                x: worked_out(text, columns, schedule) for x, text in self._covariates.items()
            }
            columns["starts"] = schedule.starts[None]
            table = flat_table(columns, columns, order=(0, 2, 1))[0]
            starts.append(table.pop("starts").to_numpy())
            tables.append(table)
        return pd.concat(tables, ignore_index=True), previous_rows(np.concatenate(starts)), {}

    @cached_property
    def units(self) -> dict[str, float]:
        table, units = self.trials[0], {"payoff": spread(self.payoffs)}
        scales = units | {
            name: spread(table[name].to_numpy(float))
            for name in ("experience", *self._design.shows)
            if name in table and name != "payoff"
        }
        return units | {f"{kind} {x}": scales[x] for kind in ("attribute", "cue") for x in scales}

    @cached_property
    def payoffs(self) -> Floats:
        rng = np.random.default_rng(0)
        schedules = (
            each.schedule(-(-2000 // (each.rounds * each.members)), rng).until(20_000)
            for each in self._design.variants[:20]
        )
        drawn = [draw_payoffs(each, rng).reshape(-1, len(self.options)) for each in schedules]
        return np.concatenate(drawn)


class ReplayPreview:
    def __init__(self, replay: Replay) -> None:
        self._replay, data = replay, replay.data
        self.options, self.payoff_scale = data.options, data.payoff_scale
        self.counts_only = data.demonstrations is None
        definitions = data.description.get("definitions", {})
        self.trials = data.table, previous_rows(data.starts), definitions

    @cached_property
    def units(self) -> dict[str, float]:
        data = self._replay.data
        attributes = data.demonstrations.attributes if data.demonstrations else ()
        return units(data, list(data.cues), list(attributes))

    @cached_property
    def payoffs(self) -> Floats:
        rng, rows = np.random.default_rng(0), len(self._replay.data)
        return self._replay.payoffs.draw(rng.integers(rows, size=min(rows, 2000)), rng)


def preview_of(design: Design | Replay) -> Preview:
    return ReplayPreview(design) if isinstance(design, Replay) else DesignPreview(design)


def any_outcomes(schedule: Schedule, rng: np.random.Generator) -> dict[str, Any]:
    """The choices and payoffs of one session's players who choose at random."""
    payoffs = draw_payoffs(schedule.some(slice(1)), rng)
    choice = rng.integers(len(schedule.options), size=payoffs.shape[:3])
    payoff = np.take_along_axis(payoffs, choice[..., None], axis=3)[..., 0]
    return {"choice": np.array(schedule.options, object)[choice], "payoff": payoff}


def worked_out(expression: str, columns: Columns, schedule: Schedule) -> Any:
    lags = variables_in(expression) != columns_in(expression)
    table, shape = flat_table(
        columns, columns_in(expression), like=schedule.starts if lags else None
    )
    previous = previous_trials(shape, schedule.starts) if lags else None
    return evaluate(expression, table, previous).to_numpy().reshape(shape)
