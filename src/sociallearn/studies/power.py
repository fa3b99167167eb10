"""The chance that a planned study shows what it sets out to show."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from sociallearn.studies.checkpoint import FORMAT, Checkpoint
from sociallearn.studies.measuring import Measuring
from sociallearn.studies.outcomes import CRITERION, BehaviourClaim, read_behaviour
from sociallearn.studies.performance import Claim, accuracy, chance, read_claim
from sociallearn.studies.recovery import Plan, Result
from sociallearn.studies.runner import Outcome, design_of, in_words, matching
from sociallearn.studies.scenario import Scenario
from sociallearn.support.errors import InputError, blaming

_JUDGED_BY = {True: "tail probability", False: "highest-density interval (unreliable)"}
_OF_BEHAVIOUR = "t test across sessions"


@dataclass(frozen=True, eq=False, repr=False)
class PowerTables(Result):
    claims: Sequence[Claim]
    target: float
    behaviour_claims: Sequence[BehaviourClaim]
    behaviour: pd.DataFrame  # a row for each replicate and test of behaviour

    @cached_property
    def table(self) -> pd.DataFrame:
        """For each test and design: power, bias, coverage and width, with Monte Carlo errors."""
        rows = [self._row(claim, each) for claim in self.claims for each in self.scenarios]
        rows += [self._measured(x, each) for x in self.behaviour_claims for each in self.scenarios]
        return pd.DataFrame(rows)

    @property
    def smallest(self) -> pd.DataFrame:
        """For each test that some design powers, the row of the one with the fewest choices.

        Where the agents' values were varied, there is a row for each combination of them.
        """
        enough = self.table[self.table.power >= self.target]
        ordered = enough.sort_values(["choices", "power"], ascending=[True, False], kind="stable")
        return ordered.drop_duplicates(self._questions).sort_index()

    @property
    def conclusions(self) -> list[str]:
        return [self._conclusion(x) for _, x in self.table.groupby(self._questions, sort=False)]

    @property
    def method(self) -> str:
        """What counts as showing a test's claim, and how often that happens by chance."""
        tail, sentences = (1 - self.running.interval) / 2, []
        if self.claims and not self._has_tails:
            return (
                "Do not rely on these powers: the saved replicates have no tail probabilities, so "
                "they are judged by their highest-density intervals, whose error rate depends on "
                "a test's direction and scale."
            )
        if self.claims:
            sentences.append(
                f"A replicate shows a claim if at most {tail * 100:.3g}% of the posterior lies on "
                "the other side of the null value."
            )
        if self.behaviour_claims:
            sentences.append(
                "A claim about behaviour is shown by a t test in which each session is one "
                f"observation, at a one-sided level of {tail * 100:.3g}%."
            )
        sentences.append(
            "That is the nominal error rate of a test with > or <; with != it is "
            f"{tail * 200:.3g}%."
        )
        if any(each.comparison.one.outcome == CRITERION for each in self.behaviour_claims):
            sentences.append("Trials to criterion are logged, so a difference is a log ratio.")
        return " ".join(sentences)

    @property
    def _questions(self) -> list[str]:
        """A larger effect is an assumption, not a design that one could choose."""
        return ["test", *self.scenarios[0].values]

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
        rate = claim.error_rate(self.running.interval) if self._has_tails else math.nan
        return (
            self._power(str(claim), scenario, shown)
            | accuracy(estimates)
            | self.outcome.counts(scenario.label)
            | {"power_if_converged": shown[estimates.converged].astype(float).mean()}
            | {"error_rate": round(rate, 12), "judged_by": _JUDGED_BY[self._has_tails]}
        )

    def _measured(self, test: BehaviourClaim, scenario: Scenario) -> dict[str, Any]:
        rows = matching(self.behaviour, {**scenario.label, "quantity": test.claim.quantity})
        rate = round(test.claim.error_rate(self.running.interval), 12)
        return (
            self._power(test.text, scenario, test.claim.shown_by(rows.low, rows.high))
            | accuracy(rows.assign(true=math.nan))
            | {"difference": rows["mean"].mean(), "difference_se": rows["mean"].sem()}
            | {"censored": rows.censored.mean(), "untested": int(rows.se.isna().sum())}
            | {"replicates": len(rows), "error_rate": rate, "judged_by": _OF_BEHAVIOUR}
        )

    def _power(self, test: str, scenario: Scenario, shown: pd.Series) -> dict[str, Any]:
        individuals, choices = scenario.design.size(scenario.sessions)
        head = {"test": test, **scenario.label, "individuals": individuals, "choices": choices}
        return head | chance("power", shown.sum(), self.running.replicates)

    def _conclusion(self, own: pd.DataFrame) -> str:
        found = own[own.index.isin(self.smallest.index)]
        row = (found if len(found) else own.nlargest(1, "power")).iloc[0]
        assumed = {name: row[name] for name in self._questions[1:]}
        chosen = {name: row[name] for name in self.outcome.labels if name not in assumed}
        test = row.test + f", if {in_words(assumed)}" * bool(assumed)
        where = (
            f"{in_words(chosen)}, with {row.power:.0%} "
            f"(95% Monte Carlo interval {row.power_low:.0%} to {row.power_high:.0%})."
        )
        aim = f"{self.target * 100:g}% power"
        if len(found):
            text = f"{test}: the smallest design to reach {aim} has {where}"
        else:
            text = f"{test}: no design reaches {aim}. The best has {where}"
        if row.power_low < self.target < row.power_high:
            text += " More replicates would settle it."
        if row.judged_by != _OF_BEHAVIOUR and math.isnan(row.true):
            text += " The agents have no true value for it, so bias and coverage are left empty."
        if row.get("censored", 0) > 0:
            text += (
                f" In {row.censored:.1%} of cases the criterion was never met, and the phase's cap "
                "was counted."
            )
        if row.get("untested", 0) > 0:
            text += (
                f" {row.untested:.0f} replicates count as showing nothing, because their sessions "
                "were too few, were all alike, or could not be played."
            )
        return text


