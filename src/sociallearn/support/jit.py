"""The package's one way of compiling a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def compiled(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run side by side."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def specialised(function: Function, *example: Any) -> Function:
    """A compiled function's entry for arguments like `example`. To save time, it checks none."""
    return cast(Function, cast(Any, function).compile(tuple(map(numba.typeof, example))))


def compiled_sums(function: Function) -> Function:
    """`compiled`, and free to add in any order, which lets long sums be vectorised."""
    return cast(Function, numba.njit(**_OPTIONS, fastmath={"reassoc", "contract", "nsz"})(function))


def inlined(function: Function) -> Function:
    """`compiled`, but merged into its callers and unable to allocate. Not for calls from Python.

    Without this, passing tuples of arrays and counting their references takes most of the time.
    """
    return cast(Function, numba.njit(**_OPTIONS, forceinline=True, _nrt=False)(function))
