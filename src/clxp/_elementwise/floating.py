"""The signs, neighbours and classes of floating-point numbers."""

from __future__ import annotations

from clxp._codegen.operations import HALF_BITS, Cost, ElementwiseOp, PerLane, Result
from clxp._core.array import Array, Operand
from clxp._dtypes import BOOLEAN, COMPLEX, INTEGRAL, REAL_FLOATING
from clxp._elementwise.dispatch import binary, unary

__all__ = ["conj", "copysign", "isfinite", "isinf", "isnan", "nextafter", "signbit"]

_CONJ = ElementwiseOp("conj", 1, {INTEGRAL + REAL_FLOATING: "a", COMPLEX: "Z(a.x, -a.y)"})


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


def signbit(x: Array, /, *, out: Array | None = None) -> Array:
    """Tell where the sign bit is set, as it is for -0."""
    return unary(_SIGNBIT, x, out)


_COPYSIGN = ElementwiseOp("copysign", 2, {REAL_FLOATING: "copysign(a, b)"}, shows_nan_sign=True)


def copysign(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the magnitude of `x1` with the sign of `x2`."""
    return binary(_COPYSIGN, x1, x2, out)


_NEXTAFTER = ElementwiseOp(
    "nextafter",
    2,
    {
        REAL_FLOATING: "nextafter(a, b)",
        HALF_BITS: PerLane("next_half(a, b)", "_elementwise/next_half.cl"),
    },
    cost=Cost.MEDIUM,
)


def nextafter(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the number next to `x1` in the direction of `x2`."""
    return binary(_NEXTAFTER, x1, x2, out)
