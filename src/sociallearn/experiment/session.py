"""Opening or resuming a session on a server, and keeping it running."""

import asyncio
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sociallearn import InputError
from sociallearn.designs import Design
from sociallearn.experiment.attendance import attend
from sociallearn.experiment.bots import check_agents
from sociallearn.experiment.format1 import served
from sociallearn.experiment.pool import design_of
from sociallearn.experiment.project import Project
from sociallearn.experiment.served import Served, Session
from sociallearn.experiment.server import checked_url, serve
from sociallearn.output import on_command_line, say, spelt

_PROLIFIC = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")  # it fills these into a study's link


def run(
    folder: str | Path,
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    sessions: int | None = None,
    online: str | None = None,
    wait: int | None = None,
    when_too_few: str | None = None,
    pilot: bool = False,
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
    sessions : int, optional
        How many games to play; in a solo design, how many people. The default is 1, or online
        `places` in settings.py.
    online : str, optional
        The public address of this server. People then come by one link, with a platform's ID.
    wait : int, optional
        The most seconds that anyone waits in the lobby. The default is in settings.py.
    when_too_few : {"smaller", "bots", "solo", "pay"}, optional
        What happens at that limit. The default is in settings.py.
    pilot : bool
        Whether to mark the session's pages and data as a pilot.
    bots : int
        How many seats in each game simulated learners take. It makes the session a pilot.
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
    if sessions is not None and sessions < 1:
        raise InputError(f"{spelt('sessions')} must be 1 or more, not {sessions}.")
    design = _checked_design(project, bots, online=online, when_too_few=when_too_few, pilot=pilot)
    public_url = online and checked_url(online, "online")
    members = project.layout["members"]
    given = {
        "bots": bots,
        "language": language,
        "deadline_seconds": deadline,
        "arrival_seconds": wait,
        "when_too_few": when_too_few,
        "pilot": pilot or None,
        "online": bool(online) or None,
        "places": sessions * (members - bots) if online and sessions else None,
        "games": None if online else sessions or 1,
    }
    given = {name: value for name, value in given.items() if value is not None}
    if bots or agents is not None:
        check_agents(agents, design)
    with serve(project, host, port) as server:
        app = served(server)
        settings = app.defaults() | given
        if settings.get("when_too_few") == "bots":
            check_agents(agents, design)
        elif agents is not None and not bots:
            raise InputError(
                f"{spelt('agents')} says how bots play. Say how many with {spelt('bots')}."
            )
        earlier = app.sessions()
        session = None if fresh else _resumable(earlier, given, settings)
        how = {
            "given": sorted(given),
            "seed": seed,
            "agents": agents and str(Path(agents).resolve()),
        }
        session = session or app.open(given.get("games", 0) * members or 1, given | how)
        _announce(app, session, earlier, public_url or server.public_url)
        asyncio.run(attend(app, lambda: server.process.poll() is None, agents, seed))
    raise InputError("The server stopped. Run the same command again to resume the session.")


def _checked_design(project: Project, bots: int, **needing_a_lobby: object) -> Design:
    layout = project.layout
    design = design_of(layout)
    if design.distortion:
        say(f"In this project, {design.distortion}")
    if layout["format"] == 1:
        lacking = "This project was written by sociallearn 0.1, and has no lobby or platform IDs."
        for name in filter(needing_a_lobby.get, needing_a_lobby):
            raise InputError(f"{lacking} For {spelt(name)}, write a new one.")
        say(f"{lacking} Use it in a lab only.")
    members = min(each.members for each in design.variants)
    if not 0 <= bots <= members:
        raise InputError(
            f"{spelt('bots')} is {bots}, but a session of this design has {members} seats."
        )
    return design


def _resumable(
    sessions: list[Session], given: Mapping[str, Any], settings: Mapping[str, Any]
) -> Session | None:
    """The latest unfinished session that the same command opened."""

    def is_alike(config: Mapping[str, Any]) -> bool:
        same_values = all(config.get(name, value) == value for name, value in given.items())
        return (
            same_values and "bots" in config and config.get("given", sorted(given)) == sorted(given)
        )

    session = next((x for x in reversed(sessions) if x.can_resume and is_alike(x.config)), None)
    if session:
        fresh_one = "--new" if on_command_line() else "fresh=True"
        say(f"Resuming session {session.code}. For another one instead, pass {fresh_one}.")
        if edited := [x for x, value in settings.items() if session.config.get(x, value) != value]:
            say(f"It keeps its own values, not those in settings.py, of: {', '.join(edited)}.")
    return session


def _announce(app: Served, session: Session, earlier: list[Session], url: str) -> None:
    project, config = app.site.project, session.config
    for other in earlier:
        if other.under_way and other.code != session.code:
            say(f"Session {other.code} is unfinished, and goes on: {url}/AdminReport/{other.code}")
    is_pilot = config.get("pilot") or config["bots"]
    say(f"Session {session.code}{', a pilot' if is_pilot else ''}.")
    say(f"Data:      {project.database_name}")
    say(f"Monitor:   {url}/AdminReport/{session.code}")
    say(f"Log in:    admin / {project.variables()['OTREE_ADMIN_PASSWORD']}")
    if config.get("online"):
        codes = {name[5:]: code for name, code in config.items() if name.startswith("code_")}
        say(f"Codes:     {', '.join(f'{name} {code}' for name, code in codes.items())}")
        say("Ctrl-C stops the server. The study's link, for the platform:")
        print(url + session.join_path + _parameters(config), flush=True)
        return
    if not config["bots"]:
        say(f"Shared link, for whoever comes first: {url}{session.join_path}")
    say("Ctrl-C stops the server." + (" Each participant's own link:" if session.links else ""))
    for link in session.links:  # standard output has the links alone, for programs that read them
        print(f"{link.name:<20}", end=" ", file=sys.stderr, flush=True)
        print(url + link.path, flush=True)


def _parameters(config: Mapping[str, Any]) -> str:
    name = config["id_parameter"]
    if name == _PROLIFIC[0]:
        return "?" + "&".join(f"{each}={{{{%{each}%}}}}" for each in _PROLIFIC)
    return f"?{name}=ID" if name else ""
