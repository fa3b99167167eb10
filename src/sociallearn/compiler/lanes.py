"""Arithmetic on several individuals at once, as LLVM vector instructions.

LLVM fits the vectors to whatever processor it runs on. `exp` and `log` are polynomials, because
the C library's take one number at a time. They are accurate to about 1e-13 in double precision,
and 3e-7 in single.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

# Vectors wider than the processor's own would leave too few registers.
_FEATURES = config.CPU_FEATURES or ("" if config.CPU_NAME else get_host_cpu_features())
LANES, VECTOR_BYTES = 16, 64 if "+avx512f" in _FEATURES else 32

_FLAGS = ("contract", "nsz")
_FLUSH_TO_ZERO = 0x8040  # in x86's control register


@dataclass(frozen=True)
class Precision:
    dtype: type[np.floating[Any]]
    exp_degree: int
    log_terms: int
    smallest_safe: float  # a probability above this has lost nothing to underflow


DOUBLE, SINGLE = Precision(np.float64, 9, 9, 1e-200), Precision(np.float32, 5, 5, 1e-28)


@cache
def _power_of_two_series(degree: int) -> list[float]:
    """2^r on [-½, ½], exactly 1 at 0."""
    slope = np.polynomial.Chebyshev.interpolate(
        lambda r: np.log(2) * np.sinc(1j * r * np.log(2) / (2 * np.pi)).real * 2 ** (r / 2),
        deg=degree - 1,
        domain=[-0.5, 0.5],
    )
    return [1.0, *np.real(slope.convert(kind=np.polynomial.Polynomial).coef)]


class Lanes:
    """Arithmetic on one vector of floats, or on one float if `scalar`."""

    def __init__(self, builder: Any, precision: Precision = DOUBLE, scalar: bool = False) -> None:
        self.builder, self.precision, self._format = builder, precision, np.finfo(precision.dtype)
        self.width = VECTOR_BYTES * 8 // self._format.bits
        self.floats = ir.FloatType() if precision is SINGLE else ir.DoubleType()
        self.integers = ir.IntType(self._format.bits)
        if not scalar:
            self.floats = ir.VectorType(self.floats, self.width)
            self.integers = ir.VectorType(self.integers, self.width)

    def constant(self, number: float) -> Any:
        with np.errstate(over="ignore"):
            return self.floats(float(self.precision.dtype(number)))

    def add(self, left: Any, right: Any) -> Any:
        return self.builder.fadd(left, right, flags=_FLAGS)

    def subtract(self, left: Any, right: Any) -> Any:
        return self.builder.fsub(left, right, flags=_FLAGS)

    def multiply(self, left: Any, right: Any) -> Any:
        return self.builder.fmul(left, right, flags=_FLAGS)

    quotient = multiply  # by a reciprocal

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
        return self._intrinsic("sqrt", value)

    def exp(self, value: Any) -> Any:
        return self.exps([value])[0]

    def exps(self, values: list[Any]) -> list[Any]:
        """Exactly 0 where the result is too small for a float, and infinite where too large.

        They go step by step together, so that the processor need not wait for any one.
        """
        bias, places = self._format.maxexp - 1, self._format.nmant
        lowest, highest = (self.constant(n * math.log(2)) for n in (-bias, bias + 1))
        within = [self.at_most(self.at_least(each, lowest), highest) for each in values]
        per_log_2 = self.constant(1 / math.log(2))
        # Adding this rounds to a whole number, and leaves it as a biased exponent in the low bits.
        rounder = self.constant(1.5 * 2.0**places + bias)
        biased = [self._multiply_add(each, per_log_2, rounder) for each in within]
        fractions = [
            self._multiply_add(each, per_log_2, self.subtract(rounder, whole))
            for each, whole in zip(within, biased, strict=True)
        ]
        rests = self._polynomials(fractions, _power_of_two_series(self.precision.exp_degree))
        bits = [self.builder.shl(self._bits(each), self._integer(places)) for each in biased]
        scales = [self.builder.bitcast(each, self.floats) for each in bits]
        return list(map(self.multiply, rests, scales))

    def split(self, value: Any) -> tuple[Any, Any]:
        """A positive `value` as mantissa·2^exponent, with the mantissa between √½ and √2."""
        shift = self._integer(self._format.nmant)
        above = self.builder.sub(self._bits(value), self._bits(self.constant(math.sqrt(0.5))))
        exponent = self.builder.ashr(above, shift)
        mantissa = self.builder.sub(self._bits(value), self.builder.shl(exponent, shift))
        return self.builder.bitcast(mantissa, self.floats), self.builder.sitofp(
            exponent, self.floats
        )

    def log(self, value: Any) -> Any:
        mantissa, exponent = self.split(value)
        one, zero = self.constant(1), self.constant(0)
        ratio = self.builder.fdiv(self.subtract(mantissa, one), self.add(mantissa, one))
        terms = [2 / (2 * n + 1) for n in range(self.precision.log_terms)]
        (series,) = self._polynomials([self.multiply(ratio, ratio)], terms)
        whole = self.multiply(exponent, self.constant(math.log(2)))
        result = self.add(self.multiply(ratio, series), whole)
        outside = self.builder.select(
            self.equal(value, zero), self.constant(-math.inf), self.constant(math.nan)
        )
        result = self.builder.select(self.equal(value, self.constant(math.inf)), value, result)
        return self.builder.select(self.less(zero, value), result, outside)

    def total(self, value: Any) -> Any:
        """The sum over the lanes, as a double."""
        lanes = (self.builder.extract_element(value, cgutils.int32_t(n)) for n in range(self.width))
        return reduce(self.builder.fadd, (self.builder.fpext(x, ir.DoubleType()) for x in lanes))

    @contextmanager
    def without_subnormals(self) -> Iterator[None]:
        """Fading attractions soon become subnormal singles, on which only x86 is very slow."""
        builder = self.builder
        if self.precision is DOUBLE or not builder.module.triple.startswith("x86_64"):
            yield
            return
        before, during = (cgutils.alloca_once(builder, cgutils.int32_t) for _ in range(2))
        address = cgutils.voidptr_t  # LLVM 15 has typed pointers, and insists on this one
        kind = ir.FunctionType(ir.VoidType(), [address])
        read, write = (
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}mxcsr")
            for name in ("st", "ld")
        )
        builder.call(read, [builder.bitcast(before, address)])
        builder.store(builder.or_(builder.load(before), cgutils.int32_t(_FLUSH_TO_ZERO)), during)
        builder.call(write, [builder.bitcast(during, address)])
        yield
        builder.call(write, [builder.bitcast(before, address)])

    def _polynomials(self, points: list[Any], coefficients: list[float]) -> list[Any]:
        highest, *others = map(self.constant, coefficients[::-1])
        results = [highest] * len(points)
        for coefficient in others:
            results = [self.add(each, coefficient) for each in map(self.multiply, results, points)]
        return results

    def _multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        """One instruction where the processor has it, even if the product is used twice."""
        return self._intrinsic("fmuladd", left, right, addend)

    def _intrinsic(self, name: str, *values: Any) -> Any:
        lanes = f"v{self.width}" * isinstance(self.floats, ir.VectorType)
        kind = ir.FunctionType(self.floats, [self.floats] * len(values))
        name = f"llvm.{name}.{lanes}f{self._format.bits}"
        return self.builder.call(
            cgutils.get_or_insert_function(self.builder.module, kind, name), values
        )

    def _bits(self, value: Any) -> Any:
        return self.builder.bitcast(value, self.integers)

    def _integer(self, number: int) -> Any:
        return self.integers(number)


def _for_numba(operation: str) -> Any:
    def define(typing: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(Lanes(builder, scalar=True), operation)(*arguments)

        return types.float64(types.float64), generate

    return intrinsic(define)


# For Numba loops: unlike those of `math`, these let LLVM vectorise them.
vector_exp, vector_log = map(_for_numba, ("exp", "log"))
