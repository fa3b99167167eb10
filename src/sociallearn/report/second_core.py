"""Drawing on a second core. Matplotlib holds the interpreter's lock, so a thread would not do."""

import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

from sociallearn.support.errors import on_command_line

Result = TypeVar("Result")


@contextmanager
def meanwhile(work: Callable[[], Result], cores: int) -> Iterator[Callable[[], Result]]:
    """Start `work` in a fork of this process, and yield a function that waits for its result.

    A new process would spend longer on imports than it saves. A fork is safe only on Linux, and
    only if the process is ours and has one thread. Elsewhere, or if the fork fails in any way, that
    function does the work itself, so any error is raised here.
    """
    is_safe = sys.platform == "linux" and on_command_line() and threading.active_count() == 1
    if cores < 2 or not is_safe:
        yield work
        return
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb") as inbox:
        with os.fdopen(writing, "wb") as outbox:
            child = _fork()
            if child == 0:
                try:
                    inbox.close()  # so that writing fails, rather than waits, if the parent is gone
                    outbox.write(pickle.dumps(work()))
                    outbox.flush()
                finally:
                    os._exit(0)  # the parent's files and locks are not ours to tidy

        def result() -> Result:
            try:
                return pickle.load(inbox)  # type: ignore[no-any-return]
            except (EOFError, pickle.UnpicklingError):
                return work()

        try:
            yield result
        finally:
            if child:
                with suppress(OSError):  # where SIGCHLD is ignored, it may be gone already
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)


def _fork() -> int | None:
    try:
        return os.fork()
    except OSError:  # a cluster may allow no more processes, or no more memory
        return None
