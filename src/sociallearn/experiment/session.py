"""Opening or resuming a session on a server, and keeping it running."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sociallearn import InputError
from sociallearn.designs import Design
from sociallearn.experiment.pool import read_entry, to_schedule
from sociallearn.experiment.project import Project
from sociallearn.experiment.server import Server, serve
from sociallearn.live import already_played
from sociallearn.output import on_command_line, say, spelt

if TYPE_CHECKING:
    from sociallearn.experiment.bots import Bot

_CONFIG = "farming"


@dataclass(frozen=True)
class Seat:
    number: int  # oTree's, from 1 across all games of the session
    code: str
    schedule: str
    bot: bool
    game_over: bool

    @property
    def path(self) -> str:
        return f"/InitializeParticipant/{self.code}"


@dataclass(frozen=True)
class Session:
    """An oTree session: one or more games side by side."""

    code: str
    config: Mapping[str, Any]
    join_path: str
    seats: list[Seat]

    @property
    def is_over(self) -> bool:
        return all(seat.game_over for seat in self.seats)


def run(
    folder: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    sessions: int = 1,
    bots: int = 0,
    agents: str | Path | None = None,
    language: str | None = None,
    deadline: int | None = None,
    fresh: bool = False,
    seed: int = 1,
) -> None:
    """Serve a project until interrupted, printing the participants' links.

    Parameters
    ----------
    folder : str or Path
        From `new`.
    host : str
        "0.0.0.0" lets other computers join.
    port : int
        To serve on.
    sessions : int
        How many to play side by side; in a solo design, how many people.
    bots : int
        How many seats in each session simulated learners take.
    agents : str or Path, optional
        An agents file or a fit's folder, for the bots.
    language : str, optional
        A file in texts/, such as "en" or "de". The default is in settings.py.
    deadline : int, optional
        Seconds for each choice, or 0 for no limit. The default is in settings.py.
    fresh : bool
        Whether to open a new session even if an unfinished one has the same settings.
    seed : int
        For the bots.

    Examples
    --------
    >>> sl.experiment.run("lab", bots=7)  # doctest: +SKIP
    """
    project = Project.open(folder)
    layout = read_entry(project.pool, "layout")
    with already_played():
        design = Design.parse(layout["keys"], str(project.pool / "layout.json"))
    if design.distortion:
        say(f"In this project, {design.distortion}")
    members = design.members
    if not 0 <= bots <= members:
        raise InputError(
            f"{spelt('bots')} is {bots}, but a session of this design has {members} seats."
        )
    if agents is not None and not bots:
        raise InputError(
            f"{spelt('agents')} says how bots play. Say how many with {spelt('bots')}."
        )
    if bots:  # only they need the models, which are slow to import
        from sociallearn.experiment.bots import Bot, check_agents

        check_agents(agents, design)
    given = {"bots": bots, "language": language, "deadline_seconds": deadline}
    settings = {name: value for name, value in given.items() if value is not None}
    with serve(project, host, port) as server:
        session = None if fresh else _resumable(server, sessions * members, settings)
        session = session or open_session(server, sessions * members, settings)
        players = [
            Bot(
                server.url + seat.path,
                design,
                to_schedule(layout | read_entry(project.pool, seat.schedule)),
                (seat.number - 1) % members,
                agents,
                seed=(seed, int(seat.code, 36)),
            )
            for seat in session.seats
            if seat.bot and not seat.game_over
        ]
        _announce(server, session)
        asyncio.run(_attend(server, session, players))
    raise InputError("The server stopped. Run the same command again to resume the session.")


def open_session(server: Server, participants: int, settings: Mapping[str, Any]) -> Session:
    created = server.rest(
        "sessions",
        session_config_name=_CONFIG,
        num_participants=participants,
        modified_session_config_fields=settings,
    )
    return read_session(server, created["code"])


def read_session(server: Server, code: str) -> Session:
    info = server.rest(f"get_session/{code}", participant_vars=["schedule", "bot", "game_over"])
    people = sorted(info["participants"], key=lambda person: person["id_in_session"])
    seats = [
        Seat(each["id_in_session"], each["code"], each["schedule"], each["bot"], each["game_over"])
        for each in people
        if "schedule" in each  # not so if the session could not be created
    ]
    return Session(code, info["config"], info["session_wide_url"].removeprefix(server.url), seats)


def _resumable(server: Server, participants: int, settings: Mapping[str, Any]) -> Session | None:
    listed = [each for each in server.rest("sessions") if each["config_name"] == _CONFIG]
    latest = read_session(server, listed[-1]["code"]) if listed else None
    if latest is None or latest.is_over:
        return None
    defaults = next(each for each in server.rest("session_configs") if each["name"] == _CONFIG)
    if {"bots": 0, **latest.config} == defaults | settings and len(latest.seats) == participants:
        fresh_one = "--new" if on_command_line() else "fresh=True"
        say(f"Resuming session {latest.code}. For another one instead, pass {fresh_one}.")
        return latest
    say(f"Session {latest.code} is unfinished, but has other settings. Its links still work.")
    return None


def _announce(server: Server, session: Session) -> None:
    url, people = server.public_url, [seat for seat in session.seats if not seat.bot]
    bots = len(session.seats) - len(people)
    say(f"Session {session.code}: people {len(people)}, bots {bots}.")
    say(f"Data:      {server.project.database_name}")
    say(f"Monitor:   {url}/AdminReport/{session.code}")
    say(f"Log in:    admin / {server.project.variables()['OTREE_ADMIN_PASSWORD']}")
    if not bots:
        say(f"Shared link, for whoever comes first: {url}{session.join_path}")
    say("Ctrl-C stops the server." + (" Each participant's own link:" if people else ""))
    for seat in people:
        print(url + seat.path, flush=True)


async def _attend(server: Server, session: Session, bots: list["Bot"]) -> None:
    playing = {asyncio.create_task(bot.play()) for bot in bots}
    while server.process.poll() is None:
        await asyncio.sleep(0.2)
        for task in [task for task in playing if task.done()]:
            playing.remove(task)
            task.result()
            if not playing:
                say(f"The bots have finished session {session.code}.")
