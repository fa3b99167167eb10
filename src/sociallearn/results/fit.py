"""A fitted model, and what can be asked of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.inference.diagnostics import Verdict, judge
from sociallearn.inference.draws import Draws
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.sampling import Sampling, can_resume, sample
from sociallearn.models.specification import Setting
from sociallearn.regression.bound_model import LEVEL_TERMS, BoundModel, Quantity
from sociallearn.results import summary
from sociallearn.results.applied_model import AppliedModel
from sociallearn.results.curves import (
    individual_curves,
    population_curves,
    prediction_table,
    read_settings,
)
from sociallearn.results.individuals import individual_values, payoff_correlation
from sociallearn.results.kept_data import fingerprint, kept_data
from sociallearn.results.predictions import Predictions
from sociallearn.results.quantities import informed_contrast, reported
from sociallearn.results.trials import trials_table
from sociallearn.results.validation.finding import Finding
from sociallearn.results.validation.social_estimates import SocialEstimates
from sociallearn.results.validation.strangers import check_strangers
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown
from sociallearn.support.progress import announcing_compilation, say


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    model: AppliedModel
    data: Choices
    draws: Draws
    sampling: Sampling
    interval: float
    strangers: Finding | None = None  # None if it was not asked for, or nothing is social

    @property
    def bound(self) -> BoundModel:
        return self.model.bound

    @cached_property
    def likelihood(self) -> Likelihood:
        return self.model.likelihood(self.data)

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the chains converged, in plain words."""
        return judge(self.bound, self.draws)

    @property
    def converged(self) -> bool:
        return self.verdict.converged

    @property
    def complete(self) -> bool:
        return self.draws.ending != "interrupted"

    @cached_property
    def predictions(self) -> Predictions:
        return Predictions(self.bound, self.likelihood.informed())

    @cached_property
    def quantities(self) -> dict[Quantity, Floats]:
        """(chains, draws) of each row of the summary, but for the correlations with payoff."""
        found = reported(self.predictions, self.model.specification.contrasts, self.draws.pooled)
        return {key: draws.reshape(self.draws.population.shape[:2]) for key, draws in found.items()}

    @cached_property
    def social(self) -> SocialEstimates:
        return SocialEstimates(self.model, self.data, self.predictions)

    @property
    def strangers_warning(self) -> list[str]:
        """The check's sentences, if they must come before anything else."""
        return self.strangers.lines if self.strangers and self.strangers.warns else []

    @property
    def doubts(self) -> list[str]:
        """What a script is told even if it never prints the fit."""
        return [*self.strangers_warning, *self.verdict.lines * (not self.converged)]

    @property
    def typical(self) -> list[Quantity]:
        """The typical values, but for those at each level of gp() and monotonic()."""
        return [
            each for each in self.quantities if each.kind == "typical" and each.term in LEVEL_TERMS
        ]

    @property
    def notes(self) -> list[str]:
        """Which effects have no estimate, and why."""
        effects = (self.bound.quantities[index] for index in self.bound.indices("effect"))
        if not (names := [each.name for each in effects if each not in self.quantities]):
            return []
        return [
            f"There is no estimate for {', '.join(names)}. The trials that would tell do not "
            "depend on that parameter, as when nobody is ever seen in some condition."
        ]

    def was_fitted_to(self, data: Choices) -> bool:
        """Tell whether these are the fit's data, in all that the study and the model use.

        Parameters
        ----------
        data : Choices
            From `sl.read`.

        Returns
        -------
        bool

        Examples
        --------
        >>> assert fit.was_fitted_to(data)
        """
        ours, theirs = (kept_data(each, self.model.columns) for each in (self.data, data))
        return fingerprint(ours) == fingerprint(theirs)

    def summary(self) -> pd.DataFrame:
        """Summarise every reported quantity.

        Returns
        -------
        DataFrame
            A row for each typical value, contrast, effect, SD and correlation, with its mean, SD,
            highest-density interval (`low`, `high`), `ess_bulk` and `r_hat`.

        Examples
        --------
        >>> typical = fit.summary().query("kind == 'typical'")
        """
        return self._summary.copy()

    def individuals(self) -> pd.DataFrame:
        """Summarise each individual's parameters on the natural scale, averaged over their trials.

        Returns
        -------
        DataFrame
            A row for each individual and parameter, with its mean, median and interval.

        Examples
        --------
        >>> table = fit.individuals()
        """
        return self._individuals.copy()

    def individual_draws(self, parameter: str) -> Floats:
        """Give the draws behind `individuals`.

        Parameters
        ----------
        parameter : str
            Its name.

        Returns
        -------
        ndarray
            Of shape (draws, individuals), in the order of `fit.data.individuals`.

        Examples
        --------
        >>> spread = fit.individual_draws("learning_rate").std(axis=1)
        """
        if parameter not in self.bound.parameters:
            raise unknown("parameter", parameter, self.bound.parameters)
        return self._individual_values[parameter].copy()

    def predict(self, table: pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
        """Estimate each parameter on the natural scale, at given values of the covariates.

        Parameters
        ----------
        table : DataFrame or dict of lists
            A row for each setting of the covariates.

        Returns
        -------
        DataFrame
            The mean and interval for each row and parameter.

        Examples
        --------
        >>> table = fit.predict({"trial": [1, 10, 20]})
        """
        return prediction_table(self.predictions, _as_table(table), self.draws, self.interval)

    def predict_draws(self, parameter: str, table: pd.DataFrame | Mapping[str, Any]) -> Floats:
        """Give the draws behind `predict`.

        Parameters
        ----------
        parameter : str
            Its name.
        table : DataFrame or dict of lists
            As for `predict`, but it must set every category that the parameter depends on.

        Returns
        -------
        ndarray
            Of shape (draws, rows).

        Examples
        --------
        >>> draws = fit.predict_draws("social_weight", {"trial": [1, 20]})
        """
        if parameter not in self.bound.parameters:
            raise unknown("parameter", parameter, self.bound.parameters)
        settings, levels = read_settings(self.predictions, _as_table(table))
        cells = self.predictions.cells(parameter, settings).settings
        for name in cells.columns.drop(settings.columns):
            raise InputError(
                f"predict_draws: {parameter} depends on {name}, so the table needs it."
            )
        values = self.draws.whole if levels else self.draws.pooled
        return self.predictions.draws(parameter, settings, values, levels)

    def contrast(self, one: Setting, other: Setting) -> pd.DataFrame:
        """Estimate the typical values at one setting of the covariates minus those at another.

        Parameters
        ----------
        one, other : dict
            A value for each of some covariates.

        Returns
        -------
        DataFrame
            For each parameter that differs, the mean, the interval and the chance of each sign.

        Examples
        --------
        >>> table = fit.contrast({"trial": 1}, {"trial": 20})
        """
        differences = informed_contrast(self.predictions, self.draws.pooled, one, other)
        return summary.contrast_table(differences, self.interval)

    def curves(self, x: str, individuals: bool = False) -> pd.DataFrame:
        """Estimate each parameter that depends on a covariate, over that covariate's values.

        Parameters
        ----------
        x : str
            The covariate.
        individuals : bool
            Whether to give each individual's curve rather than the typical one.

        Returns
        -------
        DataFrame
            A row for each point of each curve.

        Examples
        --------
        >>> table = fit.curves("trial")
        """
        if individuals:
            whole = self.draws.whole
            return individual_curves(self.likelihood, self.predictions, x, whole, self.interval)
        return population_curves(self.predictions, x, self.draws.pooled, self.interval)

    def trials(self) -> pd.DataFrame:
        """Give what the model holds on each trial, averaged over the posterior.

        Returns
        -------
        DataFrame
            Attractions, own and social probabilities, the chance that the choice was a copy, and
            any quantities that the rules publish, such as the prediction error.

        Examples
        --------
        >>> table = fit.trials()
        """
        return trials_table(self.likelihood, self.draws.whole, self.sampling.cores)

    def resume(self, max_draws: int | None = None, *, progress: bool = True) -> Self:
        """Go on sampling a fit that was interrupted, or that reached its cap.

        Parameters
        ----------
        max_draws : int, optional
            A new cap on draws a chain.
        progress : bool
            Whether to show it.

        Returns
        -------
        Fit
            The fit that an unbroken run would have given. This one stays as it is.

        Examples
        --------
        >>> fit = fit if fit.complete else fit.resume()
        """
        cap = {} if max_draws is None else {"max_draws": max_draws}
        sampling = Sampling.parse(self.sampling.model_dump() | cap)
        checkpoint = self.draws.checkpoint
        if self.draws.finished:
            raise InputError("This fit was neither interrupted nor capped, so it cannot go on.")
        if checkpoint is None or not can_resume(self.likelihood, sampling, checkpoint):
            raise InputError("This fit has no checkpoint that it can go on from. Fit it again.")
        with announcing_compilation(progress):
            draws = sample(self.likelihood, sampling, progress, checkpoint)
        fit = replace(self, draws=draws, sampling=sampling)
        if self.strangers:
            found = check_strangers(self.social, draws, sampling, self.interval, progress)
            fit = replace(fit, strangers=found)
        for line in fit.doubts if progress else ():
            say(line)
        return fit

    def __getstate__(self) -> dict[str, Any]:
        """Compiled code cannot be pickled, and is found again when it is needed."""
        return {name: value for name, value in vars(self).items() if name != "likelihood"}

    @cached_property
    def _individual_values(self) -> dict[str, Floats]:
        return {
            name: individual_values(self.likelihood, self.predictions, name, self.draws.whole)
            for name in self.bound.parameters
        }

    @cached_property
    def _individuals(self) -> pd.DataFrame:
        found = (({"parameter": name}, draws) for name, draws in self._individual_values.items())
        table = summary.individuals_table(self.data.individuals, found, self.interval)
        return table[["individual", "parameter", "mean", "median", "low", "high"]]

    @cached_property
    def _summary(self) -> pd.DataFrame:
        quantities = dict(self.quantities)
        for name in filter(self.bound.varies_by_individual, self.bound.parameters):
            draws = payoff_correlation(self.data, self._individual_values[name])
            if draws is not None:
                quantity = Quantity("payoff_correlation", name, "Intercept", "individual")
                quantities[quantity] = draws.reshape(len(self.draws.population), -1)
        return summary.summary_table(quantities, self.interval)


def _as_table(table: pd.DataFrame | Mapping[str, Any]) -> pd.DataFrame:
    if isinstance(table, pd.DataFrame):
        return table
    try:
        columns = np.broadcast_arrays(*(np.array(each, object, ndmin=1) for each in table.values()))
        found = pd.DataFrame(dict(zip(table, columns, strict=True)), index=None if table else [0])
    except (AttributeError, ValueError):
        raise InputError(
            'Give a DataFrame, or lists of equal length by name, as in {"age": [20, 40]}.'
        ) from None
    return found.infer_objects()
