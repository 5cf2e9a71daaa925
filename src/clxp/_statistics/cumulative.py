"""Scans. Each is a node of the graph, so work before and after it joins its kernels."""

from __future__ import annotations

from typing import Final, SupportsIndex

from clxp import _dtypes
from clxp._codegen.operations import Fold, ReductionOp
from clxp._conversion.operands import Values, array_of, or_its_method, working_dtype
from clxp._core.arguments import chosen_dtype, pool_of, require_array
from clxp._core.array import Array, wrap
from clxp._core.graph import View
from clxp._core.replay import replayed
from clxp._core.results import assembled, cast, castable, deliver, temporary, uninitialised
from clxp._core.storage import defer
from clxp._dtypes import DType, DTypeLike
from clxp._layout import Layout, as_axis, check_shape, dense
from clxp._manipulation.views import moveaxis, reshape
from clxp._statistics.folds import MAX, MIN

__all__ = ["cumprod", "cumsum", "cumulative_prod", "cumulative_sum"]

_SUM: Final = ReductionOp("cumulative_sum", "_statistics/sum.cl", fields=2, defines=("RUNNING",))
_PROD: Final = ReductionOp("cumulative_prod", "_statistics/product.cl", fields=2)


def _along_last_axis(op: ReductionOp, x: Array, dtype: DType) -> Array:
    if dtype == _dtypes.float16:
        return cast(temporary(_along_last_axis(op, cast(x, dtype), _dtypes.float32)), dtype)
    layout, order = x._layout, x._layout.order()
    result = dense(x.shape, order)
    if not layout.size:
        return uninitialised(dtype, result, pool_of(x))
    moving = [axis for axis in order if layout.shape[axis] > 1]
    fold = Fold(op, dtype, 1, along_rows=not moving or moving[-1] == x.ndim - 1, running=True)
    return wrap(defer(fold, (View(x._storage.node, layout),), result, pool_of(x)), result)


def scan(
    op: ReductionOp,
    x: Array,
    axis: SupportsIndex | None,
    dtype: DTypeLike | None,
    initial: float | None,
) -> Array:
    """Return the result of `op` after each term along `axis`, after `initial` if that is given."""
    if type(x) is Array and (axis is None or type(axis) is int) and dtype is None:
        return replayed(_scan, (x,), op, axis, dtype, initial)
    return _scan(x, op, axis, dtype, initial)


def _scan(
    x: Array,
    op: ReductionOp,
    axis: SupportsIndex | None,
    dtype: DTypeLike | None,
    initial: float | None,
) -> Array:
    _dtypes.require_numbers(op.name, require_array(op.name, x).dtype)
    if not x.ndim:
        x = reshape(x, (1,))
    if axis is None and x.ndim > 1:
        raise ValueError(f"{op.name} needs an axis for an array of shape {x.shape}")
    axis = as_axis(0 if axis is None else axis, x.ndim)
    wanted = chosen_dtype(dtype, _dtypes.accumulator(x.dtype), pool_of(x))
    x = castable(x, wanted)
    if initial is None and axis == x.ndim - 1:
        return _along_last_axis(op, x, wanted)
    rows = moveaxis(x, axis, -1)
    if initial is None:
        return moveaxis(_along_last_axis(op, rows, wanted), -1, axis)
    layout = dense(check_shape((*rows.shape[:-1], rows.shape[-1] + 1)), rows._layout.order())
    parts: list[tuple[Layout, Array | float]] = [
        (Layout((*rows.shape[:-1], 1), layout.strides), initial),
        (
            Layout(rows.shape, layout.strides, layout.strides[-1]),
            _along_last_axis(op, rows, wanted),
        ),
    ]
    return moveaxis(assembled(wanted, layout, pool_of(x), parts), -1, axis)


def _running(
    op: ReductionOp,
    x: Array,
    axis: SupportsIndex | None,
    dtype: DTypeLike | None,
    out: Array | None,
    initial: float | None = None,
) -> Array:
    result = scan(op, x, axis, working_dtype(x, out) if dtype is None else dtype, initial)
    return result if out is None else deliver(op.name, result, out, unsafe=True)


def cumulative_sum(
    x: Values,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """Return the running sums. Integers are added in 64 bits unless `dtype` is given."""
    return _running(_SUM, array_of(x), axis, dtype, out, 0 if include_initial else None)


def cumulative_prod(
    x: Values,
    /,
    *,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """Return the running products. Integers are multiplied in 64 bits unless `dtype` is given."""
    return _running(_PROD, array_of(x), axis, dtype, out, 1 if include_initial else None)


def _flat_unless(axis: SupportsIndex | None, x: Array) -> Array:
    return reshape(x, (-1,)) if axis is None and x.ndim != 1 else x


@or_its_method
def cumsum(
    a: Values,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Return the running sums, of the flattened array if `axis` is None."""
    return _running(_SUM, _flat_unless(axis, array_of(a)), axis, dtype, out)


@or_its_method
def cumprod(
    a: Values,
    axis: SupportsIndex | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """Return the running products, of the flattened array if `axis` is None."""
    return _running(_PROD, _flat_unless(axis, array_of(a)), axis, dtype, out)


def extremes(x: Array, axis: int, greatest: bool) -> Array:
    """Return the greatest or least real number so far, or NaN once there has been one."""
    return scan(MAX if greatest else MIN, x, axis, x.dtype, None)
