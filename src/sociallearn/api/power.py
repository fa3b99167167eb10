"""The chance that a planned study shows what it sets out to show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
from pydantic import Field

from sociallearn.api.agents import Source
from sociallearn.api.ewa import EWA
from sociallearn.api.recovery import Plan, Recovery, Result
from sociallearn.api.replicate import Scenario
from sociallearn.api.replicates import Running, blaming, in_words, matching
from sociallearn.api.scenarios import Vary
from sociallearn.designs import Design
from sociallearn.studies.performance import Claim, accuracy, chance, read_claim
from sociallearn.support.errors import InputError
from sociallearn.support.settings import Settings

if TYPE_CHECKING:
    from sociallearn.report.style import Figure


class _Aim(Settings):
    target: float = Field(gt=0, lt=1)


@dataclass(frozen=True, eq=False, repr=False)
class Power(Result):
    claims: Sequence[Claim]
    target: float

    @cached_property
    def recovery(self) -> Recovery:
        """The same replicates, for every quantity of the model."""
        return Recovery(self.outcome, self.scenarios, self.running)

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each test and design: power, bias, coverage and width, with Monte Carlo errors."""
        return pd.DataFrame(
            self._row(claim, scenario) for claim in self.claims for scenario in self.scenarios
        )

    @property
    def smallest(self) -> pd.DataFrame:
        """For each test that some design powers, the row of the one with the fewest choices."""
        enough = self.table[self.table.power >= self.target]
        ordered = enough.sort_values(["choices", "power"], ascending=[True, False], kind="stable")
        return ordered.drop_duplicates("test").sort_index()

    @property
    def conclusions(self) -> list[str]:
        return [self._conclusion(str(claim)) for claim in self.claims]

    def plot(self) -> Figure:
        from sociallearn.report.replicates import power_figure  # Matplotlib is slow to import

        return power_figure(self.table, self.outcome.labels, self.target, self.running.interval)

    def write(self, folder: Path) -> None:
        page = self._page("Power")
        for line in self.conclusions:
            page.text(line)
        caption = (
            "Power is the share of replicates whose interval lay wholly on the stated side of the "
            "null value. Bars are 95% Monte Carlo intervals."
        )
        self._show(page, folder / "power", self.table, self.plot(), caption)
        self.recovery.write(folder, page)

    def __repr__(self) -> str:
        return self._printed(self.table, *self.conclusions)

    def _row(self, claim: Claim, scenario: Scenario) -> dict[str, Any]:
        estimates = matching(self.outcome.rows, {**scenario.label, "quantity": claim.quantity})
        counts, shown = self.outcome.counts(scenario.label), claim.shown_by(estimates)
        people = scenario.sessions * scenario.design.members
        return (
            {"test": str(claim), **scenario.label}
            | {"individuals": people, "choices": people * scenario.design.rounds}
            | chance("power", shown.sum(), counts["replicates"])
            | accuracy(estimates)
            | counts
            | {"power_if_converged": shown[estimates.converged].astype(float).mean()}
        )

    def _conclusion(self, test: str) -> str:
        own = self.table[self.table.test == test]
        found = self.smallest[self.smallest.test == test]
        row = (found if len(found) else own.nlargest(1, "power")).iloc[0]
        where = (
            f"{in_words({name: row[name] for name in self.outcome.labels})}, with {row.power:.0%} "
            f"(95% Monte Carlo interval {row.power_low:.0%} to {row.power_high:.0%})."
        )
        aim = f"{self.target * 100:g}% power"
        if len(found):
            text = f"{test}: the smallest design to reach {aim} has {where}"
        else:
            text = f"{test}: no design reaches {aim}. The best has {where}"
        if row.power_low < self.target < row.power_high:
            text += " More replicates would settle it."
        if math.isnan(row.true):
            text += " The agents have no true value for it, so bias and coverage are left empty."
        return text


def power(
    design: str | Path | Design,
    agents: Source = None,
    *,
    test: str | Sequence[str],
    vary: Vary | None = None,
    sessions: int = 5,
    model: EWA | str | None = None,
    study: str | Path | None = None,
    target: float = 0.8,
    **running: Any,
) -> Power:
    """Simulate and refit a study many times, for each combination of the values in `vary`.

    The model is the agents' own unless `model` or `study` gives one. Further keywords:
    `replicates`, `seed`, `interval`; `chains`, `draws` and `max_draws` of each fit; `workers` or a
    Dask `scheduler`; `out`, a folder to save to and resume from; `overwrite` and `progress`.

    >>> power("farming", test="conformity > 1", vary={"sessions": [5, 10, 25]}, out="power")
    """
    settings, aim = Running.parse(running), _Aim.parse({"target": target})
    tests = [test] if isinstance(test, str) else test
    if not tests:
        raise InputError('test: give at least one, such as "conformity > 1".')
    plan = Plan(design, agents, sessions, vary, model, study, settings)
    for scenario, (dry_run,) in plan.dry_runs.items():
        with blaming(scenario):
            claims = [read_claim(text, dry_run.quantities, dry_run.model.bound) for text in tests]
    done = plan.run()
    result = Power(done.outcome, done.scenarios, settings, list(dict.fromkeys(claims)), aim.target)
    if settings.out:
        result.write(settings.out)
    return result
