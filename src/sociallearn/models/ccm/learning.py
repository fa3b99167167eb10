"""Rescorla–Wagner learning about options, dummies and other agents.

Independent runs lie along the last axis of each array, so that the loops over them vectorise.
"""

from typing import NamedTuple

import numpy as np

from sociallearn.models.ccm.parameters import Parameters, Traits
from sociallearn.models.ccm.race import Cues, Indices, Race
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import inlined

_RUNAWAY = 100.0  # an error of this many asymptotes means that learning has diverged


class Memory(NamedTuple):
    """Associative strengths."""

    fixed: Floats  # (cues, options, agents, runs): each option's own cue, then its fixed dummies
    roaming: Floats  # (random dummies, agents, runs)
    placed: Indices  # like `roaming`: where each is on this trial
    social: Cues
    step: Floats  # (agents, runs): room for this trial's non-social changes
    social_step: Floats


def new_memory(options: int, agents: int, runs: int, parameters: Parameters) -> Memory:
    audience = np.zeros((agents, agents), dtype=np.uint32)
    return Memory(
        fixed=np.zeros((1 + parameters.fixed_dummies, options, agents, runs)),
        roaming=np.zeros((parameters.random_dummies, agents, runs)),
        placed=np.zeros((parameters.random_dummies, agents, runs), dtype=np.uint32),
        social=Cues(np.zeros((agents, agents, runs)), audience, np.zeros(agents, dtype=np.uint32)),
        step=np.zeros((agents, runs)),
        social_step=np.zeros((agents, runs)),
    )


@inlined
def regroup(cues: Cues, neighbours: Ints, traits: Traits) -> None:
    """Make each agent's `neighbours` its only social cues. What it knows of others is kept."""
    cues.audience_size.fill(0)
    for learner in range(len(neighbours)):
        if traits.social_rate[learner, 0] or traits.social_rate[learner, 1]:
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
    """Move the cues at each agent's chosen option by its error. False if learning has diverged."""
    stable = _set_steps(memory, race, rewarded, playing, traits)
    cues, options, agents, runs = memory.fixed.shape
    for agent in range(agents):
        choice, step = race.choice[agent], memory.step[agent]
        for cue in range(cues):
            for option in range(options):
                for run in range(runs):
                    memory.fixed[cue, option, agent, run] += step[run] * (choice[run] == option)
        for dummy in range(len(memory.roaming)):
            for run in range(runs):
                present = memory.placed[dummy, agent, run] == choice[run]
                memory.roaming[dummy, agent, run] += step[run] * present
        for seat in range(memory.social.audience_size[agent]):
            learner = memory.social.audience[agent, seat]
            for run in range(runs):
                change = memory.social_step[learner, run] * (
                    race.choice[learner, run] == choice[run]
                )
                memory.social.strength[agent, learner, run] += change
    return stable


@inlined
def _set_steps(memory: Memory, race: Race, rewarded: Bools, playing: Bools, traits: Traits) -> bool:
    stable = True
    for agent in range(len(race.choice)):
        asymptote = traits.asymptote[agent]
        for run in range(len(playing)):
            reward = np.uint32(rewarded[agent, run])
            expected = race.strength[race.choice[agent, run], agent, run]
            error = reward * asymptote - expected if playing[run] else 0.0
            stable &= abs(error) < _RUNAWAY * asymptote
            memory.step[agent, run] = traits.nonsocial_rate[agent, reward] * error
            memory.social_step[agent, run] = traits.social_rate[agent, reward] * error
    return stable
