"""Agents playing a design."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from sociallearn import designs
from sociallearn.api.arguments import AnyAgents, as_agents
from sociallearn.designs import Design
from sociallearn.simulation.play import play_design
from sociallearn.simulation.played_design import with_design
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
    """Let agents play a design.

    Parameters
    ----------
    design : str, Path or Design
        A name such as "farming", a TOML file, or a design from `sl.designs`.
    agents : str, Path, dict, Fit, EWA or CCM, optional
        An agents file or its tables, a fit or its folder, a model (to draw from its priors), or a
        CCM. The default is the population of Table 1 in Deffner et al. (2020).
    sessions : int
        How many to play.
    seed : int, optional
        Without one, each call gives other data.
    same_individuals : bool
        Whether a fit's own individuals play, rather than new ones from its population.
    one_population : bool
        Whether all sessions share one draw from the posterior or prior, rather than one each.
    covariates : dict, optional
        Expressions that the agents' formulas read in place of, or besides, the design's columns.

    Returns
    -------
    DataFrame
        The choice table, which `sl.read` takes without a study file. The first cell of
        `played_design` holds the design, for predictive checks and `what_if`.

    Examples
    --------
    >>> table = sl.simulate("farming", sessions=2, seed=1)
    """
    if not isinstance(covariates, Mapping | None):
        raise wrong_kind("covariates", "a dict of expressions", covariates)
    design, source = designs.load(design), as_agents(agents)
    try:
        with announcing_compilation(on_command_line()):
            table = play_design(
                design, source, sessions, seed, same_individuals, one_population, covariates
            )
    except InputError as error:
        if "unknown covariate" not in str(error) or on_command_line():
            raise
        raise InputError(f"{error} To work it out from others, pass it in `covariates`.") from None
    return with_design(table, design)
