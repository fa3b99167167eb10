"""Trials that are fitted or not according to their own outcome."""

from collections.abc import Iterator

import numpy as np

from sociallearn.data.choices import MISSED
from sociallearn.data.doubts.doubt import Analysis, Doubt
from sociallearn.data.expressions import columns_in
from sociallearn.data.wording import counted

_HARMLESS = ("lag", "missing")  # these tell nothing of a trial's own outcome


def by_outcome(analysis: Analysis) -> Iterator[Doubt]:
    choices, keys = analysis.choices, analysis.keys
    read = {*columns_in(keys.get("fit_only") or "1", _HARMLESS)}
    for name, text in reversed(keys.get("columns", {}).items()):
        read.update(columns_in(text, _HARMLESS) if name in read else ())
    role = next((role for role in ("choice", "payoff") if keys.get(role) in read), None)
    if role is None:
        return
    left_out = ~choices.fitted & (choices.choice != MISSED)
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
