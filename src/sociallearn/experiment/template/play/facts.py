"""What is true of the game that a person will meet. texts/en.toml explains each name."""

from functools import lru_cache
from typing import NamedTuple


class Facts(NamedTuple):
    features: frozenset
    numbers: dict  # each a tuple of the values that it may have

    def adding(self, features=(), **numbers):
        spans = {name: (value,) for name, value in numbers.items()}
        return Facts(self.features | set(features), self.numbers | spans)


NOTHING = Facts(frozenset(), {})


def expected(room, person):
    """Before the game: what holds of their own seat, or else of every seat that they may get."""
    schedule, config = room.store.sample(person.condition), room.config
    everyone = frozenset(range(schedule.seats))
    seats = [person.own_seat] if person.numbered else range(room.size(person.condition))
    each = [_of_seat(schedule, seat, everyone) for seat in seats]
    features = frozenset.intersection(*(facts.features for facts in each))
    numbers = {}
    for facts in each:
        for name, values in facts.numbers.items():
            numbers[name] = numbers.get(name, ()) + values
    if not features & {"group", "alone"}:
        features |= {"seat_decides"}
    if room.size(person.condition) > 1:
        features |= {"lobby", f"else_{config['when_too_few']}"}
    return _with_settings(Facts(features, numbers), config)


def actual(room, person):
    game = room.games[person.game]
    facts = _of_seat(game.schedule, person.seat, room.taken(game))
    persons = [room.people[seat.code] for seat in game.seats if seat]
    facts = facts.adding([game.started_as], people=sum(not each.bot for each in persons))
    return _with_settings(facts, room.config)


def _with_settings(facts, config):
    has = {"deadline": config["deadline_seconds"] > 0, "pilot_bots": config["bots"] > 0}
    return facts.adding(_true(has), deadline=config["deadline_seconds"])


@lru_cache(maxsize=1024)
def _of_seat(schedule, seat, taken):
    trials = range(1, schedule.trials + 1)
    slots = {
        trial: [slot for slot, other in schedule.neighbours(trial, seat).items() if other in taken]
        for trial in trials
        if schedule.live or not schedule.is_fresh(trial)
    }
    counts = set(map(len, slots.values()))
    has = {
        "group": any(counts),
        "alone": not any(counts),
        "sees_nobody": not any(counts) and len(taken) > 1,
        "sometimes_alone": any(counts) and 0 in counts,
        "newcomers": any(schedule.is_withheld(t, seat, k) for t in slots for k in slots[t]),
        "migration": any(schedule.has_moved(trial, seat) for trial in trials),
    }
    numbers = {name: tuple(values) for name, values in schedule.numbers.items()}
    numbers["others"] = tuple(counts - {0})
    features = frozenset([*schedule.features, *_true(has)])
    return Facts(features, {name: values for name, values in numbers.items() if values})


def _true(features):
    return [name for name, holds in features.items() if holds]
