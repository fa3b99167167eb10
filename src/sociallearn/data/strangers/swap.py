"""Replacing what each individual saw, or saying why these data have no fair strangers."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from sociallearn.data.choices import OUTSIDE, WHO, Choices, Demonstrations
from sociallearn.data.outcomes import stated_best
from sociallearn.data.strangers.best_options import inferred_best
from sociallearn.data.strangers.likeness import likeness
from sociallearn.data.strangers.matching import Match, Matcher
from sociallearn.data.strangers.series import Series
from sociallearn.data.strangers.timing import at_own_ticks
from sociallearn.support.arrays import Ints
from sociallearn.support.errors import InputError

_FEWEST_MATCHED = 0.5  # of the trials on which something was seen, and of the choices seen
_SAME_OFFER, _SAME_BEST = 0.9, 0.75  # of the matched trials
_FAIR = 0.8  # the least `likeness` of the strangers' task


class Swapped(NamedTuple):
    data: Choices
    aligned: str  # how the options of different sessions were aligned, in words


def with_strangers(
    data: Choices, covariates: Sequence[str], seed: int, needs_cues: bool = False
) -> Swapped:
    """Strangers are matched on any conditions among the `covariates`.

    Within a trial one keeps one's own moment of choice, unless the model `needs_cues`: those are
    known only for the moment at which the stranger chose.
    """
    series = Series(data, _communities(data))

    def matched(best: Ints | None) -> tuple[float, Match]:
        match = Matcher(series, best, covariates).match(np.random.default_rng(seed))
        return likeness(series, match), match

    best = stated_best(data)
    aligned = "by label" if best is None else "by when they were best"
    alike, match = matched(best)
    if best is None and alike < 1 and (again := matched(inferred_best(series)))[0] > alike:
        (alike, match), aligned = again, "by when they paid best"
    _refuse_unmatched(data, match)
    if alike < _FAIR or (best is not None and _same_best(best, match) < _SAME_BEST):
        raise InputError(
            "The groups seem to have faced different payoffs, so strangers would be too easy to "
            "beat. If only the options' labels differed, add a column `optimal` that names the "
            "best option on each row. If they were in different conditions, put those in a formula."
        )
    swapped = _swap(series, match)
    timed = data.companions is not None and not needs_cues
    return Swapped(at_own_ticks(data, swapped) if timed else swapped, aligned)


def _communities(data: Choices) -> Ints:
    """Those who watched demonstrators of their own are strangers to each other, unless they were
    shown the very same choices."""
    if data.counts is None or not data.counts.any():
        raise InputError(
            "The data do not record others' choices as groups, counts, neighbours, a log or "
            "observed rows, so there is nothing that strangers' choices could replace."
        )
    community = data.community
    if community is None and data.description.get("layout") == "observed":
        shown = [each.tobytes() for each in np.split(data.counts, data.first_rows[1:])]
        community = pd.Series(shown).factorize()[0][data.individual]
    if community is None:
        raise InputError(
            "The data do not say who could see whom. If there were separate groups, name their "
            "column as `group` under [data]."
        )
    if (community == community[0]).all():
        raise InputError(
            "There are no strangers: everyone is linked to everyone else, by a shared group or "
            "by what they saw."
        )
    return community


def _swap(series: Series, match: Match) -> Choices:
    data = series.data
    return replace(
        data,
        counts=match.moved(np.asarray(data.counts)),
        cues={name: match.moved(values) for name, values in data.cues.items()},
        demonstrations=data.demonstrations and _demonstrations(series, data.demonstrations, match),
        companions=data.companions and _demonstrations(series, data.companions, match),
        tick=None if data.tick is None else data.tick[match.row],
    )


def _demonstrations(series: Series, seen: Demonstrations, match: Match) -> Demonstrations:
    attributes = dict(seen.attributes)
    if WHO in attributes:  # numbered within each series, so that nobody gains partners
        who = pd.Series(attributes[WHO]).groupby(series.of_row[seen.watcher])
        attributes[WHO] = who.rank("dense").to_numpy()
    with_empty_row = replace(
        seen, start=np.append(seen.start, seen.start[-1]), attributes=attributes
    )
    theirs = with_empty_row.of_rows(np.where(match.row < 0, len(match.row), match.row))
    outside = np.full(len(theirs.choice), OUTSIDE)  # so that a replay leaves them as they are
    return replace(theirs, choice=match.option[theirs.watcher, theirs.choice], source=outside)


def _same_best(best: Ints, match: Match) -> float:
    rows = np.flatnonzero(match.row >= 0)
    return float((match.option[rows, best[match.row[rows]]] == best[rows]).mean())


def _refuse_unmatched(data: Choices, match: Match) -> None:
    found, amount = match.row >= 0, np.asarray(data.counts).sum(axis=1)
    shares = found[amount > 0].mean(), amount[match.row[found]].sum() / amount.sum()
    if min(shares) < _FEWEST_MATCHED:
        raise InputError(
            "Most of what was seen has no counterpart in other groups, which saw far less."
        )
    if data.offered is not None:
        own = np.take_along_axis(data.offered, match.option, axis=1)
        if (own == data.offered[match.row]).all(axis=1)[found].mean() < _SAME_OFFER:
            raise InputError(
                "Other groups were offered other options on the same trials, so strangers would "
                "be too easy to beat."
            )
