"""Putting off Ctrl-C until something that must not be lost is safe."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C and SIGTERM until a block has ended.

    Returns
    -------
    context manager

    Examples
    --------
    >>> with sl.output.uninterrupted():
    ...     sl.output.write_text(str(fit), Path("fit.txt"))
    """
    if threading.current_thread() is not threading.main_thread():  # the only one they interrupt
        yield
        return
    received: list[int] = []
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in (signal.SIGINT, signal.SIGTERM)
        if signal.getsignal(number) is not None  # one set outside Python could not be put back
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if received:
            signal.raise_signal(received[0])
