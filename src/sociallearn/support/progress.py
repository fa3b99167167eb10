"""Messages and progress bars, on standard error or in a notebook."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from html import escape
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn

_console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)


def say(message: str) -> None:
    """Show a message on standard error, or in a notebook.

    Parameters
    ----------
    message : str
        It is shown as it is, with no markup.

    Examples
    --------
    >>> sl.output.say("Fitting the second model.")
    """
    _console.print(message)


say_once = cache(say)


@contextmanager
def progress_bar(label: str, show: bool = True) -> Iterator[Callable[..., None]]:
    """Yield `update(completed=..., total=..., description=...)`."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    in_terminal = show and _console.is_terminal and not _console.is_jupyter
    with Progress(
        *columns, console=_console, disable=not in_terminal, transient=True, refresh_per_second=4
    ) as bar:
        task = bar.add_task(label, total=None)
        if show and _console.is_jupyter:
            yield from _notebook_bar(bar, task)
        else:
            yield partial(bar.update, task)


def _notebook_bar(bar: Progress, task: TaskID) -> Iterator[Callable[..., None]]:
    """Rich's own would need ipywidgets."""
    from IPython.display import HTML, display

    shown, last = display(HTML(""), display_id=True), 0.0

    def update(**changes: Any) -> None:
        nonlocal last
        bar.update(task, **changes)
        if time.monotonic() - last > 0.25:
            last, now = time.monotonic(), bar.tasks[0]
            meter = f'<progress max="100" value="{now.percentage}"></progress>'
            shown.update(HTML(f"{meter} {escape(now.description)}"))

    try:
        yield update
    finally:
        shown.update(HTML(""))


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
