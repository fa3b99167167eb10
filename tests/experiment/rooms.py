"""A project's lobby and game in this process, on a clock that only the test moves."""

import copy
import json
import random
import sys
import tempfile
from pathlib import Path

import sociallearn.experiment
from sociallearn.experiment import games
from sociallearn.experiment.pool import read_entry, read_layout, write_pool

TEMPLATE = Path(sociallearn.experiment.__file__).parent / "template"


def _load():
    sys.path.insert(0, str(TEMPLATE))
    try:
        from play import controls, facts, game, messages, pay, people, room, schedule, words
    finally:
        sys.path.remove(str(TEMPLATE))
    return controls, facts, game, messages, pay, people, room, schedule, words


controls, facts, game, messages, pay, people, room, schedule, words = _load()
CONFIG = {
    "language": "en", "bots": 0, "closed": False, "pilot": False, "online": True, "places": 0,
    "money_decimals": 2, "participation_fee": 6, "real_world_currency_per_point": 0.005,
    "waiting_fee": 2, "arrival_seconds": 600, "when_too_few": "smaller", "fewest_people": 2,
    "deadline_seconds": 0, "notice_seconds": 15, "absent_seconds": 90, "idle_seconds": 300,
    "tick_seconds": 2,
}  # fmt: skip


class Store:
    """What farming/storage.py does, without a database."""

    def __init__(self, design, schedules):
        with tempfile.TemporaryDirectory() as scratch:
            write_pool(pool := Path(scratch) / "pool", design, schedules, seed=1)
            layout = read_layout(pool)
            entries = [read_entry(pool, f"1-{n + 1:05}") for n in range(schedules)]
        shared = layout["conditions"]
        self.samples = {name: schedule.Schedule(each) for name, each in shared.items()}
        self.unused = {
            name: [{"keys": layout["keys"]} | each | own for own in entries[n :: len(shared)]]
            for n, (name, each) in enumerate(shared.items())
        }
        self.contents, self.records, self.persons, self.bots_heard = {}, {}, 0, 0

    def conditions(self):
        return list(self.samples)

    def sample(self, condition):
        return self.samples[condition]

    def has_schedule(self, condition):
        return bool(self.unused[condition])

    def bots_heard_at(self):
        return self.bots_heard

    def add_person(self):
        self.persons += 1
        return people.Person(f"code{self.persons}", self.persons)

    def add_game(self, condition):
        number = len(self.contents) + 1
        content = self.contents[number] = self.unused[condition].pop(0)
        made = game.Game(number, condition, [None] * len(content["region"][0]))
        made.schedule, self.records[number] = schedule.Schedule(content), []
        return made

    def add_round(self, played, seats):
        self.records[played.number].append((played.trial, json.loads(json.dumps(seats))))

    def rounds(self, played):
        return self.records[played.number]


class Study:
    def __init__(self, design, schedules=6, numbered=0, **config):
        """With `numbered` games it is a lab's session, whose people are `holders`."""
        self.store, self.now = Store(design, schedules), 1000.0
        self.room = room.Room(CONFIG | {"online": not numbered} | config, self.store, [], [])
        self.holders = []
        for _ in range(numbered):
            planned = self.store.add_game(self.store.conditions()[0])
            self.room.games[planned.number] = planned
            for seat in range(len(planned.seats)):
                person = self.store.add_person()
                person.game, person.seat, person.own_seat = planned.number, seat, seat
                person.condition, self.room.people[person.code] = planned.condition, person
                self.holders.append(person)
        self.room.tick(self.now)

    def arrive(self, count):
        """By the shared link, as far as the lobby."""
        return [self.join(self.room.admit(self.now)) for _ in range(count)]

    def join(self, person):
        self.send(person, {"type": "join"})
        return person

    def send(self, person, message):
        self.room.hear(person, self.now)
        if messages.is_well_formed(message):
            self.room.receive(person, message, self.now)

    def leave(self, person):
        person.connected = False

    def wait(self, seconds):
        for _ in range(seconds):
            self.now += 1
            for person in self.room.people.values():
                if person.connected:
                    self.room.hear(person, self.now)
            self.room.tick(self.now)

    def view(self, person):
        return copy.deepcopy(self.room.view(person, self.now))

    def choose(self, person, option, boxes=()):
        state = self.view(person)
        assert state["view"] == "choose", state
        visits = [[box, 10 * n, 10 * n + 9, "mouse"] for n, box in enumerate(boxes)]
        arrived = {"arrived": len(state.get("arrivals", []))}
        self.send(person, choice(state["trial"], option, visits) | arrived)
        return state

    def play_out(self, persons, pick=None):
        """Everyone opens every box. Returns each screen, by game, seat and row of the schedule."""
        screens, rng = {}, random.Random(1)
        while turn := [each for each in persons if self.view(each)["view"] == "choose"]:
            for person in rng.sample(turn, len(turn)):
                if "arrivals" in self.view(person) and rng.random() < 0.6:
                    self.wait(CONFIG["tick_seconds"])
                state = self.view(person)
                option = pick(person, state) if pick else rng.choice(state["options"])
                self.choose(person, option, state["boxes"])
                screens[person.game, person.seat, state["trial"]] = state
        return screens

    def owed(self, person):
        return pay.owed(person, self.room.seat(person), self.room.config)

    def table(self):
        return games.choices(
            [
                {
                    "session": number,
                    "schedule": self.store.contents[number],
                    "first_individual": 100 * (number - 1) + 1,
                    "bots": [bool(x and self.room.people[x.code].bot) for x in each.seats],
                    "pilot": False,
                    "started_as": each.started_as,
                    "is_whole": each.over,
                    "rounds": self.store.records[number],
                }
                for number, each in self.room.games.items()
                if self.store.records[number]
            ]
        )


def choice(trial, option, visits=()):
    message = {"type": "choose", "trial": trial, "option": option}
    return message | {"visits": list(visits), "response_ms": 1000 + trial}
