"""From an unconstrained position to the parameter vector and its log prior, and the gradient back.

Position and parameter vector have the same layout. `constrain` starts the gradient, leaves the
vector in `scratch.values`, and returns the log prior with its Jacobian, up to a constant. The
likelihood adds its gradient to `scratch.adjoint`, and `pull_back` adds what that implies for the
position.
"""

import math
from dataclasses import fields, replace
from typing import Any

import numpy as np

from sociallearn.regression.bound_model import BoundModel
from sociallearn.regression.transforms.gaussian_process import process_prior
from sociallearn.regression.transforms.tables import non_centred, tabulate
from sociallearn.regression.transforms.transform import (
    EXPONENTIAL,
    FLAT,
    STUDENT,
    Scratch,
    Transform,
)
from sociallearn.regression.transforms.varying import (
    add_to,
    constrain_correlations,
    constrain_effects,
    dot,
    pull_back_block,
    unconstrain_correlations,
)
from sociallearn.support.arrays import Bools, Floats
from sociallearn.support.jit import address_of, call_at, inlined_sums, without_allocation


def transform_of(bound: BoundModel) -> Transform:
    """With non-centred varying effects."""
    priors, centring = tabulate(bound), non_centred(bound)
    rows = np.zeros((3, len(centring.terms), priors.blocks["terms"].max(initial=0)))
    vectors = np.zeros((len(fields(Scratch)) - len(rows), bound.size))
    held = np.zeros(len(centring.terms), bool)
    transform, vector = Transform(priors, centring, Scratch(*vectors, *rows), held), vectors[0]
    processes = (address_of(process_prior, x, vector, vector, vector) for x in priors.processes)
    return replace(
        transform,
        constrain_population=address_of(_constrain_population, transform, vector, vector),
        constrain_varying=address_of(_constrain_varying, transform, vector, vector, vector, held),
        process_prior=next(processes, 0),
    )


@without_allocation
def constrain(transform: Transform, position: Floats, gradient: Floats) -> float:
    priors, scratch = transform.priors, transform.scratch
    total: float = call_at(transform.constrain_population, (transform, position, gradient))
    arguments = transform, position, gradient, position[:0], transform.held[:0]
    total += call_at(transform.constrain_varying, arguments)
    for n in range(len(position)):
        scratch.adjoint[n] = 0.0
    for process in priors.processes:
        total += call_at(
            transform.process_prior, (process, priors.distances, scratch.values, scratch.adjoint)
        )
    return total


@without_allocation
def unconstrain(transform: Transform, values: Floats, position: Floats) -> float:
    """Set `position` to what gives `values`, and fill the scratch as `constrain` would. The steps
    of monotonic terms, whose common scale `values` do not hold, stay as they are."""
    priors, scratch = transform.priors, transform.scratch
    for scalar in priors.scalars:
        position[scalar.element] = values[scalar.element]
    for n in range(len(priors.shifts) - 1, -1, -1):
        shift = priors.shifts[n]
        position[shift.element] += shift.times * position[shift.other]
    for scalar in priors.scalars:
        position[scalar.element] = (position[scalar.element] - scalar.location) / scalar.scale
    for block in priors.blocks:
        terms = transform.centring.terms
        unconstrain_correlations(block, terms, scratch.cholesky, values, position)
    unused = scratch.by_total
    total: float = call_at(transform.constrain_population, (transform, position, unused))
    arguments = transform, position, unused, values, transform.held[:0]
    total += call_at(transform.constrain_varying, arguments)
    return total


