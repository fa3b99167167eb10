"""Playing a schedule in step: taking choices, keeping time, and going on without the absent.

oTree has no timers for live pages, so every message, pings included, is also a tick of the clock.
"""

import json
import time

import farming as app

from . import messages, presence, schedules, screens, storage

COMING, PLAYING, AWAY, DECLINED = "coming", "playing", "away", "declined"
NO_CHOICE = -1
MOST_MISSES_IN_A_ROW = 3  # then the player counts as away


def receive(player, message):
    """Answer a live message with the new state, by seat, of each browser that needs it."""
    if not messages.is_well_formed(message):
        return None
    with storage.transaction(player):
        return Table(player.group).handle(player, message)


class Table:
    """One group's game at this instant."""

    def __init__(self, group):
        self.group = group
        self.players = storage.players(group)
        self.config = storage.config(group)
        self.schedule = schedules.load(group.schedule)
        self.now = time.time()

    def handle(self, player, message):
        presence.hear(player, self.group, self.now)
        before = self.group.trial, self.group.over
        if message["type"] == "join":
            self.join(player)
        elif message["type"] != "ping":
            self.record(player, message)
        self.tick()
        moved_on = before != (self.group.trial, self.group.over)
        replies = {p.id_in_group: self.state(p) for p in (self.players if moved_on else [player])}
        if player.bot and message["type"] == "join":
            past = app.Trial.filter(player=player)
            replies[player.id_in_group]["history"] = [[t.trial, t.choice, t.reward] for t in past]
        return replies

    def join(self, player):
        if player.status == PLAYING or self.group.over:
            return
        player.status, player.joined_at, player.misses_in_a_row = PLAYING, self.now, 0
        if not self.group.opened_at and not player.bot:
            self.group.opened_at = self.now

    def record(self, player, message):
        in_turn = message["trial"] == self.group.trial and self.is_awaited(player)
        if not in_turn or not messages.fits(message, json.loads(player.screen)):
            return
        player.visits = json.dumps(messages.merge(json.loads(player.visits), message["visits"]))
        if message["type"] == "choose":
            player.choice, player.response_ms = message["option"], message["response_ms"]

    # Time

    def since(self, *moments):
        return self.now - max(*moments, presence.awake_since(self.group, self.now))

    def seconds_taken(self, player):
        return self.since(self.group.opened_at, player.joined_at)

    def seconds_left(self, player):
        """None without a deadline."""
        if self.config["deadline_seconds"] <= 0:
            return None
        reading = self.config["notice_seconds"] if json.loads(player.screen)["notices"] else 0
        return self.config["deadline_seconds"] + reading - self.seconds_taken(player)

    def is_awaited(self, player):
        if self.group.over:
            return False
        if self.group.trial == 0:
            waited = self.since(self.group.opened_at) if self.group.opened_at else 0
            return player.status == COMING and waited < self.config["arrival_seconds"]
        if player.status != PLAYING or player.choice != NO_CHOICE:
            return False
        left = self.seconds_left(player)
        return left is None or left > 0

    def has_left(self, player):
        if self.since(presence.last_heard(player)) > self.config["absent_seconds"]:
            return True
        is_untimed = self.group.trial > 0 and self.config["deadline_seconds"] <= 0
        return is_untimed and self.seconds_taken(player) > self.config["idle_seconds"]

    def is_paused(self):
        """With no person present, the rounds are kept for whoever comes back."""
        people = [player for player in self.players if not player.bot] or self.players
        return not any(player.status == PLAYING for player in people)

    def tick(self):
        if self.group.over:
            return
        for player in self.players:
            if player.status == PLAYING and player.choice == NO_CHOICE and self.has_left(player):
                player.status = AWAY
        if not self.is_paused() and not any(map(self.is_awaited, self.players)):
            self.next_round()

    # Rounds

    def next_round(self):
        group = self.group
        choices = [None if p.choice == NO_CHOICE else p.choice for p in self.players]
        rewards = [self.settle(p) if group.trial else None for p in self.players]
        if group.trial == len(self.schedule["phase"]):
            group.over = True
            for player in self.players:
                player.participant.vars["game_over"] = True
            return
        group.trial, group.opened_at = group.trial + 1, self.now
        for seat, player in enumerate(self.players):
            screen = screens.draw(self.schedule, group.trial, seat, choices, rewards[seat])
            if choices[seat] is None and player.status != COMING:  # perhaps never read
                unread = json.loads(player.screen).get("notices", [])
                screen["notices"] = list(dict.fromkeys(unread + screen["notices"]))
            player.screen, player.visits = json.dumps(screen), "[]"
            player.choice, player.response_ms = NO_CHOICE, 0

    def settle(self, player):
        """Store the player's round, and return its payoff or None."""
        trial, reward = self.group.trial, None
        if player.choice != NO_CHOICE:
            reward = self.schedule["payoffs"][trial - 1][player.id_in_group - 1][player.choice]
            player.points += reward
            player.participant.payoff = max(player.points, 0)
            player.misses_in_a_row = 0
        elif player.status == PLAYING:
            player.misses_in_a_row += 1
            if player.misses_in_a_row >= MOST_MISSES_IN_A_ROW:
                player.status = AWAY
        app.Trial.create(
            player=player,
            trial=trial,
            choice=player.choice,
            reward=reward,
            response_ms=player.response_ms,
            screen=player.screen,
            visits=player.visits,
        )
        return reward

    def state(self, player):
        if self.group.over:
            return {"view": "over"}
        if player.status != PLAYING:
            return {"view": "away"}
        if self.group.trial == 0:
            ready = sum(p.status == PLAYING for p in self.players)
            expected = ready + sum(p.status == COMING for p in self.players)
            return {"view": "lobby", "ready": ready, "expected": expected}
        state = {"trial": self.group.trial, **screens.public(json.loads(player.screen))}
        if not self.is_awaited(player):
            return {"view": "wait", "trial": state["trial"], "region": state["region"]}
        return state | {
            "view": "choose",
            "total": player.points if state["notices"] else None,
            "missed": player.misses_in_a_row > 0,
            "seconds_left": self.seconds_left(player),
            "resume_ms": max((visit[2] for visit in json.loads(player.visits)), default=0),
        }
