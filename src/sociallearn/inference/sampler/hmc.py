"""Hamiltonian Monte Carlo on the whole position, with a trajectory of random length (Neal 2011)."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from sociallearn.inference.density import Density
from sociallearn.inference.sampler.state import State
from sociallearn.regression.bound_model import BoundModel
from sociallearn.regression.transforms.varying import dot, drop_signs
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import call_at, inlined_sums, routine
from sociallearn.support.structs import Struct

# Under ArviZ's names.
STATISTICS = np.dtype(
    [("n_steps", np.int64), ("diverging", np.bool_)]
    + [(name, np.float64) for name in ("acceptance_rate", "energy", "lp", "step_size")],
    align=True,
)
_DIVERGENT = 1000  # an error in the energy, as in Stan and nutpie
_REGULARISATION = 0.05
_REACH, _SHORTEST, _LONGEST = 1.2, 2.2, 8.0  # for the duration


class Hamiltonian(Struct):
    """A position moves by `scale` times its momentum, and the `dense` coordinates, whose scale is
    0, by `factor` times theirs: a square root of the inverse mass matrix."""

    scale: Floats
    dense: Ints
    factor: Floats
    duration: float  # of the average trajectory


def initial(bound: BoundModel, gradients: Floats, scales: Floats) -> Hamiltonian:
    """From the gradients at the starting points, which are steeper the narrower the posterior."""
    # Not SDs and correlations: dropping their signs leaves only a diagonal metric as it was.
    dense = np.array(bound.indices("effect", "gp", "offset", "progress"), np.int64)
    scale = scales * (1 + ((scales * gradients) ** 2).mean(axis=0)) ** -0.25
    factor, scale[dense] = np.diag(scale[dense]), 0
    return Hamiltonian(scale, dense, factor, _SHORTEST)


def learn(before: Hamiltonian, positions: Floats, gradients: Floats) -> Hamiltonian:
    """From (chains, draws, size) of each.

    The inverse mass is the geometric mean of the positions' covariance and the inverse of the
    gradients', as in nutpie. For a normal posterior that is exact from very few draws.
    """
    x, g, dense = _deviations(positions), _deviations(gradients), before.dense
    with np.errstate(all="ignore"):
        scale = (_mean_square(x) / _mean_square(g)) ** 0.25
    learnt = (scale > 1e-4 * before.scale) & (scale < np.inf)  # not where the chains stood still
    scale, factor = np.where(learnt, scale, before.scale), before.factor
    if learnt[dense].all():
        factor = scale[dense, None] * _geometric_mean(
            x[:, dense] / scale[dense], g[:, dense] * scale[dense]
        )
    scale[dense] = 0
    return replace(before, scale=scale, factor=factor)


def duration(information_ratio: float) -> float:
    """For the slowest coordinate that depends on the trajectories."""
    return float(np.clip(_REACH * information_ratio**0.5, _SHORTEST, _LONGEST))


def information_ratios(
    settings: Hamiltonian, positions: Floats, gradients: Floats, quantities: int
) -> Floats:
    """For each of the population's coordinates, its variance times its gradient's: 1 if it is
    normal and independent of the rest, and more as they hold it back. A trajectory needs about the
    root of this time to cross its posterior."""
    x = positions[..., :quantities].reshape(-1, quantities)
    x, g, dense = x - x.mean(axis=0), _deviations(gradients[..., :quantities]), settings.dense
    x[:, dense] = np.linalg.solve(settings.factor, x[:, dense].T).T
    g[:, dense] = g[:, dense] @ settings.factor
    ratios: Floats = _mean_square(x) * _mean_square(g)
    return ratios


def _deviations(draws: Floats) -> Floats:
    """From each chain's own mean, with the chains joined."""
    deviations: Floats = draws - draws.mean(axis=1, keepdims=True)
    return deviations.reshape(-1, draws.shape[2])


def _mean_square(draws: Floats) -> Any:
    return np.einsum("dn,dn->n", draws, draws) / len(draws)


