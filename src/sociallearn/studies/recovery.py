"""Whether an analysis finds the parameters, and the model, that made the data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sociallearn.designs import Design
from sociallearn.designs.replay.study import Replay
from sociallearn.models.rules import Rules
from sociallearn.models.specification import Specification
from sociallearn.results.scores import clusters
from sociallearn.simulation.sources import TABLE_1, Source
from sociallearn.simulation.teams import Agents
from sociallearn.studies.agent_source import AgentSource
from sociallearn.studies.checkpoint import Checkpoint
from sociallearn.studies.grid import Vary, grid, model_for
from sociallearn.studies.performance import accuracy, chance, clear_lead
from sociallearn.studies.runner import (
    DryRun,
    Outcome,
    Running,
    dry_runs,
    fingerprint,
    matching,
    run,
)
from sociallearn.studies.scenario import Scenario, identity_of
from sociallearn.studies.variation import variable_values
from sociallearn.support.settings import read_toml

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
        self._about: dict[str, Any] = {"agents": fingerprint(own)}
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
        about[f"agents {name!r}"] = fingerprint(own[name])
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
    table1 = read_toml(TABLE_1)
    names = [each.name for each in Rules(social=()).parameters]
    own = {table: {name: table1[table][name] for name in names} for table in ("typical", "sd")}
    return {"asocial": {"model": {"social": []}, **own}, "social": table1}
