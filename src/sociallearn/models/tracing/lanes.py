"""Arithmetic on several individuals at once, as LLVM vector instructions.

LLVM fits the vectors to whatever processor it runs on. `exp` and `log` are polynomials, accurate
to about 1e-13, because the C library's take one number at a time.
"""

import math
from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8

_FLAGS = ("contract", "nsz")
_BIAS, _MANTISSA_BITS = 1023, 52
_ROUNDER = 1.5 * 2.0**_MANTISSA_BITS + _BIAS  # adding it leaves the biased exponent in the low bits
_SQRT_HALF_BITS = int(np.float64(math.sqrt(0.5)).view(np.int64))


def _power_of_two_series() -> list[float]:
    """2^r on [-½, ½], exactly 1 at 0."""
    slope = np.polynomial.Chebyshev.interpolate(
        lambda r: np.log(2) * np.sinc(1j * r * np.log(2) / (2 * np.pi)).real * 2 ** (r / 2),
        deg=8,
        domain=[-0.5, 0.5],
    )
    return [1.0, *np.real(slope.convert(kind=np.polynomial.Polynomial).coef)]


class Lanes:
    def __init__(self, builder: Any, width: int = LANES) -> None:
        self.builder, self.width = builder, width
        self.floats = ir.VectorType(ir.DoubleType(), width)
        self.integers = ir.VectorType(ir.IntType(64), width)

    def constant(self, number: float) -> Any:
        return ir.Constant(self.floats, [float(number)] * self.width)

    def add(self, left: Any, right: Any) -> Any:
        return self.builder.fadd(left, right, flags=_FLAGS)

    def subtract(self, left: Any, right: Any) -> Any:
        return self.builder.fsub(left, right, flags=_FLAGS)

    def multiply(self, left: Any, right: Any) -> Any:
        return self.builder.fmul(left, right, flags=_FLAGS)

    def reciprocal(self, value: Any) -> Any:
        return self.builder.fdiv(self.constant(1), value)

    def less(self, left: Any, right: Any) -> Any:
        return self.builder.fcmp_ordered("<", left, right)

    def equal(self, left: Any, right: Any) -> Any:
        return self.builder.fcmp_ordered("==", left, right)

    def at_least(self, value: Any, floor: Any) -> Any:
        return self.builder.select(self.less(value, floor), floor, value)

    def at_most(self, value: Any, ceiling: Any) -> Any:
        return self.builder.select(self.less(ceiling, value), ceiling, value)

    def sqrt(self, value: Any) -> Any:
        return self._call("sqrt", value)

    def exp(self, value: Any) -> Any:
        """Exactly 0 below about -709, and infinite above 709."""
        power = self.multiply(value, self.constant(1 / math.log(2)))
        power = self.at_most(self.at_least(power, self.constant(-_BIAS)), self.constant(_BIAS + 1))
        whole = self._call("rint", power)
        rest, biased = self.subtract(power, whole), self.add(whole, self.constant(_ROUNDER))
        bits = self.builder.shl(self._bits(biased), self._integer(_MANTISSA_BITS))
        scale = self.builder.bitcast(bits, self.floats)
        return self.multiply(self._polynomial(rest, _POWER_OF_TWO), scale)

    def split(self, value: Any) -> tuple[Any, Any]:
        """A positive `value` as mantissa·2^exponent, with the mantissa between √½ and √2."""
        shift = self._integer(_MANTISSA_BITS)
        above = self.builder.sub(self._bits(value), self._integer(_SQRT_HALF_BITS))
        exponent = self.builder.ashr(above, shift)
        mantissa = self.builder.sub(self._bits(value), self.builder.shl(exponent, shift))
        return self.builder.bitcast(mantissa, self.floats), self.builder.sitofp(
            exponent, self.floats
        )

    def log(self, value: Any) -> Any:
        mantissa, exponent = self.split(value)
        one, zero = self.constant(1), self.constant(0)
        ratio = self.builder.fdiv(self.subtract(mantissa, one), self.add(mantissa, one))
        series = self._polynomial(self.multiply(ratio, ratio), [2 / n for n in range(1, 19, 2)])
        whole = self.multiply(exponent, self.constant(math.log(2)))
        result = self.add(self.multiply(ratio, series), whole)
        outside = self.builder.select(
            self.equal(value, zero), self.constant(-math.inf), self.constant(math.nan)
        )
        result = self.builder.select(self.equal(value, self.constant(math.inf)), value, result)
        return self.builder.select(self.less(zero, value), result, outside)

    def total(self, value: Any) -> Any:
        result = ir.Constant(ir.DoubleType(), 0.0)
        for lane in range(self.width):
            result = self.builder.fadd(
                result, self.builder.extract_element(value, cgutils.int32_t(lane))
            )
        return result

    def _call(self, name: str, value: Any) -> Any:
        kind, name = ir.FunctionType(self.floats, [self.floats]), f"llvm.{name}.v{self.width}f64"
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, kind, name), [value]
        )

    def _polynomial(self, point: Any, coefficients: list[float]) -> Any:
        """Even and odd powers apart: two short chains of steps finish sooner than one long one."""
        square = self.multiply(point, point)
        even, odd = (
            reduce(
                lambda high, low: self.add(self.multiply(high, square), low),
                map(self.constant, half[::-1]),
            )
            for half in (coefficients[::2], coefficients[1::2])
        )
        return self.add(self.multiply(odd, point), even)

    def _bits(self, value: Any) -> Any:
        return self.builder.bitcast(value, self.integers)

    def _integer(self, number: int) -> Any:
        return ir.Constant(self.integers, [number] * self.width)


_POWER_OF_TWO = _power_of_two_series()


def _vector_exp(context: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = Lanes(builder, width=1)
        return builder.bitcast(
            lanes.exp(builder.bitcast(arguments[0], lanes.floats)), ir.DoubleType()
        )

    return types.float64(types.float64), generate


# For Numba loops: unlike `math.exp`, it lets LLVM vectorise them.
vector_exp = intrinsic(_vector_exp)
