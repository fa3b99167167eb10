"""Checking a learning rule's gradient against differences of its density."""

from typing import Any

import numpy as np

from sociallearn import designs
from sociallearn.api.ewa import EWA
from sociallearn.api.read import read
from sociallearn.api.simulate import simulate
from sociallearn.inference.density import Posterior
from sociallearn.support.errors import InputError

_STEP, _TOLERANCE, _POINTS = 1e-6, 1e-4, 5


def check_rule(name: str, seed: int = 1, **keywords: Any) -> float:
    """The largest relative error of the gradient, on a simulated session at several random points.

    Raises if it is too large or not finite. Other keywords are those of `EWA`.
    """
    data = read(simulate(designs.farming(), seed=seed))
    model = EWA(learning=name, **keywords).on(data)
    posterior = Posterior(model.likelihood(data))
    density, worst = posterior.log_density(), 0.0
    for point in range(_POINTS):
        position = posterior.starting_point(seed + point)
        gradient = density(position)[1]
        for index, quantity in enumerate(model.bound.quantities):
            step = _STEP * (np.arange(len(position)) == index)
            slope = (density(position + step)[0] - density(position - step)[0]) / (2 * _STEP)
            error = abs(gradient[index] - slope) / max(1.0, abs(slope))
            if not error < _TOLERANCE:
                raise InputError(
                    f"The {name} rule's gradient for {quantity.name} is {gradient[index]:.6g}, but "
                    f"its density has slope {slope:.6g}. Look for a jump, a division by 0, or the "
                    "log or root of 0, even in the unused branch of a where()."
                )
            worst = max(worst, error)
    return worst
