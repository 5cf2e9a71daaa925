"""The signs, neighbours and classes of floating-point numbers."""

from __future__ import annotations

import math

from clxp._codegen.operations import HALF_BITS, Cost, ElementwiseOp, PerLane, Result
from clxp._core.array import Array, Operand
from clxp._core.results import cast
from clxp._dtypes import BOOLEAN, COMPLEX, INTEGRAL, REAL_FLOATING, float16
from clxp._elementwise.dispatch import binary, unary
from clxp._elementwise.ufuncs import into, ufunc

__all__ = [
    "conj",
    "conjugate",
    "copysign",
    "fabs",
    "heaviside",
    "isfinite",
    "isinf",
    "isnan",
    "nextafter",
    "signbit",
    "spacing",
]

_CONJ = ElementwiseOp("conj", 1, {INTEGRAL + REAL_FLOATING: "a", COMPLEX: "Z(a.x, -a.y)"})


@ufunc
def conj(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the complex conjugate."""
    return unary(_CONJ, x, out)


_ISNAN = ElementwiseOp(
    "isnan",
    1,
    {
        BOOLEAN + INTEGRAL: "(v_b8)0",
        REAL_FLOATING: "TRUTH(isnan(a))",
        COMPLEX: "TRUTH(isnan(a.x) | isnan(a.y))",
    },
    result=Result.BOOL,
)


@ufunc
def isnan(x: Array, /, *, out: Array | None = None) -> Array:
    """Tell where `x`, or either of its parts, is NaN."""
    return unary(_ISNAN, x, out)


_ISINF = ElementwiseOp(
    "isinf",
    1,
    {
        BOOLEAN + INTEGRAL: "(v_b8)0",
        REAL_FLOATING: "TRUTH(isinf(a))",
        COMPLEX: "TRUTH(isinf(a.x) | isinf(a.y))",
    },
    result=Result.BOOL,
)


@ufunc
def isinf(x: Array, /, *, out: Array | None = None) -> Array:
    """Tell where `x`, or either of its parts, is infinite."""
    return unary(_ISINF, x, out)


_ISFINITE = ElementwiseOp(
    "isfinite",
    1,
    {
        BOOLEAN + INTEGRAL: "(v_b8)1",
        REAL_FLOATING: "TRUTH(isfinite(a))",
        COMPLEX: "TRUTH(isfinite(a.x) & isfinite(a.y))",
    },
    result=Result.BOOL,
)


@ufunc
def isfinite(x: Array, /, *, out: Array | None = None) -> Array:
    """Tell where `x` is neither infinite nor NaN."""
    return unary(_ISFINITE, x, out)


_SIGNBIT = ElementwiseOp(
    "signbit",
    1,
    {REAL_FLOATING: "TRUTH(SIGNED_BITS(a) < (VECTOR(SIGNED))0)"},
    result=Result.BOOL,
    shows_nan_sign=True,
)


@ufunc
def signbit(x: Array, /, *, out: Array | None = None) -> Array:
    """Tell where the sign bit is set, as it is for -0."""
    return unary(_SIGNBIT, x, out)


_COPYSIGN = ElementwiseOp("copysign", 2, {REAL_FLOATING: "copysign(a, b)"}, shows_nan_sign=True)


@ufunc
def copysign(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the magnitude of `x1` with the sign of `x2`."""
    return binary(_COPYSIGN, x1, x2, out)


_NEXTAFTER = ElementwiseOp(
    "nextafter",
    2,
    {
        # Between two zeros, Mesa's gives the first.
        REAL_FLOATING: "a == b ? b : nextafter(a, b)",
        HALF_BITS: PerLane("next_half(a, b)", "_elementwise/next_half.cl"),
    },
    cost=Cost.MEDIUM,
)


@ufunc
def nextafter(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the number next to `x1` in the direction of `x2`."""
    return binary(_NEXTAFTER, x1, x2, out)


@ufunc
def spacing(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the step from `x` to the next number away from zero, or for float16 upward."""
    x = cast(x, fabs(x).dtype)
    away = math.inf if x.dtype == float16 else copysign(math.inf, x + 0)
    return into(out, nextafter(x, away) - x + (x - x))


_FABS = ElementwiseOp("fabs", 1, {REAL_FLOATING: "fabs(a)"}, family="extras")


@ufunc
def fabs(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the absolute value of real numbers, as floats."""
    return unary(_FABS, x, out)


_HEAVISIDE = ElementwiseOp(
    "heaviside",
    2,
    {REAL_FLOATING: "a > N(0) ? N(1) : a < N(0) ? N(0) : a == N(0) ? b : a"},
    family="extras",
)


@ufunc
def heaviside(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return 0 where `x1` is negative, `x2` where it is zero, and 1 where it is positive."""
    return binary(_HEAVISIDE, x1, x2, out)


conjugate = conj
