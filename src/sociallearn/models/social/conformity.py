"""Copying by how many chose each option, and by any cues that belong to the options."""

from collections.abc import Sequence

import numpy as np

from sociallearn.compiler.functions import select
from sociallearn.models.rule import SOCIAL_WEIGHT, Numbers, Parameters, SocialRule, State
from sociallearn.models.seen import Seen
from sociallearn.models.social.cues import Cues
from sociallearn.regression.parameters import Parameter
from sociallearn.support import citations


class Conformity(SocialRule):
    name = "conformity"
    sources = (citations.MCELREATH_2008,)
    settings = ("option_cues", "count_offset")

    def __init__(self, option_cues: Sequence[str], count_offset: float) -> None:
        cues, self._cues, self._offset = Cues(option_cues), option_cues, count_offset
        self._biases = (
            Parameter(
                "conformity",
                ("log", "identity"),
                meaning="how strongly the majority is favoured, where 1 is copying in proportion",
            ),
            *cues.biases,
        )
        self.parameters = (SOCIAL_WEIGHT, *self._biases)
        count = f"(n[k] + {count_offset:g})" if count_offset else "n[k]"
        self.about = (
            "Individuals could copy an option in proportion to a power of how many chose it"
            + f", plus {count_offset:g}" * bool(count_offset)
            + f", weighted by its {' and '.join(option_cues)}" * bool(option_cues)
        )
        self.equations = (
            f"conformity[k] ∝ {' · '.join([f'{count}^conformity', *cues.factors])}"
            + ", from the second trial even if nobody was seen" * bool(count_offset),
        )

    def probabilities(self, state: State, seen: Seen, parameters: Parameters) -> Numbers:
        counts = seen.counts + self._offset
        features = [np.log(select(counts > 0, counts, 1.0)), *map(seen.cue, self._cues)]
        biases = [parameters[each.name] for each in self._biases]
        applies = seen.anyone | (seen.position > 1) if self._offset else seen.anyone
        return seen.choose_by_features(biases, features, counts > 0, applies)
