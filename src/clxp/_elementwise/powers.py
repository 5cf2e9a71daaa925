"""Roots and powers beyond the standard's."""

from __future__ import annotations

from clxp._codegen.operations import Cost, ElementwiseOp, PerLane
from clxp._core.array import Array
from clxp._dtypes import COMPLEX, REAL_FLOATING
from clxp._elementwise.dispatch import unary

__all__ = ["cbrt", "exp2", "rsqrt"]

_CBRT = ElementwiseOp("cbrt", 1, {REAL_FLOATING: "cbrt(a)"}, cost=Cost.HEAVY, family="powers")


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


def exp2(x: Array, /, *, out: Array | None = None) -> Array:
    """Return 2 raised to `x`."""
    return unary(_EXP2, x, out)


# OpenCL's own rsqrt may be an approximation whose bits differ between scalars and vectors.
_RSQRT = ElementwiseOp(
    "rsqrt", 1, {REAL_FLOATING: "N(1) / sqrt(a)"}, cost=Cost.MEDIUM, family="powers"
)


def rsqrt(x: Array, /, *, out: Array | None = None) -> Array:
    """Return `1 / sqrt(x)` of real numbers."""
    return unary(_RSQRT, x, out)
