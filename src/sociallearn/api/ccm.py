"""`sl.CCM`: agents that learn associatively, with each other's choices as cues."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from inspect import signature
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from sociallearn import designs
from sociallearn.api.sweep import Sweep, label
from sociallearn.designs import Design, Schedule
from sociallearn.models.ccm.parameters import Parameters
from sociallearn.simulation.ccm import CCMTeam
from sociallearn.simulation.ccm_curves import summarise
from sociallearn.simulation.engine import Seed, play_schedule
from sociallearn.simulation.table import Played
from sociallearn.support.errors import InputError, unknown
from sociallearn.support.progress import progress_bar
from sociallearn.support.settings import Settings

if TYPE_CHECKING:
    from sociallearn.report.style import Figure

_Positive = Annotated[int, Field(ge=1)]


class _Run(Settings):
    runs: Annotated[int, Field(ge=2)]
    seed: Annotated[int, Field(ge=0)] | None
    threads: _Positive | None
    window: _Positive = 1


@dataclass(frozen=True, eq=False)
class Curves:
    """Means over runs, each with its Monte Carlo standard error in a column ending in `_se`."""

    table: pd.DataFrame  # a row for each window of trials, counted from the start of its phase
    phases: pd.DataFrame  # a row for each phase, with trials to criterion where there is one

    def plot(self) -> "Figure":
        from sociallearn.report.ccm_curves import curves_figure

        return curves_figure(self.table, ends_early="censored" in self.phases)


class CCM:
    """The Conspecific Cue Model of Gildea et al. (2025), reconstructed from its figure captions.

    Takes `nonsocial_rate`, `social_rate`, their `_unrewarded` forms, `asymptote` (λ),
    `exploration` (m) and `scale` (c), each one number or a list with one for each agent; and
    `response`, `fixed_dummies`, `random_dummies` and `reward_threshold`.
    """

    def __init__(self, /, **parameters: Any) -> None:
        self.parameters = Parameters.parse(parameters, "CCM")

    def __repr__(self) -> str:
        given = self.parameters.model_dump(exclude_none=True)
        return f"CCM({', '.join(f'{name}={value!r}' for name, value in given.items())})"

    def replace(self, **changes: Any) -> "CCM":
        return CCM(**self.parameters.model_dump() | changes)

    def play(self, schedule: Schedule, seed: Seed, threads: int | None = None) -> Played:
        """Play each session of a schedule. `sl.simulate` turns this into the choice table."""
        return play_schedule(CCMTeam(self.parameters, schedule), schedule, seed, threads)

    def curves(
        self,
        design: str | Path | Design,
        runs: int = 1000,
        *,
        window: int = 1,
        seed: int | None = None,
        threads: int | None = None,
    ) -> Curves:
        """Share correct, decision time and strengths, averaged over windows of trials."""
        run = _Run.parse({"runs": runs, "window": window, "seed": seed, "threads": threads})
        with progress_bar("Simulating") as update:
            tables = summarise(
                self.parameters, designs.load(design), run.runs, run.window, run.seed, run.threads,
                advance=lambda done: update(completed=done, total=run.runs),
            )  # fmt: skip
        return Curves(*tables)

    def sweep(
        self,
        design: str | Path | Design | Callable[..., Design],
        vary: Mapping[str, Iterable[Any]],
        runs: int = 200,
        *,
        seed: int | None = None,
        threads: int | None = None,
    ) -> Sweep:
        """Each phase's means at every combination of `vary`, each from independent runs.

        Its keys are parameters of the CCM or keys of the design. If `design` is a function, such
        as `sl.designs.reversal`, they may also be its arguments.
        """
        run = _Run.parse({"runs": runs, "seed": seed, "threads": threads})
        cells = _grid(vary)
        jobs = [self._cell(design, cell) for cell in cells]  # any refusal comes before any work
        streams = np.random.SeedSequence(run.seed).spawn(len(cells))
        rows: list[pd.DataFrame] = []
        with progress_bar("Sweeping") as update:
            for cell, (agents, task), stream in zip(cells, jobs, streams, strict=True):
                update(completed=len(rows), total=len(cells))
                _, phases = summarise(agents, task, run.runs, task.rounds, stream, run.threads)
                labels = {key: label(value) for key, value in cell.items()}
                rows.append(pd.DataFrame(labels, index=phases.index).join(phases))
        return Sweep(pd.concat(rows, ignore_index=True), tuple(vary))

    def _cell(
        self, design: str | Path | Design | Callable[..., Design], cell: Mapping[str, Any]
    ) -> tuple[Parameters, Design]:
        own = {key: value for key, value in cell.items() if key in Parameters.model_fields}
        rest = {key: value for key, value in cell.items() if key not in own}
        make = design if callable(design) else designs.load(design).replace
        valid = [*Parameters.model_fields, *Design.model_fields, *signature(make).parameters]
        for key in rest:
            if key not in valid:
                raise unknown("key", key, valid, "vary")
        parameters, task = self.replace(**own).parameters, make(**rest)
        parameters.traits(task.schedule(1, np.random.default_rng(0)))
        return parameters, task


def _grid(vary: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(vary, Mapping) or not vary:
        raise InputError("vary: give keys and their values, as in {'social_rate': [0, 0.01]}.")
    levels = []
    for key, given in vary.items():
        values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
        if not values or len({label(value) for value in values}) < len(values):
            raise InputError(f"vary: {key} needs a list of distinct values, not {given!r}.")
        levels.append(values)
    return [dict(zip(vary, values, strict=True)) for values in product(*levels)]
