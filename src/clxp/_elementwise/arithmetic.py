"""Elementwise arithmetic. Integers wrap, and dividing one by zero gives zero."""

from __future__ import annotations

from clxp import _dtypes
from clxp._codegen.operations import COPY, Calling, Cost, ElementwiseOp, PerLane, Result
from clxp._core.array import Array, Operand
from clxp._core.base import serve_operators
from clxp._core.results import cast
from clxp._dtypes import BOOLEAN, COMPLEX, FLOATING, INTEGRAL, REAL_FLOATING, SIGNED, UNSIGNED
from clxp._elementwise.dispatch import binary, unary
from clxp._elementwise.ufuncs import ufunc

__all__ = [
    "abs",
    "absolute",
    "add",
    "divide",
    "divmod",
    "floor_divide",
    "hypot",
    "mod",
    "multiply",
    "negative",
    "positive",
    "reciprocal",
    "remainder",
    "sign",
    "sqrt",
    "square",
    "subtract",
    "true_divide",
]

_ADD = ElementwiseOp(
    "add",
    2,
    {
        BOOLEAN: "a | b",
        INTEGRAL: "WRAP(UNSIGNED(a) + UNSIGNED(b))",
        REAL_FLOATING: "a + b",
        COMPLEX: "Z(a.x + b.x, a.y + b.y)",
    },
)


