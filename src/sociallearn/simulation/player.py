"""One agent playing trial by trial, for a seat in a live experiment."""

from collections.abc import Mapping, Sequence

import numpy as np

from sociallearn.compiler.kernel import Kernel
from sociallearn.compiler.lanes import LANES
from sociallearn.models.buffers import uses_social
from sociallearn.models.trial import trial_for
from sociallearn.simulation.agents import Agents
from sociallearn.simulation.stage import Stage, choose, learn, make_stage
from sociallearn.support.arrays import Floats, Ints
from sociallearn.support.jit import compiled


class Player:
    def __init__(self, agents: Agents, options: int, boxes: int, seed: int) -> None:
        self._agents, self._trial = agents, trial_for(agents.rules, options)
        self._stage = make_stage(self._trial, 1, boxes)
        self._identity, chances = np.random.SeedSequence(seed).spawn(2)
        self._rng = np.random.default_rng(chances)
        self._played = 0

    def choose(self, covariates: Mapping[str, float], seen: Sequence[tuple[int, float]]) -> int:
        """`seen` has the option of each choice looked at, and its chooser's experience or 0."""
        stage = self._stage
        columns = {name: np.full((1, 1, 1), value) for name, value in covariates.items()}
        # The same seed every time, so that it is the same individual.
        cast = self._agents.cast(columns, (1, 1, 1), np.random.default_rng(self._identity))
        stage.parameters[0] = cast.parameters.reshape(-1, 1)
        stage.codes[0, stage.announced] = cast.announced.reshape(-1, 1)
        stage.seen[:] = -1
        for box, (option, experience) in enumerate(seen):
            stage.seen[0, box], stage.experience[0, box] = option, experience
        social = uses_social(
            self._agents.rules, np.array([[False], [True]]), np.full(LANES, self._played + 1)
        )
        _choose(
            stage,
            self._trial.choose,
            self._played == 0,
            social.astype(np.int8),
            self._rng.random((1, LANES)),
        )
        return int(stage.codes[0, stage.choice, 0])

    def learn(self, choice: int, payoff: float) -> None:
        self._stage.codes[0, self._stage.choice] = choice
        self._stage.numbers[0, self._stage.payoff] = payoff * self._agents.payoff_scale
        _learn(self._stage, self._trial.update)
        self._played += 1


@compiled
def _choose(stage: Stage, kernel: Kernel, first: bool, social: Ints, chance: Floats) -> None:
    choose(stage, kernel, first, social, chance)


@compiled
def _learn(stage: Stage, kernel: Kernel) -> None:
    learn(stage, kernel)
