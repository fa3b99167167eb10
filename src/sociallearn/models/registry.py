"""Rules by name: the built-in ones, each in a file of its own, and those that users register."""

from collections.abc import Iterable
from typing import TypeVar

from sociallearn.models import learning, social
from sociallearn.models.rule import LearningRule, Rule, SocialRule
from sociallearn.support.errors import InputError, on_command_line, unknown

Kind = TypeVar("Kind", bound=type[Rule])

_BUILT_IN: dict[str, type[Rule]] = {rule.name: rule for rule in (*learning.RULES, *social.RULES)}
_added: dict[str, type[Rule]] = {}


def register(rule: Kind) -> Kind:
    """Make a rule of your own available under its `name`.

    Parameters
    ----------
    rule : type
        A subclass of LearningRule or SocialRule.

    Returns
    -------
    type
        The same class, so that this can be a decorator.

    Examples
    --------
    >>> @register
    ... class Bonus(SocialRule):
    ...     name, parameters = "count-bonus", (Parameter("bonus"),)
    ...
    ...     def logits(self, state, seen, parameters):
    ...         return parameters["bonus"] * seen.counts
    """
    if not (isinstance(rule, type) and issubclass(rule, LearningRule | SocialRule)):
        raise InputError("register takes a subclass of LearningRule or SocialRule.")
    if not isinstance(getattr(rule, "name", None), str):
        raise InputError(f'Give {rule.__name__} a name, as in name = "my-rule".')
    for key in ("parameters", "needs", "columns", "equations"):
        if not isinstance(getattr(rule, key, ()), tuple | list):
            raise InputError(f"{rule.name}: {key} must be a tuple. One entry needs a comma: (x,).")
    if rule.name in _BUILT_IN:
        raise InputError(f"There is already a rule called {rule.name!r}. Rename yours.")
    _added[rule.name] = rule
    return rule


def learning_rule(name: str) -> type[LearningRule]:
    if issubclass(rule := _all().get(name, Rule), LearningRule):
        return rule
    known = [key for key, each in _all().items() if issubclass(each, LearningRule)]
    raise InputError(f"{unknown('learning rule', name, known)} {loading_advice()}")


def social_rules() -> dict[str, type[SocialRule]]:
    return {name: each for name, each in _all().items() if issubclass(each, SocialRule)}


def social_rule_names() -> list[str]:
    return list(social_rules())


def attributes_needed(names: Iterable[str]) -> list[str]:
    """What must be known of demonstrators. A name that is no rule's is itself an attribute."""
    rules = social_rules()
    needs = (each for name in names for each in (rules[name].needs if name in rules else [name]))
    return [each for each in dict.fromkeys(needs) if each != "choice"]


def is_built_in(rule: Rule) -> bool:
    return type(rule).__module__.startswith("sociallearn.")


def loading_advice() -> str:
    how = "with --rules" if on_command_line() else "by importing it"
    return f"Load a rule of your own first, {how}."


def _all() -> dict[str, type[Rule]]:
    return _BUILT_IN | _added
