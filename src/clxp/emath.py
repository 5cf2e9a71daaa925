"""Functions that turn to complex numbers if any element is outside their real domain.

Each waits for that answer, since it decides the dtype.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of, cast, floating, together
from clxp._core.array import Array
from clxp._elementwise import arithmetic, powers, transcendental

__all__ = ["arccos", "arcsin", "arctanh", "log", "log2", "log10", "logn", "power", "sqrt"]


def _widened(x: Array, is_outside: Callable[[Array], Array]) -> Array:
    if x.dtype.kind == _dtypes.COMPLEX or not is_outside(x).any():
        return x
    held = _dtypes.float64 if x.dtype == _dtypes.float16 else x.dtype
    return cast(x, np.result_type(held, _dtypes.complex64))


def _unless_negative(x: Values) -> Array:
    return _widened(array_of(x), lambda x: x < 0)


def _unless_beyond_one(x: Values) -> Array:
    return _widened(array_of(x), lambda x: (x > 1) | (x < -1))


def sqrt(x: Values) -> Array:
    """Return the square root, which is imaginary below zero."""
    return arithmetic.sqrt(_unless_negative(x))


def log(x: Values) -> Array:
    """Return the natural logarithm, which is complex below zero."""
    return transcendental.log(_unless_negative(x))


def log2(x: Values) -> Array:
    """Like `log`, to base 2."""
    return transcendental.log2(_unless_negative(x))


def log10(x: Values) -> Array:
    """Like `log`, to base 10."""
    return transcendental.log10(_unless_negative(x))


def logn(n: Values, x: Values) -> Array:
    """Like `log`, to base `n`."""
    base, values = together(n, x)
    return log(values) / log(base)


def power(x: Values, p: Values) -> Array:
    """Return `x ** p`, which is complex if a base is negative, and floating if an exponent is."""
    base, exponent = together(x, p)
    if (exponent < 0).any():
        exponent = cast(exponent, floating(exponent.dtype))
    return powers.pow(_unless_negative(base), exponent)


def arccos(x: Values) -> Array:
    """Return the inverse cosine, which is complex beyond -1 and 1."""
    return transcendental.acos(_unless_beyond_one(x))


def arcsin(x: Values) -> Array:
    """Return the inverse sine, which is complex beyond -1 and 1."""
    return transcendental.asin(_unless_beyond_one(x))


def arctanh(x: Values) -> Array:
    """Return the inverse hyperbolic tangent, which is complex beyond -1 and 1."""
    return transcendental.atanh(_unless_beyond_one(x))
