"""Powers and roots."""

from __future__ import annotations

import numpy as np

from clxp import _dtypes
from clxp._codegen.operations import Calling, Cost, ElementwiseOp, PerLane
from clxp._conversion.operands import Values, array_of, with_scalars
from clxp._core.arguments import result_type_of
from clxp._core.array import Array, Operand
from clxp._core.results import cast
from clxp._dtypes import COMPLEX, INTEGRAL, REAL_FLOATING
from clxp._elementwise.arithmetic import SQUARE
from clxp._elementwise.dispatch import binary, resolve, unary
from clxp._elementwise.ufuncs import ufunc

__all__ = ["cbrt", "exp2", "float_power", "pow", "power", "rsqrt"]

# Unlike `sqrt`, a power of one half is +0 at -0 and +inf at -inf. Mesa drops `fabs` of a root.
_ROOT = "(isinf(a) | (a == N(0)) ? fabs(a) : sqrt(a))"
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
    2: SQUARE,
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


@ufunc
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


power = pow


@ufunc
def float_power(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1 ** x2`, computed in the widest floating dtype."""
    given = with_scalars(x1, x2)
    dtype = result_type_of("float_power", [*given, np.float64(0)])
    return pow(*[cast(x, dtype) if isinstance(x, Array) else x for x in given], out=out)


_CBRT = ElementwiseOp("cbrt", 1, {REAL_FLOATING: "cbrt(a)"}, cost=Cost.HEAVY, family="powers")


@ufunc
def cbrt(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the real cube root, which has the sign of `x`."""
    return unary(_CBRT, x, out)


_EXP2 = ElementwiseOp(
    "exp2",
    1,
    {
        REAL_FLOATING: "exp2(a)",
        COMPLEX: PerLane(
            "NAME(complex_exp2)(a)", "_elementwise/complex_math.cl _elementwise/complex_exp2.cl"
        ),
    },
    cost=Cost.HEAVY,
    family="powers",
)


@ufunc
def exp2(x: Array, /, *, out: Array | None = None) -> Array:
    """Return 2 raised to `x`."""
    return unary(_EXP2, x, out)


# OpenCL's own rsqrt may be an approximation whose bits differ between scalars and vectors.
_RSQRT = ElementwiseOp(
    "rsqrt", 1, {REAL_FLOATING: "N(1) / sqrt(a)"}, cost=Cost.MEDIUM, family="powers"
)


def rsqrt(x: Values, /, *, out: Array | None = None) -> Array:
    """Return `1 / sqrt(x)` of real numbers."""
    return unary(_RSQRT, array_of(x), out)
