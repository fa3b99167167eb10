"""Arithmetic on columns. The text is parsed and its tree is walked; it is never run as code."""

from sociallearn.data.expressions.evaluation import (
    Previous,
    evaluate,
    evaluate_frozen,
    freeze,
    previous_rows,
)
from sociallearn.data.expressions.syntax import (
    columns_in,
    in_expression,
    lag_of,
    names_in,
    sources_of,
    variables_in,
)

__all__ = [
    "Previous", "columns_in", "evaluate", "evaluate_frozen", "freeze", "in_expression", "lag_of",
    "names_in", "previous_rows", "sources_of", "variables_in",
]  # fmt: skip
