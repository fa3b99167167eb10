"""Learning rules, one to a file, found by name."""

from sociallearn.models.learning.best_option import BestOption
from sociallearn.models.learning.decay import Decay
from sociallearn.models.learning.delta import Delta
from sociallearn.models.learning.kalman import Kalman
from sociallearn.models.learning.relative import Relative
from sociallearn.models.learning.rule import LearningRule
from sociallearn.support.errors import InputError, unknown

_BUILT_IN = {rule.name: rule for rule in (Decay(), Delta(), Relative(), Kalman(), BestOption())}
_added: dict[str, LearningRule] = {}


def register(rule: type[LearningRule]) -> type[LearningRule]:
    """Class decorator that makes a user's rule available under its `name`."""
    if rule.name in _BUILT_IN:
        raise InputError(f"There is already a learning rule called {rule.name!r}. Rename yours.")
    _added[rule.name] = rule()
    return rule


def find_rule(name: str) -> LearningRule:
    rules = _BUILT_IN | _added
    if name not in rules:
        error = unknown("learning rule", name, rules)
        raise InputError(f"{error} Load a rule of your own first, with --rules or by importing it.")
    return rules[name]
