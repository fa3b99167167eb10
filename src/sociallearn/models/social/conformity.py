"""Copying by how many chose each option, and by cues that belong to the options."""

from collections.abc import Sequence

import numpy as np

from sociallearn.compiler.graph import LOG_ZERO, where
from sociallearn.models.learning.rule import Numbers
from sociallearn.models.social.weights import OptionWeights
from sociallearn.regression.parameters import Parameter

CONFORMITY = Parameter("conformity", ("log", "identity"))


def cue_bias(cue: str) -> Parameter:
    return Parameter(f"{cue}_bias", unit=f"cue {cue}", power=-1)


def equation(by_count: bool, offset: float, cues: Sequence[str]) -> str:
    count = f"(n[k] + {offset:g})" if offset else "n[k]"
    factors = [f"{count}^conformity"] * by_count + [f"exp({cue}_bias·{cue}[k])" for cue in cues]
    return f"frequency[k] ∝ {' · '.join(factors)}"


def biases(by_count: bool, cues: Sequence[str]) -> list[Parameter]:
    """What multiplies the log count and each cue in an option's logit."""
    return [CONFORMITY] * by_count + [cue_bias(cue) for cue in cues]


def frequency(biases: Numbers, features: Numbers, by_count: bool) -> OptionWeights:
    """`features` has a row for each bias. A count of 0 has the log LOG_ZERO."""
    logits = biases @ features
    taken = np.array([count > LOG_ZERO for count in features[0]]) if by_count else True
    return OptionWeights(where(taken, logits, LOG_ZERO))
