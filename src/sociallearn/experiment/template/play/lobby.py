"""Who plays with whom, and when they start.

People with a numbered link wait for the others of their own game. Everyone else joins one queue
for each condition, which also fills the numbered seats whose holders have not come.
"""

import random
from collections import Counter

from . import people

WHEN_TOO_FEW = ("smaller", "bots", "solo", "pay")
READING_SECONDS = 300  # after so long on one page, nobody counts on a reader any more


class Lobby:
    """The lobby of a room at this instant. With `at_once`, every wait is taken to be over."""

    def __init__(self, room, now, at_once=False):
        self.room, self.config, self.now, self.at_once = room, room.config, now, at_once

    def arrange(self):
        for game in self.room.unstarted():
            self._arrange_numbered(game)
        for condition in {person.condition for person in self.ready() if person.game is None}:
            self._arrange_queue(condition)

    def ready(self):
        """Those who have waited longest come first."""
        waiting = [each for each in self.room.people.values() if self._is_ready(each)]
        return sorted(waiting, key=lambda person: -person.waited)

    def queue(self, condition):
        return [each for each in self.ready() if each.game is None and each.condition == condition]

    def awaited(self, game):
        """The holders of numbered seats for whom somebody is waiting."""
        holders = self.room.holders(game)
        return list(filter(self._is_expected, holders)) if any(map(self._is_ready, holders)) else []

    def view(self, person):
        size = self.room.size(person.condition)
        ready = len(self.queue(person.condition))
        if person.game is not None:
            holders = self.room.holders(self.room.games[person.game])
            size -= sum(each.status in people.ENDED or each.excused for each in holders)
            ready += sum(map(self._is_ready, holders))
        left = max(self.config["arrival_seconds"] - person.waited, 0)
        return {"view": "lobby", "ready": ready, "expected": max(size, ready), "seconds_left": left}

    def next_condition(self):
        """For a new arrival: one whose next game lacks people, or else the one played least."""
        room = self.room
        coming = Counter(each.condition for each in room.people.values() if self._is_coming(each))
        played = Counter(game.condition for game in room.games.values() if game.trial)

        def priority(condition):
            games, spare = divmod(coming[condition], max(room.size(condition), 1))
            return not room.can_play(condition), not spare, played[condition] + games

        return min(room.store.conditions(), key=priority)

    def _is_ready(self, person):
        return person.status == people.WAITING and person.is_present(self.now)

    def _is_expected(self, person):
        return not (self._is_ready(person) or person.excused or person.status in people.ENDED)

    def _is_coming(self, person):
        reads = person.status == people.READING and self.now - person.active_at < READING_SECONDS
        return person.game is None and (reads or self._is_ready(person))

    def _is_overdue(self, person):
        return self.at_once or person.waited >= self.config["arrival_seconds"]

    def _arrange_numbered(self, game):
        size, holders = self.room.size(game.condition), self.room.holders(game)
        ready = list(filter(self._is_ready, holders))
        if size and not ready:
            return
        expected = list(filter(self._is_expected, holders))
        free = size - len(ready) - sum(each.status != people.INVITED for each in expected)
        party = ready + self.queue(game.condition)[:free]
        if len(party) == size:
            self._start(party, game, "full")
        elif overdue := [each for each in ready if not expected or self._is_overdue(each)]:
            self._too_few(party, overdue, game, fewest=1)

    def _arrange_queue(self, condition):
        size = self.room.size(condition)
        while party := self.queue(condition)[: size or None]:
            if not (size and self.room.has_places() and self.room.can_play(condition)):
                self._send_away(party)
            elif len(party) == size:
                self._start(party, None, "full")
            elif overdue := list(filter(self._is_overdue, party)):
                self._too_few(party, overdue, None, self.config["fewest_people"])
            else:
                return

    def _too_few(self, party, overdue, game, fewest):
        choice = self.config["when_too_few"]
        is_enough = {"smaller": len(party) >= fewest, "bots": self.room.has_bots(self.now)}
        if is_enough.get(choice):
            self._start(party, game, choice)
            return
        for person in overdue:
            person.game = person.seat = None
            if choice == "solo" and self.room.can_play(person.condition):
                self._start([person], None, choice)
            else:
                self._send_away([person])

    def _send_away(self, party):
        for person in party:
            person.status = people.UNMATCHED

    def _start(self, party, game, started_as):
        room = self.room
        game = game or room.spare_game(party[0].condition)
        seats = range(game.schedule.seats)
        for_people = seats[: room.size(game.condition)]
        seating = {each.seat: each for each in party if each.game == game.number}
        guests = [each for each in party if each.game != game.number]
        random.shuffle(guests)  # so that a seat says nothing about how early its holder came
        kept = {each.seat for each in room.holders(game) if self._has_come(each)}
        free = sorted((seat for seat in for_people if seat not in seating), key=kept.__contains__)
        seating |= dict(zip(free, guests, strict=False))
        for seat in seats:
            if seat not in seating and (started_as == "bots" or seat not in for_people):
                seating[seat] = room.bot_for(game, seat)
        for holder in room.holders(game):
            if seating.get(holder.seat, holder) is not holder or started_as == "solo":
                holder.game = holder.seat = None  # they join the queue instead
        room.table(game, self.now).start(seating, started_as)

    def _has_come(self, person):
        return person.status != people.INVITED and self._is_expected(person)
