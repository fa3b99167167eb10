"""Whatever a user gives as `agents`, made ready to play a schedule."""

from __future__ import annotations

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sociallearn import designs
from sociallearn.data.choices import Choices
from sociallearn.designs.replay.study import Replay
from sociallearn.models.binding import bind_to_design
from sociallearn.models.ccm.parameters import are_numbers, numbers_of
from sociallearn.models.rules import Rules
from sociallearn.models.specification import Specification
from sociallearn.regression.population import draw_population
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.agents_file import stated_agents
from sociallearn.simulation.ccm import CCMAgents
from sociallearn.simulation.ccm_player import CCMPlayer
from sociallearn.simulation.ewa_agents import EWAAgents
from sociallearn.simulation.families import agents_of
from sociallearn.simulation.fitted import fitted_agents
from sociallearn.simulation.player import Player
from sociallearn.simulation.population import Population
from sociallearn.simulation.preview import Preview, preview_of
from sociallearn.simulation.units import refuse_other_units
from sociallearn.support.errors import InputError, wrong_kind
from sociallearn.support.settings import read_toml

if TYPE_CHECKING:
    from sociallearn.results.fit import FittedModel

Source: TypeAlias = "str | Path | Mapping[str, Any] | Specification | FittedModel | Agents | None"

_TABLE_1 = str(files("sociallearn.simulation") / "table1.toml")
_PRIOR_DRAWS = 4000


def resolve(
    source: Source, task: Preview, rng: np.random.Generator, same_individuals: bool = False
) -> Agents:
    """`source` is an agents file or its tables, a fit or its folder, a model (for its priors),
    ready agents, or None for the population of Table 1."""
    where = "agents"
    if source is None:  # where only counts are seen, it cannot prefer experienced demonstrators
        source = table_1(Rules()) if task.counts_only else table_1()
    if isinstance(source, str | Path):
        where = str(source)
        source = _load_fit(source) if is_saved_fit(source) else read_toml(source)
    if not isinstance(source, Mapping | Specification | Agents):
        agents = fitted_agents(source, same_individuals)
        refuse_other_units(source.data, task.payoffs)
        return agents
    if same_individuals:
        raise InputError("Only a fit has individuals that could play again.")
    if isinstance(source, Agents):
        return source
    if isinstance(source, Mapping) and {*source} == {"ccm"} and are_numbers(source["ccm"]):
        return CCMAgents.of(numbers_of(source["ccm"]))
    if isinstance(source, Mapping):
        return stated_agents(source, task, where)
    specification = source.meeting(task.options, sees_others=True)
    bound = bind_to_design(specification, *task.trials, task.units)
    population = Population(specification, bound, draw_population(bound, _PRIOR_DRAWS, rng))
    return agents_of([population], payoff_scale=task.payoff_scale)


def table_1(rules: Rules | None = None) -> dict[str, Any]:
    """As an agents file. Given `rules`, it has only their parameters."""
    tables = read_toml(_TABLE_1)
    if rules is None:
        return tables
    kept = [each.name for each in rules.parameters]
    return {table: {name: tables[table][name] for name in kept} for table in ("typical", "sd")}


def source_for(design: designs.Design | Replay | None, source: Source) -> Source:
    """Unless others are given, a replay is played by the agents of its own fit."""
    if source is None and isinstance(design, Replay) and (source := design.fit) is None:
        raise InputError("agents: say who is to replay these data, since they come from no fit.")
    return source


def is_saved_fit(source: Source) -> bool:
    return isinstance(source, str | Path) and (
        Path(source).is_dir() or Path(source).suffix == ".nc"
    )


def load_design(design: Any) -> designs.Design | Replay:
    """A name, a design file or a design; or else a fit or its folder, to be replayed."""
    if isinstance(design, Replay):
        return design
    is_named = isinstance(design, str) and design in designs.NAMES
    if not is_named and (is_saved_fit(design) or hasattr(design, "draws")):
        return study_of(design, {})
    return designs.load(design)


def study_of(study: Any, keys: Mapping[str, Any]) -> Replay:
    if isinstance(study, Choices):
        return Replay(study, keys)
    fit = _load_fit(study) if isinstance(study, str | Path) else study
    if not hasattr(fit, "draws"):
        raise wrong_kind("A study to replay", "a fit, its folder, or data from sl.read", study)
    return Replay(fit.data, keys, fit)


def agents_for(design: designs.Design | Replay, source: Source, seed: int) -> Agents:
    return resolve(source, preview_of(design), np.random.default_rng(seed))


def live_player(
    agents: Source, seed: int, design: designs.Design | None = None, seat: int = 0
) -> Player | CCMPlayer:
    design = design or designs.farming()
    resolved = agents_for(design, agents, seed)
    assert isinstance(resolved, EWAAgents | CCMAgents)
    for each in resolved.types:
        if any(map(each.bound.covariates.lookback, each.bound.factors)):
            raise InputError("Agents whose formulas use lag() cannot play beside people.")
    schedule = design.schedule(1, np.random.default_rng(seed))
    if isinstance(resolved, CCMAgents):
        return CCMPlayer(resolved, schedule, seed, seat)
    return Player(resolved, schedule, seed)


def _load_fit(folder: str | Path) -> FittedModel:
    from sociallearn.results.saving import load_fit  # it imports the sampler, which takes seconds

    return load_fit(folder)
