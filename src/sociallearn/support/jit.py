"""The package's one way of compiling a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run side by side."""
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    return cast(Function, jit(function))
