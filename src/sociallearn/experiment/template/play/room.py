"""One session: its people and its games. Every message and every tick of the clock comes here."""

from . import people, screens
from .game import Table
from .lobby import Lobby

BOTS_ANSWER_SECONDS = 30


class Room:
    """`store` keeps what must last, and hands out schedules: see farming/storage.py."""

    def __init__(self, config, store, persons, games):
        self.config, self.store = config, store
        self.people = {person.code: person for person in persons}
        self.games = {game.number: game for game in games}
        self._counted_to = 0

    # What happens

    def admit(self, now):
        """Someone has opened the shared link."""
        unused = (each for each in self.people.values() if each.status == people.INVITED)
        person = next((each for each in unused if not each.numbered), None) or self._add_person()
        person.condition = self.next_condition(now)
        person.status, person.active_at = people.READING, now
        return person

    def next_condition(self, now):
        return Lobby(self, now).next_condition()

    def hear(self, person, now):
        person.connected, person.heard_at = True, now

    def receive(self, person, message, now):
        """`message` is well formed, and came at `now`."""
        if message["type"] == "join" and not person.seated:
            self._take_in(person, now)
        elif person.seated:
            self.table(self.games[person.game], now).receive(person, message)

    def tick(self, now):
        self._count_waiting(now)
        Lobby(self, now).arrange()
        for game in self.games.values():
            if game.trial and not game.over:
                self.table(game, now).tick()

    def view(self, person, now):
        """All that this person's browser is told."""
        if person.status in people.ENDED:
            return {"view": "ended"}
        if person.seated:
            return self.table(self.games[person.game], now).view(person)
        return Lobby(self, now).view(person)

    def past(self, bot):
        """The screens on which a bot chose, from which it learns again after a restart."""
        records = [
            (trial, seats[bot.seat]) for trial, seats in self.store.rounds(self.games[bot.game])
        ]
        return [
            {"trial": trial, **screens.public(record["screen"])}
            for trial, record in records
            if record and record["tick"]
        ]

    def _take_in(self, person, now):
        if person.status in people.ENDED or person.bot:
            return
        person.status, person.excused = people.WAITING, False
        game = self.games.get(person.game)
        if game and game.over:
            person.game = person.seat = None
        elif game and game.trial:
            self.table(game, now).sit_down(person, person.seat)
        Lobby(self, now).arrange()

    def _count_waiting(self, now):
        """Second by second, so that time in which the clock did not tick is left out."""
        if int(now) != self._counted_to:
            self._counted_to = int(now)
            for person in Lobby(self, now).ready():
                person.waited += 1

    # What there is

    def table(self, game, now):
        return Table(game, self, now)

    def seat(self, person):
        return self.games[person.game].seats[person.seat] if person.seated else None

    def taken(self, game):
        """The seats that the others can see."""
        persons = [self.people[seat.code] for seat in game.seats if seat]
        return frozenset(person.seat for person in persons if person.status != people.DROPPED)

    def unstarted(self):
        return [game for game in self.games.values() if not game.trial]

    def holders(self, game):
        """The people for whom a seat in this game is kept."""
        everyone = self.people.values()
        return [each for each in everyone if each.game == game.number and not each.bot]

    def size(self, condition):
        """How many people make a full game."""
        return self.store.sample(condition).seats - self.config["bots"]

    def has_places(self):
        everyone = [person for person in self.people.values() if not person.bot]
        limit = self.config["places"] or sum(person.numbered for person in everyone)
        if not limit:
            return self.config["online"]
        return sum(person.seated for person in everyone) < limit

    def is_open(self):
        """Whether someone who opens the shared link now could still get a seat."""
        can_play = any(map(self.can_play, self.store.conditions()))
        return not self.config["closed"] and self.has_places() and can_play

    def has_bots(self, now):
        return now - self.store.bots_heard_at() < BOTS_ANSWER_SECONDS

    def can_play(self, condition):
        return bool(self._unclaimed(condition)) or self.store.has_schedule(condition)

    def spare_game(self, condition):
        game = self._unclaimed(condition) or self.store.add_game(condition)
        self.games[game.number] = game
        return game

    def bot_for(self, game, seat):
        place = game.number, seat
        kept = (each for each in self.people.values() if (each.game, each.seat) == place)
        bot = next((each for each in kept if each.bot), None) or self._add_person()
        bot.bot, bot.condition = True, game.condition
        return bot

    def _unclaimed(self, condition):
        """A numbered game to which none of its holders is coming."""
        for game in self.unstarted():
            has_come = (
                each.status in (people.READING, people.WAITING) for each in self.holders(game)
            )
            if game.condition == condition and not any(has_come):
                return game
        return None

    def _add_person(self):
        person = self.store.add_person()
        self.people[person.code] = person
        return person
