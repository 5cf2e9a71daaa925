"""Rounding to whole numbers. Integers come back unchanged."""

from __future__ import annotations

from clxp._codegen.operations import ElementwiseOp
from clxp._core.arguments import require_array
from clxp._core.array import Array
from clxp._core.results import cast
from clxp._dtypes import BOOLEAN, COMPLEX, INTEGRAL, REAL_FLOATING, float16
from clxp._elementwise.dispatch import unary

__all__ = ["ceil", "floor", "round", "trunc"]

_CEIL = ElementwiseOp("ceil", 1, {BOOLEAN + INTEGRAL: "a", REAL_FLOATING: "ceil(a)"})


def ceil(x: Array, /, *, out: Array | None = None) -> Array:
    """Round up."""
    return unary(_CEIL, x, out)


_FLOOR = ElementwiseOp("floor", 1, {BOOLEAN + INTEGRAL: "a", REAL_FLOATING: "floor(a)"})


def floor(x: Array, /, *, out: Array | None = None) -> Array:
    """Round down."""
    return unary(_FLOOR, x, out)


_TRUNC = ElementwiseOp("trunc", 1, {BOOLEAN + INTEGRAL: "a", REAL_FLOATING: "trunc(a)"})


def trunc(x: Array, /, *, out: Array | None = None) -> Array:
    """Round toward zero."""
    return unary(_TRUNC, x, out)


_ROUND = ElementwiseOp(
    "round",
    1,
    {INTEGRAL: "a", REAL_FLOATING: "rint(a)", COMPLEX: "Z(rint(a.x), rint(a.y))"},
)


def round(x: Array, /, *, out: Array | None = None) -> Array:
    """Round to the nearest whole number, and halves to the even one. Bools give float16."""
    if require_array("round", x).dtype.kind == BOOLEAN:
        x = cast(x, float16)
    return unary(_ROUND, x, out)
