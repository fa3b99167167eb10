"""What a check of a fit is, and how it has its extra fits made."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from sociallearn.models.rule import Rule
from sociallearn.results.fit import FittedModel
from sociallearn.results.validation.finding import Finding
from sociallearn.studies.checkpoint import Checkpoint, digest
from sociallearn.studies.runner import Running, complete
from sociallearn.studies.workers import Job, Json
from sociallearn.support.errors import InputError

Work = Callable[[int], Json]  # from a seed; it must pickle


def _attempt(work: Work, seed: int) -> Json:
    try:
        return work(seed)
    except InputError as error:
        return {"error": str(error)}


@dataclass(frozen=True, eq=False)
class Repeater:
    """Does a check's work on the runner, so that each piece is saved as it finishes."""

    running: Running
    checkpoint: Checkpoint | None
    rules: list[type[Rule]]

    def __call__(self, label: str, work: Work, times: int) -> Sequence[Json]:
        """The results of those that could be done, which must be most."""
        key, jobs = digest(label), []
        for number in range(1, times + 1):
            rng = np.random.default_rng([self.running.seed, int(key, 16), number])
            jobs.append(
                Job(
                    f"{key}-{number}", partial(_attempt, work, int(rng.integers(2**63))), self.rules
                )
            )
        finished = complete(jobs, self.checkpoint, self.running, label)
        results = [finished[job.name] for job in jobs]
        errors = [each["error"] for each in results if "error" in each]
        if 2 * len(errors) >= times:
            raise InputError(errors[0])
        return [each for each in results if "error" not in each]


class Check(Protocol):
    name: str  # in validation.csv
    title: str
    question: str  # what it does, for a reader of the report

    def __call__(self, fit: FittedModel, repeat: Repeater) -> Finding:
        """It raises InputError, with the reason, if these data do not allow it."""
