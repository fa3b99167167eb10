"""Many replicates of several scenarios: checked first, saved as they finish, and resumed."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
from pydantic import Field, model_validator

from sociallearn.data.choices import Choices
from sociallearn.data.doubts import raise_doubts
from sociallearn.designs import Design
from sociallearn.designs.consistency import already_played
from sociallearn.designs.replay.study import Replay
from sociallearn.inference.density import Posterior
from sociallearn.inference.sampling import Sampling, compile_sampler
from sociallearn.regression.bound_model import Quantity
from sociallearn.results.applied_model import AppliedModel
from sociallearn.results.fitting import to_be_reported
from sociallearn.studies.checkpoint import FORMAT, Checkpoint
from sociallearn.studies.scenario import Scenario, identity_of
from sociallearn.studies.workers import Job, Json, on_cluster, on_cores
from sociallearn.support.errors import InputError, blaming
from sociallearn.support.folders import reserved
from sociallearn.support.progress import announcing_compilation, progress_bar, say
from sociallearn.support.settings import Interval, Settings

MOST_REPLICATES = 100_000
_TOLERATED_FAILURES = 0.1
_UNCHECKED = (
    "Whether they came from this very fit and these [data] keys cannot be checked. They are those "
    "of the command that first made the folder."
)
_FORMAT_1 = (
    "These replicates were fitted by sociallearn 0.1.0, with its default priors, its handling of "
    "formulas, and any rule of your own as it then was. For today's figures, use another folder."
)


class Running(Settings):
    """The keywords that `power`, `recover` and `recover_models` share. `validate` has some."""

    replicates: int = Field(100, ge=1)
    seed: int = Field(1, ge=0)
    interval: Interval = 0.89
    chains: int = 1  # chains are threads, and a worker has one core
    draws: int | None = None
    max_draws: int = Sampling.model_fields["max_draws"].default
    workers: int | None = Field(None, ge=1)
    scheduler: str | None = None
    out: Path | None = None
    overwrite: bool = False
    progress: bool = True

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.workers and self.scheduler:
            raise InputError(
                "Give workers or a scheduler, not both: a cluster has its own workers."
            )
        return self

    def check_size(self, scenarios: int) -> None:
        if scenarios * self.replicates > MOST_REPLICATES:
            raise InputError(f"replicates: a run can have at most {MOST_REPLICATES:,} in all.")

    @property
    def fitting(self) -> dict[str, Any]:
        sampling = self.model_dump(include={"chains", "draws", "max_draws"})
        Sampling.parse(sampling)
        return sampling | {"interval": self.interval}


@dataclass(frozen=True, eq=False)
class DryRun:
    """A model on a scenario's first data, where whatever is wrong shows before any sampling."""

    model: AppliedModel
    data: Choices

    @cached_property
    def quantities(self) -> list[Quantity]:
        return to_be_reported(self.model, self.data)

    def signature(self) -> str:
        """Changes with the code of a rule. Working it out also compiles once for all workers."""
        posterior = Posterior(self.model.likelihood(self.data))
        compile_sampler(posterior.likelihood)
        density = posterior.log_density()(posterior.starting_point(0))[0]
        return f"{len(self.quantities)} quantities, log density {density:.8g}"


@dataclass(frozen=True, eq=False)
class Outcome:
    """`replicates` has a row for each; `rows` has their estimates or scores."""

    labels: list[str]  # the columns that tell scenarios apart
    replicates: pd.DataFrame
    rows: pd.DataFrame
    caveats: Sequence[str] = ()  # about replicates that an earlier version saved

    def counts(self, label: Mapping[str, Any]) -> dict[str, int]:
        own = matching(self.replicates, label)
        return {"replicates": len(own), "unconverged": int((~own.converged).sum())}

    @property
    def trusted(self) -> bool:
        """False if, in any scenario, over a tenth of the fits went wrong."""
        shares = self.replicates.groupby(self.labels).failed.mean()
        return bool(shares.max() <= _TOLERATED_FAILURES)

    @property
    def verdict(self) -> list[str]:
        table = self.replicates
        errors = table.error[table.error != ""]
        unconverged = int((~table.converged).sum()) - len(errors)
        lines = []
        if unconverged:
            lines.append(
                f"{unconverged:,} of {len(table):,} replicates did not converge. They are counted "
                "in every figure, which makes the figures less reliable."
            )
        if len(errors):
            lines.append(
                f"{len(errors):,} of {len(table):,} replicates could not be fitted, and count as "
                f"unconverged and as showing nothing. The first said: {errors.iloc[0]}"
            )
        return [*(lines or [f"All {len(table):,} replicates converged."]), *self.caveats]


def matching(table: pd.DataFrame, label: Mapping[str, Any]) -> pd.DataFrame:
    return table[(table[list(label)] == pd.Series(label)).all(axis=1)]


