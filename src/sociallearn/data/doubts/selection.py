"""Trials that are fitted or not according to their own outcome."""

from collections.abc import Iterator

import numpy as np

from sociallearn.data.doubts.doubt import Analysis, Doubt
from sociallearn.data.expressions import columns_in, sources_of
from sociallearn.data.wording import counted

_HARMLESS = ("lag", "missing")  # these tell nothing of a trial's own outcome


def by_outcome(analysis: Analysis) -> Iterator[Doubt]:
    choices, keys = analysis.choices, analysis.choices.data_keys
    rule = keys.get("fit_only") or "1"
    read = sources_of(columns_in(rule, _HARMLESS), keys.get("columns", {}), _HARMLESS)
    role = next((role for role in ("choice", "payoff") if keys.get(role) in read), None)
    if role is None:
        return
    left_out = ~choices.fitted & choices.made
    left_out &= np.isin(choices.individual, choices.individual[choices.scored])
    if left_out.any():
        yield Doubt(
            "selected-by-outcome",
            f"fit_only reads the {role} of the trial that it selects, and leaves out "
            f"{counted(left_out.sum(), 'choice')} of those who are fitted. The rest are then no "
            "fair sample of what they chose.",
            "Select by what was known before the choice, such as lag() of that column.",
            serious=True,
        )
