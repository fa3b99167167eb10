"""`sl.CCM`: agents that learn associatively, with each other's choices as cues."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import pandas as pd
from pydantic import Field

from sociallearn import designs
from sociallearn.api.model import Applied, Model
from sociallearn.designs import Design, Schedule
from sociallearn.models.ccm.parameters import Parameters, are_numbers, numbers_of
from sociallearn.models.ccm.rules import CueRules
from sociallearn.models.specification import Setting, Specification
from sociallearn.simulation.ccm import CCMAgents, team_of_numbers
from sociallearn.simulation.ccm_curves import summarise
from sociallearn.simulation.played import Played
from sociallearn.simulation.sources import Source
from sociallearn.simulation.teams import Seed, play_schedule
from sociallearn.studies.sweep import SweepTable, run_sweep
from sociallearn.support.errors import InputError
from sociallearn.support.progress import progress_bar
from sociallearn.support.settings import Settings
from sociallearn.support.signatures import UNSET, keywords_of, spell_checked, stated

if TYPE_CHECKING:
    from sociallearn.report.style import Figure

_Each = float | Sequence[float]
_Positive = Annotated[int, Field(ge=1)]


class _Run(Settings):
    runs: Annotated[int, Field(ge=2)]
    seed: Annotated[int, Field(ge=0)] | None
    threads: _Positive | None
    window: _Positive = 1


@dataclass(frozen=True, eq=False)
class CCMCurves:
    """Means over runs, each with its Monte Carlo standard error in a column ending in `_se`."""

    table: pd.DataFrame  # a row for each window of trials, counted from the start of its phase
    phases: pd.DataFrame  # a row for each phase, with trials to criterion where there is one

    def plot(self) -> "Figure":
        """Draw the share correct, the strengths and the decision time, phase after phase.

        Returns
        -------
        Figure

        Examples
        --------
        >>> figure = sl.CCM().curves("reversal", runs=20).plot()
        """
        from sociallearn.report.ccm_curves import curves_figure

        return curves_figure(self.table, ends_early="censored" in self.phases)


class Sweep(SweepTable):
    """`table` has a row for each combination of the `varied` keys and each phase."""

    def plot(self, x: str, y: str, value: str = "share_correct") -> "Figure":
        """Draw heat maps, with a column of panels for each phase and a row for the other settings.

        Parameters
        ----------
        x, y : str
            Two of the keys that were varied.
        value : str
            The column of `table` to colour by.

        Returns
        -------
        Figure

        Examples
        --------
        >>> vary = {"social_rate": [0, 0.01], "group_size": [2, 5]}
        >>> figure = sl.CCM().sweep("reversal", vary, runs=10).plot("social_rate", "group_size")
        """
        from sociallearn.report.heat_map import heat_maps

        self._check_axes(x, y, value)
        table = self.table.dropna(subset=value)
        rest = [key for key in self.varied if key not in (x, y)]
        title = f"{value} minus that at {self.baseline}" if self.baseline else value
        return heat_maps(table, x, y, value, rest, "phase", title, signed=bool(self.baseline))


class CCM(Model, table="ccm"):
    """The Conspecific Cue Model of Gildea et al. (2025), reconstructed from its figure captions.

    It can be simulated, and it can be fitted. Each rate, `exploration` and `scale` is a number, a
    formula, or, for simulation alone, a list with a number for each agent. A fit holds a number
    fixed and estimates a rate that is not given. In a simulation without formulas, whatever is not
    given has its value in the paper's Figure 3.

    Parameters
    ----------
    nonsocial_rate, social_rate : float or str
        The learning rates after a reward: of options and dummies, and of other agents. The
        paper's are 0.001.
    nonsocial_rate_unrewarded, social_rate_unrewarded : float or str, optional
        The same after no reward. The default is half of each.
    asymptote : float
        The paper's λ, which is 1. It is the unit of strength, and changes no choice.
    exploration, scale : float or str
        The paper's m and c, which are 0.05 and 0.2. A fit to ticks estimates `exploration`, unless
        it is given.
    response : str
        How strength turns into a chance of responding: "saturating" (the default) or "linear".
    fixed_dummies, random_dummies : int
        Extra cues that are always at each option, or put at a random one on every trial.
    reward_threshold : float, optional
        The smallest payoff that counts as a reward. Graded payoffs need it.
    timing : str, optional
        Whether a fit reads the data's `within_trial` column as "ticks" or only as an "order". By
        default they are ticks if the column is called tick or ticks.
    default : str or float
        The formula of a rate that has no other. It is "1 + (1 | individual)" unless given.
    formulas, links, priors, contrasts : dict
        The tables of those names in a study file.

    Examples
    --------
    >>> table = sl.simulate("reversal", sl.CCM(social_rate=0.003), seed=1)
    >>> model = sl.CCM(nonsocial_rate="1", social_rate="1 + (1 | individual)")
    """

    @spell_checked
    def __init__(
        self,
        *,
        nonsocial_rate: _Each | str = UNSET,
        social_rate: _Each | str = UNSET,
        nonsocial_rate_unrewarded: _Each | str | None = UNSET,
        social_rate_unrewarded: _Each | str | None = UNSET,
        asymptote: _Each = UNSET,
        exploration: _Each | str = UNSET,
        scale: _Each | str = UNSET,
        response: str = UNSET,
        fixed_dummies: int = UNSET,
        random_dummies: int = UNSET,
        reward_threshold: float | None = UNSET,
        timing: str | None = UNSET,
        default: str | float = UNSET,
        formulas: Mapping[str, str | float] = UNSET,
        links: Mapping[str, str] = UNSET,
        priors: Mapping[str, str] = UNSET,
        contrasts: Mapping[str, Sequence[Setting]] = UNSET,
    ) -> None:
        given = stated(locals(), Parameters) | stated(locals(), CueRules)
        given |= stated(locals(), Specification)
        given |= {} if default is UNSET else {"default": default}
        self._keywords = given
        _ = self.parameters if are_numbers(given) else self.specification  # checks them at once

    @cached_property
    def _keywords(self) -> dict[str, Any]:
        """Of a model that was read from tables, or that has met data."""
        tables = self.specification.tables()
        own = {key: each for key, each in tables.pop("ccm").items() if not isinstance(each, bool)}
        return dict(own | tables.pop("formulas", {}) | tables)

    @cached_property
    def specification(self) -> Specification:  # type: ignore[override]
        return Specification.from_keywords(self._keywords, CueRules)

    @property
    def parameters(self) -> Parameters:
        """Its numbers, with the paper's wherever none was given."""
        for name in self._keywords:
            if not are_numbers({name: self._keywords[name]}):
                raise InputError(
                    f"{name}: this needs a CCM that is given by numbers alone. One with formulas "
                    "or priors can be fitted, or played by sl.simulate."
                )
        return numbers_of(self._keywords)

    @property
    def agents(self) -> Source:
        if are_numbers(self._keywords):
            return CCMAgents.of(self.parameters)
        return self.specification

    def __repr__(self) -> str:
        if not are_numbers(self._keywords):
            return super().__repr__()
        return f"CCM({', '.join(f'{name}={value!r}' for name, value in self._keywords.items())})"

    @keywords_of(Parameters)
    def replace(self, **changes: Any) -> "CCM":
        """Copy the model with some parameters changed.

        Parameters
        ----------
        nonsocial_rate, social_rate, ...
            Any keywords of `sl.CCM`.

        Returns
        -------
        CCM

        Examples
        --------
        >>> alone = sl.CCM().replace(social_rate=0)
        """
        return CCM(**self._keywords | changes)

    def play(self, schedule: Schedule, seed: Seed, threads: int | None = None) -> Played:
        """Play each session of a schedule. `sl.simulate` does so too, and returns the choice table.

        Parameters
        ----------
        schedule : Schedule
            From `Design.schedule`.
        seed : int or Generator
            For choices and payoffs.
        threads : int, optional
            The most to use.

        Returns
        -------
        Played
            Choices and payoffs, each of shape (sessions, trials, members).

        Examples
        --------
        >>> played = sl.CCM().play(sl.designs.reversal().schedule(2, rng), seed=1)
        """
        return play_schedule(team_of_numbers(self.parameters, schedule), schedule, seed, threads)

    def curves(
        self,
        design: str | Path | Design,
        runs: int = 1000,
        *,
        window: int = 1,
        seed: int | None = None,
        threads: int | None = None,
    ) -> CCMCurves:
        """Average the share correct, the decision time and the strengths over many runs.

        Parameters
        ----------
        design : str, Path or Design
            A name, a TOML file, or a design from `sl.designs`.
        runs : int
            How many sessions to play.
        window : int
            How many trials to average in each row.
        seed : int, optional
            Without one, each call gives other runs.
        threads : int, optional
            The most to use.

        Returns
        -------
        CCMCurves
            With `table`, `phases` and `plot()`.

        Examples
        --------
        >>> curves = sl.CCM().curves("reversal", runs=20, window=10, seed=1)
        """
        run = _Run.parse({"runs": runs, "window": window, "seed": seed, "threads": threads})
        with progress_bar("Simulating") as update:
            tables = summarise(
                self.parameters, designs.load(design), run.runs, run.window, run.seed, run.threads,
                advance=lambda done: update(completed=done, total=run.runs),
            )  # fmt: skip
        return CCMCurves(*tables)

    def sweep(
        self,
        design: str | Path | Design | Callable[..., Design],
        vary: Mapping[str, Iterable[Any]],
        runs: int = 200,
        *,
        seed: int | None = None,
        threads: int | None = None,
    ) -> Sweep:
        """Give each phase's means at every combination of some settings, each from independent
        runs.

        Parameters
        ----------
        design : str, Path, Design or function
            A design, or a function such as `sl.designs.reversal` that makes one.
        vary : dict
            Values for parameters of the CCM, keys of the design, or arguments of the function.
        runs : int
            How many sessions to play for each combination.
        seed : int, optional
            Without one, each call gives other runs.
        threads : int, optional
            The most to use.

        Returns
        -------
        Sweep
            With `table`, `versus()` and `plot()`.

        Examples
        --------
        >>> sweep = sl.CCM().sweep("reversal", {"social_rate": [0, 0.01]}, runs=10)
        """
        run = _Run.parse({"runs": runs, "seed": seed, "threads": threads})
        table = run_sweep(self.parameters, design, vary, run.runs, run.seed, run.threads)
        return Sweep(table, tuple(vary))


class AppliedCCM(Applied, CCM, table="ccm"):
    """A `CCM` that has met data."""