def design_of(scenario: Scenario) -> str:
    """Which design of the grid an error belongs to."""
    return f"With {in_words(scenario.label)}"


def in_words(label: Mapping[str, Any]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in label.items())


@contextmanager
def checkpointing(running: Running, results: Collection[str]) -> Iterator[Checkpoint | None]:
    """Hold the run's folder, if it has one, from before the first simulation to the last file."""
    if running.out is None:
        yield None
        return
    with reserved(running.out) as folder:
        checkpoint = Checkpoint(folder, results, running.overwrite)
        with nullcontext() if checkpoint.format == FORMAT else already_played():
            yield checkpoint


def dry_runs(scenario: Scenario, running: Running) -> list[DryRun]:
    first = scenario.replicate(1, running.seed, running.fitting)
    with blaming(design_of(scenario)), announcing_compilation(running.progress):
        data = first.data()
        tried = [DryRun(AppliedModel.of(model, data), data) for model in scenario.models.values()]
        groupings = [x.factors for each in tried for x in each.model.bound.groupings.values()]
        pooled = any("group" in x and not {"session", "individual"} & set(x) for x in groupings)
        if pooled and isinstance(scenario.design, Design) and scenario.sessions > 1:
            raise InputError(
                "A design numbers its groups within each session, so (1 | group) would take those "
                "of different sessions for the same. Analyse it with (1 | session:group)."
            )
    for each in tried:
        raise_doubts(data, each.model.specification, show=running.progress, simulated=True)
    return tried


def run(
    design: Design | Replay,
    tried: Mapping[Scenario, Sequence[DryRun]],
    running: Running,
    about: Json,
    checkpoint: Checkpoint | None,
) -> Outcome:
    """`tried` holds each scenario's dry runs. `about` names the agents and models of the run."""
    about = {
        "seed": running.seed,
        "design": identity_of(design),
        **about,
        "sampling settings or interval": running.fitting,
    }
    with announcing_compilation(running.progress):
        code = {
            f"rules' code or sociallearn version (at {scenario.key})": [
                each.signature() for each in own
            ]
            for scenario, own in tried.items()
        }
    numbers = range(1, running.replicates + 1)
    jobs = {
        (scenario, number): Job(
            f"{scenario.key}-{number}",
            scenario.replicate(number, running.seed, running.fitting),
            scenario.own_rules,
        )
        for number in numbers
        for scenario in tried
    }
    caveats = (
        _begin(checkpoint, about, code, tried, [job.name for job in jobs.values()])
        if checkpoint
        else []
    )
    finished = complete(list(jobs.values()), checkpoint, running)
    replicates, rows = [], []
    for scenario in tried:
        for number in numbers:
            result = dict(finished[jobs[scenario, number].name])
            head = {**scenario.label, "replicate": number, "converged": result["converged"]}
            rows += [head | row for row in result.pop("rows")]
            replicates.append(head | result)
    if not rows:
        raise InputError(f"No replicate could be fitted. The first said: {replicates[0]['error']}")
    return Outcome(
        list(next(iter(tried)).label), pd.DataFrame(replicates), pd.DataFrame(rows), caveats
    )


def _begin(
    checkpoint: Checkpoint, about: Json, code: Json, scenarios: Iterable[Scenario], names: list[str]
) -> list[str]:
    """Returns what must be said of the replicates that are saved there."""
    designs = [x.design for x in scenarios if isinstance(x.design, Design)]
    distortions = sorted(filter(None, (design.distortion for design in designs)))
    if distortions and not all(map(checkpoint.find, names)):
        raise InputError(
            f"No replicates can be added, since in this design {distortions[0]} For plain normal "
            "payoffs, set whole_points = false and choose another folder."
        )
    checkpoint.begin(about, code, names)
    if checkpoint.format == FORMAT:
        return []
    return [
        _FORMAT_1,
        *[_UNCHECKED] * bool(checkpoint.waived),
        *(f"The design paid other than it says: {each}" for each in distortions),
    ]


def complete(
    jobs: Sequence[Job], checkpoint: Checkpoint | None, running: Running, label: str = "Replicates"
) -> dict[str, Json]:
    """Each job's result by its name, from the checkpoint where it is saved there."""
    finished = {
        job.name: found for job in jobs if checkpoint and (found := checkpoint.find(job.name))
    }
    left = [job for job in jobs if job.name not in finished]
    if running.progress:
        say(f"{label}: {len(left):,} to run, {len(finished):,} already saved.")
    if not left:
        return finished
    if running.scheduler:
        results = on_cluster(left, running.scheduler)
    else:
        results = on_cores(left, running.workers)
    with closing(results), progress_bar("Starting", running.progress) as update:
        for name, result in results:
            if checkpoint:
                checkpoint.keep(name, result)
            finished[name] = result
            done = f"{label}: {len(finished):,} of {len(jobs):,}"
            update(completed=len(finished), total=len(jobs), description=done)
    return finished
