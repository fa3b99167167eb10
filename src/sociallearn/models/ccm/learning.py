"""Rescorla–Wagner learning about options, dummies and other agents.

Independent runs lie along the last axis of each array, so that the loops over them vectorise.
"""

from typing import NamedTuple

import numpy as np

from sociallearn.models.ccm.branching import either
from sociallearn.models.ccm.parameters import Traits
from sociallearn.models.ccm.race import Cues, Indices, Race
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import inlined

_RUNAWAY = 100.0  # an error of this many asymptotes means divergence, and counts as no larger


class Memory(NamedTuple):
    """Associative strengths."""

    fixed: Floats  # (cues, options, agents, runs): each option's own cue, then its fixed dummies
    roaming: Floats  # (random dummies, agents, runs)
    placed: Indices  # like `roaming`: where each is on this trial
    social: Cues
    error: Floats  # (agents, runs): on the latest trial
    step: Floats  # (agents, runs): room for this trial's non-social changes
    social_step: Floats


def new_memory(
    options: int, agents: int, runs: int, fixed_dummies: int, random_dummies: int,
    learners: int | None = None, dtype: type = float,
) -> Memory:  # fmt: skip
    """If only the first few agents are `learners`, the rest are no more than cues."""
    shape = learners or agents, runs
    audience = np.zeros((agents, shape[0]), dtype=np.uint32)
    return Memory(
        fixed=np.zeros((1 + fixed_dummies, options, *shape), dtype),
        roaming=np.zeros((random_dummies, *shape), dtype),
        placed=np.zeros((random_dummies, *shape), dtype=np.uint32),
        social=Cues(np.zeros((agents, *shape), dtype), audience, np.zeros(agents, np.uint32)),
        error=np.zeros(shape, dtype),
        step=np.zeros(shape, dtype),
        social_step=np.zeros(shape, dtype),
    )


@inlined
def forget(memory: Memory, agent: int) -> None:
    """For a newcomer, or new options: it knows nothing, and nobody knows anything of it."""
    memory.fixed[:, :, agent].fill(0.0)
    memory.roaming[:, agent].fill(0.0)
    memory.social.strength[agent].fill(0.0)
    memory.social.strength[:, agent].fill(0.0)


@inlined
def regroup(cues: Cues, neighbours: Ints, traits: Traits) -> None:
    """Make each agent's `neighbours` its only social cues. What it knows of others is kept."""
    cues.audience_size.fill(0)
    for learner in range(len(neighbours)):
        if traits.social_rate[0, learner].any() or traits.social_rate[1, learner].any():
            for cue in neighbours[learner]:
                if cue >= 0:
                    cues.audience[cue, cues.audience_size[cue]] = learner
                    cues.audience_size[cue] += 1


@inlined
def present_cues(memory: Memory, race: Race, rng: np.random.Generator) -> None:
    """Place the random dummies, and start each option at the sum of its non-social cues."""
    cues, options, agents, runs = memory.fixed.shape
    for agent in range(agents):
        for option in range(options):
            for run in range(runs):
                race.strength[option, agent, run] = memory.fixed[0, option, agent, run]
            for cue in range(1, cues):
                for run in range(runs):
                    race.strength[option, agent, run] += memory.fixed[cue, option, agent, run]
        for dummy in range(len(memory.roaming)):
            for run in range(runs):
                place = memory.placed[dummy, agent, run] = np.uint32(rng.random() * options)
                race.strength[place, agent, run] += memory.roaming[dummy, agent, run]


@inlined
def learn(memory: Memory, race: Race, rewarded: Bools, playing: Bools, traits: Traits) -> bool:
    """Move the cues at each agent's chosen option by its error. False if learning has diverged.

    The simulator compiles this and the likelihood traces it, so only `either` can branch.
    """
    cues, options, learners, runs = memory.fixed.shape
    stable = True
    for agent in range(learners):
        choice, error, step = race.choice[agent], memory.error[agent], memory.step[agent]
        social_step = memory.social_step[agent]
        for run in range(runs):
            error[run] = either(rewarded[agent, run], traits.asymptote[agent, run], 0.0)
        for option in range(options):
            for run in range(runs):
                error[run] -= either(choice[run] == option, race.strength[option, agent, run], 0.0)
        for run in range(runs):
            own = either(playing[agent, run], error[run], 0.0)
            limit = _RUNAWAY * traits.asymptote[agent, run]
            error[run] = either(own < limit, either(own > -limit, own, -limit), limit)
            stable &= abs(own) < limit
        for rates, steps in ((traits.nonsocial_rate, step), (traits.social_rate, social_step)):
            for run in range(runs):
                rate = either(rewarded[agent, run], rates[1, agent, run], rates[0, agent, run])
                steps[run] = rate * error[run]
        for cue in range(cues):
            for option in range(options):
                for run in range(runs):
                    change = either(choice[run] == option, step[run], 0.0)
                    memory.fixed[cue, option, agent, run] += change
        for dummy in range(len(memory.roaming)):
            for run in range(runs):
                present = memory.placed[dummy, agent, run] == choice[run]
                memory.roaming[dummy, agent, run] += either(present, step[run], 0.0)
    for agent in range(len(race.choice)):
        for seat in range(memory.social.audience_size[agent]):
            learner = memory.social.audience[agent, seat]
            for run in range(runs):
                together = race.choice[learner, run] == race.choice[agent, run]
                change = either(together, memory.social_step[learner, run], 0.0)
                memory.social.strength[agent, learner, run] += change
    return stable
