"""Taking a seat in a game from outside a browser. template/play/messages.py has the protocol."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from websockets.asyncio.client import ClientConnection, connect

State = dict[str, Any]


class Client:
    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket

    @staticmethod
    def address(site: str, code: str) -> str:
        return f"{site.replace('http', 'ws', 1)}/play/{code}"

    async def send(self, kind: str, **content: Any) -> None:
        await self.socket.send(json.dumps({"type": kind, **content}))

    async def receive(self) -> State:
        """The next state. Answering it shows that we are still here."""
        state: State = json.loads(await self.socket.recv())
        await self.send("ping")
        return state


@asynccontextmanager
async def seated(address: str, kind: type[Client] = Client) -> AsyncIterator[Client]:
    async with connect(address, proxy=None, open_timeout=60, max_size=None) as socket:
        client = kind(socket)
        await client.send("join")
        yield client
