"""A task's description to a schedule of groups, options and payoffs."""

from sociallearn.designs.catalogue import (
    NAMES,
    farming,
    farming_solo,
    four_arms,
    imitation,
    load,
    restless,
    reversal,
)
from sociallearn.designs.design import Design
from sociallearn.designs.parts import Phase
from sociallearn.designs.schedule import Schedule

__all__ = [
    "NAMES", "Design", "Phase", "Schedule", "farming", "farming_solo", "four_arms", "imitation",
    "load", "restless", "reversal",
]  # fmt: skip
