"""What the experimenter can do from the monitor. Each does nothing once it no longer applies."""

from . import people
from .lobby import Lobby


def go_on_without(room, person, now):
    """Stop waiting for this person, who may still come, or come back."""
    if person.status == people.PLAYING:
        person.status = people.AWAY
    elif not person.seated:
        person.excused = True
    room.tick(now)


def drop(room, person, now):
    """End the study for this person, who keeps what they have earned."""
    if can_drop(room, person):
        person.status = people.DROPPED
    room.tick(now)


def can_drop(room, person):
    has_played = person.seated and room.games[person.game].over
    return not (has_played or person.bot or person.status in people.ENDED)


def end_the_wait(room, now):
    Lobby(room, now, at_once=True).arrange()
