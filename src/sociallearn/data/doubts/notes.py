"""Lesser doubts: what a careful analyst would look at twice, and what stops nothing."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from sociallearn.data import choice_table
from sociallearn.data.choices import Choices
from sociallearn.data.doubts.doubt import Analysis, Doubt
from sociallearn.data.labels import case_twins
from sociallearn.data.wording import counted, listed
from sociallearn.support.arrays import Floats

_LITTLE_SEEN = 0.1  # of the fitted choices
_PART = 10_000  # rows
_CODE_NAME = re.compile(
    r"(?i)(^|[\W_])(id|code|index|sex|gender|condition|treatment|type)($|[\W_])"
)


def of_choices(analysis: Analysis) -> Iterator[Doubt]:
    choices, keys = analysis.choices, analysis.choices.data_keys.keys()
    made, options = choices.made, np.array(choices.options, dtype=object)
    chosen = np.bincount(choices.choice[made], minlength=len(options))
    if (chosen == 0).any():
        yield Doubt("never-chosen", f"Never chosen: {listed(options[chosen == 0])}.")
    if (rare := (chosen > 0) & (chosen < 0.01 * chosen.sum())).any():
        yield Doubt(
            "rare-option",
            f"Chosen in under 1% of trials: {listed(options[rare])}.",
            "If one is a slip of the pen, correct it; if it marks a missed trial, list it in "
            "missed.",
        )
    payoff = choices.payoff[choices.paid]
    if not {"payoff", "payoffs"} & keys:
        yield Doubt("constant-payoff", "No payoff column is named, so every choice pays 1.")
    elif choices.payoffs is None and len(payoff) and not np.ptp(payoff):
        evidence = "Every choice paid the same, so payoffs cannot tell the options apart."
        yield Doubt("constant-payoff", evidence)
    explained = {"no_feedback", "payoffs"} & keys
    if not explained and (unknown := int((made & ~choices.paid).sum())):
        yield Doubt(
            "unknown-payoff",
            f"The payoff is not known for {counted(unknown, 'choice')}. Such a choice is fitted "
            "and seen by others, but nothing is learnt from its payoff.",
        )


def of_order(analysis: Analysis) -> Iterator[Doubt]:
    if not {"trial", "time", "order"} & analysis.choices.data_keys.keys():
        yield Doubt(
            "row-order",
            "No trial column is named, so the order of the rows is taken as the order in time.",
        )
    if tied := analysis.choices.description.get("tied_rows"):
        yield Doubt(
            "tied-times",
            f"{tied:,} rows share their time with another of the same individual, and keep "
            "their order in the file.",
            "Name a column in order to break such ties.",
        )


def of_watchers(analysis: Analysis) -> Iterator[Doubt]:
    read = analysis.choices.description
    if strangers := read.get("watchers_who_never_act"):
        evidence = f"Watchers who never act (any misspelled?): {listed(strangers, 40)}."
        yield Doubt("unknown-watchers", evidence)
    if respelled := read.get("watchers_respelled"):
        pairs = listed([f"{name} as {actor}" for name, actor in respelled.items()])
        evidence = f"Watchers read as an actor who differs only in letter case: {pairs}."
        yield Doubt("label-case", evidence)
    if read.get("watched_self") and "sees_self" not in analysis.choices.data_keys:
        yield Doubt(
            "own-audience",
            f"In {read['watched_self']:,} rows the actor is in its own audience, so it counts as "
            "having seen its own choice.",
            "Set sees_self = false to leave it out.",
        )
    if read.get("group_changes"):
        yield Doubt(
            "group-changes",
            f"Individuals change group {read['group_changes']:,} times, and then see what was "
            "done in the new group.",
            "If names repeat between groups, add the group to individual.",
        )


def of_what_was_seen(analysis: Analysis) -> Iterator[Doubt]:
    choices = analysis.choices
    if choices.counts is None or not analysis.rules.get("social", True):
        return
    counts, scored = choices.counts, choices.scored
    if (share := (np.einsum("ij->i", counts)[scored] > 0).mean()) < _LITTLE_SEEN:
        yield Doubt(
            "little-seen",
            f"Hardly any social information: something was seen before {share:.1%} of choices, "
            "so the social parameters will mostly repeat their priors.",
        )
    elif "conformity" in analysis.rules.get("social", ["conformity"]) and not any(
        _has_majority(counts[part][scored[part]]) for part in _parts(choices)
    ):
        yield Doubt(
            "little-seen",
            "No one ever saw a majority and a minority, so the data say little about conformity.",
        )
    for name, values in choices.cues.items():
        if not any(np.ptp(values[part], axis=1).any() for part in _parts(choices)):
            evidence = f"The cue {name!r} never differs between options, so it can have no effect."
            yield Doubt("constant-cue", evidence)


def _parts(choices: Choices) -> Iterator[slice]:
    """For a search that nearly always ends in the first rows."""
    return (slice(start, start + _PART) for start in range(0, len(choices), _PART))


def _has_majority(counts: Floats) -> bool:
    return bool((counts.max(axis=1) > np.where(counts > 0, counts, np.inf).min(axis=1)).any())


def of_columns(analysis: Analysis) -> Iterator[Doubt]:
    choices = analysis.choices
    read = choices.description
    roles = {*choice_table.COLUMNS, *read.get("role_columns", ())}
    codes = []
    for name in analysis.examined:
        cells = choices.table[name]
        if problem := read.get("unreadable", {}).get(name):
            remedy = "A formula cannot use this column until it is corrected or categorical."
            yield Doubt("unreadable-cell", problem, remedy)
        if isinstance(cells.dtype, pd.CategoricalDtype):
            if twins := case_twins(cells.cat.categories):
                evidence = f"Labels of {name!r} differ only in letter case or form"
                yield Doubt("label-case", f"{evidence}: {listed(twins)}.")
        elif name not in roles and _looks_like_codes(name, cells, choices):
            codes.append(name)
    if codes:
        evidence = f"Numbers that look like codes: {listed(codes)}."
        yield Doubt("numeric-codes", evidence, "If so, list them in categorical.")


def _looks_like_codes(name: str, cells: pd.Series, choices: Choices) -> bool:
    """Whole numbers under a telling name, or a few from 0 or 1 that no individual changes."""
    values = cells.dropna().unique()
    if len(values) < 2 or (values != np.round(values)).any() or {*values[:3]} == {0, 1}:
        return False
    if _CODE_NAME.search(name):
        return True
    few = len(values) <= 6 and values.min() in (0, 1)
    return bool(few and cells.groupby(choices.individual).nunique().max() == 1)
