"""Taking a seat in a game from outside a browser. template/farming/messages.py has the protocol."""

import asyncio
import html
import json
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect

from sociallearn import InputError
from sociallearn.experiment.server import DIRECT

State = dict[str, Any]
_PING_SECONDS = 3


class Client:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket

    async def send(self, kind: str, **content: Any) -> None:
        await self.socket.send(json.dumps({"type": kind, **content}))

    async def receive(self) -> State:
        """The next state. While none comes, pings show that we are still here."""
        while True:
            try:
                reply = json.loads(await asyncio.wait_for(self.socket.recv(), _PING_SECONDS))
            except TimeoutError:
                await self.send("ping")
                continue
            if not reply["otree_success"]:
                raise InputError("The game failed on the server; see its error above.")
            state: State = reply["live_method_payload"]
            return state


def live_url(link: str) -> str:
    """The websocket of a participant who has reached the game."""
    with DIRECT.open(link, timeout=60) as reply:
        page = reply.read().decode()
    found = re.search(r'id="otree-live" data-socket-url="([^"]+)"', page)
    if not found:
        raise InputError(f"{link} does not lead to the game. Pages before it must skip bots.")
    return f"ws://{urlsplit(link).netloc}{html.unescape(found[1])}"


@asynccontextmanager
async def seated(link: str) -> AsyncIterator[Client]:
    url = await asyncio.to_thread(live_url, link)
    async with connect(url, proxy=None, open_timeout=60, max_size=None) as socket:
        client = Client(socket)
        await client.send("join")
        yield client
