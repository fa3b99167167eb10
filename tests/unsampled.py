"""A fit with draws of one's own choosing."""

import numpy as np

import sociallearn as sl
from sociallearn.inference.draws import Draws
from sociallearn.inference.sampling import Sampling


def fit_at(model, data, whole):
    """`model` is on `data`, and `whole` has a row for each draw of one chain."""
    count, length = len(model.bound.quantities), len(whole)
    statistics = {"diverging": np.zeros((1, length), bool)}
    draws = Draws(
        whole[None, :, :count], statistics, np.arange(length), whole[None, :, count:], "fixed"
    )
    return sl.Fit(model, data, draws, Sampling(chains=1), 0.89)


def fit_with(data, effects, **model):
    """With these population effects by name, and everything else at 0."""
    model = sl.EWA(**model).on(data)
    names = [each.name for each in model.bound.quantities]
    whole = np.zeros((8, model.bound.size))
    whole[:, [names.index(name) for name in effects]] = list(effects.values())
    return fit_at(model, data, whole)
