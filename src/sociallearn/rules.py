"""What a learning rule of your own needs. The manual's page on rules has a worked example."""

from sociallearn.api.gradient_check import check_rule
from sociallearn.models.learning import register
from sociallearn.models.learning.rule import LearningRule
from sociallearn.models.parameters import LEARNING_RATE, SENSITIVITY, Parameter
from sociallearn.models.tracing.graph import maximum, softmax, where

__all__ = [
    "LEARNING_RATE", "SENSITIVITY", "LearningRule", "Parameter",
    "check_rule", "maximum", "register", "softmax", "where",
]  # fmt: skip
