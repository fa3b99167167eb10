"""Where chains start."""

import numpy as np
from scipy.optimize import Bounds, minimize

from sociallearn.inference.density import Posterior
from sociallearn.inference.likelihood import Likelihood
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError

_TRIES = 20
_CLIMBING_STEPS, _FURTHEST = 15, 2.5  # gradients, and moderate scales


def moderate_scales(likelihood: Likelihood) -> Floats:
    """For each coordinate of the position, a step of at most 1 that moves no linear predictor by
    much more than 1.

    A prior may be far wider, as Exponential(1) is for the SD of a slope on the trial. Chains that
    started so far out would meet cliffs that they could not climb down from.
    """
    bound, scales = likelihood.bound, np.ones(likelihood.bound.size)
    scales[bound.indices("correlation")] = 0.1  # the first, steep steps would fling them to ±1
    for model in bound.parameters.values():
        unit = model.unit if model.link == "identity" else 1.0
        for predictor in model.predictors:
            sds = [(each, bound.groupings[name].sds[row]) for each, name, row in predictor.varying]
            for column, index in (*predictor.effects, *sds):
                size = np.sqrt((column.values(likelihood.rows) ** 2).mean())
                scales[index] = unit / max(unit, size * bound.priors[index].scale)
    return scales


def find_start(
    posterior: Posterior, scales: Floats, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """A position at which the choices are possible, and the log density's gradient there."""
    for _ in range(_TRIES):
        position = scales * posterior.starting_point(int(rng.integers(2**63)))
        if np.isfinite(posterior.log_density()(position)[0]):
            _climb(posterior, position, scales)
            return position, posterior.log_density()(position)[1]
    raise InputError(
        "Some choices are impossible under this model, as when social_weight is fixed at 1 and "
        "someone chose an option that they had not seen. Free it, or add a lapse."
    )


def _climb(posterior: Posterior, position: Floats, scales: Floats) -> None:
    """Move the population effects towards their mode. Were they left far from it, the individuals'
    effects would make up the gap, and their SDs would take most of the warm-up to come down."""
    effects, log_density = posterior.bound.indices("effect"), posterior.log_density()

    def loss(scaled: Floats) -> tuple[float, Floats]:
        position[effects] = scaled * scales[effects]
        value, gradient = log_density(position)
        return -np.nan_to_num(value, nan=-np.inf), -gradient[effects] * scales[effects]

    if effects:
        start = position[effects] / scales[effects]
        found = minimize(
            loss,
            start,
            jac=True,
            method="L-BFGS-B",
            bounds=Bounds(start - _FURTHEST, start + _FURTHEST),
            options={"maxfun": _CLIMBING_STEPS},
        )
        position[effects] = found.x * scales[effects]
