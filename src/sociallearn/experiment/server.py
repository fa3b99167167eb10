"""A project's production server, as a child process, and its REST interface."""

import json
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from filelock import FileLock, Timeout

from sociallearn import InputError
from sociallearn.experiment.project import Project
from sociallearn.output import spelt

DIRECT = build_opener(ProxyHandler({}))  # the key is secret
_START_SECONDS = 120
_EVERY_INTERFACE = "0.0.0.0"
_FROM_A_PROXY = (502, 503, 504)  # the server behind it is down


@dataclass(frozen=True)
class Site:
    """A server of the project, wherever it runs."""

    project: Project
    url: str

    def rest(self, path: str, **body: Any) -> Any:
        """GET, or POST if there is a body."""
        headers = {"otree-rest-key": self.project.variables()["OTREE_REST_KEY"]}
        data = json.dumps(body).encode() if body else None
        try:
            with DIRECT.open(
                Request(f"{self.url}/api/{path}", data, headers), timeout=120
            ) as reply:
                return json.load(reply)
        except HTTPError as error:
            if error.code in _FROM_A_PROXY:
                raise
            cause = error.read().decode() if error.code < 500 else "oTree failed; see its log."
            raise InputError(cause) from None


@dataclass(frozen=True)
class Server(Site):
    """One that we have started. `url` is its address from this machine."""

    host: str
    port: int
    process: subprocess.Popen[bytes]

    @property
    def public_url(self) -> str:
        name = socket.gethostname() if self.host == _EVERY_INTERFACE else self.host
        return f"http://{name}:{self.port}"


def checked_url(url: str, argument: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.netloc or parts.path.strip("/"):
        raise InputError(
            f"{spelt(argument)} must be an address such as https://study.example.org, with "
            f"nothing after the host and port, not {url!r}."
        )
    return f"{parts.scheme}://{parts.netloc}"


@contextmanager
def serve(project: Project, host: str, port: int) -> Iterator[Server]:
    """Serve until the block ends. Port 0 takes any free one."""
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(project.folder / ".server.lock", timeout=0))
        except Timeout:
            raise InputError(f"{project.folder} is being served already.") from None
        project.python()
        port = _free_port(host, port)
        process = stack.enter_context(_child(project, "serve", host, port))
        url = f"http://{'127.0.0.1' if host == _EVERY_INTERFACE else host}:{port}"
        server = Server(project, url, host, port, process)
        _await_start(server)
        stack.enter_context(_child(project, "timeouts", port))
        yield server


def _free_port(host: str, port: int) -> int:
    try:
        with socket.create_server((host, port)) as listener:
            return int(listener.getsockname()[1])
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port}: {error.strerror}. "
            f"Choose another {spelt('port')} or {spelt('host')}."
        ) from None


@contextmanager
def _child(project: Project, *arguments: object) -> Iterator[subprocess.Popen[bytes]]:
    """control.py ends when its standard input closes, so it cannot outlive us."""
    with subprocess.Popen(
        project.control(*arguments),
        cwd=project.folder,
        env=project.variables(),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for us
    ) as process:
        yield process


def _await_start(server: Server) -> None:
    give_up = time.monotonic() + _START_SECONDS
    while server.process.poll() is None and time.monotonic() < give_up:
        try:
            server.rest("otree_version")
        except OSError:
            time.sleep(0.05)
        else:
            return
    raise InputError(f"oTree did not start on {server.project.database_name}; see its error above.")
