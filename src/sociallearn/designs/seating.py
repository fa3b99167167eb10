"""Who sits where and sees whom. It is the same in every session."""

from typing import Any

import numpy as np

from sociallearn.designs.keys import DesignKeys
from sociallearn.support.arrays import Bools, Floats, Ints


def seating(design: DesignKeys, phase: Ints, afresh: Bools) -> dict[str, Any]:
    """Member m starts in region m // group_size, and keeps seat m % group_size wherever it goes.

    `afresh` marks the trials on which the options are new.
    """
    sizes = np.array(design.by_phase("group_size"))[phase]
    seat = np.arange(design.members) % design.group_size
    region = _regions(design, seat)
    generation = _turns_taken(design, seat, design.turnover_every, design.turnover_every)
    experience = _experience(region + generation * design.regions)
    neighbours = _neighbours(design, region, seat, sizes)
    resident = experience[np.arange(design.rounds)[:, None, None], neighbours] > 1
    has_chosen = (resident & ~afresh[:, None, None]) | (design.timing == "live")
    holder = generation * design.members + np.arange(design.members)
    return {
        "region": region,
        "group": (region * design.group_size + seat) // sizes[:, None],
        "experience": experience,
        "neighbours": neighbours,
        "choice_shown": has_chosen & (neighbours >= 0),
        "holder": np.unique(holder, return_inverse=True)[1] if generation.any() else None,
        "ties": _ties(design, seat, neighbours) if design.ties else None,
    }


def _turns_taken(design: DesignKeys, seat: Ints, first: int | None, every: int | None) -> Ints:
    """(trials, members): how often it has been each one's turn, where the seats take turns."""
    events = np.zeros(design.rounds, dtype=np.int64)
    if every:
        events[first::every] = 1
    turns: Ints = (events.cumsum()[:, None] + design.group_size - 1 - seat) // design.group_size
    return turns


def _regions(design: DesignKeys, seat: Ints) -> Ints:
    """At each migration the holders of one seat move on to the next region."""
    every = design.migrate_every
    moves = _turns_taken(design, seat, design.first_migration or every, every)
    region: Ints = (np.arange(design.members) // design.group_size + moves) % design.regions
    return region


def _experience(stay: Ints) -> Ints:
    trial = np.arange(len(stay))[:, None]
    arrival = np.where(np.diff(stay, axis=0, prepend=-1) != 0, trial, 0)
    experience: Ints = trial - np.maximum.accumulate(arrival, axis=0) + 1
    return experience


def _neighbours(design: DesignKeys, region: Ints, seat: Ints, sizes: Ints) -> Ints:
    distinct, which = np.unique(sizes, return_inverse=True)
    networks = [_seats_seen(design, int(size)) for size in distinct]
    boxes = max(len(seen) for network in networks for seen in network)
    padded = [[seen + [-1] * (boxes - len(seen)) for seen in network] for network in networks]
    seen = np.array(padded, dtype=np.int64)[which][:, seat]
    if design.regions == 1:
        return np.ascontiguousarray(seen)
    # Every holder of a seat has made the same number of moves as member `seat` of region 0.
    moves = region[np.arange(design.rounds)[:, None, None], seen]
    home = (region[:, :, None] - moves) % design.regions
    return np.where(seen >= 0, home * design.group_size + seen, -1)


def _seats_seen(design: DesignKeys, part: int) -> list[list[int]]:
    """For each seat, the seats it sees while its group is split into parts of this size."""
    size = design.group_size

    def linked(seat: int, other: int) -> bool:
        match design.network:
            case "ring":
                return (seat - other) % size in (1, size - 1)
            case "star":
                return 0 in (seat, other)
            case tuple(rows):
                return other + 1 in rows[seat]
        return True

    parts = [range(seat - seat % part, seat - seat % part + part) for seat in range(size)]
    return [[k for k in parts[seat] if k != seat and linked(seat, k)] for seat in range(size)]


def _ties(design: DesignKeys, seat: Ints, neighbours: Ints) -> Floats:
    weights = np.zeros((design.group_size,) * 2)
    for watcher, (seen, ties) in enumerate(zip(design.network, design.ties or (), strict=True)):
        weights[watcher, np.array(seen, np.int64) - 1] = ties
    return np.where(neighbours >= 0, weights[seat[:, None], neighbours % design.group_size], 0.0)
