"""From a design to a schedule: who sits where, who sees whom, and what pays."""

from dataclasses import replace
from typing import Any

import numpy as np

from sociallearn.designs.keys import DesignKeys
from sociallearn.designs.schedule import Schedule
from sociallearn.support.arrays import Floats, Ints


def lay_out(design: DesignKeys, sessions: int, rng: np.random.Generator) -> Schedule:
    """Member m starts in region m // group_size, and keeps seat m % group_size wherever it goes."""
    phases = design.all_phases
    phase = np.repeat(np.arange(len(phases)), [each.rounds for each in phases])
    sizes = np.array([each.group_size or design.group_size for each in phases])[phase]
    seat = np.arange(design.members) % design.group_size
    region = _regions(design, seat)
    experience = _experience(region)
    neighbours = _neighbours(design, region, seat, sizes)
    resident = experience[np.arange(design.rounds)[:, None, None], neighbours] > 1
    return Schedule(
        options=design.options,
        phase=phase,
        region=region,
        group=(region * design.group_size + seat) // sizes[:, None],
        experience=experience,
        neighbours=neighbours,
        choice_shown=resident & (neighbours >= 0),
        look_at_choice=design.look_at_choice,
        look_at_experience=design.look_at_experience,
        all_or_nothing=design.reliability is not None,
        whole_points=design.whole_points,
        shows=tuple(dict.fromkeys(design.shows)),
        criterion=np.array([each.criterion or np.nan for each in phases]),
        criterion_window=np.array([each.window for each in phases]),
        **_draw(design, sessions, len(phases), rng),
    )


def redraw(design: DesignKeys, like: Schedule, sessions: int, rng: np.random.Generator) -> Schedule:
    """Fresh sessions of `design`, reusing the seating of one of its schedules."""
    return replace(like, **_draw(design, sessions, len(like.criterion), rng))


def _draw(
    design: DesignKeys, sessions: int, phases: int, rng: np.random.Generator
) -> dict[str, Any]:
    best, sds = _best(design, sessions, phases, rng), design.sd or (0.0,)
    sd = _deal(sds, sessions, phases, rng)
    return {"best": best, "mean": _means(design, best, rng), "sd": sd, "hard": sd > min(sds)}


def _regions(design: DesignKeys, seat: Ints) -> Ints:
    """At each migration the holders of one seat move on to the next region, the seats in turn."""
    migrations = np.zeros(design.rounds, dtype=np.int64)
    if design.migrate_every:
        migrations[design.first_migration or design.migrate_every :: design.migrate_every] = 1
    moves = (migrations.cumsum()[:, None] + design.group_size - 1 - seat) // design.group_size
    region: Ints = (np.arange(design.members) // design.group_size + moves) % design.regions
    return region


def _experience(region: Ints) -> Ints:
    trial = np.arange(len(region))[:, None]
    arrival = np.where(np.diff(region, axis=0, prepend=-1) != 0, trial, 0)
    experience: Ints = trial - np.maximum.accumulate(arrival, axis=0) + 1
    return experience


def _neighbours(design: DesignKeys, region: Ints, seat: Ints, sizes: Ints) -> Ints:
    distinct, which = np.unique(sizes, return_inverse=True)
    networks = [_seats_seen(design, int(size)) for size in distinct]
    boxes = max(len(seen) for network in networks for seen in network)
    padded = [[seen + [-1] * (boxes - len(seen)) for seen in network] for network in networks]
    seen = np.array(padded, dtype=np.int64)[which][:, seat]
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


def _best(design: DesignKeys, sessions: int, phases: int, rng: np.random.Generator) -> Ints:
    options = np.arange(len(design.options))
    if design.best:
        best = np.column_stack([np.resize(row, phases) - 1 for row in design.best])
    else:
        best = np.add.outer(np.arange(phases), np.arange(design.regions)) % len(options)
    order = np.tile(options, (sessions, 1))
    return np.take(rng.permuted(order, axis=1) if design.shuffle_options else order, best, axis=1)


def _means(design: DesignKeys, best: Ints, rng: np.random.Generator) -> Floats:
    is_best = best[..., None] == np.arange(len(design.options))
    if design.reliability:
        return np.where(is_best, *design.reliability)
    assert design.best_mean and design.gap
    top = _deal(design.best_mean, len(best), best.shape[1], rng)[:, :, None, None]
    return np.where(is_best, top, top - design.gap)


def _deal(
    values: tuple[float, ...], sessions: int, phases: int, rng: np.random.Generator
) -> Floats:
    """Give each phase one of `values`, in random order, using all before any comes again."""
    packs = np.tile(np.array(values, dtype=float), (sessions, -(-phases // len(values)), 1))
    return np.ascontiguousarray(rng.permuted(packs, axis=2).reshape(sessions, -1)[:, :phases])
