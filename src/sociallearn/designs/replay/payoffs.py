"""What each option would have paid on each row of a real study, in the units of its file."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sociallearn.data.choices import Choices
from sociallearn.data.expressions import evaluate
from sociallearn.data.outcomes import stated_best, unscaled
from sociallearn.designs.catalogue import farming
from sociallearn.designs.payoffs import Payoffs, draw_each
from sociallearn.designs.played_design import played_design
from sociallearn.designs.replay.urns import Urns
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.errors import InputError, blaming, unknown
from sociallearn.support.settings import Settings


class PayoffSource(Protocol):
    @property
    def note(self) -> str:
        """A sentence that tells the user where the payoffs come from."""

    def draw(self, rows: Ints, rng: np.random.Generator) -> Floats:
        """(rows, options)"""


class StatedPayoff(Settings):
    """Each is a number, or an expression in the study's columns."""

    mean: float | str | None = None
    sd: float | str = 0.0
    chance: float | str | None = None


@dataclass(frozen=True, eq=False)
class _Scheduled:
    note: str
    mean: Floats  # (rows, options); a chance, if there are `rewards`
    sd: Floats
    rewards: tuple[float, float] | None = None
    whole_points: bool = False
    decimals: int | None = None

    def draw(self, rows: Ints, rng: np.random.Generator) -> Floats:
        mean, sd = (
            np.broadcast_to(x, self.mean.shape)[rows, :, None] * 1.0 for x in (self.mean, self.sd)
        )
        none, each = np.empty((1, 1, 1, 0)), np.arange(len(rows))
        success, failure = self.rewards or (1.0, 0.0)
        steps = 0.0 if self.decimals is None else 10.0**self.decimals
        payoffs = Payoffs(
            mean, sd, none, none, bool(self.rewards), success, failure, self.whole_points, steps
        )
        return draw_each(payoffs, each[:, None].copy(), each, rng)[0, :, 0]

    def describes(self, data: Choices) -> bool:
        """Whether the payoffs that were really paid have its means, and about its spread."""
        rows = np.flatnonzero(data.paid)
        chosen = np.arange(len(rows)), data.choice[rows]
        one, other = (self.draw(rows, np.random.default_rng(n))[chosen] for n in range(2))
        own, real = one - other, data.payoff[rows] / data.payoff_scale - other
        error = 4 * own.std() / np.sqrt(len(rows)) + 1e-9
        return bool(abs(real.mean()) <= error and real.std() <= 1.1 * own.std() + error)


@dataclass(frozen=True, eq=False)
class _Shown:
    payoffs: Floats  # NaN where they were not
    otherwise: PayoffSource

    @property
    def note(self) -> str:
        note = "Each option pays what the data show it to have paid on that trial."
        rest = f" Where they do not show it: {self.otherwise.note}"
        return note + rest * bool(np.isnan(self.payoffs).any())

    def draw(self, rows: Ints, rng: np.random.Generator) -> Floats:
        shown = self.payoffs[rows]
        return np.where(np.isnan(shown), self.otherwise.draw(rows, rng), shown)


def payoff_source(
    data: Choices,
    depth: Ints,
    stated: Mapping[str, StatedPayoff] | None,
    by: Sequence[str] | None,
) -> PayoffSource:
    if stated is not None:
        with blaming("payoffs"):
            return _stated(data, stated)
    if not data.paid.any():
        raise InputError("The data hold no payoff to go by. State the payoffs.")
    source = (by is None and _own_schedule(data)) or Urns.estimated(data, depth, by)
    if data.payoffs is None:
        return source
    shown = unscaled(data.payoffs, data.payoff_scale)
    # One that was shown because it was chosen is no part of a schedule.
    shown = np.where(forgone(data).any(axis=1)[:, None], shown, np.nan)
    return _Shown(shown if data.offered is None else np.where(data.offered, shown, 0.0), source)


def forgone(data: Choices) -> Any:
    """(rows, options): whether an option's payoff would be shown although it was not chosen."""
    assert data.payoffs is not None
    chosen = np.arange(len(data.options)) == data.choice[:, None]
    others = ~np.isnan(data.payoffs) & ~chosen
    return others | chosen & others.any(axis=1, keepdims=True)


def _stated(data: Choices, stated: Mapping[str, StatedPayoff]) -> _Scheduled:
    for name in stated.keys() - set(data.options):
        raise unknown("option", name, data.options)
    for name in (name for name in data.options if name not in stated):
        raise InputError(f"{name} is missing.")
    each = [stated[name] for name in data.options]
    by_chance = all(x.chance is not None and x.mean is None and not x.sd for x in each)
    if not by_chance and any(x.mean is None or x.chance is not None for x in each):
        raise InputError("give every option a mean, with any sd, or else every option a chance.")

    def values(key: str, low: float = -np.inf, high: float = np.inf) -> Floats:
        texts = (str(getattr(x, key)) for x in each)
        found = np.column_stack([evaluate(text, data.table).astype(float) for text in texts])
        for row in np.flatnonzero(~(np.isfinite(found) & (found >= low) & (found <= high)).all(1)):
            raise InputError(f"a {key} is missing or impossible in {data.place(row)}.")
        return found

    note = "Payoffs are drawn as was stated."
    if not by_chance:
        return _Scheduled(note, values("mean"), values("sd", 0))
    paid = np.unique(unscaled(data.payoff[data.paid], data.payoff_scale))
    if len(paid) != 2:
        raise InputError(f"a chance needs data with two different payoffs, not {len(paid)}.")
    return _Scheduled(note, values("chance", 0, 1), np.zeros(1), (paid[1], paid[0]))


def _own_schedule(data: Choices) -> _Scheduled | None:
    """From the columns of our own choice table, and the design that it carries."""
    table, best, design = data.table, stated_best(data), None
    with suppress(InputError):
        design = played_design(data)
    if best is None:
        return None
    is_best = np.arange(len(data.options)) == best[:, None]
    note = "Payoffs are drawn from the study's own schedule."
    means = [f"mean_{x}" for x in data.options]
    if design is None and {"best_mean", "hard"} <= set(table):  # the files of Deffner et al.
        design = farming()
        mean = table[["best_mean"]].to_numpy(float) - (design.gap or 0) * ~is_best
        sds = design.sd or ()
        found = _Scheduled(note, mean, np.where(table[["hard"]], max(sds), min(sds)), None, True)
    elif design and set(means) <= set(table):
        like = design.variants[0].schedule(1, np.random.default_rng(0))
        if like.chances is not None or np.ptp(like.sd) > 0 or len(design.variants) > 1:
            return None
        rewards = like.rewards if like.all_or_nothing else None
        mean, sd = table[means].to_numpy(float), like.sd[0, 0]
        found = _Scheduled(note, mean, sd, rewards, like.whole_points, like.decimals)
    elif (
        design
        and len({(x.reliability, x.rewards) for x in design.variants}) == 1
        and design.reliability
    ):
        found = _Scheduled(
            note, np.where(is_best, *design.reliability), np.zeros(1), design.rewards
        )
    else:
        return None
    return found if np.isfinite(found.mean).all() and found.describes(data) else None