def run_power(
    plan_for: Callable[[bool], Plan],
    tests: Sequence[str],
    target: float,
    checkpoint: Checkpoint | None,
) -> PowerTables:
    """`plan_for` is told whether any test needs a model to be fitted."""
    read = {text: read_behaviour(text) for text in map(str, tests)}
    of_behaviour = list(dict.fromkeys(filter(None, read.values())))
    of_models = [text for text, each in read.items() if each is None]
    plan, claims = plan_for(bool(of_models)), []
    for scenario, dry_runs in plan.dry_runs.items():
        with blaming(design_of(scenario)):
            claims = [
                read_claim(x, y.quantities, y.model.bound) for y in dry_runs for x in of_models
            ]
    comparisons = list(dict.fromkeys(each.comparison for each in of_behaviour))
    measuring = Measuring(plan.scenarios, comparisons, plan.running)
    if claims:
        outcome = plan.run(checkpoint).outcome
        saved = outcome.rows.quantity.unique()
        for claim in (each for each in claims if each.quantity not in saved):
            raise InputError(
                f"test: no replicate has an estimate of {claim.quantity}. If they were saved by an "
                "earlier version, run again in another folder."
            )
    else:
        outcome = _without_fits(plan, measuring, checkpoint)
    behaviour = measuring.run(checkpoint if checkpoint and checkpoint.format == FORMAT else None)
    claims = list(dict.fromkeys(claims))
    return PowerTables(
        outcome, plan.scenarios, plan.running, claims, target, of_behaviour, behaviour
    )


def _without_fits(plan: Plan, measuring: Measuring, checkpoint: Checkpoint | None) -> Outcome:
    if checkpoint:
        plan.begin(checkpoint, [job.name for job in measuring.jobs.values()])
    rows = [
        {**scenario.label, "replicate": number, "converged": True, "failed": False, "error": ""}
        for scenario, number in measuring.jobs
    ]
    return Outcome(list(plan.scenarios[0].label), pd.DataFrame(rows), pd.DataFrame())
