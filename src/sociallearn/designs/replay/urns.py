"""What an option would have paid, estimated from what it did pay on occasions like this one.

Which occasions are alike is found from the data. Each payoff is predicted from those before it, so
the estimate is not misled by learners who leave an option after bad luck. The occasions are split
by session, time or a condition for as long as that clearly improves those predictions.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.data.grouping import codes_of
from sociallearn.data.outcomes import stated_best, unscaled
from sociallearn.designs.replay.sources import key_columns
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import unknown
from sociallearn.support.jit import compiled

_CLEARLY = 4.0  # standard errors, which allows for the hundred or so splits that are tried
_WEIGHTS = (0.1, 1.0, 4.0, 16.0, 64.0)  # of the coarser urn, as a number of payoffs
_SPANS = {f"one of {n} spans of time": n for n in (2, 4, 8, 16, 32)}
_THRESHOLDS, _MOST_JUDGED = 7, 50_000


class _Split(NamedTuple):
    """Its strata are worked out on demand, since a survey's columns make hundreds of splits."""

    names: tuple[str, ...]
    place: Ints
    time: Ints


class _Level(NamedTuple):
    names: tuple[str, ...]  # of what it adds to the level before
    stratum: Ints  # (rows,)
    weight: float


@dataclass(frozen=True, eq=False)
class Urns:
    """Nested urns, from one for each kind of option down to the finest strata."""

    kind: Ints  # (rows, options): the option itself, or whether it is the best
    by_merit: bool
    levels: Sequence[_Level]
    donors: Ints  # the rows whose payoff is known
    choice: Ints
    payoff: Floats
    untried: Sequence[str]  # options that nobody was paid for

    @classmethod
    def estimated(cls, data: Choices, depth: Ints, by: Sequence[str] | None) -> Self:
        donors = np.flatnonzero(data.paid)
        payoff, options = unscaled(data.payoff, data.payoff_scale), np.arange(len(data.options))
        kinds = {False: np.broadcast_to(options, (len(data), len(options)))}
        whole = _Level((), np.zeros(len(data), np.int64), 0.0)
        if by is not None:
            for name in (name for name in by if name not in data.table):
                raise unknown("column", name, data.table, "payoffs_by")
            stated = codes_of(whole.stratum, *(data.table[name] for name in by))
            found = {False: (0.0, [whole, _Level(tuple(by), stated, 0.0)])}
        else:
            if (best := stated_best(data)) is not None:
                kinds[True] = (options == best[:, None]).astype(np.int64)
            judged = donors
            if data.community is not None:  # whole sessions, if not all
                judged = donors[np.argsort(data.community[donors], kind="stable")]
            judged = judged[:_MOST_JUDGED][np.argsort(depth[judged[:_MOST_JUDGED]], kind="stable")]
            splits = list(_splits(data))
            found = {
                merit: _grown(whole, kind[judged, data.choice[judged]], judged, payoff, splits)
                for merit, kind in kinds.items()
            }
        by_merit = min(found, key=lambda merit: found[merit][0])
        untried: Any = np.setdiff1d(options, data.choice[donors]) if not by_merit else []
        labels = [data.options[each] for each in untried]
        return cls(
            kinds[by_merit], by_merit, found[by_merit][1], donors, data.choice, payoff, labels
        )

    @property
    def note(self) -> str:
        if len(set(self.payoff[self.donors])) == 1:
            return f"Every choice pays {self.payoff[self.donors[0]]:g}, as in the data."
        names = list(dict.fromkeys(name for each in self.levels for name in each.names))
        what = "the best option, or any other," if self.by_merit else "the same option"
        spans = sorted((name for name in names if name in _SPANS), key=_SPANS.__getitem__)
        names = [name for name in names if name not in spans[:-1]]
        listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        alike = f" with the same {listed}" if names else " anywhere in the study"
        note = f"Payoffs are an estimate: each is drawn from those that {what} really paid{alike}."
        if self.untried:
            note += f" Nobody was paid for {', '.join(self.untried)}, which pays as any option did."
        return note

    def draw(self, rows: Ints, rng: np.random.Generator) -> Floats:
        kind, own = self.kind[rows], self.kind[self.donors, self.choice[self.donors]]
        drawn: Floats = self.payoff[rng.choice(self.donors, kind.shape)]
        for level in self.levels:
            keys = level.stratum[self.donors] * kind.shape[1] + own
            counts = np.bincount(keys, minlength=(level.stratum.max() + 1) * kind.shape[1])
            wanted = level.stratum[rows, None] * kind.shape[1] + kind
            size, first = counts[wanted], (counts.cumsum() - counts)[wanted]
            place = rng.random(kind.shape) * (size + level.weight)
            taken = place < size
            donors = self.donors[np.argsort(keys, kind="stable")]
            drawn[taken] = self.payoff[donors[first[taken] + place[taken].astype(np.int64)]]
        return drawn


