"""The one exception that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_LISTED = 12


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
