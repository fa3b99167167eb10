"""Checking a rule's gradient against differences of its density."""

from typing import Any

import numpy as np

from sociallearn import designs
from sociallearn.api.ewa import EWA
from sociallearn.api.read import read
from sociallearn.api.simulate import simulate
from sociallearn.data.choices import Choices
from sociallearn.designs.schedule import SHOWABLE
from sociallearn.inference.density import Posterior
from sociallearn.models.registry import social_rules
from sociallearn.support.errors import InputError

_STEP, _TOLERANCE, _POINTS = 1e-6, 1e-4, 5


def check_rule(name: str, seed: int = 1, data: Choices | None = None, **keywords: Any) -> float:
    """Check a rule's gradient against the slope of its density, at several random points.

    Parameters
    ----------
    name : str
        A learning rule or a social rule.
    seed : int
        For the points, and for the simulated data.
    data : Choices, optional
        By default, a farming session in which others' payoffs and identities are shown. A rule
        that reads columns of its own needs data that have them.
    **keywords
        The rest of the model, as `EWA` takes it.

    Returns
    -------
    float
        The largest relative error. One that is too large, or not finite, raises InputError.

    Examples
    --------
    >>> check_rule("delta", stickiness=True) < 1e-5
    True
    """
    if data is None:
        data = read(simulate(designs.farming(shows=SHOWABLE), seed=seed))
    if name in social_rules():
        keywords["social"] = [*keywords.get("social", ()), name]
    else:
        keywords["learning"] = name
    model = EWA(**keywords).on(data)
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
                    "log or root of 0."
                )
            worst = max(worst, error)
    return worst
