"""Trials that are fitted or not according to their own outcome."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from sociallearn.data.choices import MISSED
from sociallearn.data.doubts.doubt import Analysis, Doubt, names_in_expression
from sociallearn.data.wording import counted

_HARMLESS = re.compile(r"\b(lag|missing)\(([^()]|\([^()]*\))*\)")


def by_outcome(analysis: Analysis) -> Iterator[Doubt]:
    choices, keys = analysis.choices, analysis.keys
    read = _same_trial(keys.get("fit_only") or "", keys.get("columns", {}))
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


def _same_trial(expression: str, derived: Mapping[str, str]) -> set[str]:
    """The columns whose values on a row decide the expression there."""
    names = names_in_expression(_HARMLESS.sub("", expression))
    for name in names & derived.keys():
        others = {key: text for key, text in derived.items() if key != name}
        names |= _same_trial(str(derived[name]), others)
    return names
