"""What a learning rule of your own needs. The manual's page on rules has a worked example."""

from sociallearn.api.gradient_check import check_rule
from sociallearn.compiler.graph import maximum, softmax, where
from sociallearn.models.learning import register
from sociallearn.models.learning.rule import LEARNING_RATE, SENSITIVITY, LearningRule
from sociallearn.regression.parameters import Parameter

__all__ = [
    "LEARNING_RATE", "SENSITIVITY", "LearningRule", "Parameter",
    "check_rule", "maximum", "register", "softmax", "where",
]  # fmt: skip
