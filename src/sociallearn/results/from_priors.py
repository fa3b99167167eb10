"""What a model expects before it has learnt from the choices."""

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.inference.draws import Draws
from sociallearn.inference.sampling import Sampling
from sociallearn.regression.bound_model import Quantity
from sociallearn.regression.population import draw_population, draw_varying
from sociallearn.results.applied_model import AppliedModel
from sociallearn.results.fit import FittedModel
from sociallearn.results.quantities import reported
from sociallearn.support.arrays import Floats

_DRAWS = 8000


def prior_quantities(fit: FittedModel) -> dict[Quantity, Floats]:
    """Draws from the priors of what the fit reports."""
    population = draw_population(fit.bound, _DRAWS, np.random.default_rng(0))
    with np.errstate(over="ignore", invalid="ignore"):
        return reported(fit.predictions, {}, population)


def prior_fit(
    model: AppliedModel, data: Choices, draws: int, interval: float, seed: int
) -> FittedModel:
    """A fit whose draws come from the priors, so that it can be checked as any other."""
    rng = np.random.default_rng(seed)
    population = draw_population(model.bound, draws, rng)
    varying = [
        np.hstack(
            [np.empty(0)]
            + [
                draw_varying(each, row[None], np.arange(len(each.labels))[None], rng).ravel()
                for each in model.bound.groupings.values()
            ]
        )
        for row in population
    ]
    statistics = {"diverging": np.zeros((1, draws), bool)}
    effects = np.array([varying], np.float32)
    drawn = Draws(population[None], statistics, np.arange(draws), effects, "fixed")
    return FittedModel(model, data, drawn, Sampling.parse({"chains": 1, "seed": seed}), interval)
