"""Agents playing a design."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sociallearn.api.arguments import AnyAgents, AnyDesign, as_agents
from sociallearn.data.choices import Choices
from sociallearn.designs.played_design import with_design
from sociallearn.designs.replay.study import Replay
from sociallearn.designs.replay.table import table_of
from sociallearn.simulation.play import play_design, play_replay
from sociallearn.simulation.sources import load_design, study_of
from sociallearn.support.errors import InputError, on_command_line, wrong_kind
from sociallearn.support.progress import announcing_compilation, say_once

if TYPE_CHECKING:
    from sociallearn.api.fit import Fit


def simulate(
    design: AnyDesign,
    agents: AnyAgents = None,
    sessions: int | None = None,
    *,
    seed: int | None = None,
    same_individuals: bool = False,
    one_population: bool = False,
    covariates: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Let agents play a design, or replay a real study.

    Parameters
    ----------
    design : str, Path, Design, Fit or Replay
        A name such as "farming", a TOML file, or a design from `sl.designs`. A fit, its folder or
        what `sl.replay` returns stands for that study's own schedule.
    agents : str, Path, dict, Fit, EWA or CCM, optional
        An agents file or its tables, a fit or its folder, a model (to draw from its priors), or a
        CCM. The default is the fit that is replayed, or else the population of Table 1 in
        Deffner et al. (2020).
    sessions : int, optional
        How many to play. The default is one for each condition, or those of the replayed study.
    seed : int, optional
        Without one, each call gives other data.
    same_individuals : bool
        Whether a fit's own individuals play, rather than new ones from its population.
    one_population : bool
        Whether all sessions share one draw from the posterior or prior, rather than one each.
        In a replay they always do.
    covariates : dict, optional
        Expressions that the agents' formulas read in place of, or besides, the design's columns.

    Returns
    -------
    DataFrame
        The choice table, which `sl.read` takes without a study file. The first cell of
        `played_design` holds the design, for predictive checks and `what_if`. A replay has the
        study's own columns instead, and `attrs["notes"]` says what was estimated or kept.

    Examples
    --------
    >>> table = sl.simulate("farming", sessions=2, seed=1)
    """
    if not isinstance(covariates, Mapping | None):
        raise wrong_kind("covariates", "a dict of expressions", covariates)
    design, source = load_design(design), as_agents(agents)
    if isinstance(design, Replay):
        if covariates:
            raise InputError("covariates: a replay keeps the study's own.")
        with announcing_compilation(on_command_line()):
            data = play_replay(design, source, sessions, seed, same_individuals)
        table = table_of(data, design.notes)
        table.attrs["notes"] = design.notes
        for note in design.notes:
            say_once(note)
        return table
    sessions = len(design.variants) if sessions is None else sessions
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


def replay(
    study: "str | Path | Fit | Choices",
    *,
    payoffs: Mapping[str, Mapping[str, Any]] | None = None,
    payoffs_by: str | Sequence[str] | None = None,
    forced: bool | str = False,
) -> Replay:
    """Make a design of a real study, keeping who acted when, who watched whom and every covariate.

    A fit can stand wherever a design does. This is for changing how it is replayed, or for data
    that have not been fitted.

    Parameters
    ----------
    study : Fit, its folder, or Choices
        The study.
    payoffs : dict, optional
        For each option, a `chance` of the larger payoff, or a `mean` and an `sd`. Each is a number
        or an expression in the study's columns.
    payoffs_by : list of str, optional
        Or else the columns within whose levels payoffs are drawn from the real ones. By default
        they come from the data's own schedule if there is one, and are otherwise estimated.
    forced : bool or str
        The rows that keep their real choice and payoff: all, or those on which this is true.

    Returns
    -------
    Replay
        For `sl.simulate` and whatever else takes a design. Its `notes` say where the payoffs come
        from, and what stays as it was.

    Examples
    --------
    >>> table = sl.simulate(sl.replay(fit, forced="trial <= 10"), seed=1)
    """
    return study_of(study, {"payoffs": payoffs, "payoffs_by": payoffs_by, "forced": forced})
