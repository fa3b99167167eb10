"""What a running project says of its sessions and of its bots."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from sociallearn.experiment.client import Client
from sociallearn.experiment.server import Site

CONFIG = "farming"
_NEXT_DAY_SECONDS = 6 * 3600  # after so long, the people with numbered links are not coming back


class Link(NamedTuple):
    name: str
    code: str

    @property
    def path(self) -> str:
        return f"/InitializeParticipant/{self.code}"


@dataclass(frozen=True)
class Session:
    """An oTree session: one or more games side by side."""

    code: str
    config: Mapping[str, Any]
    join_path: str
    links: list[Link]  # of the numbered seats whose holders have not come to an end
    under_way: bool  # a game has begun and is not over
    can_resume: bool


class BotSeat(NamedTuple):
    code: str
    game: int | str
    seat: int
    agents: str | None = None
    seed: int | None = None


class Served:
    """A project of the present format. format1.py has the earlier one."""

    client = Client

    def __init__(self, site: Site) -> None:
        self.site = site

    def open(self, participants: int, settings: Mapping[str, Any]) -> Session:
        created = self.site.rest(
            "sessions",
            session_config_name=CONFIG,
            num_participants=participants,
            modified_session_config_fields=settings,
        )
        return self.session(created["code"])

    def defaults(self) -> dict[str, Any]:
        return dict(next(x for x in self.site.rest("session_configs") if x["name"] == CONFIG))

    def sessions(self) -> list[Session]:
        listed = [each for each in self.site.rest("sessions") if each["config_name"] == CONFIG]
        return [self.session(each["code"]) for each in listed]

    def session(self, code: str) -> Session:
        info = self.site.rest(f"get_session/{code}", participant_labels=[])
        state = self.site.rest(f"overview/{code}")
        is_recent = info["config"]["online"] or state["idle_seconds"] < _NEXT_DAY_SECONDS
        links = [Link(**each) for each in state["links"]]
        can_resume = is_recent and not state["over"]
        return Session(
            code, info["config"], self.join_path(info), links, state["under_way"], can_resume
        )

    def join_path(self, info: Mapping[str, Any]) -> str:
        return f"/join/{info['session_wide_url'].rpartition('/')[2]}"

    def bot_seats(self) -> list[BotSeat]:
        """In every unfinished game."""
        return [BotSeat(**each) for each in self.site.rest("bots")]

    def schedule(self, game: int | str) -> dict[str, Any]:
        stored: dict[str, Any] = self.site.rest(f"schedule/{game}")
        return stored
