"""Where chains start."""

import numpy as np

from sociallearn.inference.density import Posterior
from sociallearn.inference.likelihood import Likelihood
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError

_TRIES = 20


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
    likelihood = posterior.likelihood
    for _ in range(_TRIES):
        position = scales * posterior.starting_point(int(rng.integers(2**63)))
        totals, slopes = likelihood.gradients(posterior.values(position)[None], likelihood.buffers)
        if np.isfinite(totals[0] + slopes.sum()):
            return position, posterior.gradient(position, slopes[0])
    raise InputError(
        "Some choices are impossible under this model, as when social_weight is fixed at 1 and "
        "someone chose an option that they had not seen. Free it, or add a lapse."
    )
