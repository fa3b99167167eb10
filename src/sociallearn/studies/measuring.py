"""Replicates whose behaviour is measured and tested, with no model fitted."""

import math
from collections.abc import Sequence
from functools import partial

import pandas as pd

from sociallearn.results.kept_data import fingerprint
from sociallearn.studies.checkpoint import Checkpoint, digest
from sociallearn.studies.outcomes import Comparison
from sociallearn.studies.runner import Running, complete, design_of
from sociallearn.studies.scenario import Replicate, Scenario
from sociallearn.studies.session_test import Difference
from sociallearn.studies.workers import Job, Json
from sociallearn.support.errors import InputError, blaming


def _measure(replicate: Replicate, comparisons: Sequence[Comparison]) -> Json:
    """Of the very data that the replicate's models are fitted to."""
    try:
        data = replicate.data(with_others=False)
        return {"rows": [[*each.difference(data), each.censored(data)] for each in comparisons]}
    except InputError:  # as when a draw from a prior is too wild to play
        return {"rows": [[math.nan] * 4] * len(comparisons)}


class Measuring:
    def __init__(
        self, scenarios: Sequence[Scenario], comparisons: Sequence[Comparison], running: Running
    ) -> None:
        """Whatever is wrong with a comparison shows here, on each scenario's first data."""
        self._comparisons, self._running = comparisons, running
        self.jobs: dict[tuple[Scenario, int], Job] = {}
        for scenario in scenarios if comparisons else ():
            with blaming(design_of(scenario)):
                data = scenario.replicate(1, running.seed, {}).data(with_others=False)
                for each in comparisons:
                    each.refuse_untestable(data)
            # With the data in its name, a saved replicate cannot outlive an edited rule.
            key = digest(scenario.key, [*map(str, comparisons)], fingerprint(data))
            for number in range(1, running.replicates + 1):
                work = partial(_measure, scenario.replicate(number, running.seed, {}), comparisons)
                self.jobs[scenario, number] = Job(f"{key}-{number}", work, scenario.own_rules)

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
