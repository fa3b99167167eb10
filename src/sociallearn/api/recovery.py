"""Whether an analysis finds the parameters, and the model, that made the data."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from sociallearn import designs
from sociallearn.api.agents import TABLE_1, Source
from sociallearn.api.compare import _clusters
from sociallearn.api.ewa import EWA
from sociallearn.api.replicate import Scenario
from sociallearn.api.replicates import (
    DryRun,
    Outcome,
    Running,
    checkpointing,
    dry_runs,
    fingerprint,
    in_words,
    matching,
    run,
)
from sociallearn.api.scenarios import Players, Vary, check_fittable, grid, model_for
from sociallearn.designs import Design
from sociallearn.models.rules import Rules
from sociallearn.studies.checkpoint import MODEL_RECOVERY, RECOVERY, Checkpoint
from sociallearn.studies.performance import CLEAR_RATE, accuracy, chance, clear_lead
from sociallearn.support.errors import InputError, unknown, wrong_kind
from sociallearn.support.files import write_table
from sociallearn.support.settings import read_toml

if TYPE_CHECKING:
    from sociallearn.report.page import Page
    from sociallearn.report.style import Figure

_MOST_PANELS = 18
_MINOR = (
    *("individuals", "choices", "estimate", "replicates", "power_if_converged"),
    *("error_rate", "judged_by"),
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

    def _printed(self, table: pd.DataFrame, *closing: str) -> str:
        text = _brief(table).to_string(index=False, float_format="{:.3g}".format, na_rep="")
        return "\n".join([text, "", *closing, *self.outcome.verdict])

    def _page(self, title: str) -> Page:
        from sociallearn.report.page import FITTING, Page  # Matplotlib is slow to import

        used = {
            "gildea2025": any(each.agents.source == "gildea2025" for each in self.scenarios),
            "loo": len(self.scenarios[0].models) > 1,
        }
        page = Page(title, cite=[*FITTING, *filter(used.get, used)])
        page.verdict(
            self.outcome.verdict, bool(self.replicates.converged.all()) and not self.outcome.caveats
        )
        page.text(
            f"Each design was simulated and fitted {self.running.replicates:,} times, with seed "
            f"{self.running.seed} and {self.running.interval * 100:g}% highest-density intervals. "
            "A number after ± is a Monte Carlo standard error."
        )
        return page

    def _show(
        self, page: Page, stem: Path, table: pd.DataFrame, figure: Figure, caption: str
    ) -> None:
        from sociallearn.report.style import save_figure

        save_figure(figure, table, stem)
        page.figure(figure, caption)
        page.table(_brief(table), f"{stem.name}.csv has more columns.")

    def _finish(self, page: Page, folder: Path, rows: str) -> None:
        for name, model in self.scenarios[0].models.items():
            page.heading(f"The fitted model{name and ': '}{name}")
            page.code(str(model))
        write_table(self.replicates, folder / "replicates.csv")
        write_table(self.outcome.rows, folder / rows)
        page.write(folder / "report.html")


def _brief(table: pd.DataFrame) -> pd.DataFrame:
    """Narrow enough to read, with each error beside its figure."""
    table = table.copy()
    for name in (name for name in table if f"{name}_se" in table):
        figure = table[name].map("{:.3g}".format).where(table[name].notna(), "")
        error = table[f"{name}_se"]
        table[name] = figure + error.map("±{:.2g}".format).where(error.notna(), "")
    minor = table.columns.str.endswith(("_se", "_low", "_high")) | table.columns.isin(_MINOR)
    return table.loc[:, ~minor].dropna(axis=1, how="all")


class Recovery(Result):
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

    def plot(self, quantities: Sequence[str] | None = None) -> Figure:
        """Estimates against the truth, in the last design of the grid."""
        from sociallearn.report.replicates import recovery_figure

        rows = matching(self.estimates, label := self.scenarios[-1].label)
        main = rows.kind.isin(["typical", "contrast", "effect", "sd"])
        main &= ~rows.quantity.str.contains(r"\.Intercept$|\[\d[\d.]*\]$")
        names = quantities or list(rows.quantity[main].unique()[:_MOST_PANELS])
        for name in set(names) - set(rows.quantity):
            raise unknown("quantity", name, rows.quantity.unique())
        return recovery_figure(rows, names, in_words(label))

    def write(self, folder: Path, page: Page | None = None) -> None:
        page = page or self._page("Parameter recovery")
        page.heading("Recovery of every quantity")
        caption = "Each replicate's estimate and interval. Hollow points did not converge."
        self._show(page, folder / "recovery", self.table, self.plot(), caption)
        self._finish(page, folder, "estimates.csv")

    def __repr__(self) -> str:
        return self._printed(self.table)


@dataclass(frozen=True, eq=False, repr=False)
class ModelRecovery(Result):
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

    def plot(self) -> Figure:
        from sociallearn.report.replicates import model_recovery_figure

        return model_recovery_figure(self.table, self.outcome.labels[1:])

    def write(self, folder: Path) -> None:
        page = self._page("Model recovery")
        caption = (
            "How often each model had the best PSIS-LOO score, with 95% Monte Carlo intervals. The "
            f"solid part is where it led every other in a one-sided t test at {CLEAR_RATE:.1%}."
        )
        self._show(page, folder / "model_recovery", self.table, self.plot(), caption)
        self._finish(page, folder, "scores.csv")

    def __repr__(self) -> str:
        return self._printed(self.table)


class Plan:
    """One population and one model, over a grid of designs."""

    def __init__(
        self,
        design: str | Path | Design,
        agents: Source,
        sessions: int,
        vary: Vary | None,
        model: EWA | str | None,
        study: str | Path | None,
        running: Running,
    ) -> None:
        self._design, self._running = designs.load(design), running
        cells = list(grid(self._design, sessions, vary or {}))
        running.check_size(len(cells))
        self._players = players = Players(agents, running.seed)
        own, keys = players.on(self._design), players.data_keys(study)
        fitted = model_for(own, model, study)
        self._about = {"agents": fingerprint(own), "model": [fitted.tables(), keys]}
        scenarios = (
            Scenario(label, each, count, players.on(each), keys, {"": fitted})
            for label, each, count in cells
        )
        self.dry_runs = {each: dry_runs(each, running) for each in scenarios}

    def run(self, checkpoint: Checkpoint | None) -> Recovery:
        if checkpoint and checkpoint.format == 1 and self._players.have_fitted_covariates:
            same_model = checkpoint.about["model"][0] == self._about["model"][0]
            checkpoint.waive("agents", *["model"] * same_model)
        outcome = run(self._design, self.dry_runs, self._running, self._about, checkpoint)
        return Recovery(outcome, list(self.dry_runs), self._running)


def recover(
    design: str | Path | Design,
    agents: Source = None,
    *,
    sessions: int = 5,
    vary: Vary | None = None,
    model: EWA | str | None = None,
    study: str | Path | None = None,
    **running: Any,
) -> Recovery:
    """Simulate studies and fit them, to set every estimate beside its true value.

    With a model as `agents`, each replicate's truth is a draw from its priors; with a fit, from
    its posterior. The other keywords are those of `power`.
    """
    settings = Running.parse(running)
    with checkpointing(settings, RECOVERY) as checkpoint:
        result = Plan(design, agents, sessions, vary, model, study, settings).run(checkpoint)
        if settings.out:
            result.write(settings.out)
    return result


def recover_models(
    design: str | Path | Design,
    agents: Mapping[str, Source] | None = None,
    models: Mapping[str, EWA | str] | Sequence[str] = ("asocial", "baseline"),
    *,
    sessions: int = 5,
    vary: Vary | None = None,
    **running: Any,
) -> ModelRecovery:
    """Simulate each of the named `agents`, fit every model, and count which predicts best.

    By default the agents are those of Deffner et al.'s Table 1, with and without social learning.
    The other keywords are those of `power`.
    """
    settings, fitted = Running.parse(running), _by_name(models)
    agents = _with_and_without_copying() if agents is None else agents
    if not isinstance(agents, Mapping) or not agents:
        raise InputError('agents: give each population a name, as in {"mine": "agents.toml"}.')
    about: dict[str, Any] = {"model": {name: each.tables() for name, each in fitted.items()}}
    with checkpointing(settings, MODEL_RECOVERY) as checkpoint:
        base = designs.load(design)
        cells = list(grid(base, sessions, vary or {}))
        settings.check_size(len(cells) * len(agents))
        tried: dict[Scenario, list[DryRun]] = {}
        for name, source in agents.items():
            players = Players(source, settings.seed)
            about[f"agents {name!r}"] = fingerprint(players.on(base))
            if checkpoint and checkpoint.format == 1 and players.have_fitted_covariates:
                checkpoint.waive(f"agents {name!r}")
            keys = players.data_keys(None)
            for label, each, count in cells:
                scenario = Scenario(
                    {"agents": name} | label, each, count, players.on(each), keys, fitted
                )
                tried[scenario] = dry_runs(scenario, settings)
        clusters = {each: len(np.unique(_clusters(own[0].data)[1])) for each, own in tried.items()}
        outcome = run(base, tried, settings, about, checkpoint)
        result = ModelRecovery(outcome, list(tried), settings, clusters)
        if settings.out:
            result.write(settings.out)
    return result


def _by_name(models: Mapping[str, EWA | str] | Sequence[str]) -> dict[str, EWA]:
    if not isinstance(models, Iterable):
        raise wrong_kind("models", "a dict of two or more models", models)
    named = dict(models) if isinstance(models, Mapping) else {each: each for each in models}
    if len(named) < 2 or isinstance(models, str) or not all(isinstance(n, str) for n in named):
        raise InputError('models: give two or more by name, as in {"mine": model, "other": "gp"}.')
    for name, model in named.items():
        check_fittable(model, f"models: {name}")
    return {name: EWA.named(m) if isinstance(m, str) else m for name, m in named.items()}


def _with_and_without_copying() -> dict[str, Source]:
    table1 = read_toml(TABLE_1)
    names = [each.name for each in Rules(social=()).parameters]
    own = {table: {name: table1[table][name] for name in names} for table in ("typical", "sd")}
    return {"asocial": {"model": {"social": []}, **own}, "social": table1}
