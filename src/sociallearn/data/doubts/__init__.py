"""Likely misreadings of the data: one list for `check`, `fit`, `power` and the report.

Checks that need the rows of the file run once, on reading (see `reading.py`), and their doubts
travel in `Choices.description`. The checks listed here need only `Choices` and the model.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from sociallearn.data.choices import Choices
from sociallearn.data.doubts import notes, payoffs
from sociallearn.data.doubts.doubt import Analysis, Check, Doubt, line
from sociallearn.support.errors import InputError
from sociallearn.support.progress import say

_CHECKS: tuple[Check[Analysis], ...] = (
    payoffs.unsuited_rule,
    notes.of_choices,
    notes.of_order,
    notes.of_watchers,
    notes.of_what_was_seen,
    notes.of_columns,
)


class Model(Protocol):
    """A model's specification, which gives itself as the tables of a study file."""

    def model_dump(self) -> Mapping[str, Any]: ...


def find_doubts(analysis: Analysis) -> list[Doubt]:
    """Every doubt, accepted or not, the serious ones first."""
    stored = analysis.choices.description.get("doubts", ())
    found = [Doubt(**each | {"lines": tuple(each["lines"])}) for each in stored]
    found += [doubt for check in _CHECKS for doubt in check(analysis)]
    return sorted(found, key=lambda doubt: not doubt.serious)


def accepted(choices: Choices) -> Sequence[str]:
    return tuple(choices.description.get("data", {}).get("accept", ()))


def raise_doubts(
    choices: Choices, model: Model, *, show: bool = True, simulated: bool = False
) -> None:
    """Stop at the serious doubts that are not accepted. Print the lesser ones, if `show`.

    A `simulated` table cannot have been misread, so its doubts are all printed and stop nothing.
    """
    settled = accepted(choices)
    doubts = find_doubts(Analysis.of(choices, model.model_dump()))
    doubts = [doubt for doubt in doubts if doubt.name not in settled]
    if not simulated and (serious := [doubt for doubt in doubts if doubt.serious]):
        opening = "Nothing was fitted, because the data may have been misread."
        raise InputError("\n\n".join([opening, explained(serious, settled)]))
    for doubt in doubts if show else ():
        say(f"Worth a look ({doubt.name}): {doubt.evidence if simulated else doubt}")


def report_lines(choices: Choices, model: Model) -> list[str]:
    """A line for each doubt about a fit's data, which says whether the user accepted it."""
    settled = accepted(choices)
    return [
        f"Accepted ({doubt.name}): {doubt.evidence}"
        if doubt.name in settled
        else f"{'Not settled' if doubt.serious else 'Worth a look'} ({doubt.name}): {doubt}"
        for doubt in find_doubts(Analysis.of(choices, model.model_dump()))
    ]


def explained(serious: Sequence[Doubt], settled: Sequence[str]) -> str:
    """Each doubt's evidence, and the lines that settle it either way."""
    lines = []
    for doubt in serious:
        lines += [f"{doubt.name}: {doubt.evidence}", f"  {doubt.remedy}"]
        lines += [f"    {each}" for each in doubt.lines]
        lines += ["  If all is as it should be, say so:"]
        lines += [f"    {line('accept', [*settled, doubt.name])}", ""]
    closing = (
        "Unless said otherwise, these lines go under [data] in the study file. "
        "In Python, they are also keywords of sl.read."
    )
    return "\n".join([*lines, closing])
