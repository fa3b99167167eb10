"""The chance that a planned study shows what it sets out to show."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from sociallearn.studies.checkpoint import Checkpoint
from sociallearn.studies.performance import Claim, accuracy, chance, read_claim
from sociallearn.studies.recovery import Plan, Result
from sociallearn.studies.runner import design_of, in_words, matching
from sociallearn.studies.scenario import Scenario
from sociallearn.support.errors import InputError, blaming

_JUDGED_BY = {True: "tail probability", False: "highest-density interval (unreliable)"}


@dataclass(frozen=True, eq=False, repr=False)
class PowerTables(Result):
    claims: Sequence[Claim]
    target: float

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

    @property
    def method(self) -> str:
        """What counts as showing a test's claim, and how often that happens by chance."""
        tail = (1 - self.running.interval) / 2
        if not self._has_tails:
            return (
                "Do not rely on these powers: the saved replicates have no tail probabilities, so "
                "they are judged by their highest-density intervals, whose error rate depends on "
                "a test's direction and scale."
            )
        return (
            f"A replicate shows a claim if at most {tail * 100:.3g}% of the posterior lies on the "
            f"other side of the null value. That is the nominal error rate of a test with > or <; "
            f"with != it is {tail * 200:.3g}%."
        )

    @property
    def _has_tails(self) -> bool:
        """False for replicates of format 1."""
        return "tail_low" in self.outcome.rows

    def __repr__(self) -> str:
        return self._printed(self.table, *self.conclusions, self.method)

    def _row(self, claim: Claim, scenario: Scenario) -> dict[str, Any]:
        estimates = matching(self.outcome.rows, {**scenario.label, "quantity": claim.quantity})
        ends = ("tail_low", "tail_high") if self._has_tails else ("low", "high")
        shown = claim.shown_by(*(estimates[end] for end in ends))
        counts = self.outcome.counts(scenario.label)
        rate = claim.error_rate(self.running.interval) if self._has_tails else math.nan
        people = scenario.sessions * scenario.design.members
        return (
            {"test": str(claim), **scenario.label}
            | {"individuals": people, "choices": people * scenario.design.rounds}
            | chance("power", shown.sum(), counts["replicates"])
            | accuracy(estimates)
            | counts
            | {"power_if_converged": shown[estimates.converged].astype(float).mean()}
            | {"error_rate": round(rate, 12), "judged_by": _JUDGED_BY[self._has_tails]}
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


def run_power(
    plan: Plan, tests: Sequence[str], target: float, checkpoint: Checkpoint | None
) -> PowerTables:
    for scenario, (dry_run,) in plan.dry_runs.items():
        with blaming(design_of(scenario)):
            claims = [read_claim(text, dry_run.quantities, dry_run.model.bound) for text in tests]
    done = plan.run(checkpoint)
    saved = done.estimates.quantity.unique()
    for claim in (each for each in claims if each.quantity not in saved):
        raise InputError(
            f"test: no replicate has an estimate of {claim.quantity}. If they were saved by an "
            "earlier version, run again in another folder."
        )
    return PowerTables(done.outcome, done.scenarios, done.running, [*dict.fromkeys(claims)], target)
