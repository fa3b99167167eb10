"""Finding each individual a stranger: someone of another community whose task was most alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from sociallearn.data.choices import named_by
from sociallearn.data.strangers.liking import balanced
from sociallearn.data.strangers.series import Series
from sociallearn.support.arrays import Floats, Ints

_CANDIDATES = 48  # from one's own conditions, and as many from any
_SHORTLIST = 12
_MOST_LEVELS = 12  # of a trait that counts as a condition
_SCHEDULE = ("phase", "hard", "experience")  # columns of our own choice table
# What it costs for a candidate to differ on every trial, in each respect.
_OTHER_BEST, _NO_TRIAL, _OTHER_OFFER, _AMOUNT_SEEN, _CONDITION, _RENAMED = 20, 10, 10, 10, 2, 1
_USED_AGAIN, _CHANCE = 0.15, 0.05


class Match(NamedTuple):
    row: Ints  # for each row, the stranger's; -1 if no stranger had that trial
    option: Ints  # (rows, options): what each of the stranger's options is called here

    def moved(self, values: Floats) -> Floats:
        """(rows, options) as the strangers had them, and 0 where there is no stranger."""
        result, theirs = np.empty_like(values), values[self.row] * (self.row >= 0)[:, None]
        np.put_along_axis(result, self.option, theirs, axis=1)
        return result


class Matcher:
    """`best` is each row's best option, or None to align options by label. `covariates` are the
    columns that a model reads."""

    def __init__(self, series: Series, best: Ints | None, covariates: Sequence[str]) -> None:
        data = series.data
        self._series, self._best, self._options = series, best, len(data.options)
        traits = [name for name in covariates if self._is_condition(name)]
        traits += named_by(data, "block")
        timed = [name for name in _SCHEDULE if name in data.table]
        self._conditions = [series.block, *(series.codes([name]) for name in traits + timed)]
        self._kind = series.codes(traits, series.block)[series.first]
        seen = np.bincount(series.of_row, np.asarray(data.counts).sum(axis=1))
        self._amount = seen / (series.ends - series.first)

    def match(self, rng: np.random.Generator) -> Match:
        """Each series keeps to its best match, except on trials that the stranger lacks, and where
        another is needed to keep the liking for each option."""
        series, counts = self._series, np.asarray(self._series.data.counts)
        rows, names, cost = self._shortlists(rng)
        cost = np.where(rows >= 0, cost[:, series.of_row], np.inf)

        def taking(candidate: Ints | int) -> Match:
            return Match(rows[candidate, np.arange(len(counts))], names[candidate, series.of_row])

        best = taking(cost.argmin(axis=0))
        if (best.option == np.arange(self._options)).all():
            return best
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-12)
        wanted = shares.sum(axis=0) / shares.sum()
        return taking(balanced(cost, lambda each: taking(each).moved(shares), wanted))

    def _shortlists(self, rng: np.random.Generator) -> tuple[Ints, Ints, Floats]:
        """The candidates' (candidates, rows), their options' names (candidates, series, options)
        and their costs (candidates, series). A short list repeats itself."""
        series = self._series
        rows = np.empty((_SHORTLIST, len(series.data)), np.int64)
        names = np.empty((_SHORTLIST, len(series), self._options), np.int64)
        costs, uses = np.empty((_SHORTLIST, len(series))), np.zeros(len(series))
        alike, everyone = pd.Series(self._kind).groupby(self._kind).indices, np.arange(len(series))
        for one in rng.permutation(len(series)):
            pools = alike[self._kind[one]], everyone
            others = np.unique(np.concatenate([self._some_of(each, one, rng) for each in pools]))
            own = np.arange(series.first[one], series.ends[one])
            theirs = series.rows_at(others, series.step[own])
            renamed = self._alignments(own, theirs)
            cost = self._cost(own, theirs, renamed) + _USED_AGAIN * uses[others]
            amounts = self._amount[others], self._amount[one]
            cost += _AMOUNT_SEEN * np.abs(np.subtract(*amounts)) / (np.add(*amounts) + 1e-9)
            cost += _CHANCE * rng.random(len(others))
            order = np.resize(np.argsort(cost), _SHORTLIST)
            uses[others[order[0]]] += 1
            # Someone who never saw anyone is in a condition without others, and stays so.
            rows[:, own] = series.prolonged(others, theirs)[order] if self._amount[one] else -1
            names[:, one], costs[:, one] = renamed[order], cost[order]
        return rows, names, costs

    def _is_condition(self, name: str) -> bool:
        series = self._series
        if name not in series.data.table or name in ("individual", "session"):
            return False
        codes = series.codes([name])
        return bool(
            codes.max() < _MOST_LEVELS and (codes == codes[series.first][series.of_row]).all()
        )

    def _some_of(self, pool: Ints, one: int, rng: np.random.Generator) -> Ints:
        community = self._series.community
        some = rng.choice(pool, min(len(pool), 4 * _CANDIDATES), replace=False)
        if (community[some] == community[one]).all():
            some = rng.permutation(pool)
        return some.compress(community[some] != community[one])[:_CANDIDATES]

    def _alignments(self, own: Ints, theirs: Ints) -> Ints:
        """(candidates, options): the renaming under which their best option is most often one's
        own. Where it makes no difference, options keep their labels."""
        count, options = len(theirs), self._options
        if self._best is None:
            return np.tile(np.arange(options), (count, 1))
        pair = (np.arange(count)[:, None] * options + self._best[theirs]) * options
        together = np.bincount((pair + self._best[own])[theirs >= 0], minlength=count * options**2)
        scores = together.reshape(count, options, options) + np.eye(options) / (options + 1)
        return np.array([linear_sum_assignment(each, maximize=True)[1] for each in scores])

    def _cost(self, own: Ints, theirs: Ints, names: Ints) -> Floats:
        offered = self._series.data.offered
        cost = _CONDITION * sum(each[theirs] != each[own] for each in self._conditions)
        if self._best is not None:
            renamed = np.take_along_axis(names, self._best[theirs], axis=1)
            cost = cost + _OTHER_BEST * (renamed != self._best[own])
            cost = cost + _RENAMED * (renamed != self._best[theirs])
        if offered is not None:
            differs = offered[theirs] != offered[own][:, names].swapaxes(0, 1)
            cost = cost + _OTHER_OFFER * differs.any(axis=2)
        lacking = _NO_TRIAL + _CONDITION * len(self._conditions)
        found: Floats = np.where(theirs >= 0, cost, lacking).mean(axis=1)
        return found
