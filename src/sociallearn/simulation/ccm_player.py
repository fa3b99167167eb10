"""One agent of the Conspecific Cue Model that races tick by tick, for a seat beside people."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sociallearn.designs.schedule import NO_CHOICE, Schedule
from sociallearn.models.ccm.learning import forget, learn, present_cues, regroup
from sociallearn.models.ccm.race import tick_alone
from sociallearn.simulation.ccm import CCMAgents
from sociallearn.simulation.engine import new_play
from sociallearn.simulation.player import Sighting
from sociallearn.simulation.table import design_columns
from sociallearn.simulation.task import task_of, turns_of
from sociallearn.support.errors import InputError


class CCMPlayer:
    """It holds the simulator's arrays for the whole group, but only its own seat plays."""

    races = True

    def __init__(self, agents: CCMAgents, schedule: Schedule, seed: int, seat: int) -> None:
        if not schedule.live or "who" not in schedule.shows:
            raise InputError(
                "CCM agents follow individuals within a trial, so beside people they need a design "
                'with timing = "live" and shows = "who".'
            )
        self._rng, self._seat, self._trial = np.random.default_rng(seed), seat, -1
        task = task_of(schedule, turns_of(schedule), False, self._rng)
        team = agents.team(schedule, design_columns(schedule), self._rng)
        self._group = team.learners(slice(0, 1), new_play(task, False, True), self._rng)

    def choose(
        self,
        covariates: Mapping[str, Any],
        seen: Sequence[Sighting],
        offered: Sequence[bool] | None = None,
        afresh: bool = False,
    ) -> int:
        """One tick, with those who have arrived. NO_CHOICE if it waits for another."""
        if (trial := int(covariates["trial"]) - 1) != self._trial:
            self._begin(trial, afresh)
        self._place(seen)
        option = tick_alone(self._group.race, self._seat, self._group.traits, self._rng)
        return max(int(option), NO_CHOICE)

    def learn(
        self,
        choice: int,
        payoff: float | None,
        shown: Sequence[float | None] | None = None,
        companions: Sequence[Sighting] = (),
    ) -> None:
        """`companions` are where the others ended."""
        group = self._group
        if payoff is not None:
            self._place(companions)
            group.race.choice[self._seat], group.learning[self._seat] = choice, True
            group.rewarded[self._seat] = payoff >= group.traits.reward_threshold
            _plain(learn)(group.memory, group.race, group.rewarded, group.learning, group.traits)

    def _begin(self, trial: int, afresh: bool) -> None:
        group, members = self._group, len(self._group.rewarded)
        if afresh:
            _plain(forget)(group.memory, self._seat)
        if len(group.stated.asymptote) > members:  # they change from trial to trial
            for now, stated in zip(group.traits, group.stated, strict=True):
                if isinstance(now, np.ndarray) and isinstance(stated, np.ndarray):
                    now[:] = stated[..., trial * members : (trial + 1) * members, :]
        _plain(regroup)(group.memory.social, group.neighbours[trial], group.traits)
        _plain(present_cues)(group.memory, group.race, self._rng)
        group.race.firing.fill(0.0)
        self._trial, self._alone = trial, group.race.strength[:, self._seat].copy()

    def _place(self, others: Sequence[Sighting]) -> None:
        race, social = self._group.race, self._group.memory.social
        race.strength[:, self._seat] = self._alone
        race.choice.fill(len(race.strength))  # at no option
        for each in others:
            other = each["who"] - 1
            race.choice[other] = each["choice"]
            race.strength[each["choice"], self._seat] += social.strength[other, self._seat]


def _plain(step: Any) -> Any:
    """For one agent, compiling would take longer than it saves."""
    return step.py_func
