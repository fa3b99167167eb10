"""Agents from a fit, with what they inherit from the fitted individuals and their study."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sociallearn.simulation.agents import Populations
from sociallearn.simulation.families import agents_of
from sociallearn.simulation.population import Population
from sociallearn.support.arrays import Ints
from sociallearn.support.errors import InputError, wrong_kind

if TYPE_CHECKING:
    from sociallearn.results.fit import FittedModel


def fitted_agents(fit: FittedModel, same_individuals: bool) -> Populations:
    if not hasattr(fit, "draws"):
        raise wrong_kind("agents", "a file, a fit, a model or a CCM", fit)
    bound, data = fit.bound, fit.data
    first = data.first_rows
    if data.community is not None:  # so that those who played together do so again
        order = np.argsort(data.community[first], kind="stable")
        first = first[order]
    inherited, covariates = _inherited(fit), bound.covariates
    people, levels = data.table[inherited].iloc[first], None
    if same_individuals:
        for name, level in fit.likelihood.levels.items():
            if not data.is_trait(level):
                raise InputError(
                    f"Individuals change their {name} in this fit, so only new ones can play."
                )
        levels = {name: level[first] for name, level in fit.likelihood.levels.items()}
    draws = fit.draws.whole if same_individuals else fit.draws.pooled
    population = Population(
        fit.model.specification,
        bound,
        draws,
        people=people,
        levels=levels,
        condition=_conditions(people, None if data.community is None else data.community[first]),
    )
    # These replace the design's columns of the same name. The rest are worked out for each agent.
    by_trial = {
        name: text
        for name, text in _worked_out(fit).items()
        if not covariates.lookback(name) and set(inherited).isdisjoint(covariates.ancestry([name]))
    }
    return agents_of([population], data.payoff_scale, fit.converged, by_trial, _cues(fit))


def _conditions(people: pd.DataFrame, community: Ints | None) -> Ints | None:
    """A number for each combination of the covariates that nobody who played together differs
    in."""
    if community is None or len(set(community)) == len(community):
        return None
    shared = [x for x in people if people[x].groupby(community).nunique(dropna=False).max() == 1]
    return people.groupby(shared, dropna=False).ngroup().to_numpy() if shared else None


def data_keys_of(fit: FittedModel) -> dict[str, Any]:
    """The [data] keys with which a table that the fit's agents made is read as its own was."""
    variables, columns = fit.bound.covariates.variables, _worked_out(fit)
    return {
        "payoff_scale": fit.data.payoff_scale,
        "columns": columns,
        "cues": {
            name: {"from": field, "summary": how} for name, (field, how) in _cues(fit).items()
        },
        "categorical": [name for name in [*_inherited(fit), *columns] if variables[name].levels],
    }


def _cues(fit: FittedModel) -> dict[str, tuple[str, str]]:
    """What each cue of the model is a summary of. One that is ready-made has only its own name."""
    keys, found = fit.data.description["data"], {}
    for name in fit.model.specification.model.cues:
        cue = keys["cues"][name]
        field = cue.get("from", f"the cue {name}")
        found[name] = "payoff" if field == keys.get("payoff") else field, cue.get("summary", "mean")
    return found


def _read_by(fit: FittedModel) -> list[str]:
    return [*fit.bound.factors, *fit.model.specification.model.columns]


def _inherited(fit: FittedModel) -> list[str]:
    """The covariates that agents take from a fitted individual, since they never change.

    A derived one is left to follow its sources, unless the design gives those other values.
    """
    bound, data = fit.bound, fit.data
    seating = {"session", "group", "individual"}
    seating.update(factor for each in bound.groupings.values() for factor in each.factors)
    traits = [
        name
        for name in bound.covariates.ancestry(_read_by(fit))
        if name in data.table and data.is_trait(data.table[name].factorize()[0])
    ]
    kept = [
        name
        for name in traits
        if not (sources := set(bound.covariates.variables[name].sources))
        or sources - (set(traits) - seating)
    ]
    return [name for name in bound.covariates.ancestry(_read_by(fit), kept) if name in kept]


def _worked_out(fit: FittedModel) -> dict[str, str]:
    """Expressions for the study's own names for trial, choice and payoff, and its derived
    columns."""
    description, inherited = fit.data.description, _inherited(fit)
    roles = {description["data"].get(role, role): role for role in ("trial", "choice", "payoff")}
    stated = description["definitions"] | roles
    needed = fit.bound.covariates.ancestry(_read_by(fit), inherited)
    return {
        name: stated[name]
        for name in needed
        if stated.get(name, name) != name and name not in inherited
    }
