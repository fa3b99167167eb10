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
from sociallearn.data.expressions import Previous
from sociallearn.designs import Schedule
from sociallearn.designs.payoffs import draw_payoffs
from sociallearn.models.binding import bind_to_design
from sociallearn.regression.columns import spread
from sociallearn.regression.population import draw_population
from sociallearn.simulation.agents import EWAAgents, Population, flat_table, previous_trials
from sociallearn.simulation.agents_file import stated_agents
from sociallearn.simulation.ccm import CCMAgents
from sociallearn.simulation.engine import Agents, Columns
from sociallearn.simulation.player import Player
from sociallearn.simulation.table import clocks
from sociallearn.simulation.units import refuse_other_units
from sociallearn.support.errors import InputError
from sociallearn.support.settings import read_toml

if TYPE_CHECKING:
    from sociallearn.api.fit import Fit

Source: TypeAlias = "str | Path | Mapping[str, Any] | EWA | Fit | CCM | Agents | None"

TABLE_1 = str(files("sociallearn.simulation") / "table1.toml")
_PRIOR_DRAWS = 4000


def resolve(
    source: Source,
    schedule: Schedule,
    columns: Columns,
    rng: np.random.Generator,
    same_individuals: bool = False,
) -> Agents:
    """`source` is an agents file or its tables, a fit or its folder, a model (for its priors),
    a CCM, or None for the population of Table 1. `columns` are the schedule's covariates."""
    where = "agents"
    if source is None:
        source = TABLE_1
    if isinstance(source, str | Path):
        where = str(source)
        source = _load_fit(source) if is_saved_fit(source) else read_toml(source)
    if not isinstance(source, Mapping | EWA | CCM | Agents):
        agents = _fitted(source, same_individuals)
        refuse_other_units(source.data, schedule)
        return agents
    if same_individuals:
        raise InputError("Only a fit has individuals that could play again.")
    if isinstance(source, Agents):
        return source
    if isinstance(source, Mapping) and "ccm" in source:
        if len(source) > 1:
            raise InputError(f"{where}: with a [ccm] table there can be no other.")
        source = CCM(**source["ccm"])
    if isinstance(source, CCM):
        return CCMAgents(source.parameters)
    trials = _one_session(schedule, columns)
    if isinstance(source, Mapping):
        return stated_agents(source, schedule.options, *trials, where)
    payoff, experience = map(
        spread, (draw_payoffs(schedule.some(slice(20)), rng), schedule.experience)
    )
    units = {"payoff": payoff}
    for kind in ("attribute", "cue"):
        units |= {f"{kind} payoff": payoff, f"{kind} experience": experience}
    specification = source.specification.meeting(schedule.options, sees_others=True)
    bound = bind_to_design(specification, *trials, units)
    return EWAAgents([Population(specification, bound, draw_population(bound, _PRIOR_DRAWS, rng))])


def is_saved_fit(source: Source) -> bool:
    return isinstance(source, str | Path) and (
        Path(source).is_dir() or Path(source).suffix == ".nc"
    )


def design_columns(schedule: Schedule) -> dict[str, Any]:
    return clocks(schedule) | {"group": schedule.group[None] + 1}


def data_keys_of(fit: Fit) -> dict[str, Any]:
    """The [data] keys with which a table that the fit's agents made is read as its own was."""
    variables, columns = fit.bound.covariates.variables, _worked_out(fit)
    return {
        "payoff_scale": fit.data.payoff_scale,
        "columns": columns,
        "cues": {
            name: {"from": field, "summary": how} for name, (field, how) in _cues(fit).items()
        },
        "categorical": [name for name in [*_inherited(fit), *columns] if variables[name].levels],
    }


def _cues(fit: Fit) -> dict[str, tuple[str, str]]:
    """What each cue of the model is a summary of. One that is ready-made has only its own name."""
    keys, found = fit.data.description["data"], {}
    for name in fit.model.specification.model.cues:
        cue = keys["cues"][name]
        field = cue.get("from", f"the cue {name}")
        found[name] = "payoff" if field == keys.get("payoff") else field, cue.get("summary", "mean")
    return found


