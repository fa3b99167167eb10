"""Agents playing a design."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from sociallearn import designs
from sociallearn.data.choices import Choices
from sociallearn.data.expressions import columns_in, evaluate
from sociallearn.data.reading import read_choices
from sociallearn.data.spec import load_study
from sociallearn.designs import Design
from sociallearn.simulation.agents import flat_table
from sociallearn.simulation.engine import play_schedule
from sociallearn.simulation.sources import Source, resolve
from sociallearn.simulation.table import choice_table, design_columns
from sociallearn.support.errors import InputError
from sociallearn.support.settings import Settings

MOST_ROWS = 100_000_000


class _Run(Settings):
    sessions: int = Field(ge=1)
    seed: int | None = Field(ge=0)


def play_design(
    design: str | Path | Design,
    agents: Source,
    sessions: int,
    seed: int | None,
    same_individuals: bool = False,
    one_population: bool = False,
    covariates: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """The choice table of that many sessions."""
    _Run.parse({"sessions": sessions, "seed": seed})
    design, rng = designs.load(design), np.random.default_rng(seed)
    if sessions * design.rounds * design.members > MOST_ROWS:
        raise InputError(f"sessions: a choice table can have at most {MOST_ROWS:,} rows.")
    schedule = design.schedule(sessions, rng)
    columns = design_columns(schedule)
    columns |= {name: _worked_out(text, columns) for name, text in (covariates or {}).items()}
    players = resolve(agents, schedule, columns, rng, same_individuals)
    for name, text in players.covariates.items():
        if name not in (covariates or {}):
            columns[name] = _worked_out(text, columns)
    team = (players.one_population(rng) if one_population else players).team(schedule, columns, rng)
    table = choice_table(schedule, play_schedule(team, schedule, rng))
    for name, values in team.traits.items():
        table[name] = values.ravel()[table["individual"] - 1]
    return table


def read_simulated(table: pd.DataFrame, **data_keys: Any) -> Choices:
    return read_choices(table, load_study(None, data_keys), False, {})


def _worked_out(expression: str, columns: Mapping[str, Any]) -> Any:
    table, shape = flat_table(columns, columns_in(expression))
    return evaluate(expression, table).to_numpy().reshape(shape)
