"""Whatever a user gives as `agents`, made ready to play a schedule."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from sociallearn import designs
from sociallearn.api.ccm import CCM
from sociallearn.api.ewa import EWA
from sociallearn.data.expressions import columns_in
from sociallearn.designs import Schedule
from sociallearn.designs.payoffs import draw_payoffs
from sociallearn.models.binding import bind
from sociallearn.regression.columns import spread
from sociallearn.regression.population import draw_population
from sociallearn.simulation.agents import Agents, Columns, Population, flat_table
from sociallearn.simulation.agents_file import stated_agents
from sociallearn.simulation.player import Player
from sociallearn.simulation.table import clocks
from sociallearn.support.errors import InputError
from sociallearn.support.settings import read_toml

if TYPE_CHECKING:
    from sociallearn.api.fit import Fit

Source: TypeAlias = "str | Path | Mapping[str, Any] | EWA | Fit | CCM | Agents | None"

TABLE_1 = str(files("sociallearn.simulation") / "table1.toml")
_PRIOR_DRAWS = 4000
_MOST_BOXES = 1000


def resolve(
    source: Source,
    schedule: Schedule,
    columns: Columns,
    rng: np.random.Generator,
    same_individuals: bool = False,
) -> Agents | CCM:
    """`source` is an agents file or its tables, a fit or its folder, a model (for its priors),
    a CCM, or None for the population of Table 1. `columns` are the schedule's covariates."""
    where = "agents"
    if source is None:
        source = TABLE_1
    if isinstance(source, str | Path):
        where = str(source)
        source = _load_fit(source) if is_saved_fit(source) else read_toml(source)
    if not isinstance(source, Mapping | EWA | CCM | Agents):
        return _fitted(source, same_individuals)
    if same_individuals:
        raise InputError("Only a fit has individuals that could play again.")
    if isinstance(source, CCM | Agents):
        return source
    if isinstance(source, Mapping) and "ccm" in source:
        if len(source) > 1:
            raise InputError(f"{where}: with a [ccm] table there can be no other.")
        return CCM(**source["ccm"])
    trials = _one_session(schedule, columns)
    if isinstance(source, Mapping):
        return stated_agents(source, trials, where)
    units = {
        "payoff": spread(draw_payoffs(schedule.some(slice(20)), rng)),
        "attribute experience": spread(schedule.experience),
    }
    bound = bind(source.specification, trials, units)
    return Agents(
        [Population(source.specification, bound, draw_population(bound, _PRIOR_DRAWS, rng))]
    )


def is_saved_fit(source: Source) -> bool:
    return isinstance(source, str | Path) and (
        Path(source).is_dir() or Path(source).suffix == ".nc"
    )


def design_columns(schedule: Schedule) -> dict[str, Any]:
    return clocks(schedule) | {"group": schedule.group[None] + 1}


def worked_out_by(fit: Fit) -> dict[str, str]:
    """Expressions for the covariates that its study made from the trial's number, in order."""
    keys, table = fit.data.description.get("data", {}), fit.data.table
    stated = {keys.get("trial", "trial"): "trial"} | keys.get("columns", {})
    needed = set(fit.bound.columns_of(fit.bound.typical))
    for name in reversed(stated):
        if name in needed and not fit.data.is_trait(table[name]):
            needed.update(columns_in(stated[name]))
        else:
            needed.discard(name)  # agents inherit what never changes
    return {name: text for name, text in stated.items() if name in needed and name != text}


def data_keys_of(fit: Fit) -> dict[str, Any]:
    """The [data] keys with which a table that the fit's agents made is read as its own was."""
    used = fit.data.table[fit.bound.columns]
    return {
        "payoff_scale": fit.data.payoff_scale,
        "columns": worked_out_by(fit),
        "categorical": list(used.select_dtypes("category")),
    }


def agents_for(
    design: designs.Design, source: Source, seed: int, same_individuals: bool = False
) -> Agents | CCM:
    rng = np.random.default_rng(seed)
    schedule = design.schedule(1, rng)
    return resolve(source, schedule, design_columns(schedule), rng, same_individuals)


def live_player(
    agents: Source, options: int, seed: int, design: designs.Design | None = None
) -> Player:
    resolved = agents_for(design or designs.farming(), agents, seed)
    if isinstance(resolved, CCM):
        raise InputError(
            "CCM agents race each other within a trial, so they cannot play beside people."
        )
    return Player(resolved, options, _MOST_BOXES, seed)


def _load_fit(folder: str | Path) -> Fit:
    from sociallearn.api.folder import load  # it imports the sampler, which takes seconds

    return load(folder)


def _one_session(schedule: Schedule, columns: Columns) -> pd.DataFrame:
    first = {name: values[:1] for name, values in columns.items()}
    first |= {"individual": np.arange(schedule.shape[2])[None, None], "session": np.ones((1, 1, 1))}
    return flat_table(first, first)[0]


def _fitted(fit: Fit, same_individuals: bool) -> Agents:
    if not hasattr(fit, "draws"):
        raise InputError(
            f"agents must be a file, a fit, a model or a CCM, not a {type(fit).__name__}."
        )
    bound, data = fit.bound, fit.data
    first = data.first_rows
    if data.community is not None:  # so that those who played together do so again
        order = np.argsort(data.community[first], kind="stable")
        first = first[order]
    names = [name for name in bound.columns_of(bound.typical) if data.is_trait(data.table[name])]
    people, levels = data.table[names].iloc[first], None
    if same_individuals:
        for name, level in fit.likelihood.levels.items():
            if not data.is_trait(level):
                raise InputError(
                    f"Individuals change their {name} in this fit, so only new ones can play."
                )
        levels = {name: level[first] for name, level in fit.likelihood.levels.items()}
    draws = fit.draws.whole if same_individuals else fit.draws.pooled
    population = Population(fit.model.specification, bound, draws, people=people, levels=levels)
    return Agents([population], data.payoff_scale, fit.converged, worked_out_by(fit))
