"""Comparison of whole arrays, and within a tolerance."""

from __future__ import annotations

import cmath

from clxp._conversion.operands import (
    Values,
    cast,
    floating,
    on_scalars,
    require_numeric,
    together,
    with_scalars,
)
from clxp._core.array import Array
from clxp._elementwise.floating import isfinite
from clxp._layout import broadcast_shapes
from clxp._statistics import reductions

__all__ = ["allclose", "array_equal", "array_equiv", "isclose"]


@on_scalars
def isclose(
    a: Values, b: Values, rtol: Values = 1e-05, atol: Values = 1e-08, equal_nan: bool = False
) -> Array:
    """Tell where `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    x, y, relative, absolute = with_scalars(a, b, rtol, atol)
    for operand in (x, y, relative, absolute):
        if isinstance(operand, Array):
            require_numeric("isclose", operand)
    if not isinstance(x, Array) and not isinstance(y, Array):
        x = together(x, relative, absolute)[0]
    finite: Array | bool
    if isinstance(y, Array):
        y = cast(y, floating(y.dtype))
        finite = isfinite(y)
    else:
        y = y * 1.0
        finite = cmath.isfinite(y)
    close: Array = ((abs(x - y) <= absolute + relative * abs(y)) & finite) | (x == y)
    return close | ((x != x) & (y != y)) if equal_nan else close


def allclose(
    a: Values, b: Values, rtol: Values = 1e-05, atol: Values = 1e-08, equal_nan: bool = False
) -> bool:
    """Tell whether `isclose` holds everywhere. The answer is a Python bool, so this waits."""
    return bool(reductions.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: Values, a2: Values, equal_nan: bool = False) -> bool:
    """Tell whether two arrays have one shape and equal elements. This waits for the answer."""
    x, y = together(a1, a2)
    if x.shape != y.shape:
        return False
    return bool(reductions.all((x == y) | ((x != x) & (y != y)) if equal_nan else x == y))


def array_equiv(a1: Values, a2: Values) -> bool:
    """Tell whether two arrays broadcast together and are then equal. This waits for the answer."""
    x, y = together(a1, a2)
    try:
        broadcast_shapes((x.shape, y.shape))
    except ValueError:
        return False
    return bool(reductions.all(x == y))
