"""Telling the rules that a user wrote from the package's."""

from sociallearn.models.learning.rule import LearningRule
from sociallearn.models.rules import Rules


def own_rules(rules: Rules) -> list[type[LearningRule]]:
    kinds = (type(rule) for rule in rules.learners)
    return [kind for kind in kinds if not kind.__module__.startswith("sociallearn.")]
