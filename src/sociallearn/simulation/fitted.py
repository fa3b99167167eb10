"""Agents from a fit, with what they inherit from the fitted individuals and their study."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sociallearn.data.choices import Choices
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.families import agents_of
from sociallearn.simulation.population import Population
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError, wrong_kind

if TYPE_CHECKING:
    from sociallearn.results.applied_model import AppliedModel
    from sociallearn.results.fit import FittedModel


def fitted_agents(fit: FittedModel, same_individuals: bool) -> Agents:
    if not hasattr(fit, "draws"):
        raise wrong_kind("agents", "a file, a fit, a model or a CCM", fit)
    levels = fit.likelihood.levels if same_individuals else None
    draws = fit.draws.whole if same_individuals else fit.draws.pooled
    return replace(agents_from(fit.model, fit.data, draws, levels), converged=fit.converged)


def agents_from(
    model: AppliedModel, data: Choices, draws: Floats, levels: Mapping[str, Ints] | None = None
) -> Agents:
    """Given each row's `levels`, they are the individuals of the data, and not new ones."""
    first, inherited, covariates = data.first_rows, _inherited(model, data), model.bound.covariates
    if data.community is not None:  # so that those who played together do so again
        first = first[np.argsort(data.community[first], kind="stable")]
    for name, level in (levels or {}).items():
        if not data.is_trait(level):
            raise InputError(
                f"Individuals change their {name} in this fit, so only new ones can play."
            )
    people = data.table[inherited].iloc[first]
    population = Population(
        model.specification,
        model.bound,
        draws,
        people=people,
        levels=None if levels is None else {name: each[first] for name, each in levels.items()},
        condition=_conditions(people, None if data.community is None else data.community[first]),
    )
    # These replace the design's columns of the same name. The rest are worked out for each agent.
    by_trial = {
        name: text
        for name, text in _worked_out(model, data).items()
        if not covariates.lookback(name) and set(inherited).isdisjoint(covariates.ancestry([name]))
    }
    cues = _cues(model, data)
    return agents_of([population], payoff_scale=data.payoff_scale, covariates=by_trial, cues=cues)


def _conditions(people: pd.DataFrame, community: Ints | None) -> Ints | None:
    """A number for each combination of the covariates that nobody who played together differs
    in."""
    if community is None or len(set(community)) == len(community):
        return None
    shared = [x for x in people if people[x].groupby(community).nunique(dropna=False).max() == 1]
    return people.groupby(shared, dropna=False).ngroup().to_numpy() if shared else None


def data_keys_of(fit: FittedModel) -> dict[str, Any]:
    """The [data] keys with which a table that the fit's agents made is read as its own was."""
    model, data = fit.model, fit.data
    variables, columns = model.bound.covariates.variables, _worked_out(model, data)
    return {
        "payoff_scale": data.payoff_scale,
        "columns": columns,
        "cues": {
            name: {"from": field, "summary": how}
            for name, (field, how) in _cues(model, data).items()
        },
        "categorical": [
            name for name in [*_inherited(model, data), *columns] if variables[name].levels
        ],
    }


def _cues(model: AppliedModel, data: Choices) -> dict[str, tuple[str, str]]:
    """What each cue of the model is a summary of. One that is ready-made has only its own name."""
    keys, found = data.data_keys, {}
    for name in model.specification.model.cues:
        cue = keys["cues"][name]
        field = cue.get("from", f"the cue {name}")
        found[name] = "payoff" if field == keys.get("payoff") else field, cue.get("summary", "mean")
    return found


def _read_by(model: AppliedModel) -> list[str]:
    return [*model.bound.factors, *model.specification.model.columns]


def _inherited(model: AppliedModel, data: Choices) -> list[str]:
    """The covariates that agents take from a fitted individual, since they never change.

    A derived one is left to follow its sources, unless the design gives those other values.
    """
    bound = model.bound
    seating = {"session", "group", "individual"}
    seating.update(factor for each in bound.groupings.values() for factor in each.factors)
    traits = [
        name
        for name in bound.covariates.ancestry(_read_by(model))
        if name in data.table and data.is_trait(data.table[name].factorize()[0])
    ]
    kept = [
        name
        for name in traits
        if not (sources := set(bound.covariates.variables[name].sources))
        or sources - (set(traits) - seating)
    ]
    return [name for name in bound.covariates.ancestry(_read_by(model), kept) if name in kept]


def _worked_out(model: AppliedModel, data: Choices) -> dict[str, str]:
    """Expressions for the study's own names for trial, choice and payoff, and its derived
    columns."""
    description, inherited = data.description, _inherited(model, data)
    roles = {description["data"].get(role, role): role for role in ("trial", "choice", "payoff")}
    stated = description["definitions"] | roles
    needed = model.bound.covariates.ancestry(_read_by(model), inherited)
    return {
        name: stated[name]
        for name in needed
        if stated.get(name, name) != name and name not in inherited
    }
