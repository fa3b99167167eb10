"""The horse race by which a group chooses.

A tick changes an agent only if some, but not all, of its remaining options fire. Runs of ticks
that change nobody are geometric, so they are drawn in one step.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sociallearn.models.ccm.inline import inlined
from sociallearn.models.ccm.parameters import Traits
from sociallearn.support.arrays import Floats

_Indices = NDArray[np.uint32]  # unsigned, so that indexing by them needs no check for negatives
_UNDECIDED = -1
_REJECTED = -1.0
_SKIP_BELOW = 0.25  # the chance of a change below which two logarithms beat trying tick by tick


class Race(NamedTuple):
    """One trial's choices, and room to work them out."""

    strength: Floats  # (options, agents): ΣV, which grows as others arrive
    choice: _Indices  # (agents,)
    firing: Floats  # (agents, options): the chance on this tick, or _REJECTED
    change: Floats  # (agents,): the chance that this tick changes the agent
    waiting: _Indices  # (agents,)
    arrived: _Indices


def new_race(agents: int, options: int) -> Race:
    choice, waiting, arrived = np.zeros((3, agents), dtype=np.uint32)
    strength, firing = np.zeros((options, agents)), np.zeros((agents, options))
    return Race(strength, choice, firing, np.zeros(agents), waiting, arrived)


@inlined
def run_race(race: Race, social: Floats, traits: Traits, rng: np.random.Generator) -> float:
    """Let every agent choose, and return the sum of their decision times in ticks.

    `race.strength` comes in with the non-social cues. `social[k, i]` is agent k's strength as a
    cue for agent i; it is added to k's option once k is there.
    """
    waiting = agents = len(race.choice)
    for agent in range(agents):
        race.waiting[agent] = agent
        for option in range(len(race.strength)):
            race.firing[agent, option] = 0.0
    ticks = 0.0
    while waiting:
        any_change = _respond(race, waiting, traits)
        first = -1
        ticks += waiting
        if any_change < _SKIP_BELOW:
            ticks += waiting * np.floor(np.log(1.0 - rng.random()) / np.log1p(-any_change))
            first = _first_to_change(race, waiting, any_change * rng.random())
        remaining = _tick(race, waiting, first, rng)
        for place in range(waiting - remaining):
            cue = race.arrived[place]
            option = race.choice[cue]
            for agent in range(agents):
                race.strength[option, agent] += social[cue, agent]
        waiting = remaining
    return ticks


@inlined
def response(strength: float, agent: int, traits: Traits) -> float:
    """The chance that an option of this summed strength fires on a tick."""
    strength = max(strength, 0.0)
    floor: float = traits.exploration[agent]
    if traits.linear:
        return float(min(floor + traits.slope[agent] * strength, 1.0))
    return float(floor + (1.0 - floor) * strength / (strength + traits.half_way[agent]))


@inlined
def _respond(race: Race, waiting: int, traits: Traits) -> float:
    """Set the chances of this tick, and return the chance that it changes anyone."""
    any_change = 0.0
    for place in range(waiting):
        agent = race.waiting[place]
        # Built from positive terms alone, so that a tiny chance keeps its precision.
        every, none, some = 1.0, 1.0, 0.0
        started = False
        for option in range(len(race.strength)):
            if race.firing[agent, option] != _REJECTED:
                p = race.firing[agent, option] = response(
                    race.strength[option, agent], agent, traits
                )
                if started:
                    some += every * (1.0 - p) + none * p
                every, none, started = every * p, none * (1.0 - p), True
        race.change[agent] = some if some > 0.0 else 1.0  # certain options get a fair draw
        any_change += (1.0 - any_change) * race.change[agent]
    return any_change


@inlined
def _first_to_change(race: Race, waiting: int, target: float) -> int:
    reached = 0.0
    for place in range(waiting - 1):
        reached += (1.0 - reached) * race.change[race.waiting[place]]
        if target < reached:
            return place
    return waiting - 1


@inlined
def _tick(race: Race, waiting: int, first: int, rng: np.random.Generator) -> int:
    """Play a tick whose first change is known to be at place `first`, unless that is -1."""
    remaining = max(first, 0)
    for place in range(remaining, waiting):
        agent = race.waiting[place]
        draw = rng.random() * (race.change[agent] if place == first else 1.0)
        option = _fire(race, agent, draw, rng) if draw < race.change[agent] else _UNDECIDED
        if option == _UNDECIDED:
            race.waiting[remaining] = agent
            remaining += 1
        else:
            race.choice[agent] = option
            race.arrived[place - remaining] = agent
    return remaining


@inlined
def _fire(race: Race, agent: int, draw: float, rng: np.random.Generator) -> int:
    """Reject the options that do not fire, given that some but not all do; return a sole survivor.

    `draw` picks the first option to differ from those before it. Later ones fire freely.
    """
    options = len(race.strength)
    if options == 2 and race.change[agent] < 1.0:  # the usual case, without a branch to mispredict
        return int(draw >= race.firing[agent, 0] * (1.0 - race.firing[agent, 1]))
    split, earlier_fire = _first_difference(race, agent, draw)
    if split < 0:
        return _fair_draw(race, agent, rng)
    fired, last = 0, _UNDECIDED
    for option in range(options):
        p = race.firing[agent, option]
        if p != _REJECTED:
            if rng.random() < p if option > split else earlier_fire == (option < split):
                fired, last = fired + 1, option
            else:
                race.firing[agent, option] = _REJECTED
    return last if fired == 1 else _UNDECIDED


@inlined
def _first_difference(race: Race, agent: int, draw: float) -> tuple[int, bool]:
    """That option (-1 if all are certain to fire), and whether those before it fire."""
    every, none, some = 1.0, 1.0, 0.0
    started, split = False, -1
    for option in range(len(race.strength)):
        p = race.firing[agent, option]
        if p != _REJECTED:
            if started:
                stop = some + every * (1.0 - p)
                some = stop + none * p
                split = option if some > 0.0 else -1
                if draw < some:
                    return option, draw < stop
            every, none, started = every * p, none * (1.0 - p), True
    return split, False


@inlined
def _fair_draw(race: Race, agent: int, rng: np.random.Generator) -> int:
    seen, drawn = 0, _UNDECIDED
    for option in range(len(race.strength)):
        if race.firing[agent, option] != _REJECTED:
            seen += 1
            if rng.random() * seen < 1.0:
                drawn = option
    return drawn
