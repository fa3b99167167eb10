"""What a fit's agents would do: in the study itself, and in other designs."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from sociallearn.api.arguments import AnyAgents, as_agents
from sociallearn.api.fit import Fit
from sociallearn.designs import Design
from sociallearn.results.saving import load_fit
from sociallearn.studies.checks import CheckTables, check_fit
from sociallearn.studies.what_if import WhatIfTables, play_alternatives
from sociallearn.support.errors import wrong_kind

if TYPE_CHECKING:
    from sociallearn.report.style import Figure


class Checks(CheckTables):
    """`table` has the data and the model at each point of each curve, and `misses` sums it up."""

    def plot(self) -> Figure:
        from sociallearn.report.behaviour import behaviour_figure  # Matplotlib is slow to import

        return behaviour_figure(self.table, "check")


class WhatIf(WhatIfTables):
    """`table` has each design's overall figures, and `curves` their course over time."""

    def plot(self) -> Figure:
        from sociallearn.report.behaviour import behaviour_figure

        return behaviour_figure(self.curves, "design")


def predictive_checks(
    fit: Fit | str | Path,
    design: str | Path | Design | None = None,
    *,
    studies: int = 200,
    same_individuals: bool = False,
    seed: int = 1,
) -> Checks:
    if not isinstance(fit, Fit | str | Path):
        raise wrong_kind("fit", "a Fit or its folder", fit)
    fitted = fit if isinstance(fit, Fit) else load_fit(fit)
    return Checks(**vars(check_fit(fitted, design, studies, same_individuals, seed)))


def what_if(
    agents: AnyAgents,
    alternatives: Mapping[str, str | Path | Design],
    original: str | Path | Design | None = None,
    *,
    sessions: int = 25,
    studies: int = 100,
    interval: float = 0.89,
    seed: int = 1,
) -> WhatIf:
    source = as_agents(agents)
    found = play_alternatives(source, alternatives, original, sessions, studies, interval, seed)
    return WhatIf(**vars(found))
