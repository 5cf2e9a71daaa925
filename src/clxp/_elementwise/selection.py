"""Choosing between operands."""

from __future__ import annotations

from clxp import _dtypes
from clxp._codegen.operations import WHERE, ElementwiseOp
from clxp._core.arguments import require_array, result_type_of
from clxp._core.array import Array, Operand, as_array
from clxp._core.results import cast, copy_of
from clxp._dtypes import INTEGRAL
from clxp._elementwise.dispatch import apply, binary

__all__ = ["clip", "maximum", "minimum", "where"]

_MAXIMUM = ElementwiseOp("maximum", 2, {_dtypes.REAL: "(a > b) | (a != a) ? a : b"})


def maximum(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the greater operand, or NaN if either is NaN."""
    return binary(_MAXIMUM, x1, x2, out)


_MINIMUM = ElementwiseOp("minimum", 2, {_dtypes.REAL: "(a < b) | (a != a) ? a : b"})


def minimum(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the lesser operand, or NaN if either is NaN."""
    return binary(_MINIMUM, x1, x2, out)


def _bound(limit: Operand | None, x: Array, side: int) -> Operand | None:
    """Return a bound of `clip`, or None if it is a Python integer beyond all that `x` can hold."""
    if x.dtype.kind in INTEGRAL and type(limit) is int:
        end = _dtypes.bounds(x.dtype)[side]
        if limit >= end if side else limit <= end:
            return None
    return limit


def clip(
    x: Array, /, min: Operand | None = None, max: Operand | None = None, *, out: Array | None = None
) -> Array:
    """Limit `x` to the range from `min` to `max`. The bounds take part in promotion."""
    require_array("clip", x)
    low, high = _bound(min, x, 0), _bound(max, x, 1)
    if low is None or high is None:
        op, limit = (_MINIMUM, high) if low is None else (_MAXIMUM, low)
        return binary(op, x, x if limit is None else limit, out)
    dtype = result_type_of("clip", (x, low, high))
    return binary(_MINIMUM, binary(_MAXIMUM, cast(x, dtype), low, None), high, out)


def where(condition: Array, x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return `x1` where `condition` is true, and `x2` elsewhere."""
    if require_array("where", condition).dtype != _dtypes.bool_:
        condition = copy_of(condition, _dtypes.bool_)
    chosen = apply(WHERE, (condition, x1, x2), out)
    return as_array(chosen) if out is None else chosen