def _splits(data: Choices) -> Iterator[_Split]:
    """Only by what was settled before any choice, since anything else may give a payoff away."""
    table, series = data.table, np.cumsum(data.starts, dtype=np.int64)
    places: dict[tuple[str, ...], Ints] = {(): series * 0, ("individual",): data.individual}
    if data.community is not None:
        places["session",] = data.community
        groups = [*key_columns(data, "group"), *([table["group"]] if "group" in table else [])]
        places["group",] = codes_of(data.community, *groups)
    if series[-1] > len(data.individuals):
        places["individual", "block"] = series
    for name, column in table.items():
        code = codes_of(column)
        if 0 < code.max() < series[-1] / 2 and (code == code[data.starts][series - 1]).all():
            places.setdefault((name,), code)
    clock = (key_columns(data, "time")[:1] or [table["trial"]])[0]
    rank = (
        clock.rank(method="min", pct=True).to_numpy() if clock.dtype.kind in "iuf" else series * 0
    )
    times: list[tuple[tuple[str, ...], Ints]] = [((), series * 0)]
    stages = {"phase": table.get("phase"), "best option": stated_best(data)}
    times += [((words,), codes_of(each)) for words, each in stages.items() if each is not None]
    times += [((words,), np.minimum(rank * n, n - 1).astype(int)) for words, n in _SPANS.items()]
    for where, place in places.items():
        for when, time in times:
            if where or when:
                yield _Split(where + when, place, time)


def _grown(
    whole: _Level, kind: Ints, judged: Ints, payoff: Floats, splits: Sequence[_Split]
) -> tuple[float, list[_Level]]:
    """The ranked probability score of the predictions, and the levels that reach it."""
    thresholds = np.unique(
        np.quantile(payoff[judged], np.arange(1, _THRESHOLDS + 1) / (_THRESHOLDS + 1))
    )
    ends = payoff[judged].min(), np.nextafter(payoff[judged].max(), -np.inf)  # for rare extremes
    above = (payoff[judged, None] > np.unique([*thresholds.clip(*ends)])).astype(float)
    levels, key = [whole], codes_of(kind)
    predicted, loss = _predicted(key, above, np.tile(above.mean(axis=0), (len(above), 1)), 1.0)
    while True:
        best = None
        for split in splits:
            finer = codes_of(key, split.place[judged], split.time[judged])
            for weight in _WEIGHTS if finer.max() > key.max() else ():
                trial, own = _predicted(finer, above, predicted, weight)
                gain = loss - own
                is_clear = gain.sum() > _CLEARLY * np.linalg.norm(gain)
                if is_clear and (best is None or own.sum() < best[0].sum()):
                    best = own, trial, finer, split, weight
        if best is None:
            return float(loss.sum()), levels
        loss, predicted, key, split, weight = best
        stratum = codes_of(levels[-1].stratum, split.place, split.time)
        levels.append(_Level(split.names, stratum, weight))


@compiled
def _predicted(key: Ints, above: Floats, coarser: Floats, weight: float) -> tuple[Floats, Floats]:
    """Each row's chance of exceeding each threshold, from the rows before it, and its loss."""
    sums, counts = np.zeros((key.max() + 1, above.shape[1])), np.zeros(key.max() + 1)
    predicted, loss = np.empty(above.shape), np.zeros(len(key))
    for row, own in enumerate(key):
        share = 1 / (counts[own] + weight)
        for place in range(above.shape[1]):
            predicted[row, place] = (sums[own, place] + weight * coarser[row, place]) * share
            loss[row] += (predicted[row, place] - above[row, place]) ** 2
            sums[own, place] += above[row, place]
        counts[own] += 1
    return predicted, loss
