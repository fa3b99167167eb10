"""Whether one's own group predicts one's choices better than strangers do.

A strength may come out the same with strangers although individuals do learn from each other: a
learning rate for cues says nothing of whose cues they are. How well the choices are fitted does.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from sociallearn.data.choices import Choices
from sociallearn.inference.draws import Draws
from sociallearn.inference.likelihood import Likelihood
from sociallearn.results.scores import clustered_error, clusters
from sociallearn.support.arrays import Floats

_DRAWS = 24
_SURE = 0.01  # stricter than for a strength, since this is a second chance


class Lead(NamedTuple):
    size: float  # in log-likelihood
    error: float
    clear: bool


def individual_scores(likelihood: Likelihood, draws: Draws) -> Floats:
    """Each individual's posterior mean log-likelihood. Both sides of the comparison have the same
    parameters and outcomes, so neither needs a penalty."""
    total = sum(likelihood.pointwise(draws.spaced(_DRAWS)))
    return np.bincount(likelihood.choices.individual, total) / _DRAWS


def lead(data: Choices, own: Floats, strangers: Floats) -> Lead:
    gaps, cluster = own - strangers, clusters(data)[1][data.first_rows]
    error = clustered_error(gaps, cluster)
    needed = stdtrit(len(np.unique(cluster)) - 1, 1 - _SURE)
    return Lead(float(gaps.sum()), error, bool(gaps.sum() > needed * error))
