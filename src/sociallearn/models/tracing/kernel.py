"""Compiling a recorded step through Numba, and keeping it on disk."""

import hashlib
import types as python_types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from numba.extending import intrinsic

from sociallearn.models.tracing.graph import Value, in_order
from sociallearn.models.tracing.loops import Loop, Widths

# Call as kernel(first step, steps, array addresses, states address), from Python or from Numba.
Kernel = Callable[[int, int, int, int], float]

_SIGNATURE = numba.float64(numba.int64, numba.int64, numba.int64, numba.int64)
_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_loaded: dict[str, Any] = {}


def forward_kernel(
    widths: Widths, next_state: list[Value], results: list[Value], in_place: bool = False
) -> Kernel:
    key = _fingerprint([*next_state, *results], "forwards", widths, len(results), in_place)
    return _compile(key, widths, lambda loop: loop.forwards(next_state, results, in_place))


def backward_kernel(
    widths: Widths, likelihood: Value, adjoints: list[Value], is_log: bool
) -> Kernel:
    key = _fingerprint([likelihood, *adjoints], "backwards", widths, is_log)
    return _compile(key, widths, lambda loop: loop.backwards(likelihood, adjoints, is_log))


def _fingerprint(results: list[Value], *settings: object) -> str:
    """Names the arithmetic itself, so that an edited rule can never meet stale code."""
    place = {value: number for number, value in enumerate(in_order(results))}
    steps = [
        (each.operation, each.detail, [place[source] for source in each.inputs]) for each in place
    ]
    text = repr((steps, [place[value] for value in results], settings))
    return hashlib.sha256(text.encode() + _SOURCE).hexdigest()[:24]


def _body(first: int, steps: int, arrays: int, states: int) -> float:
    raise NotImplementedError("each kernel has its own")


def _run(first: int, steps: int, arrays: int, states: int) -> float:
    return _body(first, steps, arrays, states)


def _compile(key: str, widths: Widths, emit: Callable[[Loop], Any]) -> Kernel:
    def body(typing: Any, first: Any, steps: Any, arrays: Any, states: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit(Loop(builder, widths, arguments))

        return _SIGNATURE, generate

    if key not in _loaded:
        # Numba files its cache under the function's name, so each kernel is a renamed copy.
        run = python_types.FunctionType(
            _run.__code__, {"__name__": __name__, "_body": intrinsic(body)}
        )
        run.__qualname__ = f"run_{key}"
        _loaded[key] = numba.cfunc(_SIGNATURE, cache=True)(run)
    kernel: Kernel = _loaded[key].ctypes
    return kernel
