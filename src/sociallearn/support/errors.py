"""The one exception that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

_MOST_LISTED = 12
_in_command = ContextVar("in_command", default=False)


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause, on one line."""


def unknown(kind: str, name: object, valid: Iterable[object], where: str = "") -> InputError:
    """The error for a name that is none of `valid`, offering the nearest one."""
    names = {str(each).casefold(): str(each) for each in valid}
    message = f"{where + ': ' if where else ''}unknown {kind} {str(name)!r}."
    if nearest := get_close_matches(str(name).casefold(), names, n=1):
        return InputError(f"{message} Did you mean {names[nearest[0]]!r}?")
    listed = ", ".join(list(names.values())[:_MOST_LISTED]) or "none"
    return InputError(f"{message} Valid: {listed}{', ...' if len(names) > _MOST_LISTED else '.'}")


def wrong_kind(argument: str, wanted: str, given: object) -> InputError:
    """The error for an argument of another type, such as a model where a fit belongs."""
    return InputError(f"{argument} must be {wanted}, but is of type {type(given).__name__}.")


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Begin the message of any InputError in the block with `where`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


@contextmanager
def command_line() -> Iterator[None]:
    """Within this block, advice names a command's options rather than Python's keywords.

    Returns
    -------
    context manager

    Examples
    --------
    >>> with sl.output.command_line():
    ...     assert sl.output.spelt("max_draws") == "--max-draws"
    """
    token = _in_command.set(True)
    try:
        yield
    finally:
        _in_command.reset(token)


def on_command_line() -> bool:
    """Tell whether this is within `command_line`.

    Returns
    -------
    bool

    Examples
    --------
    >>> assert not sl.output.on_command_line()
    """
    return _in_command.get()


def spelt(keyword: str, value: object = None) -> str:
    """Spell a setting as the user would type it: `--max-draws 50`, or in Python `max_draws=50`.

    Parameters
    ----------
    keyword : str
        Its name in Python.
    value : optional
        What it is to be set to.

    Returns
    -------
    str

    Examples
    --------
    >>> assert sl.output.spelt("overwrite", True) == "overwrite=True"
    """
    if not on_command_line():
        return keyword if value is None else f"{keyword}={value!r}"
    option = f"--{'no-' if value is False else ''}{keyword.replace('_', '-')}"
    return option if value is None or isinstance(value, bool) else f"{option} {value}"