@ufunc
def add(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 + x2`."""
    return binary(_ADD, x1, x2, out)


_SUBTRACT = ElementwiseOp(
    "subtract",
    2,
    {
        INTEGRAL: "WRAP(UNSIGNED(a) - UNSIGNED(b))",
        REAL_FLOATING: "a - b",
        COMPLEX: "Z(a.x - b.x, a.y - b.y)",
    },
    refuses=BOOLEAN,
)


@ufunc
def subtract(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 - x2`."""
    return binary(_SUBTRACT, x1, x2, out)


_MULTIPLY = ElementwiseOp(
    "multiply",
    2,
    {
        BOOLEAN: "a & b",
        INTEGRAL: "WRAP(UNSIGNED(a) * UNSIGNED(b))",
        REAL_FLOATING: "a * b",
        COMPLEX: "Z(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x)",
    },
)


@ufunc
def multiply(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 * x2`."""
    return binary(_MULTIPLY, x1, x2, out)


_DIVIDE = ElementwiseOp(
    "divide",
    2,
    {
        REAL_FLOATING: "a / b",
        COMPLEX: PerLane("NAME(complex_divide)(a, b)", "_elementwise/complex_math.cl"),
    },
    cost=Cost.MEDIUM,
    fallback=_dtypes.float64,
)


@ufunc
def divide(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 / x2`. Integers give the default floating dtype."""
    return binary(_DIVIDE, x1, x2, out)


_FLOOR_DIVIDE = ElementwiseOp(
    "floor_divide",
    2,
    {
        INTEGRAL: Calling("NAME(floor_quotient)(a, b)", "_elementwise/integer_division.cl"),
        REAL_FLOATING: Calling("NAME(floor_quotient)(a, b)", "_elementwise/division.cl"),
    },
    cost=Cost.HEAVY,
)


@ufunc
def floor_divide(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 / x2` rounded down to a whole number."""
    return binary(_FLOOR_DIVIDE, x1, x2, out)


_REMAINDER = ElementwiseOp(
    "remainder",
    2,
    {
        INTEGRAL: Calling("NAME(floor_remainder)(a, b)", "_elementwise/integer_division.cl"),
        REAL_FLOATING: Calling("NAME(floor_remainder)(a, b)", "_elementwise/division.cl"),
    },
    cost=Cost.HEAVY,
)


@ufunc
def remainder(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return what `floor_divide` leaves over, which has the sign of `x2`."""
    return binary(_REMAINDER, x1, x2, out)


_NEGATIVE = ElementwiseOp(
    "negative",
    1,
    {INTEGRAL: "WRAP(NEGATED(a))", REAL_FLOATING: "-a", COMPLEX: "Z(-a.x, -a.y)"},
    refuses=BOOLEAN,
)


@ufunc
def negative(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `-x`."""
    return unary(_NEGATIVE, x, out)


_POSITIVE = ElementwiseOp("positive", 1, {INTEGRAL + FLOATING: "a"}, refuses=BOOLEAN)


@ufunc
def positive(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `+x`, a copy."""
    return unary(_POSITIVE, x, out)


_ABS = ElementwiseOp(
    "abs",
    1,
    {
        BOOLEAN + UNSIGNED: "a",
        SIGNED: "WRAP(a < N(0) ? NEGATED(a) : UNSIGNED(a))",
        REAL_FLOATING: "fabs(a)",
        COMPLEX: "hypot(a.x, a.y)",
    },
    result=Result.REAL,
)


@ufunc
def abs(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the absolute value, which is real for complex input."""
    return unary(_ABS, x, out)


_SIGN = ElementwiseOp(
    "sign",
    1,
    {
        # llvmpipe 22 crashes if the sign of an int8 is chosen as a float's is.
        "i": "clamp(a, N(-1), N(1))",
        "u": "min(a, N(1))",
        REAL_FLOATING: "a > N(0) ? N(1) : a < N(0) ? N(-1) : a == N(0) ? N(0) : a",
        COMPLEX: PerLane("NAME(complex_sign)(a)", "_elementwise/complex_math.cl"),
    },
    refuses=BOOLEAN,
)


@ufunc
def sign(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `x / abs(x)`, and zero for zero."""
    return unary(_SIGN, x, out)


SQUARE = ElementwiseOp(
    "square",
    1,
    {
        INTEGRAL: "WRAP(UNSIGNED(a) * UNSIGNED(a))",
        REAL_FLOATING: "a * a",
        COMPLEX: "Z(a.x * a.x - a.y * a.y, a.x * a.y + a.y * a.x)",
    },
)


@ufunc
def square(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `x * x`."""
    return unary(SQUARE, x, out)


_RECIPROCAL = ElementwiseOp(
    "reciprocal",
    1,
    {
        REAL_FLOATING: "N(1) / a",
        COMPLEX: PerLane("NAME(complex_divide)((S)(1, 0), a)", "_elementwise/complex_math.cl"),
    },
    cost=Cost.MEDIUM,
)


@ufunc
def reciprocal(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `1 / x`. As in NumPy, that of integers is rounded toward zero."""
    if x.dtype.kind in BOOLEAN + INTEGRAL:
        whole = _dtypes.int8 if x.dtype.kind == BOOLEAN else x.dtype
        return unary(COPY, cast(unary(_RECIPROCAL, cast(x, _dtypes.float32), None), whole), out)
    return unary(_RECIPROCAL, x, out)


_SQRT = ElementwiseOp(
    "sqrt",
    1,
    {
        REAL_FLOATING: "sqrt(a)",
        COMPLEX: PerLane("NAME(complex_sqrt)(a)", "_elementwise/complex_math.cl"),
    },
    cost=Cost.MEDIUM,
)


@ufunc
def sqrt(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the principal square root."""
    return unary(_SQRT, x, out)


_HYPOT = ElementwiseOp("hypot", 2, {REAL_FLOATING: "hypot(a, b)"}, cost=Cost.HEAVY)


@ufunc
def hypot(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `sqrt(x1**2 + x2**2)` without overflow or underflow in between."""
    return binary(_HYPOT, x1, x2, out)


@ufunc
def divmod(x1: Operand, x2: Operand, /) -> tuple[Array, Array]:
    """Return `floor_divide` and `remainder`."""
    return binary(_FLOOR_DIVIDE, x1, x2, None), binary(_REMAINDER, x1, x2, None)


absolute = abs
mod = remainder
true_divide = divide

for _op in (_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE):
    serve_operators(_op, binary)
