"""Rounding."""

from __future__ import annotations

import math
from typing import Final, SupportsIndex

from clxp._codegen.operations import COPY, ElementwiseOp
from clxp._conversion.operands import (
    Values,
    array_of,
    on_scalars,
    or_its_method,
    require_numeric,
    working_dtype,
)
from clxp._core.array import Array
from clxp._core.results import cast, deliver
from clxp._dtypes import BOOLEAN, COMPLEX, INTEGRAL, REAL_FLOATING, float16
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._elementwise.dispatch import unary
from clxp._elementwise.ufuncs import ufunc
from clxp._layout import as_index

__all__ = ["around", "ceil", "fix", "floor", "rint", "round", "trunc"]

_PAST_EVERY_FLOAT: Final = 309  # as a power of ten

_CEIL = ElementwiseOp("ceil", 1, {BOOLEAN + INTEGRAL: "a", REAL_FLOATING: "ceil(a)"})


@ufunc
def ceil(x: Array, /, *, out: Array | None = None) -> Array:
    """Round up."""
    return unary(_CEIL, x, out)


_FLOOR = ElementwiseOp("floor", 1, {BOOLEAN + INTEGRAL: "a", REAL_FLOATING: "floor(a)"})


@ufunc
def floor(x: Array, /, *, out: Array | None = None) -> Array:
    """Round down."""
    return unary(_FLOOR, x, out)


_TRUNC = ElementwiseOp("trunc", 1, {BOOLEAN + INTEGRAL: "a", REAL_FLOATING: "trunc(a)"})


@ufunc
def trunc(x: Array, /, *, out: Array | None = None) -> Array:
    """Round toward zero."""
    return unary(_TRUNC, x, out)


def fix(x: Values, out: Array | None = None) -> Array:
    """Round toward zero, as `trunc` does."""
    return trunc(x, out=out)


_RINT = ElementwiseOp("rint", 1, {REAL_FLOATING: "rint(a)", COMPLEX: "Z(rint(a.x), rint(a.y))"})


@ufunc
def rint(x: Array, /, *, out: Array | None = None) -> Array:
    """Round to the nearest whole number, as a float, and halves to the even one."""
    return unary(_RINT, x, out)


@on_scalars
@or_its_method
def round(a: Values, decimals: SupportsIndex = 0, out: Array | None = None) -> Array:
    """Round to `decimals` places, and halves to the even digit. Bools give float16."""
    x, places = require_numeric("round", array_of(a)), as_index(decimals, "decimals")
    kind = x.dtype.kind
    if places >= 0 and kind in INTEGRAL:
        return unary(COPY, x, out)
    if not places:
        return unary(_RINT, cast(x, float16) if kind == BOOLEAN else x, out)
    if kind == BOOLEAN:
        raise TypeError(f"round cannot round bools to {places} places")
    if kind == COMPLEX:
        reals, imaginaries = (round(part(x), places) for part in (real_values, imag_values))
        return deliver("round", from_parts(reals, imaginaries, x.dtype), out)
    # NumPy's power of ten is a running product, which rounds from 10**23 on.
    scale = math.prod([10.0] * min(abs(places), _PAST_EVERY_FLOAT))
    rounded = rint(x * scale) / scale if places > 0 else rint(x / scale) * scale
    return deliver("round", cast(rounded, working_dtype(x, out) or x.dtype), out)


around = round
