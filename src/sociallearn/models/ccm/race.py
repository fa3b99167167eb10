"""The horse race by which groups choose.

Many independent runs race on one clock, which keeps the loops long and free of branches. A tick
changes an agent only if some, but not all, of its remaining options fire. Stretches of ticks that
change nobody are geometric, so they are drawn in one step.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sociallearn.models.ccm.branching import either
from sociallearn.models.ccm.parameters import Traits
from sociallearn.support.arrays import Bools, Floats, Ints
from sociallearn.support.jit import compiled, inlined

Indices = NDArray[np.uint32]  # unsigned, so that indexing by them needs no check for negatives

_UNCHANGED, _NARROWED = -1, -2  # what a tick can do to an agent, other than choose an option
_REJECTED = -1.0
_SKIP_BELOW = 0.15  # the chance of a change below which two logarithms beat trying tick by tick
_FOR_ALL_ABOVE = 3  # while over 1 in so many wait, one vectorised pass over everyone is quicker


class Cues(NamedTuple):
    """Agents as cues for each other."""

    strength: Floats  # (cue, learner, runs): W
    audience: Indices  # (cue, agents): the learners who see it, in the first `audience_size` places
    audience_size: Indices


class Race(NamedTuple):
    """One trial's choices, and room to work them out."""

    strength: Floats  # (options, agents, runs): ΣV, which grows as others arrive
    choice: Indices  # (agents, runs)
    tick: Floats  # (agents, runs): on which each chose, from 1
    ticks: Floats  # (runs,): the sum of the agents' decision times
    firing: Floats  # (agents, runs, options): the chance on this tick, or _REJECTED
    chances: Floats  # (2, agents, runs): that each of two options fires
    waiting: Indices  # (places, 2): an agent and a run
    arrived: Indices  # (places, 3): the same, and an option
    draw: Floats  # (places,)
    change: Floats  # (places,): the chance that this tick changes the agent
    outcome: Ints  # (places,)


def new_race(options: int, agents: int, runs: int) -> Race:
    places = agents * runs
    return Race(
        strength=np.zeros((options, agents, runs)),
        choice=np.zeros((agents, runs), dtype=np.uint32),
        tick=np.zeros((agents, runs)),
        ticks=np.zeros(runs),
        firing=np.zeros((agents, runs, options)),
        chances=np.zeros((2, agents, runs)),
        waiting=np.zeros((places, 2), dtype=np.uint32),
        arrived=np.zeros((places, 3), dtype=np.uint32),
        draw=np.zeros(places),
        change=np.zeros(places),
        outcome=np.zeros(places, dtype=np.int32),
    )


@inlined
def run_race(
    race: Race, cues: Cues, playing: Bools, traits: Traits, rng: np.random.Generator
) -> None:
    """Let every agent that is `playing` choose.

    `race.strength` comes in with the non-social cues, and leaves with all that are present.
    """
    waiting, tick, quiet = _line_up(race, playing), 0.0, False
    is_social, is_stale = bool(cues.audience_size.any()), True
    while waiting:
        for place in range(waiting):
            race.draw[place] = rng.random()
        tick += 1.0 + (_skip(race, waiting, rng) if quiet else 0.0)
        if len(race.strength) == 2:
            if is_stale and waiting * _FOR_ALL_ABOVE > race.choice.size:
                _chances_of_all(race, traits)
                is_stale = False
            quiet = _tick_between_two(race, waiting, traits, is_stale)
        else:
            quiet = _tick(race, waiting, traits, rng)
        if not quiet:
            waiting = _arrive(race, waiting, cues, tick)
            is_stale |= is_social


@inlined
def response(strength: float, agent: int, run: int, traits: Traits) -> Any:
    """The chance that an option of this summed strength fires on a tick. It is also traced."""
    strength = either(strength > 0.0, strength, 0.0)
    floor = traits.exploration[agent, run]
    if traits.linear:
        line = floor + traits.slope[agent, run] * strength
        return either(line < 1.0, line, 1.0)
    return floor + (1.0 - floor) * strength / (strength + traits.half_way[agent, run])


@inlined
def chances_of_tick(p: float, q: float) -> tuple[float, float]:
    """Of going to each of two options that fire with chances `p` and `q`. It is also traced."""
    first, second = p * (1.0 - q), q * (1.0 - p)
    certain = first + second == 0.0  # both fire, and a fair draw settles it
    return either(certain, 0.5, first), either(certain, 0.5, second)


@inlined
def _line_up(race: Race, playing: Bools) -> int:
    options, agents, runs = race.strength.shape
    waiting = 0
    for agent in range(agents):
        for run in range(runs):
            race.waiting[waiting, 0], race.waiting[waiting, 1] = agent, run
            waiting += playing[agent, run]
    race.ticks.fill(0.0)
    if options > 2:
        race.firing.fill(0.0)
    return waiting


@inlined
def _skip(race: Race, waiting: int, rng: np.random.Generator) -> float:
    """Return a number of empty ticks, and alter the draws so that the one after them is not."""
    any_change = 0.0
    for place in range(waiting):
        any_change += (1.0 - any_change) * race.change[place]
    if any_change >= _SKIP_BELOW:
        return 0.0
    target, reached = any_change * rng.random(), 0.0
    for place in range(waiting):
        reached += (1.0 - reached) * race.change[place]
        if target < reached:
            race.draw[place] *= race.change[place]
            break
        race.draw[place] = 1.0
    return float(np.floor(np.log(1.0 - rng.random()) / np.log1p(-any_change)))


