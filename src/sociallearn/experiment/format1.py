"""Projects of format 1, which keep their own code. This puts what they say in today's terms."""

import asyncio
import html
import json
import re
from collections.abc import Collection, Mapping
from typing import Any

from sociallearn import InputError
from sociallearn.experiment.client import Client, State
from sociallearn.experiment.pool import read_entry
from sociallearn.experiment.served import BotSeat, Link, Served, Session
from sociallearn.experiment.server import DIRECT, Site
from sociallearn.live import NO_CHOICE

_PING_SECONDS = 3


class LiveClient(Client):
    """On one of oTree's live pages."""

    @staticmethod
    def address(site: str, code: str) -> str:
        with DIRECT.open(site + Link("", code).path, timeout=60) as reply:
            found = re.search(r'id="otree-live" data-socket-url="([^"]+)"', reply.read().decode())
        if not found:
            raise InputError("A bot did not reach the game. Pages before it must skip bots.")
        return site.replace("http", "ws", 1) + html.unescape(found[1])

    async def receive(self) -> State:
        while True:
            try:
                reply = json.loads(await asyncio.wait_for(self.socket.recv(), _PING_SECONDS))
            except TimeoutError:
                await self.send("ping")
                continue
            if not reply["otree_success"]:
                raise InputError("The game failed on the server; see its error above.")
            return _state(reply["live_method_payload"])


def _state(state: State) -> State:
    places = [int(name[6:]) for name in state.get("boxes", ()) if name.startswith("choice")]
    state["farmers"] = [{"place": place} for place in places]
    if "history" in state:
        state["past"], boxes = [], dict[str, Any]()
        for trial, choice, payoff in state["history"]:
            if choice != NO_CHOICE:
                state["past"].append({"trial": trial, "boxes": boxes})
                boxes = {"own_choice": choice, "own_payoff": payoff}
    return state


class ServedFormat1(Served):
    client = LiveClient

    def __init__(self, site: Site) -> None:
        super().__init__(site)
        self._layout = site.project.layout
        self._with_bots: set[str] | None = None

    def session(self, code: str) -> Session:
        info, seats = self._seats(code)
        links = [Link(f"P{x['id_in_session']}", x["code"]) for x in seats if not x["bot"]]
        is_open = not all(seat["game_over"] for seat in seats)
        return Session(code, info["config"], self.join_path(info), links, is_open, is_open)

    def bot_seats(self) -> list[BotSeat]:
        if self._with_bots is None:  # only `run` opens such sessions, and it has by now
            self._with_bots = {x.code for x in self.sessions() if x.config.get("bots")}
        found = []
        for code in sorted(self._with_bots):
            info, seats = self._seats(code)
            how = {name: info["config"].get(name) for name in ("agents", "seed")}
            playing = [seat for seat in seats if seat["bot"] and not seat["game_over"]]
            for each in playing:
                seat = (each["id_in_session"] - 1) % self._layout["members"]
                found.append(BotSeat(each["code"], each["schedule"], seat, **how))
            if not playing:
                self._with_bots.remove(code)
        return found

    def schedule(self, game: int | str) -> dict[str, Any]:
        return self._layout | read_entry(self.site.project.pool, str(game))

    def _seats(self, code: str) -> tuple[dict[str, Any], list[dict[str, Any]]]:
        wanted = ["schedule", "bot", "game_over"]
        info = self.site.rest(f"get_session/{code}", participant_vars=wanted)
        seats = [each for each in info["participants"] if "schedule" in each]  # unless it is broken
        return info, sorted(seats, key=lambda seat: seat["id_in_session"])


def stored(games: list[Mapping[str, Any]], demos: Collection[str]) -> dict[str, Any]:
    """From what the project's `everything` gives."""
    converted, people = [], []
    for game in games:
        persons, trials = game["people"], game["trials"]
        bots = [person["bot"] for person in persons]
        pilot = any(bots) or persons[0]["otree_session"] in demos
        for person, own, bot in zip(persons, trials, bots, strict=True):
            for record in own:
                record["present"] = not bot and record["choice"] != NO_CHOICE
            choices = sum(record["choice"] != NO_CHOICE for record in own)
            first = {"session": game["session"], "individual": None, "choices": choices}
            people.append(first | person | {"pilot": pilot})
        converted.append(
            {
                "session": game["session"],
                "schedule": game["schedule"],
                "first_individual": persons[0]["individual"],
                "bots": bots,
                "pilot": pilot,
                "started_as": "full"
                if all(each["consent"] or each["bot"] for each in persons)
                else "smaller",
                "is_whole": len(trials[0]) == len(game["schedule"]["phase"]),
                "rounds": list(enumerate(zip(*trials, strict=True), start=1)),
            }
        )
    return {"games": converted, "people": people, "bonuses": []}


def served(site: Site) -> Served:
    """In whichever format the project has."""
    return ServedFormat1(site) if site.project.layout["format"] == 1 else Served(site)
