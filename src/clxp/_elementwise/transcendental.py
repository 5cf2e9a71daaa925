"""Exponential, logarithmic, trigonometric and hyperbolic functions. Angles are in radians."""

from __future__ import annotations

from clxp._codegen.operations import Cost, ElementwiseOp, PerLane
from clxp._core.array import Array, Operand
from clxp._dtypes import COMPLEX, REAL_FLOATING
from clxp._elementwise.dispatch import binary, unary
from clxp._elementwise.ufuncs import ufunc

__all__ = [
    "acos",
    "acosh",
    "arccos",
    "arccosh",
    "arcsin",
    "arcsinh",
    "arctan",
    "arctan2",
    "arctanh",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "cos",
    "cosh",
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "logaddexp",
    "logaddexp2",
    "sin",
    "sinh",
    "tan",
    "tanh",
]


def _real_or_complex(name: str, *, mended: bool = False) -> dict[str, str | PerLane]:
    return {
        REAL_FLOATING: f"MENDED({name})(a)" if mended else f"{name}(a)",
        COMPLEX: PerLane(f"NAME(complex_{name})(a)", "_elementwise/complex_math.cl"),
    }


_EXP = ElementwiseOp("exp", 1, _real_or_complex("exp"), cost=Cost.HEAVY)


@ufunc
def exp(x: Array, /, *, out: Array | None = None) -> Array:
    """Return e raised to `x`."""
    return unary(_EXP, x, out)


_EXPM1 = ElementwiseOp("expm1", 1, _real_or_complex("expm1"), cost=Cost.HEAVY)


@ufunc
def expm1(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `exp(x) - 1`, accurate near zero."""
    return unary(_EXPM1, x, out)


_LOG = ElementwiseOp("log", 1, _real_or_complex("log"), cost=Cost.HEAVY)


@ufunc
def log(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the natural logarithm."""
    return unary(_LOG, x, out)


_LOG1P = ElementwiseOp("log1p", 1, _real_or_complex("log1p"), cost=Cost.HEAVY)


@ufunc
def log1p(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `log(1 + x)`, accurate near zero."""
    return unary(_LOG1P, x, out)


_LOG2 = ElementwiseOp("log2", 1, _real_or_complex("log2"), cost=Cost.HEAVY)


@ufunc
def log2(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the logarithm to base 2."""
    return unary(_LOG2, x, out)


_LOG10 = ElementwiseOp("log10", 1, _real_or_complex("log10"), cost=Cost.HEAVY)


@ufunc
def log10(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the logarithm to base 10."""
    return unary(_LOG10, x, out)


_LOGADDEXP = ElementwiseOp(
    "logaddexp",
    2,
    {
        REAL_FLOATING: "a == b ? a + N(CONSTANT(0.693147180559945309))"
        " : (a > b ? a : b) + log1p(exp(-fabs(a - b)))"
    },
    cost=Cost.HEAVY,
)


@ufunc
def logaddexp(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `log(exp(x1) + exp(x2))` without overflow in between."""
    return binary(_LOGADDEXP, x1, x2, out)


_LOGADDEXP2 = ElementwiseOp(
    "logaddexp2",
    2,
    {
        REAL_FLOATING: "a == b ? a + N(1)"
        " : (a > b ? a : b) + log1p(exp2(-fabs(a - b))) * N(CONSTANT(1.442695040888963407))"
    },
    cost=Cost.HEAVY,
    family="powers",
)


@ufunc
def logaddexp2(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `log2(2**x1 + 2**x2)` without overflow in between."""
    return binary(_LOGADDEXP2, x1, x2, out)


_SIN = ElementwiseOp("sin", 1, _real_or_complex("sin", mended=True), cost=Cost.HEAVY)


@ufunc
def sin(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the sine."""
    return unary(_SIN, x, out)


# With AVX2, Intel's runtime gives some tiny angles a cosine just below 1.
_REAL_COS = "fabs(a) < N(BITS == 32 ? 0x1p-13f : 0x1p-27f) ? N(1) : MENDED(cos)(a)"
_COS = ElementwiseOp(
    "cos", 1, _real_or_complex("cos") | {REAL_FLOATING: _REAL_COS}, cost=Cost.HEAVY
)


@ufunc
def cos(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the cosine."""
    return unary(_COS, x, out)


_TAN = ElementwiseOp("tan", 1, _real_or_complex("tan", mended=True), cost=Cost.HEAVY)


@ufunc
def tan(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the tangent."""
    return unary(_TAN, x, out)


_ASIN = ElementwiseOp("asin", 1, _real_or_complex("asin"), cost=Cost.HEAVY)


@ufunc
def asin(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the inverse sine."""
    return unary(_ASIN, x, out)


_ACOS = ElementwiseOp("acos", 1, _real_or_complex("acos"), cost=Cost.HEAVY)


@ufunc
def acos(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the inverse cosine."""
    return unary(_ACOS, x, out)


_ATAN = ElementwiseOp("atan", 1, _real_or_complex("atan"), cost=Cost.HEAVY)


@ufunc
def atan(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the inverse tangent."""
    return unary(_ATAN, x, out)


_ATAN2 = ElementwiseOp("atan2", 2, {REAL_FLOATING: "atan2(a, b)"}, cost=Cost.HEAVY)


@ufunc
def atan2(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the angle of the point whose y is `x1` and whose x is `x2`."""
    return binary(_ATAN2, x1, x2, out)


_SINH = ElementwiseOp("sinh", 1, _real_or_complex("sinh"), cost=Cost.HEAVY)


@ufunc
def sinh(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the hyperbolic sine."""
    return unary(_SINH, x, out)


_COSH = ElementwiseOp("cosh", 1, _real_or_complex("cosh"), cost=Cost.HEAVY)


@ufunc
def cosh(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the hyperbolic cosine."""
    return unary(_COSH, x, out)


_TANH = ElementwiseOp("tanh", 1, _real_or_complex("tanh", mended=True), cost=Cost.HEAVY)


@ufunc
def tanh(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the hyperbolic tangent."""
    return unary(_TANH, x, out)


_ASINH = ElementwiseOp("asinh", 1, _real_or_complex("asinh"), cost=Cost.HEAVY)


@ufunc
def asinh(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the inverse hyperbolic sine."""
    return unary(_ASINH, x, out)


_ACOSH = ElementwiseOp("acosh", 1, _real_or_complex("acosh"), cost=Cost.HEAVY)


@ufunc
def acosh(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the inverse hyperbolic cosine."""
    return unary(_ACOSH, x, out)


_ATANH = ElementwiseOp("atanh", 1, _real_or_complex("atanh"), cost=Cost.HEAVY)


@ufunc
def atanh(x: Array, /, *, out: Array | None = None) -> Array:
    """Return the inverse hyperbolic tangent."""
    return unary(_ATANH, x, out)


arcsin = asin
arccos = acos
arctan = atan
arctan2 = atan2
arcsinh = asinh
arccosh = acosh
arctanh = atanh