@inlined
def _chances_of_all(race: Race, traits: Traits) -> None:
    """They hold until someone is seen to arrive."""
    _, agents, runs = race.strength.shape
    for agent in range(agents):
        for option in range(2):
            for run in range(runs):
                firing = response(race.strength[option, agent, run], agent, run, traits)
                race.chances[option, agent, run] = firing


@inlined
def _tick_between_two(race: Race, waiting: int, traits: Traits, is_stale: bool) -> bool:
    """`_tick` for the usual two options, neither of which can be rejected."""
    changes = 0
    for place in range(waiting):
        agent, run = race.waiting[place, 0], race.waiting[place, 1]
        if is_stale:
            p = response(race.strength[0, agent, run], agent, run, traits)
            q = response(race.strength[1, agent, run], agent, run, traits)
        else:
            p, q = race.chances[0, agent, run], race.chances[1, agent, run]
        first, second = chances_of_tick(p, q)
        race.change[place] = first + second
        changed = race.draw[place] < first + second
        race.outcome[place] = changed * (1 + (race.draw[place] >= first)) + _UNCHANGED
        changes += changed
    return changes == 0


@inlined
def _tick(race: Race, waiting: int, traits: Traits, rng: np.random.Generator) -> bool:
    """Set each waiting agent's outcome, and return whether nobody changed."""
    quiet = True
    for place in range(waiting):
        agent, run = race.waiting[place, 0], race.waiting[place, 1]
        firing = race.firing[agent, run]
        for option in range(len(firing)):
            if firing[option] != _REJECTED:
                firing[option] = response(race.strength[option, agent, run], agent, run, traits)
        race.outcome[place], race.change[place] = _fire(firing, race.draw[place], rng)
        quiet &= race.outcome[place] == _UNCHANGED
    return quiet


@inlined
def _fire(firing: Floats, draw: float, rng: np.random.Generator) -> tuple[int, float]:
    """One agent's outcome and, if it is unchanged, the chance that it would not have been.

    `draw` picks the first option that differs from all before it. The chance is built from
    positive terms alone, so that a tiny one keeps its precision.
    """
    every, none, change, started = 1.0, 1.0, 0.0, False
    for option, p in enumerate(firing):
        if p != _REJECTED:
            if started:
                falls_silent = change + every * (1.0 - p)
                change = falls_silent + none * p
                if draw < change:
                    return _reject(firing, option, draw < falls_silent, rng), change
            every, none, started = every * p, none * (1.0 - p), True
    return (_UNCHANGED if change > 0.0 else _fair_draw(firing, rng)), change


@inlined
def _reject(firing: Floats, differs: int, earlier_fire: bool, rng: np.random.Generator) -> int:
    """Reject the options that do not fire. Those after `differs` fire freely."""
    fired, last = 0, _NARROWED
    for option, p in enumerate(firing):
        if p != _REJECTED:
            if rng.random() < p if option > differs else earlier_fire == (option < differs):
                fired, last = fired + 1, option
            else:
                firing[option] = _REJECTED
    return last if fired == 1 else _NARROWED


@inlined
def _fair_draw(firing: Floats, rng: np.random.Generator) -> int:
    seen, drawn = 0, 0
    for option, p in enumerate(firing):
        if p != _REJECTED:
            seen += 1
            if rng.random() * seen < 1.0:
                drawn = option
    return drawn


@inlined
def _arrive(race: Race, waiting: int, cues: Cues, tick: float) -> int:
    """Put those who chose at their options, as cues for the rest. Return how many still wait."""
    remaining = 0
    for place in range(waiting):
        # Writing to both lists is quicker than guessing which of them will keep the agent.
        agent, run, outcome = race.waiting[place, 0], race.waiting[place, 1], race.outcome[place]
        stay, go = np.uint32(remaining), np.uint32(place - remaining)
        race.waiting[stay, 0], race.waiting[stay, 1] = agent, run
        race.arrived[go, 0], race.arrived[go, 1], race.arrived[go, 2] = agent, run, outcome
        remaining += outcome < 0
    for place in range(waiting - remaining):
        agent, run, option = race.arrived[place, 0], race.arrived[place, 1], race.arrived[place, 2]
        race.tick[agent, run] = tick
        race.ticks[run] += tick
        settle(race, cues, agent, run, option)
    return remaining


@inlined
def settle(race: Race, cues: Cues, agent: int, run: int, option: int) -> None:
    """Put an agent at an option, where it is a cue for those who see it."""
    race.choice[agent, run] = option
    for seat in range(cues.audience_size[agent]):
        learner = cues.audience[agent, seat]
        race.strength[option, learner, run] += cues.strength[agent, learner, run]


@compiled
def tick_alone(race: Race, agent: int, traits: Traits, rng: np.random.Generator) -> int:
    """One tick of one agent in run 0: an option, or a negative number if it has yet to choose.

    `race.firing` keeps what it has rejected, and must be 0 at the start of a trial.
    """
    race.waiting[0, 0], race.waiting[0, 1], race.draw[0] = agent, 0, rng.random()
    _tick(race, 1, traits, rng)
    return int(race.outcome[0])
