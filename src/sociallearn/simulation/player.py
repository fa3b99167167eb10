"""One agent playing trial by trial, for a seat in a live experiment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sociallearn.compiler.kernel import Kernel
from sociallearn.designs.schedule import NO_CHOICE, Schedule
from sociallearn.simulation.ewa import StepBuffers, run_kernel, step_buffers
from sociallearn.simulation.ewa_agents import EWAAgents
from sociallearn.simulation.sights import sights_of
from sociallearn.simulation.table import design_columns
from sociallearn.support.jit import compiled

Sighting = Mapping[str, Any]  # "choice", and whichever of its attributes were seen


class Player:
    races = False

    def __init__(self, agents: EWAAgents, schedule: Schedule, seed: int) -> None:
        self._agents = agents = agents.starting_as_in(design_columns(schedule))
        self._trial = agents.trial(schedule, sights_of(schedule, agents.fields(schedule)))
        self._step = step_buffers(self._trial, 1, 1, schedule.boxes, 1)
        self._identity, chances = np.random.SeedSequence(seed).spawn(2)
        self._rng = np.random.default_rng(chances)
        self._played, self._partners = 0, dict[object, int]()

    def choose(
        self,
        covariates: Mapping[str, Any],
        seen: Sequence[Sighting],
        offered: Sequence[bool] | None = None,
        afresh: bool = False,
    ) -> int:
        """`afresh` says that the options are new."""
        if afresh:
            self._played, self._partners = 0, {}
        step, columns = self._step, {name: np.full((1, 1, 1), x) for name, x in covariates.items()}
        # The same seed every time, so that it is the same individual.
        own = self._agents.draw_parameters(
            columns, (1, 1, 1), np.random.default_rng(self._identity)
        )
        step.parameters[0] = own.values.reshape(-1, 1)
        names = (f"column {name}" for name in self._agents.rules.columns)
        self._write(
            starts=self._played == 0,
            position=self._played + 1,
            offered=np.ones(self._trial.options) if offered is None else offered,
            **dict(zip(names, own.own_columns.flat, strict=True)),
        )
        step.seen_choice[:] = NO_CHOICE
        for slot, each in zip(range(len(step.seen_choice)), seen, strict=False):
            who = self._partners.setdefault(each.get("who"), len(self._partners))
            known = {"payoff": np.nan} | {k: x for k, x in each.items() if x is not None}
            step.seen_choice[slot] = each["choice"]
            for place, (name, _) in enumerate(self._trial.inputs["slot_number"]):
                step.seen[slot, place] = who if name == "who" else known.get(name, 0)
        _run(step, step.chooser)
        return int(self._rng.choice(self._trial.options, p=step.probabilities[0, :, 0]))

    def learn(
        self,
        choice: int,
        payoff: float | None,
        shown: Sequence[float | None] | None = None,
        companions: Sequence[Sighting] = (),
    ) -> None:
        """`payoff` is None without feedback. `shown` has each option's payoff, or None."""
        payoffs = np.full(self._trial.options, np.nan) if shown is None else np.array(shown, float)
        payoffs[choice] = np.nan if payoff is None else payoff
        scaled = np.nan_to_num(payoffs) * self._agents.payoff_scale
        self._write(
            choice=choice,
            paid=payoff is not None,
            payoff=scaled[choice],
            shown=~np.isnan(payoffs),
            payoffs=scaled,
        )
        _run(self._step, self._step.learner)
        self._played += 1

    def _write(self, **values: Any) -> None:
        for kind, buffer in ("code", self._step.codes), ("number", self._step.numbers):
            for place, (name, entry) in enumerate(self._trial.inputs[kind]):
                if name in values:
                    buffer[0, place] = np.ravel(values[name])[entry]


@compiled
def _run(step: StepBuffers, kernel: Kernel) -> None:
    run_kernel(step, kernel, 0, 0)
