"""Compiling a recorded step through Numba, and keeping it on disk."""

import hashlib
import types as python_types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from sociallearn.compiler.fold import Fold, with_bodies
from sociallearn.compiler.frame import INDEX, Frame, Widths
from sociallearn.compiler.graph import Value
from sociallearn.compiler.loops import Gradient, forwards, there_and_back

Kernel = int  # its address, which Numba takes in far sooner than a function

_SIGNATURE = numba.float64(numba.int64, numba.int64, numba.int64, numba.int64)
_SOURCE = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_loaded: dict[str, Any] = {}


def forward_kernel(
    widths: Widths, next_state: list[Value], results: list[Value], in_place: bool = False
) -> Kernel:
    key = _fingerprint([*next_state, *results], "forwards", widths, len(results), in_place)
    return _compile(key, widths, lambda frame: forwards(frame, next_state, results, in_place))


def gradient_kernel(widths: Widths, gradient: Gradient) -> Kernel:
    """Its states need room for what `gradient` remembers, at each step."""
    results = [*gradient.next_state, gradient.likelihood, *gradient.adjoints, *gradient.given]
    key = _fingerprint(results, "gradient", widths, gradient.is_log, len(gradient.given))
    return _compile(key, widths, lambda frame: there_and_back(frame, gradient))


def _fingerprint(results: list[Value], *settings: object) -> str:
    """Names the arithmetic itself, so that an edited rule can never meet stale code."""
    place = {value: number for number, value in enumerate(with_bodies(results))}

    def described(detail: object) -> object:
        if isinstance(detail, Fold):
            return [place[each] for each in detail.body], described(detail.retraces)
        return detail

    steps = [
        (each.operation, described(each.detail), [place[source] for source in each.inputs])
        for each in place
    ]
    text = repr((steps, [place[value] for value in results], settings))
    return hashlib.sha256(text.encode() + _SOURCE).hexdigest()[:24]


def _body(first: int, steps: int, arrays: int, states: int) -> float:
    raise NotImplementedError("each kernel has its own")


def _run(first: int, steps: int, arrays: int, states: int) -> float:
    return _body(first, steps, arrays, states)


def _compile(key: str, widths: Widths, emit: Callable[[Frame], Any]) -> Kernel:
    def body(typing: Any, first: Any, steps: Any, arrays: Any, states: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return Frame(builder, widths, arguments).for_each_part(emit)

        return _SIGNATURE, generate

    if key not in _loaded:
        # Numba files its cache under the function's name, so each kernel is a renamed copy.
        run = python_types.FunctionType(
            _run.__code__, {"__name__": __name__, "_body": intrinsic(body)}
        )
        run.__qualname__ = f"run_{key}"
        _loaded[key] = numba.cfunc(_SIGNATURE, cache=True)(run)
    return int(_loaded[key].address)


def _call(typing: Any, kernel: Any, first: Any, steps: Any, arrays: Any, states: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.DoubleType(), [INDEX] * 4)
        return builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])

    return numba.float64(*[numba.int64] * 5), generate


# In compiled code: call(kernel, first step, steps, array addresses, states address).
call = intrinsic(_call)