def _read_by(fit: Fit) -> list[str]:
    return [*fit.bound.factors, *fit.model.specification.model.columns]


def _inherited(fit: Fit) -> list[str]:
    """The covariates that agents take from a fitted individual, since they never change.

    A derived one is left to follow its sources, unless the design gives those other values.
    """
    bound, data = fit.bound, fit.data
    seating = {"session", "group", "individual"}
    seating.update(factor for each in bound.groupings.values() for factor in each.factors)
    traits = [
        name
        for name in bound.covariates.ancestry(_read_by(fit))
        if name in data.table and data.is_trait(data.table[name].factorize()[0])
    ]
    kept = [
        name
        for name in traits
        if not (sources := set(bound.covariates.variables[name].sources))
        or sources - (set(traits) - seating)
    ]
    return [name for name in bound.covariates.ancestry(_read_by(fit), kept) if name in kept]


def _worked_out(fit: Fit) -> dict[str, str]:
    """Expressions for the study's own name for the trial and for its derived columns, in order."""
    description, inherited = fit.data.description, _inherited(fit)
    stated = {description["data"].get("trial", "trial"): "trial"} | description["definitions"]
    needed = fit.bound.covariates.ancestry(_read_by(fit), inherited)
    return {
        name: stated[name]
        for name in needed
        if stated.get(name, name) != name and name not in inherited
    }


def agents_for(
    design: designs.Design, source: Source, seed: int, same_individuals: bool = False
) -> Agents:
    rng = np.random.default_rng(seed)
    schedule = design.schedule(1, rng)
    return resolve(source, schedule, design_columns(schedule), rng, same_individuals)


def live_player(agents: Source, seed: int, design: designs.Design | None = None) -> Player:
    design = design or designs.farming()
    resolved = agents_for(design, agents, seed)
    if not isinstance(resolved, EWAAgents):
        raise InputError(
            "CCM agents race each other within a trial, so they cannot play beside people."
        )
    for each in resolved.types:
        if any(map(each.bound.covariates.lookback, each.bound.factors)):
            raise InputError("Agents whose formulas use lag() cannot play beside people.")
    return Player(resolved, design.schedule(1, np.random.default_rng(seed)), seed)


def _load_fit(folder: str | Path) -> Fit:
    from sociallearn.api.folder import load  # it imports the sampler, which takes seconds

    return load(folder)


def _one_session(schedule: Schedule, columns: Columns) -> tuple[pd.DataFrame, Previous]:
    first = {name: values[:1] for name, values in columns.items()}
    first |= {"individual": np.arange(schedule.shape[2])[None, None], "session": np.ones((1, 1, 1))}
    table, shape = flat_table(first, first)
    return table, previous_trials(shape)


def _fitted(fit: Fit, same_individuals: bool) -> EWAAgents:
    if not hasattr(fit, "draws"):
        raise InputError(
            f"agents must be a file, a fit, a model or a CCM, not a {type(fit).__name__}."
        )
    bound, data = fit.bound, fit.data
    first = data.first_rows
    if data.community is not None:  # so that those who played together do so again
        order = np.argsort(data.community[first], kind="stable")
        first = first[order]
    inherited, covariates = _inherited(fit), bound.covariates
    people, levels = data.table[inherited].iloc[first], None
    if same_individuals:
        for name, level in fit.likelihood.levels.items():
            if not data.is_trait(level):
                raise InputError(
                    f"Individuals change their {name} in this fit, so only new ones can play."
                )
        levels = {name: level[first] for name, level in fit.likelihood.levels.items()}
    draws = fit.draws.whole if same_individuals else fit.draws.pooled
    population = Population(fit.model.specification, bound, draws, people=people, levels=levels)
    # These replace the design's columns of the same name. The rest are worked out for each agent.
    by_trial = {
        name: text
        for name, text in _worked_out(fit).items()
        if not covariates.lookback(name) and set(inherited).isdisjoint(covariates.ancestry([name]))
    }
    return EWAAgents([population], data.payoff_scale, fit.converged, by_trial, _cues(fit))
