"""Fitting a model: what is checked before sampling, and after it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.data.doubts import raise_doubts
from sociallearn.inference.draws import Draws
from sociallearn.inference.likelihood import Likelihood
from sociallearn.inference.sampling import Sampling, sample
from sociallearn.models.specification import Specification
from sociallearn.regression.bound_model import Quantity
from sociallearn.results.applied_model import AppliedModel
from sociallearn.results.fit import FittedModel
from sociallearn.results.predictions import Predictions
from sociallearn.results.quantities import informed_contrast, reported
from sociallearn.results.validation.strangers import check_strangers
from sociallearn.support.errors import InputError
from sociallearn.support.progress import announcing_compilation
from sociallearn.support.settings import Interval, Settings


class _Reporting(Settings):
    interval: Interval


def to_be_reported(
    model: AppliedModel, data: Choices, likelihood: Likelihood | None = None
) -> list[Quantity]:
    """Asked before sampling, so that a contrast that cannot be made fails at once."""
    if not model.bound.quantities:
        raise InputError("Every parameter is fixed, so there is nothing to fit.")
    predictions = Predictions(model.bound, (likelihood or model.likelihood(data)).informed())
    zeros, contrasts = np.zeros((1, len(model.bound.quantities))), model.specification.contrasts
    for settings in contrasts.values():
        informed_contrast(predictions, zeros, *settings)
    if not (found := list(reported(predictions, contrasts, zeros))):
        raise InputError(
            "No trial depends on any parameter that is free, so there is nothing to fit."
        )
    return found


def fit_model(
    specification: Specification,
    data: Choices,
    interval: float = 0.89,
    progress: bool = True,
    simulated: bool = False,
    strangers: bool = False,
    sampler: Callable[[Likelihood, Sampling, bool], Draws] = sample,
    **settings: Any,
) -> FittedModel:
    """The caller shows the verdict. Our own simulations leave no doubt
    about what their columns mean."""
    model = AppliedModel.of(specification, data)
    if not simulated:
        raise_doubts(data, model.specification, show=progress)
    sampling, interval = Sampling.parse(settings), _Reporting.parse({"interval": interval}).interval
    with announcing_compilation(progress):
        likelihood = model.likelihood(data)
        to_be_reported(model, data, likelihood)
        fit = FittedModel(model, data, sampler(likelihood, sampling, progress), sampling, interval)
    likelihood.refuse_negative_probabilities(fit.draws.spaced(8))
    vars(fit)["likelihood"] = likelihood  # so that the data are not packed again
    if strangers:
        with announcing_compilation(progress):
            found = check_strangers(fit.social, fit.draws, sampling, interval, progress)
        vars(fit)["strangers"] = found  # a copy would forget all that has been worked out
    return fit
