"""Playing a schedule in step: taking choices, keeping time, and going on without the absent."""

from dataclasses import dataclass, field

from . import criterion, messages, people, screens, words

NO_CHOICE = -1
MOST_MISSES_IN_A_ROW = 3  # then the player counts as away
ASLEEP_SECONDS = 20  # after nobody was there for so long, the game's clocks start again
TOO_LATE_SECONDS = 1.5  # for which a browser says so, before it shows the next round
_RECORDED = ("response_ms", "screen", "visits", "tick", "has_met")


@dataclass(eq=False)
class Seat:
    code: str
    joined_at: float
    harvested: float = 0
    choices: int = 0
    missed: int = 0  # rounds since the last choice
    misses_in_a_row: int = 0  # the same, but only since coming back
    ended: list = field(default_factory=list)  # all of the last round's live choices

    # For criterion.py
    correct: list = field(default_factory=list)  # 1 or 0 for each of the latest rounds
    has_met: bool = False
    resting: bool = False  # until the next phase
    skipped: int = 0  # rounds left out
    credit: float = 0  # points for those

    # The round being played. It is stored for good when it ends.
    screen: dict = field(default_factory=dict)
    shown_at: float | None = None
    visits: list = field(default_factory=list)
    choice: int = NO_CHOICE
    response_ms: int = 0
    tick: int = 0

    @property
    def points(self):
        return round(self.harvested + self.credit, 9)


@dataclass(eq=False)
class Game:
    number: int
    condition: str
    seats: list  # None where nobody sits
    started_as: str = ""  # "full", or what was done because too few came
    trial: int = 0  # the row of the schedule that is being played, from 1
    opened_at: float = 0
    tick: int = 1  # where choices are live, those of earlier ticks are on the screens
    last: list = field(default_factory=list)  # each seat's [trial, choice, payoff], or None
    over: bool = False

    # Not stored.
    schedule = None
    attended_at = 0
    awake_since = 0