@without_allocation
def pull_back(transform: Transform, gradient: Floats) -> float:
    """Uses the scratch up. Returns 0, or NaN if any of the gradient is not finite."""
    priors, centring, scratch = transform.priors, transform.centring, transform.scratch
    adjoint = scratch.adjoint
    for term in priors.monotonic_terms:
        _pull_back_progress(term, scratch.values, adjoint, gradient)
    for n in range(len(gradient)):
        scratch.by_total[n] = 0.0
    for n in range(len(priors.blocks) - 1, -1, -1):
        pull_back_block(priors.blocks[n], transform, gradient)
    for anchor in centring.anchors:
        by_anchor = scratch.by_total[anchor.first : anchor.first + anchor.levels]
        adjoint[anchor.effect] += dot(by_anchor, centring.weights[anchor.first_weight :])
    for n in range(len(priors.shifts) - 1, -1, -1):
        shift = priors.shifts[n]
        adjoint[shift.other] -= shift.times * adjoint[shift.element]
    for scalar in priors.scalars:
        gradient[scalar.element] += adjoint[scalar.element] * scalar.scale
    return 0.0 if dot(gradient, gradient) < math.inf else math.nan


@inlined_sums
def _constrain_population(transform: Transform, position: Floats, gradient: Floats) -> float:
    """All but the varying effects. The prior of Gaussian processes' offsets is left out."""
    priors, values, total = transform.priors, transform.scratch.values, 0.0
    for scalar in priors.scalars:
        total += _constrain_scalar(scalar, position, values, gradient)
    for shift in priors.shifts:
        values[shift.element] -= shift.times * values[shift.other]
    for term in priors.monotonic_terms:
        total += _constrain_progress(term, position, values, gradient)
    for block in priors.blocks:
        total += constrain_correlations(
            block, transform.centring.terms, transform.scratch, position, gradient
        )
    return total


@inlined_sums
def _constrain_varying(
    transform: Transform, position: Floats, gradient: Floats, given: Floats, is_z: Bools
) -> float:
    """The varying effects, under the population that is in the scratch."""
    centring, scratch, total = transform.centring, transform.scratch, 0.0
    for n in range(len(position)):
        scratch.total[n], scratch.level_prior[n] = 0.0, 0.0
    for anchor in centring.anchors:
        anchors = scratch.total[anchor.first : anchor.first + anchor.levels]
        add_to(anchors, scratch.values[anchor.effect], centring.weights[anchor.first_weight :])
    for block in transform.priors.blocks:
        total += constrain_effects(block, transform, position, gradient, given, is_z)
    return total


@inlined_sums
def _constrain_scalar(scalar: Any, position: Floats, values: Floats, gradient: Floats) -> float:
    element, df = scalar.element, scalar.df
    free = position[element]
    values[element] = scalar.location + scalar.scale * free
    if scalar.form == FLAT:
        gradient[element] = 0.0
        return 0.0
    if scalar.form == EXPONENTIAL:
        gradient[element] = -math.copysign(1.0, free)
        return float(-abs(free))
    if scalar.form == STUDENT:
        gradient[element] = -(df + 1) * free / (df + free * free)
        return float(-0.5 * (df + 1) * math.log1p(free * free / df))
    gradient[element] = -free
    return float(-0.5 * free * free)


@inlined_sums
def _constrain_progress(term: Any, position: Floats, values: Floats, gradient: Floats) -> float:
    """Dirichlet steps as normalised gamma variables, whose priors are independent."""
    total, reached = 0.0, 0.0
    for index in range(term.first, term.first + term.steps):
        step = math.exp(position[index])
        total += term.concentration * position[index] - step
        gradient[index] = term.concentration - step
        reached += step
        values[index] = reached
    for index in range(term.first, term.first + term.steps):
        values[index] /= reached
    return total


@inlined_sums
def _pull_back_progress(term: Any, values: Floats, adjoint: Floats, gradient: Floats) -> None:
    first, end = term.first, term.first + term.steps
    average, later = 0.0, 0.0
    for index in range(first, end):
        average += adjoint[index] * values[index]
    for index in range(end - 1, first - 1, -1):
        later += adjoint[index]
        step = values[index] - (values[index - 1] if index > first else 0.0)
        gradient[index] += step * (later - average)
