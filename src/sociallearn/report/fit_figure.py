"""The figure that a fit draws of itself."""

import pandas as pd

from sociallearn.report import estimates
from sociallearn.report.style import Figure
from sociallearn.results import summary
from sociallearn.results.fit import FittedModel


def fit_figure(fit: FittedModel, x: str | None = None) -> Figure:
    """Each parameter's typical value and its individuals, or its curve over `x`."""
    varying = list(filter(fit.bound.varies_by_individual, fit.bound.parameters))
    if x:
        curves = fit.curves(x)
        if not pd.api.types.is_numeric_dtype(curves.x):
            return estimates.levels_figure(curves, x)
        return estimates.curves_figure(curves, fit.curves(x, True) if varying else None, x)
    typical = {each: fit.quantities[each] for each in fit.typical}
    table = summary.summary_table(typical, fit.interval)
    individuals = fit.individuals()
    return estimates.estimates_figure(
        table.assign(draws=[each.ravel() for each in typical.values()]),
        individuals[individuals.parameter.isin(varying)],
    )
