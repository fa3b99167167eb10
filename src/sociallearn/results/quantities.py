"""The quantities of a summary that follow from the population alone, draw by draw."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from sociallearn.models.specification import Setting
from sociallearn.regression.bound_model import BoundModel, Quantity
from sociallearn.regression.columns import design_matrix, share_a_level
from sociallearn.regression.covariates import label
from sociallearn.regression.parameters import LINKS
from sociallearn.results.predictions import Cells, Predictions
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError, blaming

Found = Iterator[tuple[Quantity, Floats]]
Contrasts = Mapping[str, tuple[Setting, Setting]]

_UNSET = pd.DataFrame(index=[0])


def reported(
    predictions: Predictions, contrasts: Contrasts, population: Floats
) -> dict[Quantity, Floats]:
    """Whatever no trial informs is left out, since its draws would only repeat its prior."""
    found = dict(_typical_values(predictions, population))
    for name, settings in contrasts.items():
        found |= dict(contrast(predictions, population, *settings, name=name))
    direct = as_written(predictions.bound, population)
    hidden = set(_uninformed(predictions))
    return found | {
        each: draws
        for each, draws in direct.items()
        if each.kind in ("effect", "sd", "gp", "correlation") and each not in hidden
    }


def contrast(
    predictions: Predictions, population: Floats, one: Setting, other: Setting, name: str = ""
) -> Found:
    """The typical value at `one` minus that at `other`, for each parameter that can differ."""
    for parameter, sides in contrast_cells(predictions, one, other).items():
        first, second = (
            predictions.draws(parameter, each.settings, population, {}) for each in sides
        )
        for cell, draws in zip(sides[0].names, (first - second).T, strict=True):
            if not np.isnan(draws).all():
                yield Quantity("contrast", parameter, name, cell=cell), draws


def informed_contrast(
    predictions: Predictions, population: Floats, one: Setting, other: Setting
) -> dict[Quantity, Floats]:
    if found := dict(contrast(predictions, population, one, other)):
        return found
    raise InputError(
        f"contrast: the data say nothing of the difference between {one} and {other}, since no "
        "trial at one of them depends on the parameter."
    )


def contrast_cells(
    predictions: Predictions, one: Setting, other: Setting
) -> dict[str, tuple[Cells, Cells]]:
    """A category that one side sets and the other does not is at its first level there."""
    variables, found = predictions.covariates.variables, {}
    first_levels = {
        name: levels[0]
        for name in {**one, **other}
        if name in variables and (levels := variables[name].levels)
    }
    with blaming("contrast"):
        sides = [
            predictions.checked(pd.DataFrame(first_levels | dict(each), index=[0]), strict=True)
            for each in (one, other)
        ]
    for name, submodel in predictions.bound.parameters.items():
        cells = max(
            (predictions.cells(name, each) for each in sides), key=lambda each: len(each.names)
        )
        shared = cells.settings.drop(columns=[*sides[0], *sides[1]], errors="ignore")
        first, second = (Cells(shared.join(each), cells.names) for each in sides)
        rows = [
            predictions.rows(name, each.settings)[submodel.covariates] for each in (first, second)
        ]
        if not rows[0].equals(rows[1]):
            found[name] = first, second
    if not found:
        raise InputError("The two settings of a contrast are the same for every formula.")
    return found


def as_written(bound: BoundModel, population: Floats) -> dict[Quantity, Floats]:
    """The population's quantities, with SDs and correlations where the covariates are 0, as
    lme4's."""
    values = population[:, : len(bound.quantities)].copy()
    for grouping in bound.groupings.values():
        for block in grouping.blocks:
            uncentring = grouping.uncentring[np.ix_(block.terms, block.terms)]
            if np.array_equal(uncentring, np.eye(len(uncentring))):
                continue
            places = np.array(grouping.sds)[block.terms]
            scaled = uncentring * population[:, None, places]
            covariance = scaled @ block.correlations(population) @ scaled.swapaxes(1, 2)
            sds = values[:, places] = np.sqrt(covariance.diagonal(axis1=1, axis2=2))
            rows, columns = np.tril_indices(len(places), -1)
            with np.errstate(invalid="ignore"):
                pairs = covariance[:, rows, columns] / (sds[:, rows] * sds[:, columns])
            values[:, block.first_correlation :][:, : len(rows)] = pairs
    return {each.uncentred: draws for each, draws in zip(bound.quantities, values.T, strict=True)}


def _typical_values(predictions: Predictions, population: Floats) -> Found:
    """For each cell of a parameter's categories, with varying effects at 0 and numbers at their
    mean."""
    for name, submodel in predictions.bound.parameters.items():
        cells = predictions.cells(name, _UNSET)
        rows = predictions.rows(name, cells.settings)
        known = np.flatnonzero(predictions.is_known(name, rows))
        ends = ("first", "last") if submodel.monotonic else ("Intercept",)
        for end, predictor in zip(ends, submodel.predictors, strict=False):
            weights = design_matrix([column for column, _ in predictor.effects], rows)
            linear = weights @ population[:, [index for _, index in predictor.effects]].T
            for place in known:
                quantity = Quantity("typical", name, end, cell=cells.names[place])
                yield quantity, LINKS[submodel.link].inverse(linear[place])
        for factor, values in submodel.time_covariates.items():
            cells = predictions.cells(name, pd.DataFrame({factor: values}))
            every = predictions.draws(name, cells.settings, population, {}).T
            for value, cell, draws in zip(cells.settings[factor], cells.names, every, strict=True):
                if not np.isnan(draws).all():
                    yield Quantity("typical", name, f"{factor}[{label(value)}]", cell=cell), draws


def _uninformed(predictions: Predictions) -> Iterator[Quantity]:
    bound, informed, rows = predictions.bound, predictions.informed, predictions.covariates.rows
    if informed is None:
        return
    yield from _unshared_correlations(bound)
    idle = set()
    for name, submodel in bound.parameters.items():
        for predictor in submodel.predictors:
            known = predictions.is_estimable(name, np.eye(len(predictor.effects)))
            yield from (bound.quantities[predictor.effects[n][1]] for n in np.flatnonzero(~known))
            for column, grouping, row in predictor.varying:
                if not column.values(rows)[informed[name]].any():
                    sd = bound.quantities[bound.groupings[grouping].sds[row]].uncentred
                    idle.add((name, sd.term, grouping))
    for each in (each.uncentred for each in bound.quantities):
        terms = {(*pair, each.grouping) for pair in (each[1:3], each[4:6])}
        if terms & idle or not informed[each.parameter].any():
            yield each


def _unshared_correlations(bound: BoundModel) -> Iterator[Quantity]:
    """Two conditions stay in one block if both are correlated with a term that everyone has."""
    predictors = [each for submodel in bound.parameters.values() for each in submodel.predictors]
    for name, grouping in bound.groupings.items():
        columns = {
            row: column for each in predictors for column, by, row in each.varying if by == name
        }
        rows = bound.covariates.rows
        shared = share_a_level(
            [columns[row] for row in sorted(columns)], rows, grouping.level_of(rows)
        )
        for block in grouping.blocks:
            pairs = shared[np.ix_(block.terms, block.terms)][np.tril_indices(len(block.terms), -1)]
            for place in np.flatnonzero(~pairs):
                yield bound.quantities[block.first_correlation + place].uncentred
