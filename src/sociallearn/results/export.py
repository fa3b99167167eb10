"""A fit as plain tables, for those who go on in R, and in ArviZ's layout."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sociallearn.inference.likelihood import Likelihood
from sociallearn.results.fit import FittedModel
from sociallearn.results.overview import overview
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, unknown
from sociallearn.support.memory import available_memory

if TYPE_CHECKING:
    import xarray as xr

_BYTES_PER_CELL = 24  # with the copies that tabulating and writing make


def export_table(fit: FittedModel, what: str) -> pd.DataFrame:
    tables: dict[str, Callable[[FittedModel], pd.DataFrame]] = {
        "draws": _draws,
        "effects": _effects,
        "loglik": _loglik,
        "trials": FittedModel.trials,
        "estimates": overview,
        "summary": FittedModel.summary,
        "individuals": FittedModel.individuals,
    }
    if what not in tables:
        raise unknown("table", what, tables)
    return tables[what](fit)


def arviz_tree(fit: FittedModel, log_likelihood: bool) -> xr.DataTree:
    """The log-likelihood needs varying effects, which only the thinned draws have."""
    import xarray as xr  # slow to import

    chains, length, _ = fit.draws.population.shape
    axes = {"chain": np.arange(chains), "draw": np.arange(length)}
    groups = {
        group: xr.Dataset({name: (tuple(axes), each.copy()) for name, each in found.items()}, axes)
        for group, found in (("posterior", _named(fit)), ("sample_stats", fit.draws.statistics))
    }
    if log_likelihood:
        groups = {name: each.isel(draw=fit.draws.kept) for name, each in groups.items()}
        axes |= {"draw": fit.draws.kept, "row": fit.data.source_row[fit.data.scored]}
        parts = {
            name: (tuple(axes), values.reshape(chains, len(fit.draws.kept), -1))
            for name, values in _pointwise(fit).items()
        }
        groups["log_likelihood"] = xr.Dataset(parts, axes)
    made_by = {"inference_library": "sociallearn", "inference_library_version": fit.draws.version}
    return xr.DataTree.from_dict(
        {name: each.assign_attrs(made_by) for name, each in groups.items()}
    )


def _named(fit: FittedModel) -> dict[str, Floats]:
    levels = fit.bound.indices("progress", "offset")
    found = fit.quantities | {fit.bound.quantities[n]: fit.draws.population[..., n] for n in levels}
    return {f"{quantity.kind}.{quantity.name}": draws for quantity, draws in found.items()}


def _draws(fit: FittedModel) -> pd.DataFrame:
    found = _named(fit)
    return _by_draw(fit, np.column_stack([draws.ravel() for draws in found.values()]), list(found))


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
    rows, parts = fit.data.source_row[fit.data.scored], _pointwise(fit)
    stems = {"choice": "loglik", "tick": "loglik_tick"}
    names = [f"{stems[name]}[{row}]" for name in parts for row in rows]
    return _by_draw(fit, np.hstack(list(parts.values())), names)


def _pointwise(fit: FittedModel) -> dict[str, Floats]:
    """Of each choice, and apart from that of its tick, since a rival may predict no ticks."""
    scored, whole = fit.data.scored, fit.draws.whole
    has_ticks = fit.likelihood.of_choices is not fit.likelihood
    cells = int(scored.sum()) * len(whole) * (1 + has_ticks)
    if cells > available_memory() // _BYTES_PER_CELL:
        raise InputError(f"There is no room for {cells:,} numbers. Use `compare` instead.")

    def matrix(likelihood: Likelihood) -> Floats:
        rows = (each[scored] for each in likelihood.pointwise(whole))
        return np.fromiter(rows, (float, scored.sum()), len(whole))

    choices = matrix(fit.likelihood.of_choices)
    return {"choice": choices} | ({"tick": matrix(fit.likelihood) - choices} if has_ticks else {})


def _by_draw(fit: FittedModel, values: Floats, names: list[str]) -> pd.DataFrame:
    """R's posterior package numbers chains, iterations and draws consecutively from 1."""
    chain, iteration = np.divmod(np.arange(len(values)), len(values) // fit.sampling.chains)
    index = pd.DataFrame(
        {".chain": chain + 1, ".iteration": iteration + 1, ".draw": np.arange(len(values)) + 1}
    )
    return pd.concat([index, pd.DataFrame(values, columns=names, copy=False)], axis=1)
