"""Social rules, one to a file. They run in this order, whatever the order in `social`."""

from sociallearn.models.social.conformity import Conformity
from sociallearn.models.social.cues import Cues
from sociallearn.models.social.value_shaping import ValueShaping

RULES = (Conformity, Cues, ValueShaping)
