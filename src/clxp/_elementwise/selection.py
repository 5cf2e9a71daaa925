"""Choosing between operands."""

from __future__ import annotations

from typing import Any, overload

from clxp import _dtypes
from clxp._codegen.operations import WHERE, ElementwiseOp
from clxp._conversion.operands import Values, array_of, on_scalars, together, with_scalars
from clxp._core.arguments import result_type_of
from clxp._core.array import NAMESPACE, Array, Operand, as_array
from clxp._core.results import cast, copy_of
from clxp._dtypes import INTEGRAL
from clxp._elementwise.dispatch import apply, binary
from clxp._elementwise.ufuncs import ufunc

__all__ = ["clip", "fmax", "fmin", "maximum", "minimum", "where"]


def complex_order(sign: str) -> str:
    """Return the C that compares the complex `a` and `b`. It is false if any part is NaN."""
    has_no_nan = "(a.y == a.y) & (b.y == b.y)"
    return f"((a.x {sign[0]} b.x) & {has_no_nan}) | ((a.x == b.x) & (a.y {sign} b.y))"


def _extreme(name: str, sign: str, nan: str) -> ElementwiseOp:
    """Declare the choice of `a` where `a sign b` holds, or where the operand `nan` is NaN."""
    wins = f"({complex_order(sign[0] + '=')}) | ({nan}.x != {nan}.x) | ({nan}.y != {nan}.y)"
    expressions = {
        _dtypes.REAL: f"(a {sign} b) | ({nan} != {nan}) ? a : b",
        _dtypes.COMPLEX: f"Z({wins} ? a.x : b.x, {wins} ? a.y : b.y)",
    }
    return ElementwiseOp(name, 2, expressions, family="" if nan == "a" else "extras")


_MAXIMUM = _extreme("maximum", ">", "a")


@ufunc
def maximum(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the greater operand, or NaN if either is NaN."""
    return binary(_MAXIMUM, x1, x2, out)


_MINIMUM = _extreme("minimum", "<", "a")


@ufunc
def minimum(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the lesser operand, or NaN if either is NaN."""
    return binary(_MINIMUM, x1, x2, out)


_FMAX = _extreme("fmax", ">=", "b")


@ufunc
def fmax(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the greater operand, or the other if one is NaN."""
    return binary(_FMAX, x1, x2, out)


_FMIN = _extreme("fmin", "<=", "b")


@ufunc
def fmin(x1: Operand, x2: Operand, /, *, out: Array | None = None) -> Array:
    """Return the lesser operand, or the other if one is NaN."""
    return binary(_FMIN, x1, x2, out)


def _bound(limit: Operand | None, x: Array, side: int) -> Operand | None:
    """Return a bound of `clip`, or None if it is a Python integer beyond all that `x` can hold."""
    if x.dtype.kind in INTEGRAL and type(limit) is int:
        end = _dtypes.bounds(x.dtype)[side]
        if limit >= end if side else limit <= end:
            return None
    return limit


@on_scalars
def clip(
    a: Values,
    min: Values | None = None,
    max: Values | None = None,
    out: Array | None = None,
    *,
    a_min: Values | None = None,
    a_max: Values | None = None,
    **options: Any,
) -> Array:
    """Limit `a` to a range. The bounds take part in promotion, and `options` are a ufunc's."""
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("clip got a bound twice: give a_min and a_max, or min and max")
    bounds = [min if a_min is None else a_min, max if a_max is None else a_max]
    first, *given = with_scalars(a, *[bound for bound in bounds if bound is not None])
    x = first if type(first) is Array else together(first, *given)[0]
    low = None if bounds[0] is None else _bound(given[0], x, 0)
    high = None if bounds[1] is None else _bound(given[-1], x, 1)
    if low is None or high is None:
        function, limit = (minimum, high) if low is None else (maximum, low)
        return function(x, x if limit is None else limit, out=out, **options)
    raised = binary(_MAXIMUM, cast(x, result_type_of("clip", (x, low, high))), low, None)
    if options:
        return minimum(raised, high, out=out, **options)
    return binary(_MINIMUM, raised, high, out)


@overload
def where(condition: Values, /) -> tuple[Array, ...]: ...
@overload
def where(condition: Values, x: Values, y: Values, /, *, out: Array | None = None) -> Array: ...
def where(
    condition: Values,
    x: Values | None = None,
    y: Values | None = None,
    /,
    *,
    out: Array | None = None,
) -> Array | tuple[Array, ...]:
    """Return `x` where `condition` is true and `y` elsewhere, or without them its `nonzero`."""
    if x is None or y is None:
        if x is not None or y is not None:
            raise ValueError("where needs both x and y, or neither")
        return NAMESPACE["nonzero"](condition)  # type: ignore[no-any-return]
    if type(condition) is not Array:
        condition = array_of(condition, beside=[z for z in (x, y, out) if type(z) is Array])
    if condition.dtype != _dtypes.bool_:
        condition = copy_of(condition, _dtypes.bool_)
    chosen = apply(WHERE, (condition, x, y), out)
    return as_array(chosen) if out is None else chosen
