"""Medians and quantiles, read from a sorted copy of each slice."""

from __future__ import annotations

from math import nan, prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._conversion.operands import (
    Values,
    beside,
    cast,
    floating,
    on_host,
    require_ordered,
    widened,
)
from clxp._core.arguments import pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import constant, deliver
from clxp._dtypes import DType, float64, int64
from clxp._elementwise.floating import isfinite, isnan
from clxp._elementwise.selection import maximum, minimum, where
from clxp._indexing.gather_scatter import gather
from clxp._layout import (
    Axes,
    Layout,
    Shape,
    as_axes,
    broadcast,
    broadcast_shapes,
    dense,
    reduced_shape,
)
from clxp._manipulation.joining import stack
from clxp._manipulation.views import broadcast_to, permute_dims, reshape
from clxp._sorting.sorts import sort_last_axis
from clxp._statistics import reductions
from clxp._statistics.cumulative import cumulative_sum
from clxp._statistics.nan_reductions import nanmean
from clxp._statistics.quantile_methods import METHODS, locate

__all__ = ["median", "nanmedian", "nanquantile", "quantile"]


def _pick(rows: Array, index: Array) -> Array:
    """Return `rows[r, index[k, r]]` for all `k` and `r`. The index broadcasts along `r`."""
    (height, _), (down, across), offset = rows._layout
    starts = Layout((height,), (down,), offset)
    window = broadcast(starts, broadcast_shapes([(height,), index.shape]))
    return gather(view_of(rows, window), index if across == 1 else index * across)


class _Slices:
    """The slices of an array along some axes, as the rows of a matrix."""

    def __init__(self, function: str, a: Values, axis: Axes | None, skips_nan: bool) -> None:
        self.function = function
        self.x = x = require_ordered(function, asarray(a))
        self.axes = as_axes(axis, x.ndim)
        self._others = [axis for axis in range(x.ndim) if axis not in self.axes]
        self.height = prod([x.shape[axis] for axis in self._others])
        self.length = prod([x.shape[axis] for axis in self.axes])
        self.skips_nan = skips_nan and x.dtype.kind == "f"

    def rows(self, x: Array) -> Array:
        return reshape(permute_dims(x, (*self._others, *self.axes)), (self.height, self.length))

    def sorted(self) -> Array:
        """Return the sorted rows, in the dtype in which they are computed."""
        return sort_last_axis(widened(self.rows(self.x)), values=True, positions=False)[0]

    def count(self, ordered: Array) -> Array:
        """Return how many values of each row take part."""
        if self.skips_nan:
            return reductions.count_nonzero(~isnan(ordered), axis=1)
        return constant(self.length, int64, dense(()), pool_of(ordered))

    def spoiled(self, ordered: Array, result: Array) -> Array:
        """Return `result`, with NaN for the rows that hold one, unless those are skipped."""
        if self.skips_nan or ordered.dtype.kind != "f":
            return result
        return where(isnan(ordered[:, -1]), nan, result)

    def deliver(self, result: Array, leading: Shape, keepdims: bool, out: Array | None) -> Array:
        shape = reduced_shape(self.x.shape, self.axes, keepdims)
        return deliver(self.function, reshape(result, (*leading, *shape)), out, unsafe=True)


def _clipped(index: Array, count: Array) -> Array:
    return maximum(minimum(index, count - 1), 0)


