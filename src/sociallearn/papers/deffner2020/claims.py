"""The paper's claims, each as a range that our interval must lie in or a value it must cover."""

from collections.abc import Iterable, Iterator
from math import inf
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from sociallearn import Fit, describe_draws, farming
from sociallearn.papers.deffner2020.estimates import (
    DIFFERENCE,
    INTERVAL,
    Floats,
    after_changes,
    typical,
)
from sociallearn.papers.deffner2020.learning_curves import curve_errors
from sociallearn.papers.deffner2020.models import SUBGROUPS
from sociallearn.papers.verdicts import FAILS, HOLDS, UNDECIDED

SYMBOLS = {
    "social_weight": "σ",
    "demonstrator_weight": "κ",
    "conformity": "f",
    "experience_bias": "β",
    "sensitivity": "λ",
    "learning_rate": "φ",
}
CHANCE = 0.25

_POSITIVE, _NEGATIVE = (0.0, inf), (-inf, 0.0)
_RISING = ("sensitivity", "demonstrator_weight")


class Estimate(NamedTuple):
    value: float
    low: float
    high: float

    def __str__(self) -> str:
        interval = f" [{self.low:.3g}, {self.high:.3g}]" * bool(self.low != self.high)
        return f"{self.value:.3g}{interval}"


class Claim(NamedTuple):
    words: str
    measure: str
    ours: Estimate
    wanted: tuple[float, float] | float  # a range, or a value that is not clearly departed from

    @property
    def verdict(self) -> str:
        _, low, high = self.ours
        if np.isnan([low, high]).any():
            return UNDECIDED
        if not isinstance(self.wanted, tuple):
            return HOLDS if low <= self.wanted <= high else FAILS
        least, most = self.wanted
        if least < low and high < most:
            return HOLDS
        return FAILS if high <= least or most <= low else UNDECIDED

    @property
    def reading(self) -> str:
        if not isinstance(self.wanted, tuple):
            return f"covers {self.wanted:g}"
        least, most = self.wanted
        if np.isfinite(self.wanted).all():
            return f"from {least:g} to {most:g}"
        return f"above {least:g}" if most == inf else f"below {most:g}"


def claims_table(claims: Iterable[Claim]) -> pd.DataFrame:
    return pd.DataFrame(
        {"claim": each.words, "measure": each.measure, "reading": each.reading}
        | each.ours._asdict()
        | {"verdict": each.verdict}
        for each in claims
    )


def of_behaviour(table: pd.DataFrame) -> Iterator[Claim]:
    rows = farming.scored_rounds(table)
    for words, clock, wanted in (
        ("Above chance at once after migration", "experience", (CHANCE, inf)),
        ("Below chance at first after a phase change", "phase_trial", (-inf, CHANCE)),
    ):
        first = _by(rows[rows[clock] == 1], "session")
        yield Claim(words, "share optimal in the first round", _mean(first), wanted)
    views = farming.box_views(rows).groupby(rows["session"], observed=True).mean()
    for boxes, least, most in (
        (farming.CHOICE_BOXES, 0.75, 0.9),
        (farming.EXPERIENCE_BOXES, 0.5, 0.65),
    ):
        words = f"People view {least:.0%} to {most:.0%} of {boxes}"
        yield Claim(words, "share over all rounds", _mean(views[boxes]), (least, most))


def of_percentages(table: pd.DataFrame) -> Iterator[Claim]:
    best = farming.chose_best(table)
    group = best.groupby([table[name] for name in ("session", "trial", "group")], observed=True)
    others = (group.transform("sum") - best) / (group.transform("size") - 1)
    for words, flag, percent in (
        ("after a phase change", "after_change", 31),
        ("after one's migration", "after_migration", 53),
    ):
        ours = 100 * others[table[flag] == 1].mean()
        yield Claim(
            f"The others choose the best crop {percent}% of the time {words}",
            "percentage, in the same round",
            Estimate(ours, ours, ours),
            (percent - 0.5, percent + 0.5),
        )


def of_solo(solo: pd.DataFrame, groups: pd.DataFrame) -> Iterator[Claim]:
    rows = farming.scored_rounds(solo)
    alone, together = _by(rows, "individual"), _by(farming.scored_rounds(groups), "session")
    gap = stats.ttest_ind(alone, together, equal_var=False).confidence_interval(INTERVAL)
    ours = Estimate(alone.mean() - together.mean(), *gap)
    yield Claim("People alone learn more slowly", "share optimal, alone − groups", ours, _NEGATIVE)
    migration, change = (
        _by(rows[rows[flag] == 1], "individual") for flag in ("after_migration", "after_change")
    )
    yield Claim(
        "Alone, the two kinds of change do not clearly differ",
        "share optimal in the first five rounds, migration − phase change",
        _mean(migration - change),
        0.0,
    )


