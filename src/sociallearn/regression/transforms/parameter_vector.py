"""From an unconstrained position to the unknowns and their log prior, and the gradient back.

Position and unknowns have the same layout. `constrain` starts the gradient, and returns the log
prior with its Jacobian (up to a constant), the unknowns, their adjoint, and notes for the way back.
The adjoint gathers the gradient with respect to the unknowns; `pull_back` adds what it implies for
the position, and uses it up.
"""

import math
from typing import NamedTuple

import numpy as np

from sociallearn.regression.bound_model import BoundModel
from sociallearn.regression.transforms.gaussian_process import process_prior
from sociallearn.regression.transforms.varying import (
    ANCHOR,
    NOTES,
    Guide,
    add_to,
    constrain_block,
    dot,
    drop_signs,
    pull_back_block,
)
from sociallearn.support.arrays import Floats
from sociallearn.support.jit import compiled

_NORMAL, _STUDENT, _EXPONENTIAL, _FLAT = range(4)
_FORMS = {"normal": _NORMAL, "student": _STUDENT, "exponential": _EXPONENTIAL}


class Priors(NamedTuple):
    """Each field is a table with a row for each thing of its kind."""

    scalars: Floats  # index, form, location, scale, degrees of freedom
    shifts: Floats  # in order: an unknown, the unknown taken off it, and how many times
    blocks: Floats  # first SD, terms, first correlation, first effect, levels, LKJ eta, df or 0
    monotonic_terms: Floats  # first, steps, concentration
    processes: Floats  # first offset, levels, first setting, first distance
    distances: Floats  # squared, between the levels of each process in turn
    guide: Guide


def tabulate(bound: BoundModel, guide: Guide) -> Priors:
    def table(rows: list, width: int) -> Floats:  # type: ignore[type-arg]
        return np.array(rows, float).reshape(-1, width)

    scalars = [
        (index, _FORMS[prior.standard[0]], prior.location, prior.scale, prior.standard[1])
        for index, prior in bound.priors.items()
    ]
    # An offset's prior is its process's, and it is shifted before the intercept is.
    offsets = [
        (each.levels.first + n, each)
        for each in bound.processes
        for n in range(len(each.levels.values))
    ]
    scalars += [(index, _FLAT, each.origin, each.scale, 0) for index, each in offsets]
    shifts = [(index, each.intercept, 1) for index, each in offsets if each.intercept is not None]
    blocks = [
        (
            grouping.sds[block.terms[0]],
            len(block.terms),
            block.first_correlation,
            bound.varying_slices[name].start + block.terms[0] * len(grouping.labels),
            len(grouping.labels),
            block.correlation.arguments.get("eta", 1.0),
            grouping.distribution.arguments.get("df", 0.0),
        )
        for name, grouping in bound.groupings.items()
        for block in grouping.blocks
    ]
    monotonic_terms = [
        (each.levels.first, len(each.levels.values) - 1, each.prior.arguments["concentration"])
        for each in bound.monotonic_terms
    ]
    squares = [
        np.subtract.outer(each.levels.values, each.levels.values).ravel() ** 2
        for each in bound.processes
    ]
    processes = [
        (each.levels.first, len(each.levels.values), each.settings, sum(map(len, squares[:place])))
        for place, each in enumerate(bound.processes)
    ]
    return Priors(
        table(scalars, 5),
        table(shifts + bound.centring, 3),
        table(blocks, 7),
        table(monotonic_terms, 3),
        table(processes, 4),
        np.concatenate([[], *squares]),
        guide,
    )


@compiled
def constrain(
    priors: Priors, position: Floats, gradient: Floats
) -> tuple[float, Floats, Floats, Floats]:
    values, adjoint = np.empty(len(position)), np.zeros(len(position))
    notes, total = np.empty((NOTES, len(position))), 0.0
    for row in priors.scalars:
        total += _constrain_scalar(row, position, values, gradient)
    for row in priors.shifts:
        values[int(row[0])] -= row[2] * values[int(row[1])]
    notes[ANCHOR].fill(0.0)
    for first, levels, effect, weight in priors.guide.anchors:
        add_to(notes[ANCHOR, first:][:levels], values[effect], priors.guide.weights[weight:])
    for row in priors.blocks:
        total += constrain_block(row, priors.guide, position, values, gradient, notes)
    for row in priors.monotonic_terms:
        total += _constrain_progress(row, position, values, gradient)
    for row in priors.processes:
        total += process_prior(row, priors.distances, values, adjoint)
    return total, values, adjoint, notes


@compiled
def unknowns(priors: Priors, position: Floats) -> Floats:
    values = constrain(priors, position, np.empty(len(position)))[1]
    for row in priors.blocks:
        drop_signs(row, values)
    return values


@compiled
def pull_back(
    priors: Priors,
    position: Floats,
    values: Floats,
    adjoint: Floats,
    notes: Floats,
    gradient: Floats,
) -> None:
    for row in priors.monotonic_terms:
        _pull_back_progress(row, values, adjoint, gradient)
    for row in priors.blocks:
        pull_back_block(row, priors.guide, position, values, adjoint, gradient, notes)
    for first, levels, effect, weight in priors.guide.anchors:
        adjoint[effect] += dot(notes[ANCHOR, first:][:levels], priors.guide.weights[weight:])
    for row in priors.shifts[::-1]:
        adjoint[int(row[1])] -= row[2] * adjoint[int(row[0])]
    for row in priors.scalars:
        index = int(row[0])
        gradient[index] += adjoint[index] * row[3]


@compiled
def _constrain_scalar(row: Floats, position: Floats, values: Floats, gradient: Floats) -> float:
    index, form, df = int(row[0]), row[1], row[4]
    free = position[index]
    values[index] = row[2] + row[3] * free
    if form == _FLAT:
        gradient[index] = 0.0
        return 0.0
    if form == _EXPONENTIAL:
        gradient[index] = -math.copysign(1.0, free)
        return float(-abs(free))
    if form == _STUDENT:
        gradient[index] = -(df + 1) * free / (df + free * free)
        return float(-0.5 * (df + 1) * math.log1p(free * free / df))
    gradient[index] = -free
    return float(-0.5 * free * free)


@compiled
def _constrain_progress(row: Floats, position: Floats, values: Floats, gradient: Floats) -> float:
    """Dirichlet steps as normalised gamma variables, whose priors are independent."""
    first, end, concentration = int(row[0]), int(row[0] + row[1]), row[2]
    total, reached = 0.0, 0.0
    for index in range(first, end):
        step = math.exp(position[index])
        total += concentration * position[index] - step
        gradient[index] = concentration - step
        reached += step
        values[index] = reached
    for index in range(first, end):
        values[index] /= reached
    return total


@compiled
def _pull_back_progress(row: Floats, values: Floats, adjoint: Floats, gradient: Floats) -> None:
    first, end = int(row[0]), int(row[0] + row[1])
    average, later = 0.0, 0.0
    for index in range(first, end):
        average += adjoint[index] * values[index]
    for index in range(end - 1, first - 1, -1):
        later += adjoint[index]
        step = values[index] - (values[index - 1] if index > first else 0.0)
        gradient[index] += step * (later - average)
