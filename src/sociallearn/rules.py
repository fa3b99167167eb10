"""What a rule of your own needs. The manual's page on rules has worked examples."""

from sociallearn.api.gradient_check import check_rule
from sociallearn.compiler.functions import logistic, maximum, minimum, softmax, where
from sociallearn.models.registry import register
from sociallearn.models.rule import (
    LEARNING_RATE,
    SENSITIVITY,
    SOCIAL_WEIGHT,
    LearningRule,
    SocialRule,
)
from sociallearn.models.seen import Demonstration, Seen
from sociallearn.regression.parameters import Parameter

__all__ = [
    "LEARNING_RATE", "SENSITIVITY", "SOCIAL_WEIGHT", "Demonstration", "LearningRule", "Parameter",
    "Seen", "SocialRule", "check_rule", "logistic", "maximum", "minimum", "register", "softmax",
    "where",
]  # fmt: skip
