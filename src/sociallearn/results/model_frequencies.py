"""How common each model is among individuals: random-effects Bayesian model selection.

Each individual follows one model, drawn with frequencies that have a flat Dirichlet prior. The
posterior is the variational one of Stephan et al. (2009). Rigoux et al. (2014) protect the
exceedance probabilities against the chance that all models are equally frequent.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, entr, expit, gammainc, gammaincinv, gammaln, logsumexp, softmax

from sociallearn.support.arrays import Floats

_MOST_ROUNDS, _TOLERANCE = 100_000, 1e-8
_QUANTILES = (np.arange(4000) + 0.5) / 4000
_IMPOSSIBLE = -1e12  # a finite stand-in for a log score of minus infinity


class Frequencies(NamedTuple):
    concentration: Floats  # of the frequencies' Dirichlet posterior
    membership: Floats  # (individuals, models): the chance that each follows each
    exceedance: Floats  # the chance that each model is the most frequent
    omnibus_risk: float  # the chance that all are equally frequent

    @property
    def mean(self) -> Floats:
        return np.asarray(self.concentration / self.concentration.sum())

    @property
    def protected_exceedance(self) -> Floats:
        return self.exceedance * (1 - self.omnibus_risk) + self.omnibus_risk / len(self.exceedance)


def model_frequencies(scores: Floats) -> Frequencies:
    """`scores` is (individuals, models) of log evidences."""
    scores = np.maximum(scores, _IMPOSSIBLE)
    scores = scores - scores.max(axis=1, keepdims=True)
    models = scores.shape[1]
    concentration = np.ones(models)
    for _ in range(_MOST_ROUNDS):
        membership = softmax(scores + digamma(concentration), axis=1)
        before, concentration = concentration, 1 + membership.sum(axis=0)
        if np.abs(concentration - before).max() < _TOLERANCE:
            break
    # The log evidence that frequencies differ, as bounded by the free energy, and that they do not.
    differ = (membership * scores + entr(membership)).sum()
    differ += _log_beta(concentration) - _log_beta(np.ones(models))
    equal = (logsumexp(scores, axis=1) - np.log(models)).sum()
    return Frequencies(concentration, membership, _exceedance(concentration), expit(equal - differ))


def _log_beta(concentration: Floats) -> float:
    return float(gammaln(concentration).sum() - gammaln(concentration.sum()))


def _exceedance(concentration: Floats) -> Floats:
    """A Dirichlet's shares are independent gamma variables over their sum, so the chance that one
    is the largest is an integral over that one alone."""
    chances = np.empty(len(concentration))
    for model, own in enumerate(concentration):
        below = gammainc(np.delete(concentration, model)[:, None], gammaincinv(own, _QUANTILES))
        chances[model] = below.prod(axis=0).mean()
    return np.asarray(chances / chances.sum())
