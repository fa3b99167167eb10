"""One trial of the CCM, recorded for the likelihood.

The response, the chances of a tick and the learning are the very functions that the simulator
compiles. Here they run on placeholders, for one agent in one run.
"""

from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from sociallearn.compiler.functions import select, where
from sociallearn.compiler.graph import Value, as_value, as_values, record
from sociallearn.models.ccm.learning import learn, new_memory
from sociallearn.models.ccm.parameters import traits_of
from sociallearn.models.ccm.race import chances_of_tick, new_race, response
from sociallearn.models.ccm.rules import CueRules
from sociallearn.models.companions import WAITED
from sociallearn.models.distributions import Numbers
from sociallearn.models.schema import Schema
from sociallearn.models.seen import Demonstration, Seen, code, number, several

Function = TypeVar("Function", bound=Callable[..., Any])


def _traced(function: Function) -> Function:
    return cast(Function, cast(Any, function).py_func)


class CueStep:
    def __init__(self, rules: CueRules, schema: Schema, pools: Mapping[int, int] | None) -> None:
        self._rules, self._schema, self.seen = rules, schema, Seen(schema, pools)
        self.inputs = {
            parameter.name: record("parameter", detail=place)
            for place, parameter in enumerate(rules.parameters)
        }
        alone = {name: np.full((1, 1), value, object) for name, value in self.inputs.items()}
        self._traits = traits_of(alone, np.full((1, 1), rules.asymptote), rules.response, 1.0)
        self.choice, self._cues = code("choice"), 1 + rules.fixed_dummies
        self._partners = self.seen.partners if WAITED in schema.fields else 0
        self.stored = [record("state", detail=n) for n in range(2 + self._partners)]
        state = select(code("starts"), 0.0, self.stored)
        # An option's fixed dummies are always as strong as its own cue.
        self._own, self._social = state[:2], state[2:]
        strength = self._strength("arrived")
        self._chances = self._chances_at(strength)
        learnt, error = self._learnt()
        learns = self.seen.has_payoff & (self.choice > -1)
        self.next_state = list(select(learns, learnt, state))
        self.quantities = {"strength": strength, "prediction_error": select(learns, error, np.nan)}

    def chances(self) -> Numbers:
        """Of each option, given that one is chosen on this tick."""
        return self._chances / self._chances.sum()

    def description(self) -> list[Value]:
        own = self._chances_at(self._cues * self._own)
        parts = [self._cues * self._own, own / own.sum(), np.zeros(2), self.chances(), [0]]
        return [as_value(each) for part in parts for each in part]

    def likelihood(self) -> Value:
        return as_value(select(code("scored"), self._last_tick() * np.exp(self._waiting()), 1.0))

    def log_likelihood(self) -> Value:
        return as_value(where(code("scored"), np.log(self._last_tick()) + self._waiting(), 0.0))

    def _last_tick(self) -> Numbers:
        chances = self._chances if self._rules.timing == "ticks" else self.chances()
        return select(self.choice == 1, chances[1], chances[0])

    def _waiting(self) -> Numbers:
        """The log chance of choosing on none of the ticks before, as the others arrived."""
        if self._rules.timing != "ticks":
            return as_value(0.0)

        def waits(ticks: Numbers, chances: Numbers) -> Numbers:
            return where(ticks > 0, ticks * np.log1p(-chances.sum()), 0.0)

        def arrival(so_far: tuple[Numbers, Numbers], other: Demonstration) -> tuple[Numbers, ...]:
            strength, total = so_far
            total = total + waits(other[WAITED], self._chances_at(strength))
            return strength + other.chosen * (other.who @ self._social), total

        total = 0.0
        if self._partners:
            total = self.seen.in_order(arrival, (self._cues * self._own, 0.0))[1]
        return total + waits(number(WAITED), self._chances)

    def _strength(self, others: str) -> Numbers:
        """ΣV of each option, with the partners that this input puts there."""
        at = several(code, others, self._partners)
        social = (
            sum(w * (each == option) for w, each in zip(self._social, at, strict=True))
            for option in range(2)
        )
        return self._cues * self._own + as_values(list(social))

    def _chances_at(self, strength: Numbers) -> Numbers:
        firing = (_traced(response)(each, 0, 0, self._traits) for each in strength)
        return as_values(_traced(chances_of_tick)(*firing))

    def _learnt(self) -> tuple[Numbers, Value]:
        """The next state and the error. The learner is agent 0, and its partners follow."""
        agents = 1 + self._partners
        memory = new_memory(2, agents, 1, 0, 0, learners=1, dtype=object)
        memory.fixed[0, :, 0, 0], memory.social.strength[1:, 0, 0] = self._own, self._social
        memory.social.audience_size[1:] = 1
        choice = np.array([self.choice, *several(code, "companions", self._partners)], object)
        strength = np.array(list(self._strength("companions")), object)
        race = new_race(2, 1, 1)._replace(choice=choice[:, None], strength=strength[:, None, None])
        rewarded = np.full((1, 1), self._rewarded(), object)
        _traced(learn)(memory, race, rewarded, np.ones((1, 1), bool), self._traits)
        state = [*memory.fixed[0, :, 0, 0], *memory.social.strength[1:, 0, 0]]
        return as_values(state), memory.error[0, 0]

    def _rewarded(self) -> Numbers:
        threshold, scale = self._rules.reward_threshold, self._schema.payoff_scale
        assert threshold is not None  # the data have settled it
        # A hair lower, so that scaling cannot round a reward away.
        scaled = (threshold - 1e-12 * abs(threshold)) * scale
        return number("payoff") >= scaled if scale > 0 else number("payoff") <= scaled
