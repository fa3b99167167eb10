"""The websocket of each browser and bot, and the clock that drives the rooms that have any.

oTree's own live pages have no timers, reach only a fixed group, and reply before they commit.
"""

import asyncio
import json
import logging
import time
from contextlib import suppress

from otree.database import session_scope
from otree.middleware import lock2
from otree.models import Participant
from play import messages
from starlette.websockets import WebSocketDisconnect
from websockets.exceptions import ConnectionClosed

from . import storage

TICK_SECONDS = 0.25
REPEAT_SECONDS = 3  # a tab in the background has no timers, but it still answers messages
_RUNNING = ("seconds_left", "shown_ms")  # browsers count these on by themselves

_connections = {}  # by session code, then by participant code
_inbox, _has_news = asyncio.Queue(maxsize=5000), asyncio.Event()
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
    async with lock2:
        with session_scope():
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


def _room_if_admitted(code):
    """Nobody gets into the lobby without the consent form and the quiz."""
    participant = Participant.objects_first(code=code)
    room = participant and storage.room_of(participant._session_code)
    return room if room and (room.people[code].bot or room.people[code].passed) else None


async def _receive(session, code, message):
    now = time.time()
    if room := storage.rooms.get(session):
        room.hear(room.people[code], now)
    if messages.is_well_formed(message) and (message["type"] != "ping" or not room):
        await _inbox.put((session, code, message, now))
        if message["type"] != "look":  # those can wait for the clock
            _has_news.set()


async def _keep_time():
    """All that came in the meantime is committed together, since a commit waits for the disk."""
    while True:
        with suppress(TimeoutError):
            await asyncio.wait_for(_has_news.wait(), TICK_SECONDS)
        async with lock2:
            _has_news.clear()
            received = {session: [] for session in _connections if _connections[session]}
            while not _inbox.empty():
                session, *rest = _inbox.get_nowait()
                received.setdefault(session, []).append(rest)
            for session, news in received.items():
                try:
                    with session_scope():
                        _step(session, news)
                except Exception:  # the other sessions go on, and these browsers connect again
                    logging.getLogger(__name__).exception("Session %s failed.", session)
                    for connection in _connections[session].values():
                        connection.close()


def _step(session, news):
    now = time.time()
    with storage.editing(session) as room:
        for code, message, came_at in news:
            if code in _connections[session]:
                room.hear(room.people[code], now)
            room.receive(room.people[code], message, came_at)
        room.tick(now)
    joined = {code for code, message, _ in news if message["type"] == "join"}
    for code, connection in _connections[session].items():
        person = room.people[code]
        state = room.view(person, now)
        if code in joined and person.bot and person.seated:
            state["past"] = room.past(person)
        connection.tell(state, now, anyway=code in joined)
