"""One agent playing trial by trial, for a seat in a live experiment."""

from collections.abc import Mapping, Sequence

import numpy as np

from sociallearn.compiler.kernel import Kernel
from sociallearn.designs.schedule import Schedule
from sociallearn.models.trial import UNUSED
from sociallearn.simulation.agents import EWAAgents
from sociallearn.simulation.ewa import StepBuffers, run_kernel, step_buffers
from sociallearn.simulation.table import NO_CHOICE
from sociallearn.support.jit import compiled


class Player:
    def __init__(self, agents: EWAAgents, schedule: Schedule, seed: int) -> None:
        self._agents = agents
        self._step = step_buffers(agents.trial(schedule), 1, 1, schedule.neighbours.shape[2])
        self._identity, chances = np.random.SeedSequence(seed).spawn(2)
        self._rng = np.random.default_rng(chances)
        self._played = 0

    def choose(self, covariates: Mapping[str, float], seen: Sequence[tuple[int, float]]) -> int:
        """`seen` has the option of each choice looked at, and its chooser's experience or 0."""
        step, places = self._step, self._step.places
        columns = {name: np.full((1, 1, 1), value) for name, value in covariates.items()}
        # The same seed every time, so that it is the same individual.
        own = self._agents.draw_parameters(
            columns, (1, 1, 1), np.random.default_rng(self._identity)
        )
        step.parameters[0, 0] = own.values.reshape(-1, 1)
        step.codes[0, 0, places.starts] = self._played == 0
        for place, value in [
            *zip(step.own_columns, own.own_columns.flat, strict=True),
            (places.position, self._played + 1),
        ]:
            self._write(place, value)
        step.seen_choice[:] = NO_CHOICE
        for box, (option, experience) in zip(range(step.seen_choice.shape[2]), seen, strict=False):
            step.seen_choice[0, 0, box], step.seen[0, 0, box] = option, experience
        _run(step, step.chooser)
        return int(self._rng.choice(step.probabilities.shape[2], p=step.probabilities[0, 0, :, 0]))

    def learn(self, choice: int, payoff: float) -> None:
        self._step.codes[0, 0, self._step.places.choice] = choice
        self._write(self._step.places.payoff, payoff * self._agents.payoff_scale)
        _run(self._step, self._step.learner)
        self._played += 1

    def _write(self, place: int, value: float) -> None:
        if place != UNUSED:
            self._step.numbers[0, 0, place] = value


@compiled
def _run(step: StepBuffers, kernel: Kernel) -> None:
    run_kernel(step, kernel)
