"""Saying where an error arose."""

from collections.abc import Iterator
from contextlib import contextmanager

from sociallearn.support.errors import InputError


@contextmanager
def blaming(where: str) -> Iterator[None]:
    """Begin the message of any InputError in the block with `where`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
