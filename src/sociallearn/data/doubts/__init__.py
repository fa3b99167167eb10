"""Likely misreadings of the data: one list for `check`, `fit`, `power` and the report.

Checks of a `Reading` need the rows of the file. They run once, and their doubts travel in
`Choices.description`. Checks of an `Analysis` need only the `Choices` and the model.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, Protocol

from sociallearn.data.choices import Choices
from sociallearn.data.doubts import (
    arrival,
    clocks,
    codes,
    counts,
    dropped,
    groups,
    individuals,
    notes,
    options,
    payoffs,
    repeats,
    selection,
)
from sociallearn.data.doubts.doubt import Analysis, Doubt, line
from sociallearn.data.doubts.reading import Reading
from sociallearn.support.errors import InputError
from sociallearn.support.progress import say

_OF_READING: tuple[Callable[[Reading], Iterable[Doubt]], ...] = (
    codes.in_study,
    options.missed_label,
    options.misspelt_option,
    options.not_all_offered,
    groups.repeated_groups,
    individuals.repeated_names,
    counts.own_choice_seen,
    payoffs.payoff_total,
    clocks.mixed_offsets,
    clocks.disagreeing,
    clocks.no_date,
    repeats.repeated_rows,
    repeats.repeated_individuals,
    arrival.late_arrival,
    arrival.acts_while_absent,
    dropped.dropped_demonstrators,
    dropped.empty_files,
)
_OF_ANALYSIS: tuple[Callable[[Analysis], Iterable[Doubt]], ...] = (
    codes.in_model,
    payoffs.unsuited_rule,
    selection.by_outcome,
    notes.of_choices,
    notes.of_order,
    notes.of_watchers,
    notes.of_what_was_seen,
    notes.of_columns,
)
# A serious doubt, and the lesser one that would only say the same again.
_COVERS = {
    "missed-label": "rare-option",
    "repeated-names": "group-changes",
    "repeated-rows": "tied-times",
}


class Model(Protocol):
    """A model's specification, which gives itself as the tables of a study file."""

    def model_dump(self) -> Mapping[str, Any]: ...


def doubts_of_rows(reading: Reading) -> list[dict[str, Any]]:
    """Fit for JSON."""
    found = (doubt for check in _OF_READING for doubt in check(reading))
    return [asdict(doubt) | {"lines": list(doubt.lines)} for doubt in found]


def find_doubts(analysis: Analysis) -> list[Doubt]:
    """Every doubt, accepted or not, the serious ones first."""
    stored = analysis.choices.description.get("doubts", ())
    found = [Doubt(**each | {"lines": tuple(each["lines"])}) for each in stored]
    found += [doubt for check in _OF_ANALYSIS for doubt in check(analysis)]
    serious = list(dict.fromkeys(doubt for doubt in found if doubt.serious))
    covered = {_COVERS.get(doubt.name, doubt.name) for doubt in serious} & {*_COVERS.values()}
    lesser = (doubt for doubt in found if not doubt.serious and doubt.name not in covered)
    return [*serious, *dict.fromkeys(lesser)]


def accepted(choices: Choices) -> Sequence[str]:
    return tuple(choices.data_keys.get("accept", ()))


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
