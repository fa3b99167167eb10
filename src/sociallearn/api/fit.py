"""A fitted model, and what can be asked of it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sociallearn.api.ewa import EWA
from sociallearn.data.choices import Choices
from sociallearn.inference.diagnostics import Verdict, judge
from sociallearn.inference.draws import Draws
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.sampling import Sampling, sample
from sociallearn.models.specification import Setting
from sociallearn.regression.bound_model import LEVEL_TERMS, BoundModel, Quantity
from sociallearn.report.rounding import rounded
from sociallearn.results import derived, summary
from sociallearn.results.curves import individual_curves, population_curves
from sociallearn.results.trials import trials_table
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError
from sociallearn.support.progress import announcing_compilation
from sociallearn.support.settings import Interval, Settings

if TYPE_CHECKING:
    from sociallearn.report.style import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    model: EWA
    data: Choices
    draws: Draws
    sampling: Sampling
    interval: float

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
    def quantities(self) -> dict[Quantity, Floats]:
        """(chains, draws) of each row of the summary, but for the correlations with payoff."""
        found = derived.reported(
            self.model.specification, self.bound, self.data.table, self.draws.pooled
        )
        return {key: draws.reshape(self.draws.population.shape[:2]) for key, draws in found.items()}

    def summary(self) -> pd.DataFrame:
        return self._summary.copy()

    def individuals(self) -> pd.DataFrame:
        """Each individual's parameters on the natural scale, averaged over their trials."""
        return self._individuals.copy()

    def contrast(self, one: Setting, other: Setting) -> pd.DataFrame:
        """Typical values at one setting of the covariates minus those at another.

        >>> fit.contrast({"experience": 1}, {"experience": 20})
        """
        differences = derived.contrast(self.bound, self.data.table, self.draws.pooled, one, other)
        return summary.contrast_table(differences, self.interval)

    def curves(self, x: str, individuals: bool = False) -> pd.DataFrame:
        """Each parameter that depends on `x`, over its values: typical, or for each individual."""
        if individuals:
            return individual_curves(self.likelihood, x, self.draws.whole, self.interval)
        return population_curves(self.bound, self.data.table, x, self.draws.pooled, self.interval)

    def trials(self) -> pd.DataFrame:
        """For each trial: attractions, own and social probabilities, and the chance of a copy."""
        return trials_table(self.likelihood, self.draws.whole)

    def plot(self, x: str | None = None) -> Figure:
        """Each parameter's typical value and its individuals, or its curve over `x`."""
        from sociallearn.report import estimates  # Matplotlib is slow to import

        if x:
            each = (
                self.curves(x, individuals=True) if "individual" in self.bound.groupings else None
            )
            return estimates.curves_figure(self.curves(x), each, x)
        typical = self._summary[
            (self._summary.kind == "typical") & self._summary.term.isin(LEVEL_TERMS)
        ]
        keys = (
            Quantity("typical", *each) for each in zip(typical.parameter, typical.term, strict=True)
        )
        varying = [
            name for name, each in self.bound.parameters.items() if each.varies_by("individual")
        ]
        individuals = self.individuals()
        return estimates.estimates_figure(
            typical.assign(draws=[self.quantities[key].ravel() for key in keys]),
            individuals[individuals.parameter.isin(varying)],
        )

    def save(self, folder: str | Path, overwrite: bool = False) -> None:
        from sociallearn.api.folder import save

        save(self, folder, overwrite)

    def __getstate__(self) -> dict[str, Any]:
        """Compiled code cannot be pickled, and is found again when it is needed."""
        return {name: value for name, value in vars(self).items() if name != "likelihood"}

    def __repr__(self) -> str:
        return f"{self.verdict}\n\n{self._headline.to_string(index=False)}"

    def _repr_html_(self) -> str:
        verdict = pd.DataFrame({"verdict": self.verdict.lines})
        tables = (each.to_html(index=False) for each in (verdict, self._headline))
        return "".join(tables)

    @property
    def _headline(self) -> pd.DataFrame:
        table = self._summary
        by_level = (table.kind == "typical") & ~table.term.isin(LEVEL_TERMS)
        shown = table[table.kind.isin(["typical", "contrast", "effect", "sd"]) & ~by_level]
        names = [
            "kind",
            "parameter",
            "term",
            "grouping",
            "mean",
            "low",
            "high",
            "ess_bulk",
            "r_hat",
        ]
        return rounded(shown)[names]

    @cached_property
    def _individual_values(self) -> dict[str, Floats]:
        return {
            name: derived.individual_values(self.likelihood, name, self.draws.whole)
            for name in self.bound.parameters
        }

    @cached_property
    def _individuals(self) -> pd.DataFrame:
        return summary.individuals_table(
            self.data.individuals, self._individual_values, self.interval
        )

    @cached_property
    def _summary(self) -> pd.DataFrame:
        quantities = dict(self.quantities)
        for name, submodel in self.bound.parameters.items():
            if submodel.varies_by("individual"):
                draws = derived.payoff_correlation(self.likelihood, self._individual_values[name])
                if np.isfinite(draws).all():
                    quantity = Quantity("payoff_correlation", name, "Intercept", "individual")
                    quantities[quantity] = draws.reshape(len(self.draws.population), -1)
        return summary.summary_table(quantities, self.interval)


class _Reporting(Settings):
    interval: Interval


def to_be_reported(model: EWA, data: Choices) -> list[Quantity]:
    """Asked before sampling, so that a contrast that cannot be made fails at once."""
    if not model.bound.quantities:
        raise InputError("Every parameter is fixed, so there is nothing to fit.")
    zeros = np.zeros((1, len(model.bound.quantities)))
    return list(derived.reported(model.specification, model.bound, data.table, zeros))


def fit_model(
    model: EWA, data: Choices, interval: float = 0.89, progress: bool = True, **settings: Any
) -> Fit:
    """`EWA.fit`, for a caller that will show the verdict itself."""
    model = model.on(data)
    sampling, interval = Sampling.parse(settings), _Reporting.parse({"interval": interval}).interval
    to_be_reported(model, data)
    with announcing_compilation(progress):
        likelihood = model.likelihood(data)
        fit = Fit(model, data, sample(likelihood, sampling, progress), sampling, interval)
    vars(fit)["likelihood"] = likelihood  # so that the data are not packed again
    return fit
