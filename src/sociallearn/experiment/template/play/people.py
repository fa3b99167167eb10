"""Someone who takes part, from opening the link to being paid."""

from dataclasses import dataclass, field

INVITED = "invited"  # has not opened the link
READING = "reading"  # the consent form, the instructions or the quiz
WAITING = "waiting"
PLAYING = "playing"
AWAY = "away"  # has a seat, but is not waited for
DECLINED = "declined"
UNMATCHED = "unmatched"
DROPPED = "dropped"
ENDED = (DECLINED, UNMATCHED, DROPPED)

QUIET_SECONDS = 12  # a browser answers every few seconds, even from a tab in the background


@dataclass(eq=False)
class Person:
    code: str
    number: int  # the 4 of P4
    status: str = INVITED
    bot: bool = False
    condition: str = ""
    own_seat: int | None = None  # of a numbered link: the instructions are written for it
    game: int | None = None  # where they sit, or where a seat is kept for them
    seat: int | None = None
    passed: bool = False  # the consent form and the quiz
    seated: bool = False
    excused: bool = False  # the experimenter said to start without them
    waited: int = 0  # seconds in the lobby
    finished: bool = False
    active_at: float = 0  # when they last opened a page
    label: str = ""
    recruited: bool = False  # the label is a recruitment platform's ID
    link: dict = field(default_factory=dict)  # the platform's other parameters

    # Not stored, so that a ping writes nothing.
    connected = False
    heard_at = 0

    @property
    def name(self):
        return f"P{self.number}"

    @property
    def numbered(self):
        return self.own_seat is not None

    def is_present(self, now):
        return self.connected and now - self.heard_at < QUIET_SECONDS
