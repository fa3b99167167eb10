"""A task's description to a schedule of groups, options and payoffs."""

from sociallearn.designs.catalogue import NAMES, farming, farming_solo, load, reversal
from sociallearn.designs.design import Design
from sociallearn.designs.keys import Phase
from sociallearn.designs.schedule import Schedule

__all__ = ["NAMES", "Design", "Phase", "Schedule", "farming", "farming_solo", "load", "reversal"]
