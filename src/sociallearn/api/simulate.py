"""Agents playing a design."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from sociallearn.api.arguments import AnyAgents, as_agents
from sociallearn.designs import Design
from sociallearn.simulation.play import play_design
from sociallearn.support.errors import InputError, on_command_line, wrong_kind
from sociallearn.support.progress import announcing_compilation


def simulate(
    design: str | Path | Design,
    agents: AnyAgents = None,
    sessions: int = 1,
    *,
    seed: int | None = None,
    same_individuals: bool = False,
    one_population: bool = False,
    covariates: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    if not isinstance(covariates, Mapping | None):
        raise wrong_kind("covariates", "a dict of expressions", covariates)
    source = as_agents(agents)
    try:
        with announcing_compilation(on_command_line()):
            return play_design(
                design, source, sessions, seed, same_individuals, one_population, covariates
            )
    except InputError as error:
        if "unknown covariate" not in str(error) or on_command_line():
            raise
        raise InputError(f"{error} To work it out from others, pass it in `covariates`.") from None
