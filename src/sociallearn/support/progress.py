"""Messages and progress bars, on standard error or in a notebook."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    _console.print(message)


say_once = cache(say)


@contextmanager
def progress_bar(label: str, show: bool = True) -> Iterator[Callable[..., None]]:
    """Yield `update(completed=..., total=..., description=...)`."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    live = show and (_console.is_terminal or _console.is_jupyter)
    with Progress(
        *columns, console=_console, disable=not live, transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task(label, total=None)
        yield lambda **changes: bar.update(task, **changes)


@contextmanager
def announcing_compilation(show: bool = True) -> Iterator[None]:
    """Say so, once, if anything in the block has to be compiled."""
    from numba.core import event  # not every user of this module needs Numba

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if show:
                say_once("Compiling. This takes up to half a minute, and only the first time.")

        def on_end(self, _: object) -> None:
            pass

    with event.install_listener("numba:run_pass", Announcer()):
        yield
