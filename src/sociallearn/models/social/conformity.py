"""Copying by how many chose each option, and by cues that belong to the options."""

from collections.abc import Mapping, Sequence

import numpy as np

from sociallearn.models.learning.rule import Numbers, Parameters
from sociallearn.models.parameters import Parameter
from sociallearn.models.social.weights import OptionWeights
from sociallearn.models.tracing.graph import where
from sociallearn.models.tracing.loops import NEVER

CONFORMITY = Parameter("conformity", ("log", "identity"))


def cue_bias(cue: str) -> Parameter:
    return Parameter(f"{cue}_bias", unit=f"cue {cue}", power=-1)


def equation(by_count: bool, offset: float, cues: Sequence[str]) -> str:
    count = f"(n[k] + {offset:g})" if offset else "n[k]"
    factors = [f"{count}^conformity"] * by_count + [f"exp({cue}_bias·{cue}[k])" for cue in cues]
    return f"frequency[k] ∝ {' · '.join(factors)}"


def frequency(
    log_counts: Numbers, cues: Mapping[str, Numbers], parameters: Parameters
) -> OptionWeights:
    """`log_counts` is NEVER for an option that nobody chose, and None for cues alone."""
    logits = sum(parameters[cue_bias(name).name] * cue for name, cue in cues.items())
    if log_counts is None:
        return OptionWeights(logits)
    taken = np.array([count > NEVER for count in log_counts])
    return OptionWeights(where(taken, parameters["conformity"] * log_counts + logits, NEVER))
