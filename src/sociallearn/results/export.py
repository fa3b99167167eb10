"""A fit as plain tables, for those who go on in R."""

import numpy as np
import pandas as pd

from sociallearn.results.fit import FittedModel
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown

_MOST_CELLS = 500_000_000


def export_table(fit: FittedModel, what: str) -> pd.DataFrame:
    """`draws` of the population, the thinned draws of varying `effects`, `trials`, or `loglik`."""
    tables = {"draws": _draws, "effects": _effects, "trials": FittedModel.trials, "loglik": _loglik}
    if what not in tables:
        raise unknown("table", what, tables)
    return tables[what](fit)


def _draws(fit: FittedModel) -> pd.DataFrame:
    levels = fit.bound.indices("progress", "offset")
    found = fit.quantities | {fit.bound.quantities[n]: fit.draws.population[..., n] for n in levels}
    values = np.column_stack([draws.ravel() for draws in found.values()])
    names = [f"{quantity.kind}.{quantity.name}" for quantity in found]
    return _by_draw(fit, values, names)


def _effects(fit: FittedModel) -> pd.DataFrame:
    quantities = fit.bound.quantities
    names = [
        f"{quantities[sd].uncentred.name}[{label}]"
        for grouping in fit.bound.groupings.values()
        for sd in grouping.sds
        for label in grouping.labels
    ]
    whole = fit.draws.whole
    effects = [
        (each.uncentring @ fit.bound.varying_effects(whole, name)).reshape(len(whole), -1)
        for name, each in fit.bound.groupings.items()
    ]
    return _by_draw(fit, np.hstack([whole[:, :0], *effects]), names)


def _loglik(fit: FittedModel) -> pd.DataFrame:
    """A column for each choice that was fitted, named by its row in the data's file."""
    scored, whole = fit.data.scored, fit.draws.whole
    if scored.sum() * len(whole) > _MOST_CELLS:
        raise InputError(f"That would be over {_MOST_CELLS:,} numbers. Use `compare` instead.")
    values = np.array([each[scored] for each in fit.likelihood.pointwise(whole)])
    return _by_draw(fit, values, [f"loglik[{row}]" for row in fit.data.source_row[scored]])


def _by_draw(fit: FittedModel, values: Floats, names: list[str]) -> pd.DataFrame:
    """R's posterior package numbers chains, iterations and draws consecutively from 1."""
    chain, iteration = np.divmod(np.arange(len(values)), len(values) // fit.sampling.chains)
    index = pd.DataFrame(
        {".chain": chain + 1, ".iteration": iteration + 1, ".draw": np.arange(len(values)) + 1}
    )
    return pd.concat([index, pd.DataFrame(values, columns=names)], axis=1)
