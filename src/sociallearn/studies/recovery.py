"""Whether an analysis finds the parameters that made the data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.models.specification import Specification
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.sources import Source
from sociallearn.studies.agent_source import AgentSource
from sociallearn.studies.checkpoint import Checkpoint, digest
from sociallearn.studies.grid import Vary, grid, model_for
from sociallearn.studies.performance import accuracy
from sociallearn.studies.runner import Outcome, Running, dry_runs, matching, run
from sociallearn.studies.scenario import Scenario, identity_of
from sociallearn.studies.variation import variable_values

_MINOR = (
    *("individuals", "choices", "estimate", "replicates", "power_if_converged"),
    *("error_rate", "judged_by", "untested"),
)


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What replicates came to."""

    outcome: Outcome
    scenarios: Sequence[Scenario]
    running: Running

    @property
    def replicates(self) -> pd.DataFrame:
        """A row for each replicate: whether it converged, and any error."""
        return self.outcome.replicates

    @property
    def trusted(self) -> bool:
        """False if, in any design, over a tenth of the fits went wrong."""
        return self.outcome.trusted

    @property
    def has_fits(self) -> bool:
        """False if only behaviour was tested."""
        return bool(self.scenarios[0].models)

    @property
    def verdict(self) -> list[str]:
        """How the fits went, and what must be said of the simulations."""
        chains = self.running.chains
        sampled = "one chain, which was compared with itself" if chains == 1 else f"{chains} chains"
        of_fits = [*self.outcome.verdict, f"Each fit had {sampled}."] if self.has_fits else []
        return [*of_fits, *self.notes]

    @property
    def notes(self) -> list[str]:
        """Where the simulations differ from what was asked for, or rest on an estimate."""
        return list(dict.fromkeys(note for each in self.scenarios for note in each.notes))

    def _printed(self, table: pd.DataFrame, *closing: str) -> str:
        text = brief(table).to_string(index=False, float_format="{:.3g}".format, na_rep="")
        return "\n".join([text, "", *closing, *self.verdict])


def brief(table: pd.DataFrame) -> pd.DataFrame:
    """Narrow enough to read, with each error beside its figure."""
    table = table.drop(columns=[x for x in table if f"{x}_se" in table and table[x].isna().all()])
    for name in [name for name in table if f"{name}_se" in table]:
        figure = table[name].map("{:.3g}".format).where(table[name].notna(), "")
        error = table[f"{name}_se"]
        table[name] = figure + error.map("±{:.2g}".format).where(error.notna(), "")
    minor = table.columns.str.endswith(("_se", "_low", "_high")) | table.columns.isin(_MINOR)
    return table.loc[:, ~minor].dropna(axis=1, how="all")


class RecoveryTables(Result):
    @property
    def estimates(self) -> pd.DataFrame:
        """A row for each replicate and quantity: its true value, estimate and interval."""
        return self.outcome.rows

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each design and quantity: bias, coverage and width, with Monte Carlo errors."""
        rows = []
        for label in (each.label for each in self.scenarios):
            counts = self.outcome.counts(label)
            for name, own in matching(self.estimates, label).groupby("quantity", sort=False):
                varies = own.true.std() > 1e-9
                more = {"correlation": own.true.corr(own["mean"]) if varies else None}
                rows.append({**label, "quantity": name} | accuracy(own) | more | counts)
        return pd.DataFrame(rows).astype({"correlation": float})

    def __repr__(self) -> str:
        return self._printed(self.table)


class Plan:
    """One population and one model, over a grid of designs."""

    def __init__(
        self,
        design: Design | Replay,
        agents: Source,
        sessions: int | None,
        vary: Vary | None,
        model: Specification | str | None,
        study: str | Path | None,
        running: Running,
        fits: bool = True,
    ) -> None:
        self._design, self.running = design, running
        self._players = players = AgentSource(agents, running.seed, design)
        own, keys = players.on(self._design), players.data_keys(study, design)
        cells = list(grid(self._design, sessions, vary or {}, variable_values(own)))
        running.check_size(len(cells))
        self._about: dict[str, Any] = {"agents": digest(*own.identity)}
        if fits:
            self._about["model"] = [model_for(own, model, study).tables(), keys]

        def models_for(agents: Agents) -> dict[str, Specification]:
            return {"": model_for(agents, model, study)} if fits else {}

        self.scenarios = [players.scenario(cell, keys, models_for) for cell in cells]
        self.dry_runs = {each: dry_runs(each, running) for each in self.scenarios if fits}

    def run(self, checkpoint: Checkpoint | None) -> RecoveryTables:
        self._waive(checkpoint)
        outcome = run(self._design, self.dry_runs, self.running, self._about, checkpoint)
        return RecoveryTables(outcome, self.scenarios, self.running)

    def begin(self, checkpoint: Checkpoint, names: Iterable[str]) -> None:
        """For replicates that depend on no model, and on no setting of the sampler."""
        self._waive(checkpoint)
        design = identity_of(self._design)
        about = {"seed": self.running.seed, "design": design, **self._about}
        checkpoint.begin(about, {}, names)

    def _waive(self, checkpoint: Checkpoint | None) -> None:
        if checkpoint and checkpoint.format == 1 and self._players.have_fitted_covariates:
            same_model = checkpoint.about["model"][0] == self._about.get("model", [None])[0]
            checkpoint.waive("agents", *["model"] * same_model)
