"""Replicates whose behaviour is measured and tested, with no model fitted."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from sociallearn.models.registry import register
from sociallearn.models.rule import Rule
from sociallearn.results.kept_data import fingerprint
from sociallearn.studies.checkpoint import Checkpoint, digest
from sociallearn.studies.outcomes import Comparison
from sociallearn.studies.runner import Running, complete, design_of
from sociallearn.studies.scenario import Json, Replicate, Scenario
from sociallearn.studies.session_test import Difference
from sociallearn.support.errors import InputError, blaming


@dataclass(frozen=True, eq=False)
class Measurement:
    """Of the very data that the replicate's models are fitted to."""

    name: str
    replicate: Replicate
    comparisons: Sequence[Comparison]

    @property
    def rules(self) -> list[type[Rule]]:
        return self.replicate.rules

    def __call__(self) -> tuple[str, Json]:
        for rule in self.rules:
            register(rule)
        try:
            data = self.replicate.data(with_others=False)
            rows = [[*each.difference(data), each.censored(data)] for each in self.comparisons]
        except InputError:  # as when a draw from a prior is too wild to play
            rows = [[math.nan] * 4] * len(self.comparisons)
        return self.name, {"rows": rows}


class Measuring:
    def __init__(
        self, scenarios: Sequence[Scenario], comparisons: Sequence[Comparison], running: Running
    ) -> None:
        """Whatever is wrong with a comparison shows here, on each scenario's first data."""
        self._comparisons, self._running = comparisons, running
        self.jobs: dict[tuple[Scenario, int], Measurement] = {}
        for scenario in scenarios if comparisons else ():
            with blaming(design_of(scenario)):
                data = scenario.replicate(1, running.seed, {}).data(with_others=False)
                for each in comparisons:
                    each.refuse_untestable(data)
            # With the data in its name, a saved replicate cannot outlive an edited rule.
            key = digest(scenario.key, [*map(str, comparisons)], fingerprint(data))
            for number in range(1, running.replicates + 1):
                replicate = scenario.replicate(number, running.seed, {})
                self.jobs[scenario, number] = Measurement(f"{key}-{number}", replicate, comparisons)

    def run(self, checkpoint: Checkpoint | None) -> pd.DataFrame:
        """A row for each replicate and comparison."""
        if not self.jobs:
            return pd.DataFrame()
        label, rows = "Replicates of behaviour", []
        finished = complete(list(self.jobs.values()), checkpoint, self._running, label)
        for (scenario, number), job in self.jobs.items():
            found = zip(self._comparisons, finished[job.name]["rows"], strict=True)
            for comparison, (estimate, error, freedom, censored) in found:
                low, high = Difference(estimate, error, freedom).interval(self._running.interval)
                rows.append(
                    {**scenario.label, "replicate": number, "quantity": str(comparison)}
                    | {"mean": estimate, "se": error, "df": freedom, "low": low, "high": high}
                    | {"censored": censored}
                )
        return pd.DataFrame(rows)