def _geometric_mean(x: Floats, g: Floats) -> Floats:
    """Its square root. Directions that the draws have hardly explored stay as they are scaled."""
    ridge = _REGULARISATION * (x.shape[1] / len(x)) ** 2 + 1e-9
    xx, gg = (each.T @ each / len(x) + np.diag(ridge * _mean_square(each)) for each in (x, g))
    root = _power(gg, 0.5)
    # Rounded, so that the draws do not depend on how many threads the linear algebra used.
    return np.round(_power(gg, -0.5) @ _power(root @ xx @ root, 0.25), 5)


def _power(matrix: Floats, exponent: float) -> Floats:
    roots, vectors = np.linalg.eigh(matrix)
    result: Floats = (
        vectors * np.maximum(roots, 1e-14 * roots.max(initial=0)) ** exponent
    ) @ vectors.T
    return result


@routine
def step(
    density: Density,
    steering: Density,
    settings: Hamiltonian,
    step_size: float,
    most_steps: int,
    state: State,
    rng: np.random.Generator,
    statistics: Any,
) -> float:
    """Returns the probability of acceptance.

    The trajectory follows the gradient of `steering`, which may be a cheaper stand-in for `density`
    with the same scratch. Any such trajectory is reversible, so a poor stand-in costs only time.
    """
    size = len(state.position)
    position, momentum, gradient = np.empty(size), np.empty(size), np.empty(size)
    for n in range(size):
        position[n], momentum[n] = state.position[n], rng.standard_normal()
    call_at(density.unconstrain, (density.transform, state.values, position))
    log_density = statistics.lp = call_at(density.log_density, (density, position, gradient))
    before = statistics.energy = dot(momentum, momentum) / 2 - log_density
    stands_in, offset = steering.fast_kernel != density.fast_kernel, 0.0
    if stands_in:
        offset = log_density - call_at(steering.log_density, (steering, position, gradient))
    # Varying both keeps a chain from resonating, and lets it out of places that need short steps.
    steps = settings.duration / step_size * (0.5 + rng.random())
    statistics.step_size = step_size = step_size * (0.75 + 0.5 * rng.random())
    steps, taken, error = min(steps, most_steps), 0, 0.0
    while taken < steps and error < _DIVERGENT:
        _kick(settings, step_size / 2, gradient, momentum)
        _drift(settings, step_size, momentum, position)
        log_density = offset + call_at(steering.log_density, (steering, position, gradient))
        _kick(settings, step_size / 2, gradient, momentum)
        taken, rest = taken + 1, dot(momentum, momentum) / 2 - before
        if stands_in and not (taken < steps and rest - log_density < _DIVERGENT):
            log_density = call_at(density.log_density, (density, position, np.empty(size)))
        error = rest - log_density
    statistics.n_steps, statistics.diverging = taken, not error < _DIVERGENT
    acceptance = statistics.acceptance_rate = (
        math.exp(-max(error, 0.0)) if error < math.inf else 0.0
    )
    if rng.random() < acceptance:
        statistics.lp, statistics.energy = log_density, before + error
        for n in range(size):
            state.position[n], state.values[n] = position[n], density.transform.scratch.values[n]
        drop_signs(density.transform.priors.blocks, state.values)
    return acceptance


@inlined_sums
def _kick(settings: Hamiltonian, time: float, gradient: Floats, momentum: Floats) -> None:
    dense = settings.dense
    for n in range(len(momentum)):
        momentum[n] += time * settings.scale[n] * gradient[n]
    for row in range(len(dense)):
        push = time * gradient[dense[row]]
        for column in range(len(dense)):
            momentum[dense[column]] += push * settings.factor[row, column]


@inlined_sums
def _drift(settings: Hamiltonian, time: float, momentum: Floats, position: Floats) -> None:
    dense = settings.dense
    for n in range(len(momentum)):
        position[n] += time * settings.scale[n] * momentum[n]
    for row in range(len(dense)):
        velocity = 0.0
        for column in range(len(dense)):
            velocity += settings.factor[row, column] * momentum[dense[column]]
        position[dense[row]] += time * velocity
