"""Keywords that are also the keys of a table of settings."""

import inspect
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from sociallearn.support.errors import unknown
from sociallearn.support.settings import Settings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Function = TypeVar("Function", bound=Callable[..., Any])


class _Unset:
    def __repr__(self) -> str:
        return "..."


UNSET: Any = _Unset()  # the default where a study file or the data decide; None is often a value


def stated(arguments: Mapping[str, Any], settings: type[Settings]) -> dict[str, Any]:
    """Of a function's `locals()`, those that are keys of `settings` and have been set."""
    keys = settings.model_fields
    return {key: value for key, value in arguments.items() if key in keys and value is not UNSET}


def spell_checked(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Answer a misspelt keyword as a misspelt key in a file is answered: with the nearest one."""
    valid = [name for name in inspect.signature(function).parameters if name != "self"]

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        for key in kwargs:
            if key not in valid:
                raise unknown("key", key, valid)
        return function(*args, **kwargs)

    return checked


def keywords_of(
    settings: type[Settings], defaults: bool = False, open_ended: bool = False
) -> Callable[[Function], Function]:
    """Show the keys of `settings` in place of the ** through which a function hands them on."""

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        *own, rest = signature.parameters.values()
        keys = [
            inspect.Parameter(
                key, inspect.Parameter.KEYWORD_ONLY, default=field.default if defaults else UNSET
            )
            for key, field in settings.model_fields.items()
            if key not in signature.parameters
        ]
        vars(function)["__signature__"] = signature.replace(
            parameters=[*own, *keys, *[rest] * open_ended]
        )
        return function

    return decorate
