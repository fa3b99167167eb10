"""Curves that describe choices, measured alike on data and on simulations."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from sociallearn.data.choices import MISSED, Choices
from sociallearn.data.outcomes import stated_best
from sociallearn.inference.likelihood import Likelihood
from sociallearn.simulation.play import read_simulated
from sociallearn.support.arrays import Bools, Floats, Ints

TIME_COVARIATES = ("trial", "phase_trial", "experience")
_TIME_BINS, _MOST_UNBINNED = 20, 30
_SHARES = 12  # twelfths keep halves, thirds and quarters apart
_NONE = -1
_BEYOND_BOXES = r"option_set|tick|order|watched\d+|seen_count_.*"


@dataclass(frozen=True, eq=False)
class Situations:
    """What stood before each choice. Options are indices, or -1 where there is none."""

    counted: Bools
    best: Ints
    previous: Ints
    counts: Floats | Ints  # (rows, options)
    times: Mapping[str, Ints]

    def of(self, rows: Ints | slice) -> "Situations":
        times = {name: each[rows] for name, each in self.times.items()}
        return Situations(
            self.counted[rows], self.best[rows], self.previous[rows], self.counts[rows], times
        )

    def after(self, replayed: Choices) -> "Situations":
        """The same trials, with the history that other choices have made."""
        return replace(self, previous=previous_choices(replayed), counts=_counts(replayed))


def previous_choices(data: Choices) -> Ints:
    return np.where(data.starts, _NONE, np.roll(data.choice, 1))


def _counts(data: Choices) -> Floats:
    return np.zeros((len(data), len(data.options))) if data.counts is None else data.counts


def best_options(data: Choices) -> Ints | None:
    """As a column `optimal` names them, with -1 where it is blank. None if no column does."""
    if "optimal" not in data.table or not (known := data.table["optimal"].notna()).any():
        return None
    if (named := stated_best(replace(data, table=data.table.loc[known, ["optimal"]]))) is None:
        return None
    best = np.full(len(data), _NONE)
    best[known] = named
    return best


def situations_of(data: Choices) -> tuple[Situations, str | None]:
    """Also, where the data name no optimal option, the one that stands in: the best paying."""
    table, stand_in = data.table, None
    times = {"trial": data.position}
    if (best := best_options(data)) is None:
        made = data.made
        paying = int(pd.Series(data.payoff[made]).groupby(data.choice[made]).mean().idxmax())
        best, stand_in = np.full(len(data), paying), data.options[paying]
    else:
        numeric = table.select_dtypes("number").dropna(axis=1)
        times |= {name: numeric[name].to_numpy() for name in TIME_COVARIATES[1:] if name in numeric}
    return Situations(data.scored, best, previous_choices(data), _counts(data), times), stand_in


def simulated_situations(table: pd.DataFrame, members: int) -> tuple[Situations, Ints]:
    """And the choices, of a simulated table. Reading it in full is slow, and is needless where
    every trial has a row for each member, who sees nothing but boxes."""
    who, later = table["individual"].to_numpy(), table["trial"].to_numpy() > 1
    if (
        table.columns.str.fullmatch(_BEYOND_BOXES).any()
        or (who != np.roll(who, members))[later].any()
    ):
        data = read_simulated(table)
        return situations_of(data)[0], data.choice
    choice, options = table["choice"].array.codes, len(table["choice"].array.categories)
    times = {name: table[name].to_numpy() for name in TIME_COVARIATES}
    counts = np.zeros((options, len(table)), np.int16)
    for name in table.columns[table.columns.str.startswith("seen_choice")]:
        counts += table[name].array.codes == np.arange(options, dtype=np.int8)[:, None]
    previous = np.where(times["trial"] == 1, _NONE, np.roll(choice, members))
    best = table["optimal"].array.codes
    return Situations(choice != MISSED, best, previous, counts.T, times), choice


def time_bins(situations: Situations) -> dict[str, Floats]:
    """For each time covariate that adds something, the upper edges of about equal bins."""
    trial = situations.times["trial"]
    return {
        name: _edges(values[situations.counted])
        for name, values in situations.times.items()
        if name == "trial" or not np.array_equal(values, trial)
    }


def _edges(values: Ints) -> Floats:
    edges = np.unique(values)
    if len(edges) > _MOST_UNBINNED:
        ends = (np.arange(1, _TIME_BINS + 1) * len(values) - 1) // _TIME_BINS
        edges = np.unique(np.sort(values)[ends])
    return edges.astype(float)


class _Curve(NamedTuple):
    """An occasion is a row, or an option on a row; it may be taken by choosing."""

    measure: str
    over: str
    x: Floats  # the mean within each bin
    occasions: Floats
    taken: Callable[[Ints], Floats]  # how many in each bin these choices take


class Curves:
    """Learning, switching and following, as shares that any set of choices can be scored on."""

    def __init__(self, situations: Situations, edges: Mapping[str, Floats]) -> None:
        self._situations, self._edges = situations, edges
        self._curves = [
            *(self._over_time("best", name, situations.best, np.equal) for name in edges),
            self._over_time("switching", "trial", situations.previous, np.not_equal),
            self._following(),
        ]

    @property
    def points(self) -> pd.DataFrame:
        """A row for each number that `shares` returns."""
        sizes = [len(each.x) for each in self._curves]
        columns = {
            name: np.repeat([getattr(each, name) for each in self._curves], sizes)
            for name in ("measure", "over")
        }
        return pd.DataFrame(columns).assign(x=self.x, occasions=self._occasions.astype(int))

    @property
    def x(self) -> Floats:
        return np.concatenate([each.x for each in self._curves])

    @property
    def _occasions(self) -> Floats:
        return np.concatenate([each.occasions for each in self._curves])

    def shares(self, choice: Ints) -> Floats:
        """NaN in a bin without occasions."""
        taken = [each.taken(choice) for each in self._curves]
        return _ratio(np.concatenate(taken), self._occasions)

    def _over_time(self, measure: str, covariate: str, option: Ints, takes: np.ufunc) -> _Curve:
        values, size = self._situations.times[covariate], len(self._edges[covariate])
        bins = _bins(self._edges[covariate], values)
        bins[~self._situations.counted | (option == _NONE)] = size

        def taken(choice: Ints) -> Floats:
            return _totals(bins, size, takes(choice, option))

        return _Curve(measure, covariate, *_means(bins, values, size), taken)

    def _following(self) -> _Curve:
        # NumPy is slow along a short last axis, so options come first.
        counts, size = np.ascontiguousarray(self._situations.counts.T), _SHARES + 1
        seen, rows = counts.sum(axis=0), np.arange(counts.shape[1])
        usable = self._situations.counted & (seen > 0)
        share = counts / np.where(usable, seen, np.inf)
        bins = np.rint(share * _SHARES + size * ~usable).astype(np.int64)

        def taken(choice: Ints) -> Floats:
            return _totals(bins[choice, rows], size)

        return _Curve("following", "frequency", *_means(bins.ravel(), share.ravel(), size), taken)


def _bins(edges: Floats, values: Ints) -> Ints:
    if values.dtype.kind == "i" and 0 <= values.min() <= values.max() < len(values):
        return np.searchsorted(edges, np.arange(values.max() + 1))[values]  # several times faster
    return np.searchsorted(edges, values)


def _totals(bins: Ints, size: int, weights: Any = None) -> Floats:
    """Bin `size` holds what is not counted."""
    return np.bincount(bins, weights, minlength=size + 1)[:size].astype(float)


def _means(bins: Ints, values: Ints | Floats, size: int) -> tuple[Floats, Floats]:
    count = _totals(bins, size)
    return _ratio(_totals(bins, size, values), count), count


def _ratio(above: Ints | Floats, below: Floats) -> Floats:
    ratio: Floats = above / np.where(below > 0, below, np.nan)
    return ratio


def one_step_choices(
    likelihood: Likelihood, draws: Floats, rng: np.random.Generator
) -> Iterator[Ints]:
    """For each draw, a choice on every row, given all that really happened before it."""
    options = len(likelihood.choices.options)
    for details in likelihood.details(draws):
        left, choice = rng.random(len(details)), np.zeros(len(details), np.int64)
        for probability in details.T[3 * options : 4 * options - 1]:
            left -= probability
            choice += left >= 0
        yield choice


def band(studies: Floats, interval: float) -> pd.DataFrame:
    """The mean and central interval of each column, over the rows in which it is known."""
    table = pd.DataFrame(studies)
    known = table.columns[table.notna().any()]
    tails = [(1 - interval) / 2, (1 + interval) / 2]
    # Weibull's positions leave the right share outside even with few studies.
    ends = np.nanquantile(studies[:, known], tails, axis=0, method="weibull")
    limits = pd.DataFrame(ends.T, index=known, columns=["low", "high"])
    return table.mean().to_frame("mean").join(limits)
