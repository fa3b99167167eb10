"""Calling a rule's method, and checking what it gives back, with errors that name the rule."""

from collections.abc import Mapping
from typing import Any, NoReturn

import numpy as np

from sociallearn.compiler.functions import select
from sociallearn.compiler.graph import as_values
from sociallearn.models.distributions import Distribution
from sociallearn.models.rule import Numbers, Rule, State
from sociallearn.support.errors import InputError, blaming, unknown

_GIVE_NUMBERS = ("logits", "probabilities", "weight")  # the other methods give a dict


class Named(dict[str, Numbers]):
    """Holds copies of the arrays, so that a rule may change them in place."""

    def __init__(self, kind: str, values: Mapping[str, Numbers]) -> None:
        super().__init__({name: as_values(value) for name, value in values.items()})
        self._kind = kind

    def __missing__(self, name: str) -> NoReturn:
        raise unknown(self._kind, name, self)


def call_rule(rule: Rule, method: str, *arguments: Any) -> Any:
    with blaming(f"The {rule.name} rule"):
        result = getattr(rule, method)(*map(_own_copy, arguments))
        if (result is None and method == "weight") or isinstance(result, Distribution):
            return result
        if method in _GIVE_NUMBERS and result is not None:
            return as_values(result)
        if not isinstance(result, Mapping):
            wanted = "numbers" if method in _GIVE_NUMBERS else "a dict"
            raise InputError(f"{method} must return {wanted}.")
    return {name: as_values(value) for name, value in result.items()}


def changed(rule: Rule, method: str, state: State, changes: State, when: Numbers) -> State:
    """The state with a rule's changes, on the trials marked by `when`."""
    for name, new in changes.items():
        if name not in state or np.shape(new) != np.shape(state[name]):
            raise InputError(
                f"The {rule.name} rule's {method} must return what its start returns, in the same "
                f"shape, but {name!r} differs."
            )
    return state | {name: select(when, new, state[name]) for name, new in changes.items()}


def _own_copy(argument: Any) -> Any:
    if isinstance(argument, np.ndarray):
        return as_values(argument)
    return Named("state", argument) if type(argument) is dict else argument
