"""Rescorla–Wagner learning about options, dummies and other agents."""

from typing import NamedTuple

import numpy as np

from sociallearn.models.ccm.inline import inlined
from sociallearn.models.ccm.parameters import Parameters, Traits
from sociallearn.models.ccm.race import Race
from sociallearn.support.arrays import Bools, Floats, Ints

_RUNAWAY = 1000.0  # an error of this many asymptotes means that learning has diverged


class Memory(NamedTuple):
    """Associative strengths. Social arrays are indexed [cue, learner]."""

    fixed: Floats  # (agents, options, cues): the option's own cue, then its fixed dummies
    roaming: Floats  # (agents, random dummies)
    placed: Ints  # (agents, random dummies): where each is on this trial
    social: Floats  # 0 where the cue is out of sight
    dormant: Floats  # the strengths of cues that are out of sight
    in_sight: Floats  # 1 or 0
    step: Floats  # (options, agents): room for this trial's social updates


def new_memory(agents: int, options: int, parameters: Parameters) -> Memory:
    social, dormant, in_sight = np.zeros((3, agents, agents))
    return Memory(
        fixed=np.zeros((agents, options, 1 + parameters.fixed_dummies)),
        roaming=np.zeros((agents, parameters.random_dummies)),
        placed=np.zeros((agents, parameters.random_dummies), dtype=np.uint32),
        social=social,
        dormant=dormant,
        in_sight=in_sight,
        step=np.zeros((options, agents)),
    )


@inlined
def forget(memory: Memory) -> None:
    memory.fixed.fill(0.0)
    memory.roaming.fill(0.0)
    memory.social.fill(0.0)
    memory.dormant.fill(0.0)


@inlined
def regroup(memory: Memory, neighbours: Ints) -> None:
    """Make each agent's `neighbours` its only social cues. What it knows of others is kept."""
    agents, boxes = neighbours.shape
    for agent in range(agents):
        for cue in range(agents):
            memory.dormant[cue, agent] += memory.social[cue, agent]
            memory.social[cue, agent] = memory.in_sight[cue, agent] = 0.0
        for box in range(boxes):
            cue = neighbours[agent, box]
            if cue >= 0:
                memory.social[cue, agent] = memory.dormant[cue, agent]
                memory.dormant[cue, agent], memory.in_sight[cue, agent] = 0.0, 1.0


@inlined
def present_cues(memory: Memory, race: Race, rng: np.random.Generator) -> None:
    """Place the random dummies, and start each option at the sum of its non-social cues."""
    agents, options, _ = memory.fixed.shape
    for agent in range(agents):
        for option in range(options):
            race.strength[option, agent] = option_strength(memory, agent, option)
        for dummy in range(memory.roaming.shape[1]):
            option = int(rng.random() * options)
            memory.placed[agent, dummy] = option
            race.strength[option, agent] += memory.roaming[agent, dummy]


@inlined
def option_strength(memory: Memory, agent: int, option: int) -> float:
    """The summed strength of the cues that are always at this option."""
    total: float = memory.fixed[agent, option, 0]
    for cue in range(1, memory.fixed.shape[2]):
        total += memory.fixed[agent, option, cue]
    return total


@inlined
def learn(memory: Memory, race: Race, rewarded: Bools, traits: Traits) -> bool:
    """Move the cues at each agent's chosen option by its error. False if learning has diverged."""
    agents, options, cues = memory.fixed.shape
    stable = True
    for agent in range(agents):
        chosen, outcome = race.choice[agent], int(rewarded[agent])
        error = outcome * traits.asymptote[agent] - race.strength[chosen, agent]
        stable &= abs(error) < _RUNAWAY * traits.asymptote[agent]
        step = traits.nonsocial_rate[agent, outcome] * error
        for cue in range(cues):
            memory.fixed[agent, chosen, cue] += step
        for dummy in range(memory.roaming.shape[1]):
            memory.roaming[agent, dummy] += step * (memory.placed[agent, dummy] == chosen)
        for option in range(options):
            memory.step[option, agent] = 0.0
        memory.step[chosen, agent] = traits.social_rate[agent, outcome] * error
    for cue in range(agents):
        option = race.choice[cue]
        for agent in range(agents):
            memory.social[cue, agent] += memory.step[option, agent] * memory.in_sight[cue, agent]
    return stable
