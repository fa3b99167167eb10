"""The simulations behind the figures."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sociallearn import CCM, designs
from sociallearn.papers.tables import labelled

RESPONSES = ("saturating", "linear")
RELIABILITIES = ((1.0, 0.0), (0.8, 0.2))
SOCIAL_RATES = (0.0, 0.001, 0.003, 0.01)
CRITERION, CAP = 0.75, 3000
WINDOW = 10
ACQUISITION, REVERSAL = 1, 2

OVERTRAINED = "Social rate 0, 1,000 acquisition trials"
FIXED, RANDOM = "Fixed dummies", "Random dummies"
TOGETHER, ALONE = "reversal in the group", "reversal alone"

_GRID: dict[str, list[Any]] = {
    "reliability": [*RELIABILITIES, (0.6, 0.4)],
    "group_size": [2, 3, 5, 10, 20],
    "social_rate": [0.0, 0.0003, 0.001, 0.003, 0.01, 0.03],
}


def by_rate(rate: float) -> str:
    return f"Social rate {rate:g}"


@dataclass(frozen=True, eq=False)
class Results:
    """`Curves.table` and `Curves.phases` of several conditions, stacked and labelled."""

    table: pd.DataFrame
    phases: pd.DataFrame


class Simulations:
    """Each condition draws its own seed, so that differences have independent errors."""

    def __init__(self, response: str, runs: int, rng: np.random.Generator) -> None:
        self._agents, self._runs, self._rng = CCM(response=response), runs, rng

    def fixed_length(self) -> Results:
        """Figure 3."""
        conditions = []
        for reliability in RELIABILITIES:
            design = partial(designs.reversal, reliability=reliability)
            for rate in SOCIAL_RATES:
                conditions.append(self._run(by_rate(rate), design(), social_rate=rate))
            conditions.append(self._run(OVERTRAINED, design(acquisition=1000), social_rate=0))
        return _stack(conditions)

    def dummies(self) -> Results:
        """Figure 4's lone agents, ten times as many runs as there are of groups of ten."""
        design = designs.reversal(group_size=1)
        return _stack(
            [self._run(FIXED, design, fixed_dummies=4), self._run(RANDOM, design, random_dummies=9)]
        )

    def to_criterion(self) -> Results:
        """Figure 5, under both readings of who faces the reversal."""
        conditions = []
        for reliability in RELIABILITIES:
            for test, size in ((TOGETHER, None), (ALONE, 1)):
                design = designs.reversal(
                    CAP, criterion=CRITERION, reversal_group_size=size, reliability=reliability
                )
                for rate in SOCIAL_RATES:
                    conditions.append(self._run(by_rate(rate), design, test, social_rate=rate))
        return _stack(conditions)

    def benefit(self) -> pd.DataFrame:
        """The share correct of groups, minus that of as many agents who ignore each other."""
        together, alone = (
            self._agents.sweep(
                designs.reversal(reversal_group_size=size),
                _GRID,
                max(self._runs // 10, 10),
                seed=self._seed(),
            )
            .versus(social_rate=0)
            .table
            for size in (None, 1)
        )
        stages = {
            "Acquisition": together[together["phase"] == ACQUISITION],
            TOGETHER.capitalize(): together[together["phase"] == REVERSAL],
            ALONE.capitalize(): alone[alone["phase"] == REVERSAL],
        }
        table = labelled(stages, "stage")
        names = {"share_correct": "benefit", "share_correct_se": "benefit_se"}
        return table[["stage", *_GRID, "runs", *names]].rename(columns=names)

    def _run(
        self, curve: str, design: designs.Design, test: str = TOGETHER, **parameters: Any
    ) -> Results:
        runs = self._runs * 10 // design.members
        agents = self._agents.replace(**parameters)
        curves = agents.curves(design, runs, window=WINDOW, seed=self._seed())
        labels = {
            "reliability": ", ".join(f"{each:g}" for each in design.reliability or ()),
            "test": test,
            "curve": curve,
        }
        return Results(
            *(pd.DataFrame(labels, part.index).join(part) for part in (curves.table, curves.phases))
        )

    def _seed(self) -> int:
        return int(self._rng.integers(2**63))


def _stack(conditions: list[Results]) -> Results:
    return Results(
        pd.concat([each.table for each in conditions], ignore_index=True),
        pd.concat([each.phases for each in conditions], ignore_index=True),
    )
