"""Agents with other typical values, effects or SDs, under the names that tests use."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from sociallearn.models.specification import Specification
from sociallearn.regression.bound_model import LEVEL_TERMS, Quantity
from sociallearn.regression.parameters import LINKS
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.agents_file import typical_row
from sociallearn.simulation.population import Population
from sociallearn.studies.performance import name_of
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError


def variable_values(agents: Agents) -> dict[str, Quantity]:
    """What can be varied, by a test's name for it and by an agents file's."""
    found: dict[str, Quantity] = {}
    for bound in (each.bound for each in agents.types):
        stated = [bound.quantities[n] for n in bound.indices("effect", "sd")]
        typical = [x._replace(kind="typical") for x in stated if _is_level(x)]
        fixed = (name for name, each in bound.parameters.items() if not each.predictors)
        typical += [Quantity("typical", name, "Intercept") for name in fixed]
        found |= {name_of(each): each for each in (*typical, *stated)}
        found |= {f"typical.{name_of(each)}": each for each in typical}
        found |= {f"effects.{each.name}": each for each in stated if each.kind == "effect"}
    return found


def varied(agents: Agents, values: Mapping[str, float]) -> Agents:
    """Each value holds in every type that has it, and in every draw of a posterior or prior."""
    known = variable_values(agents)
    if not (values := {name: value for name, value in values.items() if name in known}):
        return agents
    changes = {known[name]: value for name, value in values.items()}
    if len(changes) < len(values):
        raise InputError(f"vary: two of {', '.join(values)} name the same thing.")
    types = [_with_fixed(_with_drawn(each, changes), changes) for each in agents.types]
    return replace(agents, types=types)


def _is_level(quantity: Quantity) -> bool:
    return quantity.kind == "effect" and quantity.term in LEVEL_TERMS


def _with_drawn(population: Population, changes: Mapping[Quantity, float]) -> Population:
    """As in an agents file, a typical value stays where it is when an effect changes."""
    bound, draws = population.bound, population.draws.copy()
    for index, quantity in enumerate(bound.quantities):
        if quantity.kind == "sd" and changes.get(quantity, 0) < 0:
            raise InputError(f"vary: {name_of(quantity)} cannot be negative.")
        if quantity in changes:
            draws[:, index] = changes[quantity]
    for name, submodel in bound.parameters.items():
        row = typical_row(bound, name)
        for predictor in submodel.predictors:
            places = [index for _, index in predictor.effects]
            weights = np.array([column.values(row)[0] for column, _ in predictor.effects])
            for index in (n for n in places if _is_level(bound.quantities[n])):
                level = bound.quantities[index]
                wanted = population.draws[:, places] @ weights
                if (typical := level._replace(kind="typical")) in changes:
                    wanted = _linked(typical, changes[typical], submodel.link)
                if level not in changes:
                    draws[:, index] += wanted - draws[:, places] @ weights
    return replace(population, draws=draws)


def _linked(typical: Quantity, value: float, name: str) -> Floats:
    link = LINKS[name]
    if not link.lowest < value < link.highest:
        raise InputError(
            f"vary: {name_of(typical)} must lie between {link.lowest:g} and {link.highest:g}, not "
            f"at {value:g}. It can reach a bound only where the agents have it as a fixed value."
        )
    return np.asarray(link.forward(value))


def _with_fixed(population: Population, changes: Mapping[Quantity, float]) -> Population:
    submodels = population.bound.parameters
    fixed = {
        quantity.parameter: float(value)
        for quantity, value in changes.items()
        if quantity.kind == "typical" and not submodels[quantity.parameter].predictors
    }
    if not fixed:
        return population
    tables = population.specification.tables()
    formulas = tables.get("formulas", {}) | fixed
    changed = {name: replace(submodels[name], fixed=value) for name, value in fixed.items()}
    return replace(
        population,
        specification=Specification.parse(tables | {"formulas": formulas}, "vary"),
        bound=replace(population.bound, parameters={**submodels, **changed}),
    )