def of_conclusions(fit: Fit) -> Iterator[Claim]:
    """More, and more conformist, social learning after migration."""
    weight, conformity = (after_changes(fit, name) for name in ("social_weight", "conformity"))
    gap = "migration − phase change"
    for words, measure, draws, wanted in (
        ("More social learning after migration", f"σ, {gap}", weight[DIFFERENCE], _POSITIVE),
        ("More conformist after migration", f"f, {gap}", conformity[DIFFERENCE], _POSITIVE),
        ("Clearly conformist after migration", "f", conformity["migration"], (1.0, inf)),
        ("Not clearly conformist after a phase change", "f", conformity["phase change"], 1.0),
    ):
        yield Claim(words, measure, posterior(draws), wanted)


def of_contrasts(fit: Fit) -> Iterator[Claim]:
    yield from of_conclusions(fit)
    for name in ("demonstrator_weight", "experience_bias"):
        ours, symbol = posterior(after_changes(fit, name)[DIFFERENCE]), SYMBOLS[name]
        yield Claim(f"{symbol} differs little", f"{symbol}, migration − phase change", ours, 0.0)


def of_levels(fit: Fit) -> Iterator[Claim]:
    first, sixth, last = (typical(fit, "social_weight", {"experience": n}) for n in (1, 6, 20))
    for words, measure, draws, wanted in (
        ("σ starts near 0.55", "σ in round 1", first, (0.45, 0.65)),
        ("σ halves in about five rounds", "σ, round 6 ÷ round 1", sixth / first, (0.35, 0.65)),
        ("σ ends below 0.2", "σ in round 20", last, (-inf, 0.2)),
    ):
        yield Claim(words, measure, posterior(draws), wanted)


def of_trends(fit: Fit) -> Iterator[Claim]:
    changing = set(fit.curves("experience").parameter)
    for name, symbol in SYMBOLS.items():
        if name in changing:
            first, last = (typical(fit, name, {"experience": n}) for n in (1, 20))
            verb, wanted = ("rises", _POSITIVE) if name in _RISING else ("falls", _NEGATIVE)
            measure = f"{symbol}, round 20 − round 1"
            yield Claim(
                f"{symbol} {verb} with experience", measure, posterior(last - first), wanted
            )


def of_subgroups(numbers: pd.DataFrame) -> Iterator[Claim]:
    """A subgroup is recovered if its estimated fall is nearer its own than the other's."""
    curves = numbers.pivot(index=["subgroup", "individual"], columns="experience", values="median")
    fall = curves[1] - curves[20]
    true = {kind: first - last for kind, (first, last) in SUBGROUPS.items()}
    half = round(true["drops"] / 2, 3)
    for kind, words, wanted in (
        ("drops", "The subgroup that stops copying is recovered", (half, inf)),
        ("steady", "The steady subgroup is recovered", (-half, half)),
    ):
        yield Claim(words, f"mean fall in σ (truly {true[kind]:.2g})", _mean(fall[kind]), wanted)


def of_agents(human: pd.Series, real: pd.Series, wider: pd.Series) -> list[Claim]:
    """Of the agents' curves at the real payoffs and at a wider gap."""
    behind = (real - human)["experience"].mean()
    error = curve_errors(wider, human).mean()
    return [
        Claim(words, measure, Estimate(value, value, value), (-inf, most))
        for words, measure, value, most in (
            ("Agents learn much more slowly", "share optimal, agents − people", behind, -0.1),
            ("A wider gap gives human-like curves", "mean of the two errors", error, 0.1),
        )
    ]


def _by(rows: pd.DataFrame, unit: str) -> pd.Series:
    return rows.groupby(unit, observed=True)["optimal"].mean()


def _mean(values: pd.Series) -> Estimate:
    mean = values.mean()
    reach = stats.t.ppf((1 + INTERVAL) / 2, values.count() - 1) * values.sem()
    return Estimate(mean, mean - reach, mean + reach)


def posterior(draws: Floats) -> Estimate:
    ends = describe_draws(draws, INTERVAL)  # central, since a verdict must not depend on scale
    low, high = float(ends["tail_low"]), float(ends["tail_high"])
    return Estimate(float(np.median(draws)), low, high)
