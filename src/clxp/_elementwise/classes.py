"""Which numbers are real, complex or infinite, and replacing those that are not finite."""

from __future__ import annotations

import math

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import (
    Values,
    array_of,
    beside,
    cast_whole,
    on_scalars,
    require_numeric,
)
from clxp._core.array import Array, as_scalar
from clxp._core.results import copy_of, deliver
from clxp._elementwise.comparison import equal
from clxp._elementwise.complex_parts import from_parts, imag_values, real, real_values
from clxp._elementwise.selection import where
from clxp._statistics import reductions

__all__ = ["iscomplex", "isneginf", "isposinf", "isreal", "nan_to_num", "real_if_close"]


@on_scalars
def isreal(x: Values) -> Array:
    """Tell where the imaginary part is zero."""
    return imag_values(array_of(x)) == 0


@on_scalars
def iscomplex(x: Values) -> Array:
    """Tell where the imaginary part is not zero."""
    return imag_values(array_of(x)) != 0


def _is_infinity(function: str, x: Array, infinity: float, out: Array | None) -> Array:
    if x.dtype.kind == _dtypes.COMPLEX:
        raise TypeError(f"{function} is not defined for {x.dtype}, whose infinities have no sign")
    return equal(x, infinity, out=out)


@on_scalars
def isposinf(x: Values, out: Array | None = None) -> Array:
    """Tell where `x` is positive infinity."""
    return _is_infinity("isposinf", array_of(x), math.inf, out)


@on_scalars
def isneginf(x: Values, out: Array | None = None) -> Array:
    """Tell where `x` is negative infinity."""
    return _is_infinity("isneginf", array_of(x), -math.inf, out)


def real_if_close(a: Values, tol: float = 100) -> Array:
    """Return the real part if every imaginary part is below `tol`. This waits for the answer.

    A `tol` above 1 counts in machine epsilons.
    """
    x = array_of(a)
    if x.dtype.kind != _dtypes.COMPLEX:
        return x
    limit = tol * float(np.finfo(x.dtype).eps) if tol > 1 else tol
    return real(x) if reductions.all(abs(imag_values(x)) < limit) else x


@on_scalars
def nan_to_num(
    x: Values,
    copy: bool = True,
    nan: Values = 0.0,
    posinf: Values | None = None,
    neginf: Values | None = None,
) -> Array:
    """Replace NaN by `nan`, and infinities by the given or the greatest finite numbers."""
    a = require_numeric("nan_to_num", array_of(x))
    in_place = not copy and not a._is_scalar
    if a.dtype.kind not in _dtypes.FLOATING:
        return a if in_place else as_scalar(copy_of(a))
    largest = float(np.finfo(a.dtype).max)
    dtype = _dtypes.real_of(a.dtype)
    given = nan, largest if posinf is None else posinf, -largest if neginf is None else neginf
    for_nan, high, low = [cast_whole("nan_to_num", beside(a, value), dtype) for value in given]

    def finite(part: Array) -> Array:
        bounded = where(part == math.inf, high, where(part == -math.inf, low, part))
        return where(part != part, for_nan, bounded)

    if a.dtype == dtype:
        result = finite(a)
    else:
        result = from_parts(finite(real_values(a)), finite(imag_values(a)), a.dtype)
    return deliver("nan_to_num", result, a if in_place else None)
