"""Angles, and the place of a complex number on the Riemann sphere."""

from __future__ import annotations

import math

from clxp import _dtypes
from clxp._codegen.operations import Cost, ElementwiseOp, Result
from clxp._conversion.operands import Values, array_of, on_scalars
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._dtypes import COMPLEX, REAL_FLOATING
from clxp._elementwise.arithmetic import multiply
from clxp._elementwise.dispatch import unary
from clxp._elementwise.ufuncs import ufunc

__all__ = ["angle", "deg2rad", "degrees", "proj", "rad2deg", "radians"]

_ANGLE = ElementwiseOp(
    "angle",
    1,
    {
        REAL_FLOATING: "isnan(a) ? a"
        " : SIGNED_BITS(a) < (VECTOR(SIGNED))0 ? N(CONSTANT(3.14159265358979323846)) : N(0)",
        COMPLEX: "atan2(a.y, a.x)",
    },
    result=Result.REAL,
    cost=Cost.MEDIUM,
    family="polar",
)


@on_scalars
def angle(z: Values, deg: bool = False, *, out: Array | None = None) -> Array:
    """Return the angle from the positive real axis, from -pi to pi, or with `deg` in degrees."""
    z = array_of(z)
    if z.dtype == _dtypes.bool_:
        z = cast(z, _dtypes.narrow(_dtypes.float64, pool_of(z).has_float64))
    if deg:
        return multiply(unary(_ANGLE, z, None), 180 / math.pi, out=out)
    return unary(_ANGLE, z, out)


_PROJ = ElementwiseOp(
    "proj",
    1,
    {
        COMPLEX: "Z(isinf(a.x) | isinf(a.y) ? N(INFINITY) : a.x,"
        " isinf(a.x) | isinf(a.y) ? copysign(N(0), a.y) : a.y)"
    },
    shows_nan_sign=True,
    family="polar",
)


def proj(x: Values, /, *, out: Array | None = None) -> Array:
    """Return `x` as complex numbers, with every infinity turned into `inf + 0j` or `inf - 0j`."""
    x = array_of(x)
    if x.dtype.kind in _dtypes.REAL:
        x = cast(x, _dtypes.common((x.dtype, _dtypes.complex64), pool_of(x).has_float64))
    return unary(_PROJ, x, out)


_DEG2RAD = ElementwiseOp(
    "deg2rad", 1, {REAL_FLOATING: f"a * N(CONSTANT({math.pi / 180}))"}, family="extras"
)


@ufunc
def deg2rad(x: Array, /, *, out: Array | None = None) -> Array:
    """Convert degrees to radians."""
    return unary(_DEG2RAD, x, out)


_RAD2DEG = ElementwiseOp(
    "rad2deg", 1, {REAL_FLOATING: f"a * N(CONSTANT({180 / math.pi}))"}, family="extras"
)


@ufunc
def rad2deg(x: Array, /, *, out: Array | None = None) -> Array:
    """Convert radians to degrees."""
    return unary(_RAD2DEG, x, out)


radians = deg2rad
degrees = rad2deg
