"""The figure that a fit draws of itself."""

import numpy as np
import pandas as pd

from sociallearn.report import estimates
from sociallearn.report.style import Figure
from sociallearn.results.fit import FittedModel
from sociallearn.results.summary import describe


def fit_figure(fit: FittedModel, x: str | None = None) -> Figure:
    """Each parameter's typical value and its individuals, or its curve over `x`."""
    varying = list(filter(fit.bound.varies_by_individual, fit.bound.parameters))
    if x:
        curves = fit.curves(x)
        if not pd.api.types.is_numeric_dtype(curves.x):
            return estimates.levels_figure(curves, x)
        return estimates.curves_figure(curves, fit.curves(x, True) if varying else None, x)
    draws = np.column_stack([fit.quantities[each].ravel() for each in fit.typical])
    typical = pd.DataFrame(describe(draws, fit.interval)).assign(
        parameter=[each.parameter for each in fit.typical],
        term=[each.full_term for each in fit.typical],
        draws=list(draws.T),
    )
    individuals = fit.individuals()
    return estimates.estimates_figure(typical, individuals[individuals.parameter.isin(varying)])
