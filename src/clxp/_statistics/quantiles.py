"""Quantiles, read from a sorted copy of each slice."""

from __future__ import annotations

from typing import Any, TypeAlias, TypeVar

from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray_in
from clxp._conversion.operands import (
    Values,
    beside,
    cast,
    floating,
    on_host,
)
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import constant
from clxp._dtypes import DType, float64, int64
from clxp._elementwise.floating import isfinite, isnan
from clxp._elementwise.selection import maximum, minimum, where
from clxp._layout import (
    Axes,
    dense,
)
from clxp._manipulation.joining import stack
from clxp._manipulation.views import broadcast_to
from clxp._sorting.lexical import in_order
from clxp._statistics import reductions
from clxp._statistics.averages import aligned_weights
from clxp._statistics.cumulative import cumulative_sum
from clxp._statistics.nan_reductions import nanmean
from clxp._statistics.quantile_methods import METHODS, locate
from clxp._statistics.slices import Slices, pick

__all__ = ["nanpercentile", "nanquantile", "percentile", "quantile"]

#: Values of `q`, which stay where the caller has them.
_Levels: TypeAlias = "Array | NDArray[Any]"
_T = TypeVar("_T", Array, NDArray[Any])


def _clipped(index: Array, count: Array) -> Array:
    return maximum(minimum(index, count - 1), 0)


def _real(function: str, name: str, values: _T) -> _T:
    if values.dtype.kind not in _dtypes.REAL:
        raise TypeError(f"{function}: {name} must hold real numbers, got {values.dtype}")
    return values


def _levels(slices: Slices, q: Values) -> _Levels:
    """Return `q` as shares of one."""
    function, x = slices.function, slices.x
    is_on_device = type(q) is Array or (isinstance(q, list | tuple) and Array in map(type, q))
    levels: Any = (
        _real(function, "q", beside(x, q)) if is_on_device else _real(function, "q", on_host(q))
    )
    whole, name = (100, "Percentiles") if "percentile" in function else (1, "Quantiles")
    if levels.ndim > 2:
        raise ValueError(f"{function}: q has at most 2 dimensions, got shape {levels.shape}")
    if not ((levels >= 0) & (levels <= whole)).all():
        raise ValueError(f"{function}: {name} must be in the range [0, {whole}]")
    return levels if whole == 1 else levels / whole  # type: ignore[no-any-return]


def _column(x: Array, values: _Levels, dtype: DType) -> Array:
    """Return values that have a row for each quantile, in `dtype` and on the device of `x`."""
    if isinstance(values, Array):
        return cast(values, dtype)
    dtype = _dtypes.narrow(dtype, pool_of(x).has_float64)
    if values.size == 1:
        # As a constant it reaches kernels as an argument, and needs no transfer.
        return constant(values.item(), dtype, dense(values.shape), pool_of(x))
    return asarray_in(pool_of(x), values, dtype)


def _unweighted(slices: Slices, q: _Levels, method: str, weak: bool) -> Array:
    """Return the quantiles `q`, a column. A `weak` one is a Python number, and widens nothing."""
    x, ordered, precision = slices.x, slices.sorted(), _dtypes.computed_in(floating(q.dtype))
    count = slices.count(ordered)
    if slices.skips_nan or isinstance(q, Array):
        index, share = locate(method, cast(count, precision), _column(x, q, precision))
    else:
        index, share = locate(method, slices.length, q.astype(precision))
    index = _column(x, index, int64)
    low = pick(ordered, _clipped(index, count))
    if share is None or (method == "linear" and q.dtype.kind != "f"):
        return cast(slices.spoiled(ordered, low), x.dtype)
    if x.dtype == _dtypes.bool_:
        raise TypeError(f"{slices.function} cannot interpolate between bools with {method!r}")
    wanted = floating(x.dtype) if weak else _dtypes.promote((x.dtype, floating(q.dtype)))
    dtype = _dtypes.computed_in(wanted)
    low, high = cast(low, dtype), cast(pick(ordered, _clipped(index + 1, count)), dtype)
    share, gap = _column(x, share, dtype), high - low
    # Starting from the nearer end keeps the result monotonic in q, and exact at both ends.
    between = where(share < 0.5, low + gap * share, high - gap * (1 - share))
    return cast(slices.spoiled(ordered, between), wanted)


def _weight_rows(slices: Slices, weights: Values, axis: Axes | None) -> Array:
    given = _real(slices.function, "weights", beside(slices.x, weights))
    aligned = aligned_weights(slices.function, slices.x, given, axis)
    return slices.rows(broadcast_to(aligned, slices.x.shape))


def _weighted(slices: Slices, q: _Levels, weights: Array) -> Array:
    ordered, origins = in_order(slices.rows(slices.x), values=True, positions=True)
    count = slices.count(ordered)
    masses = cast(pick(weights, cast(origins, int64).mT).mT, float64)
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
    return slices.spoiled(ordered, pick(ordered, index))


def _quantile(
    slices: Slices,
    q: Values,
    axis: Axes | None,
    out: Array | None,
    method: str,
    keepdims: bool,
    weights: Values | None,
) -> Array:
    function, levels = slices.function, _levels(slices, q)
    _real(function, "a", slices.x)
    if method not in METHODS:
        raise ValueError(f"{method!r} is not a valid method; use one of {', '.join(METHODS)}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"only the method 'inverted_cdf' supports weights, got {method!r}")
    rows = None if weights is None else _weight_rows(slices, weights, axis)
    if function.startswith("nan") and not slices.x.size:
        return slices.deliver(nanmean(slices.x, axis), (), keepdims, out)
    if not slices.length:
        raise IndexError(f"{function} of no elements has no value: got shape {slices.x.shape}")
    column = levels.reshape((-1, 1))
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
    slices = Slices("quantile", a, axis, skips_nan=False)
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
    slices = Slices("nanquantile", a, axis, skips_nan=True)
    return _quantile(slices, q, axis, out, method, keepdims, weights)


def percentile(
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
    """Return the `quantile` for `q` from 0 to 100."""
    slices = Slices("percentile", a, axis, skips_nan=False)
    return _quantile(slices, q, axis, out, method, keepdims, weights)


def nanpercentile(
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
    """Return the `percentile` of the elements that are not NaN, or NaN if there are none."""
    slices = Slices("nanpercentile", a, axis, skips_nan=True)
    return _quantile(slices, q, axis, out, method, keepdims, weights)
