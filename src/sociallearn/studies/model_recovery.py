"""Whether a comparison of models picks the one that made the data."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.models.rules import Rules
from sociallearn.models.specification import Specification
from sociallearn.results.scores import clusters
from sociallearn.simulation.sources import Source, table_1
from sociallearn.studies.agent_source import AgentSource
from sociallearn.studies.checkpoint import Checkpoint, digest
from sociallearn.studies.grid import Vary, grid
from sociallearn.studies.performance import chance, clear_lead
from sociallearn.studies.recovery import Result
from sociallearn.studies.runner import DryRun, Running, dry_runs, matching, run
from sociallearn.studies.scenario import Scenario
from sociallearn.studies.variation import variable_values


@dataclass(frozen=True, eq=False, repr=False)
class ModelRecoveryTables(Result):
    clusters: Mapping[Scenario, int]  # the sessions or individuals behind each standard error

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each replicate and model, the best first, scored by PSIS-LOO."""
        return self.outcome.rows

    @cached_property
    def table(self) -> pd.DataFrame:
        """How often each model predicted best, and how often clearly, by a one-sided t test."""
        rows = []
        for scenario in self.scenarios:
            counts = self.outcome.counts(scenario.label)
            scores = matching(self.scores, scenario.label)
            place = scores.groupby("replicate").cumcount()
            lead = clear_lead(self.clusters[scenario])
            beaten = (place == 0) | (scores.difference < -lead * scores.difference_se)
            clear = beaten.groupby(scores.replicate).transform("all")
            for name in scenario.models:
                won = (place == 0) & (scores.model == name)
                rows.append(
                    {**scenario.label, "model": name}
                    | chance("best", won.sum(), counts["replicates"])
                    | chance("clearly_best", (won & clear).sum(), counts["replicates"])
                    | counts
                )
        return pd.DataFrame(rows)

    def __repr__(self) -> str:
        return self._printed(self.table)


def run_model_recovery(
    design: Design | Replay,
    agents: Mapping[str, Source],
    fitted: Mapping[str, Specification],
    sessions: int | None,
    vary: Vary | None,
    settings: Running,
    checkpoint: Checkpoint | None,
) -> ModelRecoveryTables:
    about: dict[str, Any] = {"model": {name: each.tables() for name, each in fitted.items()}}
    sources = {name: AgentSource(each, settings.seed, design) for name, each in agents.items()}
    own = {name: each.on(design) for name, each in sources.items()}
    names = [name for each in own.values() for name in variable_values(each)]
    cells = list(grid(design, sessions, vary or {}, names))
    settings.check_size(len(cells) * len(agents))
    tried: dict[Scenario, list[DryRun]] = {}
    for name, players in sources.items():
        about[f"agents {name!r}"] = digest(*own[name].identity)
        if checkpoint and checkpoint.format == 1 and players.have_fitted_covariates:
            checkpoint.waive(f"agents {name!r}")
        keys = players.data_keys(None, design)
        for cell in cells:
            named = cell._replace(label={"agents": name} | cell.label)
            scenario = players.scenario(named, keys, lambda _: fitted)
            tried[scenario] = dry_runs(scenario, settings)
    units = {each: len(np.unique(clusters(own[0].data)[1])) for each, own in tried.items()}
    outcome = run(design, tried, settings, about, checkpoint)
    return ModelRecoveryTables(outcome, list(tried), settings, units)


def usual_populations(design: Design | Replay) -> dict[str, Source]:
    """The fit that is replayed; or else Table 1, without copying and with it."""
    if isinstance(design, Replay):
        return {"fitted": None}
    asocial = {"model": {"social": []}, **table_1(Rules(social=()))}
    return {"asocial": asocial, "social": table_1()}