def _median(slices: _Slices, keepdims: bool, out: Array | None) -> Array:
    x, dtype = slices.x, floating(slices.x.dtype)
    if not x.size:
        return slices.deliver(nanmean(x, slices.axes), (), keepdims, out)
    ordered = slices.sorted()
    if slices.skips_nan:
        count = slices.count(ordered)
        low, high = (_pick(ordered, maximum(n, 0) // 2) for n in (count - 1, count))
        middle = where(count % 2 == 1, low, (low + high) / 2)
    else:
        middle = cast(ordered[:, slices.length // 2], floating(ordered.dtype))
        if not slices.length % 2:
            middle = (cast(ordered[:, slices.length // 2 - 1], middle.dtype) + middle) / 2
    return slices.deliver(cast(slices.spoiled(ordered, middle), dtype), (), keepdims, out)


def median(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the middle value, or the mean of the middle two. A slice with NaN gives NaN.

    The input is never changed, whatever `overwrite_input` says.
    """
    return _median(_Slices("median", a, axis, skips_nan=False), keepdims, out)


def nanmedian(
    a: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """Return the `median` of the elements that are not NaN, or NaN if there are none."""
    return _median(_Slices("nanmedian", a, axis, skips_nan=True), keepdims, out)


def _column(x: Array, values: Array | NDArray[Any], dtype: DType) -> Array:
    """Return values that have a row for each quantile, in `dtype` and on the device of `x`."""
    if isinstance(values, np.ndarray) and values.size == 1:
        # As a constant it reaches kernels as an argument, and needs no transfer.
        dtype = _dtypes.narrow(dtype, pool_of(x).has_float64)
        return constant(values.item(), dtype, dense(values.shape), pool_of(x))
    return cast(beside(x, values if isinstance(values, Array) else values.astype(dtype)), dtype)


def _unweighted(slices: _Slices, q: NDArray[Any], method: str, weak: bool) -> Array:
    """Return the quantiles `q`, a column. A `weak` one is a Python number, and widens nothing."""
    x, ordered, precision = slices.x, slices.sorted(), _dtypes.computed_in(floating(q.dtype))
    count = slices.count(ordered)
    if slices.skips_nan:
        index, share = locate(method, cast(count, precision), _column(x, q, precision))
    else:
        index, share = locate(method, slices.length, q.astype(precision))
    index = _column(x, index, int64)
    low = _pick(ordered, _clipped(index, count))
    if share is None or (method == "linear" and q.dtype.kind != "f"):
        return cast(slices.spoiled(ordered, low), x.dtype)
    if x.dtype == _dtypes.bool_:
        raise TypeError(f"{slices.function} cannot interpolate between bools with {method!r}")
    wanted = floating(x.dtype) if weak else _dtypes.promote((x.dtype, floating(q.dtype)))
    dtype = _dtypes.computed_in(wanted)
    low, high = cast(low, dtype), cast(_pick(ordered, _clipped(index + 1, count)), dtype)
    share, gap = _column(x, share, dtype), high - low
    # Starting from the nearer end keeps the result monotonic in q, and exact at both ends.
    between = where(share < 0.5, low + gap * share, high - gap * (1 - share))
    return cast(slices.spoiled(ordered, between), wanted)


def _weight_rows(slices: _Slices, weights: Values, axis: Axes | None) -> Array:
    x, axes = slices.x, slices.axes
    given = require_ordered(slices.function, beside(x, weights))
    if given.shape == x.shape:
        return slices.rows(given)
    if axis is None:
        raise TypeError(f"{slices.function} needs an axis for weights of shape {given.shape}")
    if given.shape != tuple([x.shape[axis] for axis in axes]):
        raise ValueError(
            f"{slices.function}: weights of shape {given.shape} do not fit "
            f"axis {axis} of shape {x.shape}"
        )
    return broadcast_to(reshape(given, (1, slices.length)), (slices.height, slices.length))


def _weighted(slices: _Slices, q: NDArray[Any], weights: Array) -> Array:
    ordered, origins = sort_last_axis(slices.rows(slices.x), values=True, positions=True)
    count = slices.count(ordered)
    masses = cast(_pick(weights, cast(origins, int64).mT).mT, float64)
    if slices.skips_nan:
        masses = where(isnan(ordered), 0, masses)
    running = cumulative_sum(masses, axis=1)
    total = running[:, -1]
    usable = reductions.all((isfinite(total) & (total > 0)) | (count == 0))
    negative, valid = on_host(stack([reductions.any(weights < 0), usable]))
    if negative:
        raise ValueError(f"{slices.function}: weights must be non-negative")
    if not valid:
        raise ValueError(f"{slices.function}: weights included NaN, inf or were all zero")
    precision = floating(q.dtype)
    cdf = cast(running / total[:, None], precision)
    # Leading values without weight are passed even by q = 0.
    passed = (cdf < _column(ordered, q, precision)[:, :, None]) | (cdf == 0)
    index = _clipped(reductions.count_nonzero(passed, axis=2), count)
    return slices.spoiled(ordered, _pick(ordered, index))


def _quantile(
    slices: _Slices,
    q: Values,
    axis: Axes | None,
    out: Array | None,
    method: str,
    keepdims: bool,
    weights: Values | None,
) -> Array:
    function, levels = slices.function, on_host(q)
    if levels.dtype.kind not in _dtypes.REAL:
        raise TypeError(f"{function}: q must hold real numbers, got {levels.dtype}")
    if not ((levels >= 0) & (levels <= 1)).all():
        raise ValueError(f"{function}: Quantiles must be in the range [0, 1]")
    if levels.ndim > 2:
        raise ValueError(f"{function}: q has at most 2 dimensions, got shape {levels.shape}")
    if method not in METHODS:
        raise ValueError(f"{method!r} is not a valid method; use one of {', '.join(METHODS)}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"only the method 'inverted_cdf' supports weights, got {method!r}")
    rows = None if weights is None else _weight_rows(slices, weights, axis)
    if function == "nanquantile" and not slices.x.size:
        return slices.deliver(nanmean(slices.x, axis), (), keepdims, out)
    if not slices.length:
        raise IndexError(f"{function} of no elements has no value: got shape {slices.x.shape}")
    column = levels.reshape(-1, 1)
    if rows is None:
        result = _unweighted(slices, column, method, weak=type(q) in (int, float))
    else:
        result = _weighted(slices, column, rows)
    return slices.deliver(result, levels.shape, keepdims, out)


def quantile(
    a: Values,
    q: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Values | None = None,
) -> Array:
    """Return the quantiles `q`, from 0 to 1, whose axes come first. A slice with NaN gives NaN.

    `method` is any of NumPy's; only `"inverted_cdf"` takes `weights`. Checking weights, or a `q`
    that is a clxp array, waits for the device. The input is never changed.
    """
    slices = _Slices("quantile", a, axis, skips_nan=False)
    return _quantile(slices, q, axis, out, method, keepdims, weights)


def nanquantile(
    a: Values,
    q: Values,
    axis: Axes | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: Values | None = None,
) -> Array:
    """Return the `quantile` of the elements that are not NaN, or NaN if there are none."""
    slices = _Slices("nanquantile", a, axis, skips_nan=True)
    return _quantile(slices, q, axis, out, method, keepdims, weights)
