"""Compilation for steps that run many millions of times."""

from typing import cast

import numba

from sociallearn.support.jit import Function


def inlined(function: Function) -> Function:
    """Like `compiled`, but merged into its callers and unable to allocate.

    Without this, passing tuples of arrays and counting their references takes most of the time.
    """
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True, _nrt=False)
    return cast(Function, jit(function))
