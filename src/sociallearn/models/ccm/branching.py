"""The one way of branching on a value in code that is both compiled and traced."""

from typing import Any

from numba.extending import overload

from sociallearn.compiler.functions import select
from sociallearn.compiler.graph import Value


def either(condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`."""
    return (
        select(condition, yes, no) if isinstance(condition, Value) else _plain(condition, yes, no)
    )


def _plain(condition: Any, yes: Any, no: Any) -> Any:
    return yes if condition else no


@overload(either, jit_options={"_nrt": False, "forceinline": True})  # type: ignore[untyped-decorator]
def _compiled(condition: Any, yes: Any, no: Any) -> Any:
    return _plain
