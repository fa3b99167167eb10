"""The paper's claims, judged against a run."""

import numpy as np
import pandas as pd

from sociallearn.papers.gildea2025.runs import (
    ACQUISITION,
    ALONE,
    OVERTRAINED,
    REVERSAL,
    SOCIAL_RATES,
    TOGETHER,
    by_rate,
)
from sociallearn.papers.tables import labelled
from sociallearn.papers.verdicts import FAILS, HOLDS, UNDECIDED
from sociallearn.report import CLEAR

NEGLIGIBLE = 0.01  # a gain in share correct that counts as no benefit
MOST_CENSORED = 0.05  # beyond this share of runs, conditions are not matched on the criterion

_GROUPS = [by_rate(rate) for rate in SOCIAL_RATES if rate]


def judge(fixed_length: pd.DataFrame, to_criterion: pd.DataFrame) -> pd.DataFrame:
    """A row for each claim, reliability and social rate, from the `phases` of Figures 3 and 5."""
    first = differences(fixed_length, ACQUISITION, _GROUPS)
    later = differences(fixed_length, REVERSAL, _GROUPS)
    claims = {
        "No benefit in acquisition": first.assign(verdict=_no_benefit(first)),
        "Benefit after reversal": later.assign(verdict=_benefit(later)),
    }
    for test in (TOGETHER, ALONE):
        phases = to_criterion[to_criterion["test"] == test]
        matched = differences(phases, REVERSAL, _GROUPS)
        verdict = np.where(_unmatched(phases, matched), UNDECIDED, _benefit(matched))
        claims[f"Benefit after training to criterion, {test}"] = matched.assign(verdict=verdict)
    return labelled(claims, "claim")


def controls(phases: pd.DataFrame, curves: list[str]) -> pd.DataFrame:
    """How the control conditions differ from social rate 0. The captions claim nothing of them."""
    first = differences(phases, ACQUISITION, curves)
    later = differences(phases, REVERSAL, [OVERTRAINED, *curves])
    return labelled({"acquisition": first, "reversal": later}, "phase")


def differences(phases: pd.DataFrame, phase: int, curves: list[str]) -> pd.DataFrame:
    """The share correct of `curves` over a phase, minus that at social rate 0."""
    rows = phases[phases["phase"] == phase]
    pairs = rows[rows["curve"].isin(curves)].merge(
        rows[rows["curve"] == by_rate(0)], on="reliability", suffixes=("", "_alone")
    )
    return pairs[["reliability", "curve", "share_correct"]].assign(
        difference=pairs["share_correct"] - pairs["share_correct_alone"],
        se=np.hypot(pairs["share_correct_se"], pairs["share_correct_se_alone"]),
    )


def _benefit(rows: pd.DataFrame) -> list[str]:
    low, high = _bounds(rows)
    return list(np.select([low > 0, high < 0], [HOLDS, FAILS], UNDECIDED).tolist())


def _no_benefit(rows: pd.DataFrame) -> list[str]:
    low, high = _bounds(rows)
    return list(np.select([low > 0, high < NEGLIGIBLE], [FAILS, HOLDS], UNDECIDED).tolist())


def _bounds(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    return rows["difference"] - CLEAR * rows["se"], rows["difference"] + CLEAR * rows["se"]


def _unmatched(phases: pd.DataFrame, rows: pd.DataFrame) -> list[bool]:
    trained = phases[phases["phase"] == ACQUISITION].set_index(["reliability", "curve"])
    short = trained["censored"] > MOST_CENSORED * trained["runs"]
    return [
        short[reliability, curve] or short[reliability, by_rate(0)]
        for reliability, curve in zip(rows["reliability"], rows["curve"], strict=True)
    ]