class Table:
    """One game at this instant."""

    def __init__(self, game, room, now):
        self.game, self.room, self.now = game, room, now
        self.schedule, self.config = game.schedule, room.config

    def seated(self):
        return [self.room.people[seat.code] for seat in self.game.seats if seat]

    def start(self, seating, started_as):
        self.game.started_as, self.game.last = started_as, [None] * len(self.game.seats)
        for seat, person in seating.items():
            self.sit_down(person, seat)
        self.game.attended_at = self.now
        self._open(1)

    def sit_down(self, person, number):
        game = self.game
        person.status, person.game, person.seat = people.PLAYING, game.number, number
        person.seated = True
        seat = game.seats[number] = Seat(person.code, self.now)
        if game.trial:
            seat.skipped = min(each.skipped for each in game.seats if each and each is not seat)
            seat.missed = game.trial - 1 - seat.skipped
            self._draw(number, ["start"])

    def receive(self, person, message):
        self._wake()
        seat = self.game.seats[person.seat]
        if message["type"] == "join" and person.status == people.AWAY and not self.game.over:
            person.status, seat.joined_at, seat.misses_in_a_row = people.PLAYING, self.now, 0
        elif "trial" in message and self._is_in_turn(person, message):
            self._record(person.seat, message)
        self.tick()

    def tick(self):
        if self.game.over:
            return
        if self.is_abandoned():
            self.game.over = True
            return
        self._wake()
        if self.is_paused():
            return
        for person in self.seated():
            if self._has_left(person):
                person.status = people.AWAY
        if self.schedule.live:
            ticks = (self.now - self.game.opened_at) // self.config["tick_seconds"]
            self.game.tick = max(self.game.tick, int(ticks) + 1)
        if not self.is_paused() and not any(map(self.is_awaited, self.seated())):
            self._end_round()

    def view(self, person):
        game, seat = self.game, self.game.seats[person.seat]
        if game.over:
            return {"view": "over"}
        if person.status != people.PLAYING:
            return {"view": "away"}
        if seat.resting:
            return {"view": "rest"}
        state = {"trial": game.trial, "round": game.trial - seat.skipped}
        state |= screens.public(seat.screen)
        if self.schedule.live:
            state |= {"arrivals": self._arrivals(person.seat, game.tick), "tick": game.tick}
        if not self.is_awaited(person):
            is_late = seat.choice == NO_CHOICE
            return state | (
                {"view": "late"} if is_late else {"view": "wait", "chosen": seat.choice}
            )
        tells_total = "feedback" in self.schedule.features  # or it would give harvests away
        shown = 0 if seat.shown_at is None else round(1000 * (self.now - seat.shown_at))
        return state | {
            "view": "choose",
            "total": seat.points if state["notices"] and tells_total else None,
            "missed": seat.missed,
            "seconds_left": self.seconds_left(seat),
            "shown_ms": shown,
        }

    # Choices

    def _is_in_turn(self, person, message):
        screen = self.game.seats[person.seat].screen
        is_current = message["trial"] == self.game.trial and self.is_awaited(person)
        return is_current and messages.fits(message, screen)

    def _record(self, number, message):
        seat, arrived = self.game.seats[number], self._arrivals(number, self.game.tick)
        seat.visits = messages.merge(seat.visits, message["visits"])
        if message["type"] == "look" and seat.shown_at is None:
            seat.shown_at = self.now - message["shown_ms"] / 1000
        # A choice that crossed with news of the others' was made on a screen that is gone.
        if message["type"] == "choose" and message.get("arrived", 0) == len(arrived):
            seat.choice, seat.response_ms = message["option"], message["response_ms"]
            seat.tick = self.game.tick

    def _arrivals(self, number, before_tick):
        return screens.arrivals(self.game, number, before_tick) if self.schedule.live else []

    # Time

    def _people(self):
        return [person for person in self.seated() if not person.bot] or self.seated()

    def is_abandoned(self):
        return all(person.status == people.DROPPED for person in self._people())

    def is_paused(self):
        """With no person there, the rounds are kept for whoever comes back."""
        playing = (person for person in self._people() if person.status == people.PLAYING)
        return not any(person.is_present(self.now) for person in playing)

    def _wake(self):
        """While nobody is heard, perhaps because the server was down, nobody is late."""
        if any(person.is_present(self.now) for person in self._people()):
            if self.now - self.game.attended_at > ASLEEP_SECONDS:
                self.game.awake_since = self.now
            self.game.attended_at = self.now

    def _since(self, *moments):
        return self.now - max(*moments, self.game.awake_since)

    def seconds_taken(self, seat):
        return self._since(self.game.opened_at, seat.joined_at)

    def seconds_left(self, seat):
        """None without a deadline."""
        if self.config["deadline_seconds"] <= 0:
            return None
        reading = self.config["notice_seconds"] if seat.screen["notices"] else 0
        told = TOO_LATE_SECONDS if seat.misses_in_a_row else 0
        return self.config["deadline_seconds"] + reading + told - self.seconds_taken(seat)

    def _has_to_choose(self, person):
        seat = self.game.seats[person.seat]
        return person.status == people.PLAYING and seat.choice == NO_CHOICE and not seat.resting

    def is_awaited(self, person):
        if self.game.over or not self._has_to_choose(person):
            return False
        left = self.seconds_left(self.game.seats[person.seat])
        return left is None or left > 0

    def _has_left(self, person):
        if not self._has_to_choose(person):
            return False
        seat = self.game.seats[person.seat]
        if self._since(person.heard_at, seat.joined_at) > self.config["absent_seconds"]:
            return True
        is_untimed = self.config["deadline_seconds"] <= 0
        return is_untimed and self.seconds_taken(seat) > self.config["idle_seconds"]

    # Rounds

    def _end_round(self):
        game = self.game
        playing = [person.seat for person in self.seated() if person.status == people.PLAYING]
        criterion.judge(self.schedule, game.trial, game.seats, playing)
        records = [self._settle(number, seat) for number, seat in enumerate(game.seats)]
        self.room.store.add_round(game, records)
        following = criterion.next_trial(self.schedule, game.trial, game.seats, playing)
        if following > self.schedule.trials:
            game.over = True
        else:
            self._open(following)

    def _settle(self, number, seat):
        """Pay for the seat's round, and return the record of it."""
        game = self.game
        if seat is None or seat.resting:
            return None
        choice = seat.choice
        reward = None if choice == NO_CHOICE else self.schedule.payoffs(game.trial, number)[choice]
        game.last[number] = None if reward is None else [game.trial, choice, reward]
        seat.ended = self._arrivals(number, game.tick + 1)
        person = self.room.people[seat.code]
        is_there = person.status == people.PLAYING and person.is_present(self.now)
        if reward is not None:
            seat.harvested, seat.choices = seat.harvested + reward, seat.choices + 1
            seat.missed = seat.misses_in_a_row = 0
        else:
            self._miss(person, seat)
        record = {name: getattr(seat, name) for name in _RECORDED}
        present = not person.bot and (is_there or reward is not None)
        return record | {"choice": choice, "reward": reward, "present": present}

    def _miss(self, person, seat):
        seat.missed += 1
        if person.status == people.PLAYING:
            seat.misses_in_a_row += 1
            if seat.misses_in_a_row >= MOST_MISSES_IN_A_ROW:
                person.status = people.AWAY

    def _open(self, trial):
        game = self.game
        game.trial, game.opened_at, game.tick = trial, self.now, 1
        for number, seat in enumerate(game.seats):
            if seat and not seat.resting:
                unread = seat.screen["notices"] if seat.missed and seat.shown_at is None else []
                self._draw(number, ["start"] if trial == 1 else unread)
            elif seat:
                seat.choice, seat.tick = NO_CHOICE, 0

    def _draw(self, number, notices):
        game, seat = self.game, self.game.seats[number]
        screen = screens.draw(game, number, self.room.taken(game))
        if "start" in notices:
            screen["briefing"] = words.briefing(self.room, self.room.people[seat.code])
            notices = [each for each in notices if each != "start" or screen["briefing"]]
        screen["notices"] = list(dict.fromkeys(notices + screen["notices"]))
        seat.screen, seat.shown_at, seat.visits = screen, None, []
        seat.choice, seat.response_ms, seat.tick = NO_CHOICE, 0, 0
