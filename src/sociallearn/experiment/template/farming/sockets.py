"""The websocket of each browser and bot, and the clock that drives the rooms that have any.

oTree's own live pages have no timers, reach only a fixed group, and reply before they commit.
"""

import asyncio
import json
import logging
import time
from contextlib import asynccontextmanager, suppress

from otree.database import session_scope
from otree.middleware import lock2
from otree.models import Participant
from starlette.websockets import WebSocketDisconnect
from websockets.exceptions import ConnectionClosed

from . import storage

TICK_SECONDS = 0.25
REPEAT_SECONDS = 3  # a tab in the background has no timers, but it still answers messages
_RUNNING = ("seconds_left", "shown_ms")  # browsers count these on by themselves
_PING = {"type": "ping"}

_connections = {}  # by session code, then by participant code
_clock = None


class Connection:
    def __init__(self, websocket, repeat_seconds):
        self._websocket, self._outbox = websocket, asyncio.Queue()
        self._told, self._told_at, self._repeat_seconds = None, 0, repeat_seconds
        self.writer = asyncio.create_task(self._write())

    def tell(self, state, now, anyway=False):
        """Nothing is said before the answer to its first message."""
        news = {key: value for key, value in state.items() if key not in _RUNNING}
        is_due = news != self._told or now - self._told_at > self._repeat_seconds
        if anyway or (self._told and is_due):
            self._told, self._told_at = news, now
            self._outbox.put_nowait(json.dumps(state))

    def close(self):
        self._outbox.put_nowait(None)

    async def _write(self):
        """In a task of its own, so that a stalled connection holds nobody else up."""
        with suppress(ConnectionClosed, RuntimeError):
            while text := await self._outbox.get():
                await self._websocket.send_text(text)
            await self._websocket.close()


async def play(websocket):
    global _clock
    _clock = _clock or asyncio.create_task(_keep_time())
    code = websocket.path_params["code"]
    async with _database():
        room = _room_if_admitted(code)
    if room is None:
        return await websocket.close()
    await websocket.accept()
    session, patience = room.store.code, room.config["absent_seconds"]
    connected = _connections.setdefault(session, {})
    if earlier := connected.get(code):
        earlier.tell({"view": "elsewhere"}, 0, anyway=True)
    connection = connected[code] = Connection(websocket, min(REPEAT_SECONDS, patience / 4))
    try:
        while True:
            message = await websocket.receive_json()
            if connected.get(code) is connection:
                await _receive(session, code, message)
    except (WebSocketDisconnect, json.JSONDecodeError):
        pass
    finally:
        connection.writer.cancel()
        if connected.get(code) is connection:
            del connected[code]
            if session in storage.rooms:
                storage.rooms[session].people[code].connected = False


@asynccontextmanager
async def _database():
    async with lock2:
        with session_scope():
            yield


def _room_if_admitted(code):
    """Nobody gets into the lobby without the consent form and the quiz."""
    participant = Participant.objects_first(code=code)
    room = participant and storage.room_of(participant._session_code)
    return room if room and (room.people[code].bot or room.people[code].passed) else None


async def _receive(session, code, message):
    if room := storage.rooms.get(session):
        room.hear(room.people[code], time.time())
        if message == _PING:
            return
    async with _database():
        now, room = time.time(), storage.room_of(session)
        person = room.people[code]
        game = room.games[person.game] if person.seated else None
        with storage.editing(session, only=game):
            room.receive(person, message, now)
        if connection := _connections[session].get(code):
            state = room.view(person, now)
            if person.bot and game and message == {"type": "join"}:
                state["past"] = room.past(person)
            connection.tell(state, now, anyway=True)
        _tell(room, now, game and [seat.code for seat in game.seats if seat])


def _tell(room, now, codes=None):
    connected = _connections[room.store.code]
    for code in connected.keys() & (codes or connected):
        connected[code].tell(room.view(room.people[code], now), now)


async def _keep_time():
    while True:
        await asyncio.sleep(TICK_SECONDS)
        for session in [code for code, connected in _connections.items() if connected]:
            try:
                async with _database():
                    now = time.time()
                    with storage.editing(session) as room:
                        room.tick(now)
                    _tell(room, now)
            except Exception:  # the other sessions go on, and these browsers connect again
                logging.getLogger(__name__).exception("Session %s failed.", session)
                for connection in _connections[session].values():
                    connection.close()
