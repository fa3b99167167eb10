"""Every change to the internals of the oTree version in requirements.txt."""

import asyncio

from otree import middleware
from otree.channels.consumers import BaseCreateSession
from otree.channels.routing import websocket_routes
from otree.database import AnyModel, DBSession
from otree.models import Session
from otree.views import admin, participant
from sqlalchemy import event
from starlette.responses import FileResponse, Response
from starlette.routing import Route, WebSocketRoute

from . import columns, configs, entrance, monitor, payments, rest, sockets, storage


def apply():
    # The admin creates sessions and exports in threads that share the game's one connection, and
    # so can roll back its writes. Make them take turns with everything else.
    BaseCreateSession.lock = middleware.lock2
    middleware.PATHS_WITHOUT_LOCK = {"/static/"}
    middleware.lock2 = _OneInLine(middleware.lock2)
    FileResponse.chunk_size = 2**18  # each chunk passes through a thread and a queue

    event.listen(AnyModel.metadata, "after_create", columns.add_missing)
    event.listen(Session, "init", _check_first)
    event.listen(DBSession, "after_bulk_delete", _forget_deleted)

    # oTree's links open the pages of whoever has the label or the worker ID that they name.
    _replace(participant.SessionWideLink, "get", entrance.shared_link)
    _replace(participant.AssignVisitorToRoom, "get", entrance.room_link)
    _replace(participant.InitializeParticipant, "get", entrance.own_link)
    _replace(participant.MTurkStart, "get", _refusal("Use the session's shared link."))

    # Its monitor submits pages in people's names, and its payments give everyone the fee.
    _replace(admin.SessionMonitor, "get", monitor.redirect)
    _replace(admin.AdvanceSession, "post", _refusal("Use the controls under Report."))
    _replace(admin.AdminReport, "post", monitor.act)
    _replace(admin.SessionPayments, "get", payments.page)

    # This list is the only one that oTree adds to its own routes.
    websocket_routes.extend(
        [
            WebSocketRoute("/play/{code}", sockets.play),
            Route("/return", entrance.come_back, methods=["GET", "POST"]),
            Route("/api/overview/{code}", rest.Overview),
            Route("/api/bots", rest.Bots),
            Route("/api/schedule/{game:int}", rest.UsedSchedule),
        ]
    )


class _OneInLine:
    """Lets one page at a time queue for the lock, so that a rush of arrivals delays no game."""

    def __init__(self, lock):
        self._lock, self._line = lock, asyncio.Lock()

    async def __aenter__(self):
        async with self._line:
            await self._lock.acquire()

    async def __aexit__(self, *_):
        self._lock.release()


def _check_first(session, arguments, keywords):
    """A session that fails any later is left behind, half made."""
    if "farming" in keywords["config"]["app_sequence"]:
        configs.check(keywords["config"], keywords["num_participants"])


def _forget_deleted(context):
    if context.mapper.class_ is Session:
        storage.rooms.clear()


def _replace(view, method, ours):
    usual = getattr(view, method)

    def either(*arguments, **keywords):
        try:
            return ours(*arguments, **keywords)
        except storage.OtherApp:
            return usual(*arguments, **keywords)

    setattr(view, method, either)


def _refusal(text):
    def refuse(view, request, **_):
        storage.room_of(request.path_params["code"])
        return Response(text, status_code=403)

    return refuse
