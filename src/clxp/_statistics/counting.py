"""Counts and sums by bin. The same input on the same device always gives the same bits."""

from __future__ import annotations

from typing import Any, SupportsIndex

from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.operands import Values, cast, cast_whole, on_host, require_numeric, together
from clxp._core.arguments import common_pool
from clxp._core.array import Array, view_of
from clxp._core.results import constant, counting, uninitialised
from clxp._core.storage import buffers_of
from clxp._dtypes import float64, int64, uint32
from clxp._elementwise.selection import where
from clxp._indexing.combining import as_places, sums_by_place
from clxp._layout import Layout, as_index, check_shape, dense
from clxp._manipulation.joining import concat
from clxp._runtime.backend import Pool
from clxp._statistics import bin_kernels as kernels, reductions

__all__ = ["bincount"]


def _counted(places: Array, lowest: int, bins: int, pool: Pool) -> Array:
    backend = pool.backend
    layout = dense((kernels.counter_tables(backend, places.size, bins), bins))
    if kernels.counts_locally(backend, bins):
        tables = uninitialised(uint32, layout, pool)
    else:
        tables = constant(0, uint32, layout, pool)
    with buffers_of(places._storage, tables._storage) as (source, counters):
        terms = kernels.Terms(source, places.dtype, places._layout.offset, places.size, lowest)
        kernels.count(backend, terms, bins, counters)
    return reductions.sum(tables, axis=0, dtype=int64)


def totals_by_bin(places: Array, weights: Array | None, bins: int, lowest: int = 0) -> Array:
    """Return the count, or the total weight, of the terms that `places` puts in each bin.

    Both are vectors, and `weights` is real floating or int64. Places outside the bins are dropped.
    Counts may start from a `lowest` place, if all places are within the bins.
    """
    pool = common_pool([places] if weights is None else [places, weights])
    layout = dense(check_shape((bins,)))
    if not places.size or not bins:
        return constant(0, int64 if weights is None else weights.dtype, layout, pool)
    # Kernels read places of at least four bytes, which may not fit where the values do.
    if places.size <= pool.backend.limits.buffer_bytes < places.size * max(places.itemsize, 4):
        halves = slice(places.size // 2), slice(places.size // 2, None)
        first, second = (
            totals_by_bin(places[own], None if weights is None else weights[own], bins, lowest)
            for own in halves
        )
        return first + second
    if weights is not None:
        return sums_by_place(places, weights, bins)
    if pool.backend.style == "gpu":
        return _counted(as_places(places, bins), lowest, bins, pool)
    ones = view_of(constant(1, int64, dense(()), pool), Layout(places.shape, (0,)))
    return sums_by_place(places, ones, bins, lowest)


def extremes(*arrays: Array) -> NDArray[Any]:
    """Return the least and the greatest element of each in turn, with one wait for the device."""
    # As operands of one operation, two reductions share a pass over their array.
    second = cast(counting(2, common_pool(arrays)), _dtypes.bool_)
    pairs = [where(second, reductions.max(x), reductions.min(x)) for x in arrays]
    return on_host(concat(pairs) if len(pairs) > 1 else pairs[0])


def bincount(x: Values, /, weights: Values | None = None, minlength: SupportsIndex = 0) -> Array:
    """Count how often each of 0, 1, 2 and so on occurs in a vector, or sum its `weights`.

    Weights are summed in the default floating dtype, in an order that is the same at every call.
    The length of the result depends on the greatest value, so this waits for the device, unless
    `minlength` covers all of an unsigned dtype.
    """
    arrays = together(x) if weights is None else together(x, weights)
    places, *given = (require_numeric("bincount", operand) for operand in arrays)
    if places.ndim != 1:
        raise ValueError(f"bincount needs a one-dimensional array, got shape {places.shape}")
    if places.dtype.kind in _dtypes.FLOATING and (places.size or hasattr(x, "dtype")):
        raise TypeError(f"bincount counts integers, got {places.dtype}")
    bins = as_index(minlength, "minlength")
    if bins < 0:
        raise ValueError(f"bincount: minlength must not be negative, got {bins}")
    if given and given[0].shape != places.shape:
        raise ValueError(f"bincount: weights have shape {given[0].shape}, and x {places.shape}")
    addends = cast_whole("bincount", given[0], float64) if given else None
    if not places.size:
        # NumPy gives integers here, even with weights.
        return totals_by_bin(places, None, bins)
    if places.dtype.kind == "u" and _dtypes.bounds(places.dtype)[1] < bins:
        return totals_by_bin(places, addends, bins)
    least, greatest = extremes(places).tolist()
    if least < 0:
        raise ValueError(f"bincount counts no negative values, got {least}")
    return totals_by_bin(places, addends, max(bins, greatest + 1))
