"""What was understood of the data, and what a careful analyst would look at twice."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sociallearn.data import choice_table
from sociallearn.data.choices import MISSED, Choices
from sociallearn.data.labels import case_twins

_LISTED = 8
_LITTLE_SEEN = 0.1  # of the fitted choices
_CODE_NAME = re.compile(
    r"(?i)(^|[\W_])(id|code|index|sex|gender|condition|treatment|type)($|[\W_])"
)
_LAYOUTS = {
    "none": "nothing (asocial data)",
    "group": "the others in the group, on the previous trial",
    "counts": "ready-made counts",
    "neighbours": "a column for each neighbour",
    "log": "earlier events in a log",
}


@dataclass(frozen=True)
class Review:
    """Print it. `facts` is what was understood, and `notes` what deserves a second look."""

    facts: dict[str, str]
    columns: dict[str, str]
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        columns = {f"  {_safe(name)}": text for name, text in self.columns.items()}
        notes = [f"  - {note}" for note in self.notes]
        lines = [*_aligned(self.facts), "", "Columns", *_aligned(columns), ""]
        return "\n".join([*lines, "Worth a look" if notes else "Nothing stands out.", *notes])


def review(choices: Choices) -> Review:
    columns = {name: _column(cells) for name, cells in choices.table.items()}
    notes = (*_choice_notes(choices), *_social_notes(choices), *_column_notes(choices))
    return Review(dict([*_facts(choices), *_social_facts(choices)]), columns, notes)


def _facts(choices: Choices) -> Iterator[tuple[str, str]]:
    read, made = choices.description, choices.choice != MISSED
    yield "Rows", f"{read['rows_read']:,} read, {int(choices.scored.sum()):,} to fit"
    if read["rows_dropped"]:
        yield "Dropped", f"{read['rows_dropped']:,} rows, by keep_rows"
    lengths = np.bincount(choices.individual)
    yield "Individuals", f"{len(lengths):,}, with {_span(lengths)} trials each"
    if left_out := read["left_out"]:
        yield "Left out", f"{len(left_out):,} who only demonstrate: {_listed(left_out)}"
    if unfitted := int((made & ~choices.fitted).sum()):
        yield "Not fitted", f"{unfitted:,} more choices, by fit_only"
    if choices.starts.sum() > len(lengths):
        yield "Blocks", f"{_span(np.bincount(choices.individual, choices.starts))} each"
    shares = zip(choices.options, _chosen(choices) / made.sum(), strict=True)
    listed = _listed([f"{label} ({share:.1%})" for label, share in shares])
    yield "Options", f"{len(choices.options)}: {listed}"
    yield "Missed trials", f"{int((~made).sum()):,}"
    yield "Payoffs", _numbers(choices.payoff[made])
    if read["dates"]:
        yield "Times", " to ".join(read["dates"])


def _social_facts(choices: Choices) -> Iterator[tuple[str, str]]:
    yield "Seen", _LAYOUTS[choices.description["layout"]]
    if choices.counts is None:
        return
    seen = choices.counts.sum(axis=1)[choices.scored]
    yield "Choices seen", f"{_numbers(seen)}; some before {(seen > 0).mean():.1%} of choices"
    if choices.community is not None:
        yield "Separate groups", f"{len(pd.unique(choices.community)):,}"
    for name, values in choices.cues.items():
        yield f"Cue {_safe(name)}", _numbers(values[choices.counts > 0])
    for name, values in choices.demonstrations.attributes.items() if choices.demonstrations else ():
        yield f"Attribute {_safe(name)}", _numbers(values)


def _choice_notes(choices: Choices) -> Iterator[str]:
    read, chosen = choices.description, _chosen(choices)
    options = np.array(choices.options, dtype=object)
    if (chosen == 0).any():
        yield f"Never chosen: {_listed(options[chosen == 0])}."
    if (rare := (chosen > 0) & (chosen < 0.01 * chosen.sum())).any():
        yield (
            f"Chosen in under 1% of trials: {_listed(options[rare])}. If one is a slip of the "
            "pen, correct it; if it marks a missed trial, list it in missed."
        )
    if np.ptp(choices.payoff[choices.choice != MISSED]) == 0:
        yield "Every choice paid the same, so payoffs cannot tell the options apart."
    if not {"trial", "time", "order"} & read["data"].keys():
        yield "No trial column is named, so the order of the rows is taken as the order in time."
    if read["tied_rows"]:
        yield (
            f"{read['tied_rows']:,} rows share their time with another of the same individual, "
            "and keep their order in the file. Name a column in order to break such ties."
        )


def _social_notes(choices: Choices) -> Iterator[str]:
    read = choices.description
    if strangers := read["watchers_who_never_act"]:
        yield f"Watchers who never act (any misspelled?): {_listed(strangers, 40)}."
    if respelled := [f"{name} as {actor}" for name, actor in read["watchers_respelled"].items()]:
        yield f"Watchers read as an actor who differs only in letter case: {_listed(respelled)}."
    if read["watched_self"] and "sees_self" not in read["data"]:
        yield (
            f"In {read['watched_self']:,} rows the actor is in its own audience, so it counts as "
            "having seen its own choice. Set sees_self = false to leave it out."
        )
    if read["group_changes"]:
        yield (
            f"Individuals change group {read['group_changes']:,} times, and then see what was "
            "done in the new group. If names repeat between groups, add the group to individual."
        )
    if choices.counts is None:
        return
    counts = choices.counts[choices.scored]
    if (share := counts.any(axis=1).mean()) < _LITTLE_SEEN:
        yield (
            f"Hardly any social information: something was seen before {share:.1%} of choices, "
            "so the social parameters will mostly repeat their priors."
        )
    elif not (counts.max(axis=1) > np.where(counts > 0, counts, np.inf).min(axis=1)).any():
        yield "No one ever saw a majority and a minority, so the data say little about conformity."
    for name, values in choices.cues.items():
        if not np.ptp(values, axis=1).any():
            yield f"The cue {name!r} never differs between options, so it can have no effect."


def _column_notes(choices: Choices) -> Iterator[str]:
    read = choices.description
    for problem in read["unreadable"].values():
        yield f"{problem} A formula cannot use this column until it is corrected or categorical."
    roles = {*choice_table.COLUMNS, *read["role_columns"]}
    codes = []
    for name, cells in choices.table.items():
        if isinstance(cells.dtype, pd.CategoricalDtype):
            if twins := case_twins(cells.cat.categories):
                yield f"Labels of {name!r} differ only in letter case or form: {_listed(twins)}."
        elif name not in roles and _looks_like_codes(name, cells, choices):
            codes.append(name)
    if codes:
        yield f"Numbers that look like codes: {_listed(codes)}. If so, list them in categorical."


def _looks_like_codes(name: str, cells: pd.Series, choices: Choices) -> bool:
    """Whole numbers under a telling name, or a few from 0 or 1 that no individual changes."""
    values = cells.dropna().unique()
    if len(values) < 2 or (values != np.round(values)).any() or {*values[:3]} == {0, 1}:
        return False
    if _CODE_NAME.search(name):
        return True
    few = len(values) <= 6 and values.min() in (0, 1)
    return bool(few and cells.groupby(choices.individual).nunique().max() == 1)


def _chosen(choices: Choices) -> np.ndarray:
    return np.bincount(choices.choice[choices.choice != MISSED], minlength=len(choices.options))


def _column(cells: pd.Series) -> str:
    if isinstance(cells.dtype, pd.CategoricalDtype):
        levels = cells.cat.categories
        text = f"{len(levels):,} label{'s' * (len(levels) != 1)}: {_listed(levels, 4)}"
    else:
        text = _numbers(cells.dropna().to_numpy())
    return text + (f"; {missing:,} missing" if (missing := int(cells.isna().sum())) else "")


def _numbers(values: np.ndarray) -> str:
    return f"{_span(values)}, mean {values.mean():.6g}" if len(values) else "no values"


def _span(values: np.ndarray) -> str:
    return " to ".join(dict.fromkeys(f"{end:.6g}" for end in (values.min(), values.max())))


def _listed(labels: Sequence[str] | np.ndarray, most: int = _LISTED) -> str:
    return ", ".join(map(_safe, labels[:most])) + ", ..." * (len(labels) > most)


def _safe(text: str) -> str:
    """Short, and with nothing that a terminal would obey."""
    return (text if text.isprintable() else repr(text))[:60]


def _aligned(rows: dict[str, str]) -> list[str]:
    width = max(map(len, rows))
    return [f"{name:{width}}  {text}" for name, text in rows.items()]
