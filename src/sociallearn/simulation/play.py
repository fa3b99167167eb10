"""Agents playing a design, or replaying a real study."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from sociallearn.data.choices import Choices
from sociallearn.data.expressions import columns_in
from sociallearn.data.reading import read_choices
from sociallearn.data.spec import load_study
from sociallearn.designs import Design, Schedule
from sociallearn.designs.replay.study import Replay
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.played import Played, until_settled
from sociallearn.simulation.preview import DesignPreview, ReplayPreview, any_outcomes, worked_out
from sociallearn.simulation.replay import replay_study
from sociallearn.simulation.sources import Source, resolve, source_for
from sociallearn.simulation.table import choice_table, design_columns, join_tables
from sociallearn.simulation.teams import Columns, play_schedule
from sociallearn.support.errors import InputError
from sociallearn.support.settings import Settings

MOST_ROWS = 100_000_000
_OUTCOMES = {"choice", "payoff"}


class _Run(Settings):
    sessions: int = Field(ge=1)
    seed: int | None = Field(ge=0)


def play_design(
    design: Design,
    agents: Source,
    sessions: int,
    seed: int | None,
    same_individuals: bool = False,
    one_population: bool = False,
    covariates: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The choice table of that many sessions."""
    rng = _checked(design, sessions, seed)
    schedules = design.schedules(sessions, rng)
    players = resolve(agents, DesignPreview(design, covariates), rng, same_individuals)
    players = players.one_population(rng) if one_population else players
    own = {name: x for name, x in players.covariates.items() if name not in (covariates or {})}
    expressions = {**(covariates or {}), **own}
    return join_tables([_table(each, players, expressions, rng) for each in schedules])


def play_replay(
    replay: Replay,
    agents: Source,
    sessions: int | None = None,
    seed: int | None = None,
    same_individuals: bool = False,
) -> Choices:
    """It is one study, so all its agents come from one draw of any posterior or prior."""
    sessions = replay.sessions if sessions is None else sessions
    rng = _checked(replay, sessions, seed)
    source = source_for(replay, agents)
    players = resolve(source, ReplayPreview(replay), rng, same_individuals).one_population(rng)
    if sessions != replay.sessions and any(each.levels is not None for each in players.types):
        raise InputError("The same individuals can replay only the study's own sessions.")
    return replay_study(replay, players, sessions, rng)


def _checked(design: Design | Replay, sessions: int, seed: int | None) -> np.random.Generator:
    _Run.parse({"sessions": sessions, "seed": seed})
    if design.size(sessions)[1] > MOST_ROWS:
        raise InputError(f"sessions: a choice table can have at most {MOST_ROWS:,} rows.")
    return np.random.default_rng(seed)


def read_simulated(table: pd.DataFrame, **data_keys: Any) -> Choices:
    return read_choices(table, load_study(None, data_keys), False, {})


def _table(
    schedule: Schedule, players: Agents, expressions: Mapping[str, str], rng: np.random.Generator
) -> pd.DataFrame:
    seed, labels = rng.integers(2**63, size=2), np.array(schedule.options, object)

    def play(outcomes: Columns) -> tuple[Played, Columns]:
        columns, chances = {**design_columns(schedule), **outcomes}, np.random.default_rng(seed)
        for name, text in expressions.items():
            columns[name] = worked_out(text, columns, schedule)
        team = players.team(schedule, columns, chances)
        return play_schedule(team, schedule, chances), team.traits

    def again(before: Played) -> Played:
        return play({"choice": labels[before.choice], "payoff": before.payoff})[0]

    read = {name for each in players.types for name in each.bound.covariates.variables}
    read.update(name for text in expressions.values() for name in columns_in(text))
    played, traits = play(any_outcomes(schedule, rng) if read & _OUTCOMES else {})
    if read & _OUTCOMES:
        if played.skipped is not None:
            raise InputError(
                "Where phases end at a criterion, formulas cannot use choice or payoff."
            )
        played = until_settled(again, played, schedule.shape[1] + 1)
    return choice_table(replace(schedule, covariates={**schedule.covariates, **traits}), played)
