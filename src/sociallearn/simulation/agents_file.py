"""The agents file: a population, or a mixture of types, stated value by value."""

from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from sociallearn.models.binding import bind_to_design
from sociallearn.models.specification import FAMILIES, Specification, flatten
from sociallearn.regression.bound_model import LEVEL_TERMS, BoundModel, Quantity
from sociallearn.regression.parameters import LINKS
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.families import agents_of
from sociallearn.simulation.population import Population
from sociallearn.simulation.preview import Preview
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, blaming, unknown
from sociallearn.support.settings import Settings

_Values = Annotated[dict[str, float], BeforeValidator(flatten), Field(default_factory=dict)]
_NotNegative = Annotated[float, Field(ge=0)]


class _Tables(Settings):
    formulas: dict[str, Any] = Field(default_factory=dict)
    links: dict[str, Any] = Field(default_factory=dict)
    typical: _Values
    effects: _Values
    sd: Annotated[dict[str, _NotNegative], BeforeValidator(flatten)] = Field(default_factory=dict)
    steps: dict[str, list[_NotNegative]] = Field(default_factory=dict)


class _Type(_Tables):
    name: str = ""
    share: float | None = Field(None, gt=0, le=1)


class _AgentsFile(_Tables):
    model: dict[str, Any] = Field(default_factory=dict)
    ccm: dict[str, Any] = Field(default_factory=dict)
    types: list[_Type] = Field(default_factory=list)


def stated_agents(tables: Mapping[str, Any], task: Preview, where: str) -> Agents:
    file = _AgentsFile.parse(tables, where)
    types = file.types or [_Type.parse({"share": 1})]
    shares = [each.share or 1 / len(types) for each in types]
    if not np.isclose(total := sum(shares), 1, atol=0.011):
        raise InputError(f"{where}: the shares of the types add up to {total:g}, not 1.")
    populations = []
    for place, own in enumerate(types, start=1):
        name = own.name or str(place)
        with blaming(f"{where}: type {name}" if file.types else where):
            stated = {
                **({name: tables[name] for name in FAMILIES if name in tables} or {"model": {}}),
                "formulas": file.formulas | own.formulas,
                "links": file.links | own.links,
            }
            specification = Specification.parse(stated).meeting(task.options, sees_others=True)
            bound = bind_to_design(specification, *task.trials, None)
            values = _values(bound, _merged(file, own))
        populations.append(
            Population(specification, bound, values[None], name, shares[place - 1] / total)
        )
    return agents_of(populations, payoff_scale=task.payoff_scale)


def _merged(shared: _Tables, own: _Tables) -> _Tables:
    """A type inherits the shared values of every parameter that keeps the shared formula."""

    def inherited(table: Mapping[str, Any]) -> dict[str, Any]:
        return {
            key: value
            for key, value in table.items()
            if not set(key.split(".")) & set(own.formulas)
        }

    names = ("typical", "effects", "sd", "steps")
    return _Tables(
        **{name: inherited(getattr(shared, name)) | getattr(own, name) for name in names}
    )


def _values(bound: BoundModel, tables: _Tables) -> Floats:
    values = np.zeros(len(bound.quantities))
    effects = _place(bound, tables.effects, "effects", "effect", "offset")
    typical = _place(bound, tables.typical, "typical", "effect")
    for index, value in (effects | _place(bound, tables.sd, "sd", "sd")).items():
        values[index] = value
    for index in bound.indices("effect"):
        quantity = bound.quantities[index]
        is_level = quantity.term in LEVEL_TERMS
        if index in typical and (index in effects or not is_level):
            raise InputError(f"typical: {quantity.name} belongs in [effects] alone.")
        if index not in typical and index not in effects:
            raise InputError(
                f"{'typical' if is_level else 'effects'}: {_keys(quantity)[-1]} is missing."
            )
    for name, submodel in bound.parameters.items():
        link, row = LINKS[submodel.link], typical_row(bound, name)
        for predictor in submodel.predictors:
            offset = sum(column.values(row)[0] * values[n] for column, n in predictor.effects)
            for index in (index for _, index in predictor.effects if index in typical):
                if not link.lowest < typical[index] < link.highest:
                    raise InputError(
                        f"typical: {name} must lie between {link.lowest:g} and {link.highest:g}. "
                        "To put it on a bound, fix it in [formulas]."
                    )
                values[index] = link.forward(typical[index]) - offset
    _fill_progress(bound, tables.steps, values)
    return values


def typical_row(bound: BoundModel, parameter: str) -> pd.DataFrame:
    """Where a typical value is stated: at each category's first level and each number's mean."""
    covariates, read = bound.covariates, bound.parameters[parameter].covariates
    first_levels = {
        each: levels[0]
        for each in covariates.free(read, ())
        if (levels := covariates.variables[each].levels)
    }
    return covariates.at(pd.DataFrame(first_levels, index=[0]), read)


def _fill_progress(bound: BoundModel, stated: Mapping[str, list[float]], values: Floats) -> None:
    moving = {
        name: each.monotonic.levels for name, each in bound.parameters.items() if each.monotonic
    }
    for name in set(stated) - set(moving):
        raise unknown("monotonic parameter", name, moving, "steps")
    for name, levels in moving.items():
        count = len(levels.values) - 1
        steps = np.array(stated.get(name, [1.0] * count))
        if len(steps) != count or not steps.any():
            raise InputError(f"steps: {name} needs {count} numbers, not all 0.")
        values[levels.first :][:count] = steps.cumsum() / steps.sum()


def _place(
    bound: BoundModel, table: Mapping[str, float], where: str, *kinds: str
) -> dict[int, float]:
    known = {
        key: index for index in bound.indices(*kinds) for key in _keys(bound.quantities[index])
    }
    for key in sorted(set(table) - set(known)):
        raise unknown("name", key, known, where)
    return {known[key]: value for key, value in table.items()}


def _keys(quantity: Quantity) -> list[str]:
    """Its full name, then the short ones: "individual." and ".Intercept" may be left out."""
    names = [quantity.name, quantity.name.removeprefix("individual.")]
    return names + [name.removesuffix(".Intercept") for name in names]
