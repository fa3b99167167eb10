"""The package's ways of compiling a loop."""

import re
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import cgutils
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])
Address = int

_ANY_ORDER = {"reassoc", "contract", "nsz"}
_IMPORT = re.compile(r"^from sociallearn\.(\S+) import ([\w, ]*)", re.MULTILINE)


def compiled(function: Function) -> Function:
    """Compile on first use, cache on disk, and release the GIL so that threads run side by side."""
    return _jit(function)


def inlined(function: Function) -> Function:
    """`compiled`, but unable to allocate, for a step of an inner loop. Not for calls from Python.

    Without this, passing tuples of arrays and counting their references takes most of the time.
    """
    return _jit(function, _nrt=False)


def inlined_sums(function: Function) -> Function:
    """`inlined`, and free to add in any order, which lets long sums be vectorised. With no way in
    from Python, it also compiles much sooner."""
    return _jit(function, fastmath=_ANY_ORDER, _nrt=False, no_cpython_wrapper=True)


def without_allocation(function: Function) -> Function:
    """`inlined_sums` with a way in from Python, for a function that returns no array."""
    return _jit(function, fastmath=_ANY_ORDER, _nrt=False)


def routine(function: Function) -> Function:
    """`inlined_sums` that can allocate, for `call_at` alone."""
    return _jit(function, fastmath=_ANY_ORDER, _nrt=True, no_cpython_wrapper=True)


def address_of(function: Callable[..., float], *example: Any) -> Address:
    """Compile a function for arguments like `example`, and say where `call_at` will find it."""
    dispatcher, kinds = cast(Any, function), tuple(map(numba.typeof, example))
    dispatcher.compile(kinds)
    result = dispatcher.overloads[kinds]
    assert result.signature.return_type == numba.float64
    return int(result.library.get_pointer_to_function(result.fndesc.llvm_func_name))


def _call_at(typing: Any, address: Any, arguments: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        convention, kinds = context.call_conv, tuple(arguments)
        kind = convention.get_function_type(numba.float64, kinds)
        function = builder.inttoptr(given[0], kind.as_pointer())
        values = cgutils.unpack_tuple(builder, given[1])
        status, result = convention.call_function(builder, function, numba.float64, kinds, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result

    return numba.float64(numba.int64, arguments), generate


# In compiled code: call_at(address, (arguments like the example)) gives the function's float. Numba
# would otherwise copy a function into each of its callers, and into theirs, and optimise it anew.
call_at = intrinsic(_call_at)


def _jit(function: Function, **options: Any) -> Function:
    # Numba's cache watches only the function's own file, not those of the functions that it calls.
    sources = _compiled_sources(Path(function.__code__.co_filename))
    function.__qualname__ += f"_{zlib.crc32(b''.join(sorted(sources))):x}"
    # Left as calls, copies of a function that add in different orders stand in for each other, and
    # a seed would give other draws on first use than from the cache.
    options["forceinline"] = True
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    return cast(Function, jit(function))


@cache
def _compiled_sources(path: Path) -> frozenset[bytes]:
    """The text of a file of compiled code, and of those that it imports from, however remotely."""
    text = path.read_bytes()
    if b"support.jit" not in text and b"llvm" not in text:
        return frozenset()
    imported = []
    for module, names in _IMPORT.findall(text.decode()):
        place = Path(__file__).parents[1].joinpath(*module.split("."))
        imported += [place, *(place / name for name in names.split(", "))]
    files = filter(Path.is_file, (Path(f"{each}.py") for each in imported))
    return frozenset([text]).union(*map(_compiled_sources, files))
