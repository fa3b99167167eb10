"""Behavioural outcomes, such as trials to criterion, and claims that compare them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from sociallearn.data import choice_table
from sociallearn.data.choices import MISSED, Choices
from sociallearn.data.expressions import evaluate, previous_rows
from sociallearn.studies.behaviour import best_options, previous_choices
from sociallearn.studies.performance import Claim
from sociallearn.studies.session_test import Difference, session_difference
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.errors import InputError, blaming, unknown

CRITERION = "trials_to_criterion"
_EXAMPLE = f"{CRITERION}[group] < {CRITERION}[alone]"
_LABEL = re.compile(r"[^=<>!()]+")


def _share_correct(data: Choices) -> Floats:
    if (best := best_options(data)) is None:
        raise InputError(
            "these data do not say which option was best. Name it, as in "
            f"mean(choice == {data.options[0]!r})."
        )
    return np.where(best < 0, np.nan, data.choice == best)


def _mean_payoff(data: Choices) -> Floats:
    return np.where(data.paid, data.payoff / data.payoff_scale, np.nan)


def _switching(data: Choices) -> Floats:
    previous = previous_choices(data)
    return np.where(previous == MISSED, np.nan, data.choice != previous)


def _trials_to_criterion(data: Choices) -> Floats:
    """On the last row of each individual's phase. One who never met it counts all its trials.

    They are logged, since their skew would make a t test of groups against lone learners err too
    often in one direction.
    """
    table = data.table
    if CRITERION not in table:
        raise InputError("no phase of this design has a criterion. Give one its `criterion`.")
    ends = table["phase_trial"].groupby([data.individual, table["phase"]]).transform("max")
    trials = np.log(table[CRITERION].astype(float).fillna(ends))
    return np.where((table["phase_trial"] == ends) & table["criterion"].notna(), trials, np.nan)


# Each gives a value for every row, or NaN where the row does not count.
OUTCOMES: dict[str, Callable[[Choices], Floats]] = {
    "share_correct": _share_correct,
    "mean_payoff": _mean_payoff,
    "switching": _switching,
    CRITERION: _trials_to_criterion,
}


class Measure(NamedTuple):
    """An outcome, or the mean of an expression, on the trials that some conditions select."""

    outcome: str
    conditions: tuple[str, ...]

    def __str__(self) -> str:
        return self.outcome + f"[{', '.join(self.conditions)}]" * bool(self.conditions)

    def by_row(self, data: Choices) -> Floats:
        with blaming(f"test: {self}"):
            named = OUTCOMES.get(self.outcome)
            values = named(data) if named else _evaluated(self.outcome.removeprefix("mean"), data)
            kept = np.all([data.scored, *(_selected(x, data) for x in self.conditions)], axis=0)
        return np.where(kept, values, np.nan)

    def by_session(self, data: Choices) -> pd.Series:
        """The mean over a session's individuals of each one's own mean."""
        own = pd.Series(self.by_row(data)).groupby([_sessions(data), data.individual]).mean()
        return own.groupby(level=0).mean().dropna()


class Comparison(NamedTuple):
    """One measure, or its difference from another."""

    one: Measure
    other: Measure | None

    def __str__(self) -> str:
        return " − ".join(f"log {x}" if x.outcome == CRITERION else str(x) for x in self.measures)

    @property
    def measures(self) -> list[Measure]:
        return [each for each in self if each]

    def difference(self, data: Choices) -> Difference:
        return session_difference(*(each.by_session(data) for each in self.measures))

    def censored(self, data: Choices) -> float:
        """The share of the phases counted in which the criterion was never met."""
        counted = [~np.isnan(x.by_row(data)) for x in self.measures if x.outcome == CRITERION]
        rows = np.any(counted, axis=0)
        return float(data.table[CRITERION][rows].isna().mean()) if counted else np.nan

    def refuse_untestable(self, data: Choices) -> None:
        for each in self.measures:
            if (count := len(each.by_session(data))) < 2:
                raise InputError(
                    f"test: {each} has {'only one session' if count else 'no trials'}. Members of "
                    "a session are not independent, so a test needs two sessions or more on each "
                    "side."
                )


class BehaviourClaim(NamedTuple):
    text: str
    comparison: Comparison
    claim: Claim


def read_behaviour(text: str) -> BehaviourClaim | None:
    """None if the test is not of behaviour."""
    parts = list(_split(text := str(text), r">|<|!="))
    if not (one := _measure(parts[0])):
        return None
    advice = f"test: {text!r} should set an outcome against a number or another, as in {_EXAMPLE}."
    if len(parts) != 3:
        raise InputError(advice)
    sign, other = parts[1], _measure(parts[2])
    try:
        null = 0.0 if other else float(parts[2])
    except ValueError:
        raise InputError(advice) from None
    if other == one or not np.isfinite(null):
        raise InputError(advice)
    comparison = Comparison(one, other)
    shown = f"{one} {sign} {other or f'{null:g}'}"
    is_logged = one.outcome == CRITERION
    if (other.outcome == CRITERION) != is_logged if other else is_logged and null <= 0:
        raise InputError(f"test: set {CRITERION} against itself, or against a number above 0.")
    null = float(np.log(null)) if is_logged and not other else null
    return BehaviourClaim(shown, comparison, Claim(str(comparison), sign, null))


def _measure(text: str) -> Measure | None:
    found = re.fullmatch(rf"({'|'.join(OUTCOMES)}|mean\(.+?\))\s*(?:\[(.+)\])?", text)
    if not found:
        return None
    return Measure(found[1], tuple(_split(found[2], ","))[::2] if found[2] else ())


def _split(text: str, marks: str) -> Iterator[str]:
    """The pieces, and between them the marks, that lie outside any brackets or quotes."""
    depth = start = 0
    for token in re.finditer(rf"""'[^']*'|"[^"]*"|`[^`]*`|[\[\]()]|({marks})""", text):
        depth += (token[0] in ("[", "(")) - (token[0] in ("]", ")"))
        if token[1] and not depth:
            yield from (text[start : token.start()].strip(), token[1])
            start = token.end()
    yield text[start:].strip()


def _evaluated(expression: str, data: Choices) -> Floats:
    values = evaluate(expression, data.table, previous_rows(data.starts))
    if values.dtype.kind not in "biuf":
        raise InputError(f"{expression} gives labels, not numbers. Compare it with one of them.")
    return np.asarray(values, float)


def _selected(condition: str, data: Choices) -> Bools:
    """An expression, or a label that only one column has."""
    table = data.table
    if not _LABEL.fullmatch(condition):
        return np.asarray(np.nan_to_num(_evaluated(condition, data)) != 0)
    levels = {
        name: list(cells.cat.categories)
        for name, cells in table.select_dtypes("category").items()
        if name not in (*choice_table.COLUMNS, "options")
        and {*cells.cat.categories} != {*data.options}
    }
    columns = [name for name in levels if condition in levels[name]]
    if len(columns) > 1:
        raise InputError(
            f"{' and '.join(columns)} both have the level {condition!r}. Say which, as in "
            f"{columns[0]} == {condition!r}."
        )
    if not columns:
        error = unknown("condition", condition, [x for each in levels.values() for x in each])
        raise InputError(f"{error} An expression such as phase == 2 selects trials too.")
    return np.asarray(table[columns[0]] == condition)


def _sessions(data: Choices) -> Ints:
    """In our own tables even those who never meet share their session's draw of the task."""
    if {*choice_table.COLUMNS} <= {*data.table}:
        return np.asarray(data.table["session"].factorize()[0])
    return data.individual if data.community is None else data.community
