"""Prior sensitivity by power-scaling (Kallioinen et al. 2023), which needs no further fit."""

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats
from scipy.special import softmax

from sociallearn.regression.bound_model import BoundModel
from sociallearn.results.validation.finding import Finding, Row
from sociallearn.results.validation.social_estimates import SocialEstimates
from sociallearn.support import citations
from sociallearn.support.arrays import Floats
from sociallearn.support.errors import InputError

NAME = "prior"

_NUDGE, _SENSITIVE = 1.01, 0.05  # the authors' power and threshold
_WEAKER = 0.8  # the power at which estimates are given; further off, reweighting is unreliable
_FEWEST_DRAWS = 100


def prior_sensitivity(social: SocialEstimates, population: Floats, interval: float) -> Finding:
    if len(population) < _FEWEST_DRAWS:
        raise InputError(f"It needs a fit with at least {_FEWEST_DRAWS} draws in all.")
    density = log_prior(social.model.bound, population)
    lower, upper, weaker = (
        softmax(array_stats.power_scale_lw(density, power))
        for power in (1 / _NUDGE, _NUDGE, _WEAKER)
    )
    shares = (np.arange(len(density)) + 0.5) / len(density)
    rows, sensitive = [], []
    for label, draws in social.of(population).items():
        chain = (each[None] for each in (social.on_link_scale(label, draws), lower, upper))
        size = float(array_stats.power_scale_sense(*chain, 1 / _NUDGE, _NUDGE))
        sensitive += [label] * (size >= _SENSITIVE)
        order = np.argsort(draws)
        reweighted = draws[order][np.searchsorted(np.cumsum(weaker[order]), shares)]
        verdict = f"{'sensitive' if label in sensitive else 'not sensitive'} to the priors"
        rows.append(Row.of(label, reweighted, interval, f"{verdict} ({size:.3f})"))
    lines = ["No social estimate is sensitive to the priors."]
    if sensitive:
        lines = [
            f"Sensitive to the priors: {'; '.join(sensitive)}. Either the data say little there, "
            "or they disagree with a prior. Fit again with other priors, and report both."
        ]
    method = citations.cited(
        "Sensitivity to the priors of population effects and SDs was assessed by power-scaling",
        [citations.POWER_SCALING],
    )
    return Finding(NAME, not sensitive, lines, rows, method)


def log_prior(bound: BoundModel, population: Floats) -> Floats:
    """Of the population's effects, SDs and settings of Gaussian processes, up to a constant."""
    values = population.copy()
    for effect, other, weight in bound.centring:
        values[:, effect] += weight * population[:, other]
    total = np.zeros(len(values))
    for index, prior in bound.priors.items():
        form, df = prior.standard
        standard = {"normal": stats.norm, "exponential": stats.expon}.get(form) or stats.t(df)
        total += standard.logpdf((values[:, index] - prior.location) / prior.scale)
    return total
