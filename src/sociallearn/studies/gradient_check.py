"""Checking a gradient against differences of its density."""

import numpy as np

from sociallearn.inference.density import Posterior
from sociallearn.inference.likelihood import Likelihood
from sociallearn.support.errors import InputError

_STEP, _TOLERANCE, _POINTS = 1e-6, 1e-4, 5


def gradient_error(likelihood: Likelihood, name: str, seed: int) -> float:
    """The largest relative error. One that is too large is blamed on the rule `name`."""
    posterior = Posterior(likelihood)
    density, worst = posterior.log_density(), 0.0
    for point in range(_POINTS):
        position = posterior.starting_point(seed + point)
        likelihood.refuse_negative_probabilities(posterior.values(position)[None])
        gradient = density(position)[1]
        for index, quantity in enumerate(likelihood.bound.quantities):
            step = _STEP * (np.arange(len(position)) == index)
            slope = (density(position + step)[0] - density(position - step)[0]) / (2 * _STEP)
            error = abs(gradient[index] - slope) / max(1.0, abs(slope))
            if not error < _TOLERANCE:
                raise InputError(
                    f"The {name} rule's gradient for {quantity.name} is {gradient[index]:.6g}, but "
                    f"its density has slope {slope:.6g}. Look for a jump, a division by 0, or the "
                    "log or root of 0."
                )
            worst = max(worst, error)
    return worst
