"""Keeping a bot in every seat that a server has for one, in all of its sessions."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from websockets.exceptions import WebSocketException

from sociallearn import InputError
from sociallearn.designs import Schedule
from sociallearn.experiment.bots import Bot, check_agents
from sociallearn.experiment.format1 import served
from sociallearn.experiment.pool import design_of
from sociallearn.experiment.project import Project
from sociallearn.experiment.served import BotSeat, Served
from sociallearn.experiment.server import Site, checked_url
from sociallearn.output import say

_ASK_SECONDS = 0.5


def play_bots(
    folder: str | Path, url: str, *, agents: str | Path | None = None, seed: int = 1
) -> None:
    """Play the bots of a server that `run` did not start, until interrupted.

    Parameters
    ----------
    folder : str or Path
        The project. Its OTREE_REST_KEY must be the server's.
    url : str
        The address of the server.
    agents : str or Path, optional
        An agents file or a fit's folder, for sessions that name none.
    seed : int
        For those sessions.

    Examples
    --------
    >>> sl.experiment.play_bots("lab", "https://study.example.org")  # doctest: +SKIP
    """
    site = Site(Project.open(folder), checked_url(url, "url"))
    check_agents(agents, design_of(site.project.layout))
    try:
        site.rest("otree_version")
    except OSError as error:
        raise InputError(f"Cannot reach {site.url}: {error}.") from None
    say(f"Playing the bots of {site.url}. Ctrl-C stops them.")
    asyncio.run(attend(served(site), lambda: True, agents, seed))


async def attend(
    project: Served, goes_on: Callable[[], bool], agents: str | Path | None, seed: int
) -> None:
    """A bot that loses its connection is seated again. One that fails never stops the server."""
    playing: dict[str, asyncio.Task[None]] = {}
    failed: set[str] = set()
    while goes_on():
        try:
            seats = await asyncio.to_thread(project.bot_seats)
        except (OSError, InputError):  # the server is restarting, or has just ended
            await asyncio.sleep(_ASK_SECONDS)
            continue
        had_bots = bool(playing)
        for code in [code for code, task in playing.items() if task.done()]:
            error = playing.pop(code).exception()
            if error and not isinstance(error, OSError | WebSocketException):
                failed.add(code)
                say(f"A bot has stopped, and its game goes on without it: {error}")
        for seat in seats:
            if seat.code not in playing and seat.code not in failed:
                playing[seat.code] = asyncio.create_task(_play(project, seat, agents, seed))
        if had_bots and not playing and not seats:
            say("The bots have finished their games.")
        await asyncio.sleep(_ASK_SECONDS)


async def _play(project: Served, seat: BotSeat, agents: str | Path | None, seed: int) -> None:
    stored = await asyncio.to_thread(project.schedule, seat.game)
    if seat.seed is not None:  # the session says how its bots play
        agents, seed = seat.agents, seat.seed
    design = design_of(stored).variants[stored.get("variant", 0)]
    bot = Bot(design, Schedule.from_json(stored), seat.seat, agents, (seed, int(seat.code, 36)))
    await bot.play(project.site.url, seat.code, project.client)
