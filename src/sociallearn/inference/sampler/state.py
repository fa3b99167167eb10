"""What every kernel reads and replaces."""

from typing import NamedTuple

from sociallearn.support.arrays import Floats


class State(NamedTuple):
    """The parameter vector, with positive SDs, is what counts. Each kernel maps it to a position
    of its own, and keeps only the steps of monotonic terms from the one that it finds here."""

    values: Floats
    position: Floats
