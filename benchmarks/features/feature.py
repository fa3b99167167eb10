"""What a module of features provides, in a dictionary `FEATURES` by label."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple


class Work(NamedTuple):
    call: Callable[[], object]
    command: Sequence[object] = ()  # the arguments that do the same, if there is a command
    status: tuple[int, ...] = (0,)  # with which it may exit


# From a folder and a number of individuals. What it does itself is not timed. The folder is shared
# by all features at that size, so an input that is already there need not be made again.
Feature = Callable[[Path, int], Work]
