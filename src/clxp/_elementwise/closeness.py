"""Comparison within a tolerance."""

from __future__ import annotations

import cmath
from typing import Any

from clxp import _dtypes
from clxp._conversion.operands import Values, cast, floating, require_numeric, together
from clxp._core.array import Array
from clxp._elementwise.floating import isfinite
from clxp._statistics import reductions

__all__ = ["allclose", "isclose"]


def isclose(
    a: Values, b: Values, rtol: Values = 1e-05, atol: Values = 1e-08, equal_nan: bool = False
) -> Array:
    """Tell where `abs(a - b) <= atol + rtol * abs(b)`. An infinity is close only to itself."""
    # Scalars stay scalars, so that they do not widen float32.
    given: list[Any] = [a, b, rtol, atol]
    scalars = [_dtypes.python_scalar(value) for value in given]
    if scalars[0] is not None and scalars[1] is not None:
        scalars[0] = None
    others = together(*[v for v, s in zip(given, scalars, strict=True) if s is None])
    arrays = iter([require_numeric("isclose", x) for x in others])
    operands = [next(arrays) if s is None else v for v, s in zip(given, scalars, strict=True)]
    x, y, relative, absolute = operands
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
