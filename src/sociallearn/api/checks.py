"""What a fit's agents would do: in the study itself, and in other designs."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sociallearn.api.arguments import AnyAgents, AnyDesign, as_agents
from sociallearn.api.fit import Fit
from sociallearn.api.model import Model
from sociallearn.api.results import as_fit
from sociallearn.data.choices import Choices
from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.results.from_priors import prior_fit
from sociallearn.studies.checks import CheckTables, Simulating, check_fit
from sociallearn.studies.splitting import rows_by_level
from sociallearn.studies.what_if import WhatIfTables, play_alternatives
from sociallearn.support.errors import InputError, wrong_kind

if TYPE_CHECKING:
    from sociallearn.report.style import Figure


class Checks(CheckTables):
    """`table` has the data and the model at each point of each curve, and `misses` sums it up."""

    def plot(self) -> Figure:
        """Draw the data's points over the model's curves and bands.

        Returns
        -------
        Figure

        Examples
        --------
        >>> figure = sl.predictive_checks(fit, studies=20).plot()
        """
        from sociallearn.report.behaviour import behaviour_figure  # Matplotlib is slow to import

        return behaviour_figure(self.table, "check")


class WhatIf(WhatIfTables):
    """`table` has each design's overall figures, and `curves` their course over time."""

    def plot(self) -> Figure:
        """Draw each design's curves with their bands.

        Returns
        -------
        Figure

        Examples
        --------
        >>> figure = sl.what_if(fit, {"alone": "farming-solo"}, studies=20).plot()
        """
        from sociallearn.report.behaviour import behaviour_figure

        return behaviour_figure(self.curves, "design")


def predictive_checks(
    fit: Fit | str | Path,
    design: str | Path | Design | Replay | None = None,
    *,
    by: str | None = None,
    data: Choices | None = None,
    studies: int = 200,
    same_individuals: bool = False,
    seed: int = 1,
) -> Checks:
    """Set learning, switching and following in the data beside those in data simulated from the
    fit.

    Choices are simulated one step ahead, and by whole groups that start afresh.

    Parameters
    ----------
    fit : Fit, str or Path
        A fit, or its folder.
    design : str, Path, Design or Replay, optional
        What the groups play. By default it is the design that the data carry from `sl.simulate`
        or from an experiment, or else a replay of the study, which `sl.replay` can adjust.
    by : str, optional
        A column of the data. Each of its levels, or each quarter of a number with many values, gets
        curves of its own.
    data : Choices, optional
        The fit's data, read again. A saved fit needs them for a column that it does not hold.
    studies : int
        How many data sets to simulate.
    same_individuals : bool
        Whether the fitted individuals play, rather than new ones from the population.
    seed : int
        For the simulations.

    Returns
    -------
    Checks
        With `table`, `misses`, `notes`, `design` and `plot()`.

    Examples
    --------
    >>> checks = sl.predictive_checks(fit, studies=20)
    """
    fitted = as_fit(fit)
    if data is not None and not (isinstance(data, Choices) and fitted.was_fitted_to(data)):
        raise InputError("data: these are not the data of this fit, as its study file reads them.")
    levels = None if by is None else rows_by_level(fitted.data if data is None else data, by)
    return Checks(**vars(check_fit(fitted, design, studies, same_individuals, seed, levels)))


def prior_checks(
    model: Model, data: Choices, *, by: str | None = None, studies: int = 200, seed: int = 1
) -> Checks:
    """Before any fitting, set your data beside data simulated from a model's priors.

    The bands should hold the data with room to spare. If they do not, the priors rule out what
    your individuals did.

    Parameters
    ----------
    model : EWA or CCM
        With its priors.
    data : Choices
        From `sl.read`. The simulated individuals face the same trials.
    by : str, optional
        A column to split the checks by, as in `predictive_checks`.
    studies : int
        How many data sets to simulate.
    seed : int
        For the simulations.

    Returns
    -------
    Checks
        With `table`, `misses`, `notes` and `plot()`.

    Examples
    --------
    >>> checks = sl.prior_checks(sl.EWA(), data, studies=20)
    """
    if not isinstance(model, Model):
        raise wrong_kind("model", "a model, such as sl.EWA()", model)
    settings = Simulating.parse({"studies": studies, "seed": seed})
    fit = prior_fit(model.on(data), data, studies, settings.interval, seed)
    levels = None if by is None else rows_by_level(data, by)
    return Checks(**vars(check_fit(fit, None, studies, False, seed, levels, from_priors=True)))


def what_if(
    agents: AnyAgents,
    alternatives: Mapping[str, AnyDesign],
    original: AnyDesign | None = None,
    *,
    sessions: int | None = None,
    studies: int = 100,
    interval: float = 0.89,
    seed: int = 1,
) -> WhatIf:
    """Let a fit's agents, or any others, play other designs beside the original.

    Parameters
    ----------
    agents : Fit, or any agents that `sl.simulate` takes
        Each simulated study takes one draw of their population to every design.
    alternatives : dict
        A design under each name.
    original : str, Path, Design or Fit, optional
        For a fit's agents, the default is the design that its data carry, or else their replay.
    sessions : int, optional
        In each simulated study. The default is 25, or as many as a replayed original has.
    studies : int
        How many to simulate.
    interval : float
        The share of the studies in each central interval.
    seed : int
        For the simulations.

    Returns
    -------
    WhatIf
        With `table`, `curves`, `notes` and `plot()`.

    Examples
    --------
    >>> larger = {"groups of 8": sl.designs.farming(group_size=8)}
    >>> runs = sl.what_if(fit, larger, sessions=2, studies=20)
    """
    source = as_agents(agents)
    found = play_alternatives(source, alternatives, original, sessions, studies, interval, seed)
    return WhatIf(**vars(found))
