"""Planning a study: its power, and whether it recovers parameters and models."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import Field

from sociallearn.api.arguments import AnyAgents, AnyDesign, as_agents, as_model
from sociallearn.api.model import Model
from sociallearn.models.specification import Specification
from sociallearn.models.study_file import stated_model
from sociallearn.simulation.sources import load_design
from sociallearn.studies.checkpoint import MODEL_RECOVERY, POWER, RECOVERY
from sociallearn.studies.grid import Vary
from sociallearn.studies.model_recovery import (
    ModelRecoveryTables,
    run_model_recovery,
    usual_populations,
)
from sociallearn.studies.power import PowerTables, run_power
from sociallearn.studies.recovery import Plan, RecoveryTables
from sociallearn.studies.runner import Running, checkpointing
from sociallearn.support.errors import InputError, wrong_kind
from sociallearn.support.settings import Settings
from sociallearn.support.signatures import keywords_of, spell_checked, stated

if TYPE_CHECKING:
    from sociallearn.report.style import Figure


class _Aim(Settings):
    target: float = Field(gt=0, lt=1)


class Recovery(RecoveryTables):
    """`table` has bias, coverage and width, and `estimates` what each replicate found."""

    def plot(self, quantities: Sequence[str] | None = None) -> Figure:
        """Draw the estimates against the truth, in the last design of the grid.

        Parameters
        ----------
        quantities : list of str, optional
            Names from the `quantity` column. By default, the main ones.

        Returns
        -------
        Figure

        Examples
        --------
        >>> figure = sl.recover("farming").plot(["conformity"])  # doctest: +SKIP
        """
        from sociallearn.report.study_pages import plot_recovery  # Matplotlib is slow to import

        return plot_recovery(self, quantities)


class Power(PowerTables):
    """`table` has the power of each test in each design, and `smallest` the least that will do."""

    @cached_property
    def recovery(self) -> Recovery:
        """The same replicates, for every quantity of the model."""
        if not self.has_fits:
            raise InputError("Only behaviour was tested, so no model was fitted. See `behaviour`.")
        return Recovery(self.outcome, self.scenarios, self.running)

    def plot(self) -> Figure:
        """Draw each test's power in each design, with Monte Carlo intervals.

        Returns
        -------
        Figure

        Examples
        --------
        >>> figure = sl.power("farming", test="conformity > 1").plot()  # doctest: +SKIP
        """
        from sociallearn.report.study_pages import plot_power

        return plot_power(self)


class ModelRecovery(ModelRecoveryTables):
    """`table` has how often each model was best, and `scores` what each replicate found."""

    def plot(self) -> Figure:
        """Draw how often each model predicted best, for each population.

        Returns
        -------
        Figure

        Examples
        --------
        >>> figure = sl.recover_models("farming").plot()  # doctest: +SKIP
        """
        from sociallearn.report.study_pages import plot_model_recovery

        return plot_model_recovery(self)


@spell_checked
def power(
    design: AnyDesign,
    agents: AnyAgents = None,
    *,
    test: str | Sequence[str],
    vary: Vary | None = None,
    sessions: int | None = None,
    model: Model | str | None = None,
    study: str | Path | None = None,
    target: float = 0.8,
    replicates: int = 100,
    seed: int = 1,
    interval: float = 0.89,
    chains: int = 1,
    draws: int | None = None,
    max_draws: int = 10_000,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = True,
) -> Power:
    """Simulate and refit a study many times, to learn its chance of showing an effect.

    Parameters
    ----------
    design : str, Path, Design or Fit
        A name, a TOML file, or a design from `sl.designs`. A fit, its folder or an `sl.replay`
        replays that study, by default with the fit's own agents.
    agents : optional
        Who plays, as for `sl.simulate`. With a fit or a model, each replicate's truth is a draw
        from its posterior or its priors.
    test : str or list of str
        What the study should show. It may be of a parameter, as in "conformity > 1", or of
        behaviour, as in "trials_to_criterion[group] < trials_to_criterion[alone]". The outcomes
        are share_correct, mean_payoff, switching, trials_to_criterion and mean(expression). The
        brackets hold levels of conditions, or expressions such as phase == 2.
    vary : dict, optional
        Values of "sessions", of any key of the design, or of a typical value, effect or SD of the
        agents, such as "conformity" or "sd.conformity". Every combination is run.
    sessions : int, optional
        In each study, unless they are varied. The default is 5, or as many as a replay has.
    model : EWA, CCM or str, optional
        The model to fit, or its name. By default it is the study's, or else the agents' own.
    study : str or Path, optional
        A study file, for its model and for the [data] keys that bear on the analysis.
    target : float
        The power that is asked for.
    replicates : int
        How many studies to simulate for each design.
    seed : int
        The results do not depend on the workers, only on this.
    interval : float
        The probability in each interval. A one-sided test leaves half of the rest to chance.
    chains, draws, max_draws : int
        For each fit, as in `EWA.fit`.
    workers : int, optional
        How many fits to run at a time. The default is one for each core.
    scheduler : str, optional
        The address of a Dask cluster, to run on instead.
    out : str or Path, optional
        A folder for the report. Each replicate is saved there, and the same call resumes.
    overwrite : bool
        Whether to start afresh in `out`.
    progress : bool
        Whether to show it.

    Returns
    -------
    Power
        With `table`, `smallest`, `conclusions`, `recovery`, `behaviour`, `trusted` and
        `plot()`.

    Examples
    --------
    >>> sizes = {"sessions": [5, 10, 25]}
    >>> result = sl.power("farming", test="conformity > 1", vary=sizes)  # doctest: +SKIP
    """
    settings, aim = Running.parse(stated(locals(), Running)), _Aim.parse({"target": target})
    tests = [test] if isinstance(test, str) else test
    if not isinstance(tests, Iterable):
        raise wrong_kind("test", 'text such as "conformity > 1", or a list of such', test)
    if not tests:
        raise InputError('test: give at least one, such as "conformity > 1".')
    fitted = None if model is None else as_model(model, "model")
    with checkpointing(settings, POWER) as checkpoint:
        plan = partial(
            Plan, load_design(design), as_agents(agents), sessions, vary, fitted, study, settings
        )
        result = Power(**vars(run_power(plan, tests, aim.target, checkpoint)))
        if settings.out:
            from sociallearn.report.study_pages import write_power

            write_power(result, settings.out)
    return result


@keywords_of(Running, defaults=True)
def recover(
    design: AnyDesign,
    agents: AnyAgents = None,
    *,
    sessions: int | None = None,
    vary: Vary | None = None,
    model: Model | str | None = None,
    study: str | Path | None = None,
    **running: Any,
) -> Recovery:
    """Simulate studies and fit them, to set every estimate beside its true value.

    Parameters
    ----------
    design, agents, sessions, vary, model, study
        As for `sl.power`. With a model as `agents`, each replicate's truth is a draw from its
        priors; with a fit, from its posterior.
    replicates, seed, interval, chains, draws, max_draws
        As for `sl.power`: how many studies to simulate, and how to fit each.
    workers, scheduler, out, overwrite, progress
        As for `sl.power`: where to run, and where to save.

    Returns
    -------
    Recovery
        With `table`, `estimates`, `replicates`, `trusted` and `plot()`.

    Examples
    --------
    >>> result = sl.recover("farming", fit, sessions=1, replicates=2, draws=50, workers=1)
    """
    settings, fitted = Running.parse(running), None if model is None else as_model(model, "model")
    with checkpointing(settings, RECOVERY) as checkpoint:
        plan = Plan(load_design(design), as_agents(agents), sessions, vary, fitted, study, settings)
        result = Recovery(**vars(plan.run(checkpoint)))
        if settings.out:
            from sociallearn.report.study_pages import write_recovery

            write_recovery(result, settings.out)
    return result


@keywords_of(Running, defaults=True)
def recover_models(
    design: AnyDesign,
    agents: Mapping[str, AnyAgents] | None = None,
    models: Mapping[str, Model | str] | Sequence[str] = ("asocial", "baseline"),
    *,
    sessions: int | None = None,
    vary: Vary | None = None,
    **running: Any,
) -> ModelRecovery:
    """Simulate several populations, fit every model to each, and count which predicts best.

    Parameters
    ----------
    design, sessions, vary
        As for `sl.power`.
    agents : dict, optional
        Agents under each name. By default they are those of Table 1 in Deffner et al. (2020), with
        and without social learning. In a replay they are those of its fit.
    models : dict or list
        Two or more models by name, or the names of ones that come with the package.
    replicates, seed, interval, chains, draws, max_draws
        As for `sl.power`: how many studies to simulate, and how to fit each.
    workers, scheduler, out, overwrite, progress
        As for `sl.power`: where to run, and where to save.

    Returns
    -------
    ModelRecovery
        With `table`, `scores`, `replicates`, `trusted` and `plot()`.

    Examples
    --------
    >>> result = sl.recover_models("farming", replicates=20)  # doctest: +SKIP
    """
    settings, fitted = Running.parse(running), _by_name(models)
    if not (agents is None or (isinstance(agents, Mapping) and agents)):
        raise InputError('agents: give each population a name, as in {"mine": "agents.toml"}.')
    with checkpointing(settings, MODEL_RECOVERY) as checkpoint:
        task = load_design(design)
        sources = {name: as_agents(each) for name, each in (agents or {}).items()}
        found = run_model_recovery(
            task, sources or usual_populations(task), fitted, sessions, vary, settings, checkpoint
        )
        result = ModelRecovery(**vars(found))
        if settings.out:
            from sociallearn.report.study_pages import write_model_recovery

            write_model_recovery(result, settings.out)
    return result


def _by_name(models: Mapping[str, Model | str] | Sequence[str]) -> dict[str, Specification]:
    if not isinstance(models, Iterable):
        raise wrong_kind("models", "a dict of two or more models", models)
    named = dict(models) if isinstance(models, Mapping) else {each: each for each in models}
    if len(named) < 2 or isinstance(models, str) or not all(isinstance(n, str) for n in named):
        raise InputError('models: give two or more by name, as in {"mine": model, "other": "gp"}.')
    given = {name: as_model(model, f"models: {name}") for name, model in named.items()}
    return {name: stated_model(None, m) if isinstance(m, str) else m for name, m in given.items()}
