"""Elementwise arithmetic. Integers wrap, and dividing one by zero gives zero."""

from __future__ import annotations

from clxp import _dtypes
from clxp._codegen.operations import COPY, Calling, Cost, ElementwiseOp, PerLane, Result
from clxp._core.arguments import require_array
from clxp._core.array import Array, Operand
from clxp._core.base import serve_operators
from clxp._core.results import cast
from clxp._dtypes import BOOLEAN, COMPLEX, FLOATING, INTEGRAL, REAL_FLOATING, SIGNED, UNSIGNED
from clxp._elementwise.dispatch import binary, resolve, unary

__all__ = [
    "abs",
    "add",
    "divide",
    "floor_divide",
    "hypot",
    "multiply",
    "negative",
    "positive",
    "pow",
    "reciprocal",
    "remainder",
    "sign",
    "sqrt",
    "square",
    "subtract",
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


def remainder(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return what `floor_divide` leaves over, which has the sign of `x2`."""
    return binary(_REMAINDER, x1, x2, out)


_NEGATIVE = ElementwiseOp(
    "negative",
    1,
    {INTEGRAL: "WRAP(NEGATED(a))", REAL_FLOATING: "-a", COMPLEX: "Z(-a.x, -a.y)"},
    refuses=BOOLEAN,
)


def negative(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `-x`."""
    return unary(_NEGATIVE, x, out)


_POSITIVE = ElementwiseOp("positive", 1, {INTEGRAL + FLOATING: "a"}, refuses=BOOLEAN)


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


def abs(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the absolute value, which is real for complex input."""
    return unary(_ABS, x, out)


_SIGN = ElementwiseOp(
    "sign",
    1,
    {
        INTEGRAL + REAL_FLOATING: "a > N(0) ? N(1) : a < N(0) ? N(-1) : a == N(0) ? N(0) : a",
        COMPLEX: PerLane("NAME(complex_sign)(a)", "_elementwise/complex_math.cl"),
    },
    refuses=BOOLEAN,
)


def sign(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `x / abs(x)`, and zero for zero."""
    return unary(_SIGN, x, out)


_SQUARE = ElementwiseOp(
    "square",
    1,
    {
        INTEGRAL: "WRAP(UNSIGNED(a) * UNSIGNED(a))",
        REAL_FLOATING: "a * a",
        COMPLEX: "Z(a.x * a.x - a.y * a.y, a.x * a.y + a.y * a.x)",
    },
)


def square(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `x * x`."""
    return unary(_SQUARE, x, out)


_RECIPROCAL = ElementwiseOp(
    "reciprocal",
    1,
    {
        REAL_FLOATING: "N(1) / a",
        COMPLEX: PerLane("NAME(complex_divide)((S)(1, 0), a)", "_elementwise/complex_math.cl"),
    },
    cost=Cost.MEDIUM,
)


def reciprocal(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `1 / x`. As in NumPy, that of integers is rounded toward zero."""
    if require_array("reciprocal", x).dtype.kind in BOOLEAN + INTEGRAL:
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


def sqrt(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the principal square root."""
    return unary(_SQRT, x, out)


_HYPOT = ElementwiseOp("hypot", 2, {REAL_FLOATING: "hypot(a, b)"}, cost=Cost.HEAVY)


def hypot(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `sqrt(x1**2 + x2**2)` without overflow or underflow in between."""
    return binary(_HYPOT, x1, x2, out)


# Unlike `sqrt`, a power of one half is +0 at -0 and +inf at -inf.
_ROOT = "(isinf(a) ? fabs(a) : fabs(sqrt(a)))"
_POW_HALF = ElementwiseOp(
    "pow_half",
    1,
    {
        REAL_FLOATING: _ROOT,
        COMPLEX: PerLane("NAME(complex_sqrt)(a)", "_elementwise/complex_math.cl"),
    },
    cost=Cost.MEDIUM,
)
# Unlike `reciprocal`, it is NaN in both parts at a complex zero, as every negative power is.
_POW_MINUS_ONE = ElementwiseOp(
    "pow_minus_one",
    1,
    {
        REAL_FLOATING: "N(1) / a",
        COMPLEX: PerLane(
            "(a.x == 0 && a.y == 0 ? (S)(NAN, NAN) : NAME(complex_divide)((S)(1, 0), a))",
            "_elementwise/complex_math.cl",
        ),
    },
    cost=Cost.MEDIUM,
)
# Both sides of a quotient are scaled by this, exactly, so that the divisor stays a normal number
# wherever the result is neither zero nor infinite.
_SCALE = "(fabs(a) > N(1) ? N(0x1p-64f) : N(0x1p64f))"


def _real_power(name: str, expression: str) -> ElementwiseOp:
    return ElementwiseOp(name, 1, {REAL_FLOATING: expression}, cost=Cost.MEDIUM, family="powers")


#: Whole numbers of halves, whose powers round at most three times. `pow` takes many times as long.
_SHORT_CUTS: dict[float, ElementwiseOp] = {
    2: _SQUARE,
    3: ElementwiseOp("cube", 1, {REAL_FLOATING: "a * a * a"}),
    4: ElementwiseOp("fourth_power", 1, {REAL_FLOATING: "(a * a) * (a * a)"}),
    0.5: _POW_HALF,
    1.5: _real_power("pow_three_halves", f"fabs(a) * {_ROOT}"),
    2.5: _real_power("pow_five_halves", f"fabs(a) * {_ROOT} * fabs(a)"),
    -0.5: _real_power("over_root", f"N(1) / {_ROOT}"),
    -1: _POW_MINUS_ONE,
    -1.5: _real_power("over_three_halves", f"{_SCALE} / ({_SCALE} * fabs(a) * {_ROOT})"),
    -2: _real_power("over_square", f"{_SCALE} / ({_SCALE} * a * a)"),
    -3: _real_power("over_cube", f"{_SCALE} / ({_SCALE} * a * a * a)"),
}


def _with_short_cuts(kind: str, is_exponent: str, general: str) -> str:
    """Return a power whose exponent, as an array's element, gives the bits that a scalar does."""
    for exponent, op in _SHORT_CUTS.items():
        if code := op.expressions.get(kind):
            own = code.expression if isinstance(code, Calling) else code
            general = f"{is_exponent.format(float(exponent))} ? {own} : {general}"
    return general


_REAL_POW = "MENDED(pow)(a, b)"
_SHORT_OR_NOT = _with_short_cuts(REAL_FLOATING, "b == N({}f)", _REAL_POW)
_FARTHEST = max(max(_SHORT_CUTS), -min(_SHORT_CUTS))
# A vector computes every side of a choice, so one test comes first. `any` reads the sign bits.
_MAY_BE_SHORT = f"any((b + b == rint(b + b) && fabs(b) <= N({_FARTHEST})) << 31)"
_COMPLEX_POW = _with_short_cuts(COMPLEX, "b.y == 0 && b.x == {}f", "NAME(complex_pow)(a, b)")
_POW = ElementwiseOp(
    "pow",
    2,
    {
        INTEGRAL: Calling("NAME(integer_power)(a, b)", "_elementwise/integer_division.cl"),
        REAL_FLOATING: f"{_MAY_BE_SHORT} ? ({_SHORT_OR_NOT}) : {_REAL_POW}",
        # One lane's value has the type of an element.
        COMPLEX: PerLane(_COMPLEX_POW.replace("Z(", "(S)("), "_elementwise/complex_math.cl"),
    },
    cost=Cost.HEAVY,
)


def pow(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 ** x2`. Negative powers in an integer array are rounded toward zero."""
    exponent = _dtypes.python_scalar(x2)
    if isinstance(x1, Array) and exponent is not None and not isinstance(exponent, complex):
        node = x1._storage.node
        dtype = resolve(_POW, node.pool.has_float64, node.dtype, _dtypes.scalar_type(x2)).dtype
        if exponent < 0 and dtype.kind in INTEGRAL:
            raise ValueError(f"an integer array cannot be raised to the negative power {exponent}")
        if (short_cut := _SHORT_CUTS.get(exponent)) and dtype.kind in short_cut.expressions:
            return unary(short_cut, cast(x1, dtype), out)
    return binary(_POW, x1, x2, out)


for _op in (_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE):
    serve_operators(_op, binary)
