"""Finding elements."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import Values, array_of, beside, together
from clxp._core.arguments import common_pool, pool_of
from clxp._core.array import Array, as_scalar
from clxp._core.results import cast, constant
from clxp._dtypes import DType
from clxp._indexing.bounds import note_within
from clxp._indexing.gather_scatter import search
from clxp._indexing.indices import unravelled
from clxp._indexing.masks import true_positions
from clxp._indexing.take import take
from clxp._layout import dense
from clxp._manipulation.joining import stack
from clxp._manipulation.views import reshape

__all__ = ["argwhere", "digitize", "flatnonzero", "nonzero", "searchsorted"]


def nonzero(a: Values) -> tuple[Array, ...]:
    """Return, for each axis, the indices of the elements that are not zero, in C order."""
    x = array_of(a)
    if not x.ndim:
        raise ValueError("nonzero needs at least one dimension, got a 0-d array")
    found = unravelled(true_positions(x), x.shape)
    for indices, length in zip(found, x.shape, strict=True):
        note_within(indices, length, distinct=x.ndim == 1)
    return tuple(found)


def flatnonzero(a: Values) -> Array:
    """Return the indices, in the flattened array, of the elements that are not zero."""
    return nonzero(reshape(array_of(a), (-1,)))[0]


def argwhere(a: Values) -> Array:
    """Return a matrix with a row of indices for each element that is not zero."""
    x = array_of(a)
    return stack(nonzero(x), axis=1) if x.ndim else flatnonzero(x)[:, None][:, :0]


def _search_scalar(ordered: Array, value: _dtypes.Scalar, dtype: DType, right: bool) -> Array:
    pool = pool_of(ordered)
    # Integers are compared exactly, even those that have no dtype in common.
    if ordered.dtype.kind in _dtypes.INTEGRAL and isinstance(value, int):
        dtype = ordered.dtype
        low, high = _dtypes.bounds(dtype)
        if not low <= value <= high:
            return constant(ordered.size * (value > high), _dtypes.int64, dense(()), pool)
    elif isinstance(value, int):
        dtype = _dtypes.promote((ordered.dtype, dtype))
    needle = constant(value, _dtypes.narrow(dtype, pool.has_float64), dense(()), pool)
    return _search_array(ordered, needle, right)


def _search_array(ordered: Array, values: Array, right: bool) -> Array:
    pool = common_pool([ordered, values])
    dtype = _dtypes.common((ordered.dtype, values.dtype), pool.has_float64)
    ordered, values = cast(ordered, dtype), cast(values, dtype)
    places = search(ordered, values, right=right)
    note_within(places, ordered.size + 1, distinct=False)
    return places


def searchsorted(
    a: Values, v: Values, side: Literal["left", "right"] = "left", sorter: Values | None = None
) -> Array:
    """Return where each of `v` would go in the sorted vector `a`, or in `a[sorter]`."""
    scalar = _dtypes.python_scalar(v)
    x, *values = together(a, v) if scalar is None else together(a)
    if x.ndim != 1:
        raise ValueError(f"searchsorted searches a one-dimensional array, got shape {x.shape}")
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', got {side!r}")
    if sorter is not None:
        order = beside(x, sorter)
        if order.dtype.kind not in _dtypes.INTEGRAL:
            raise TypeError(f"sorter must hold integers, got {order.dtype}")
        if order.shape != x.shape:
            raise ValueError(f"sorter must have shape {x.shape}, got {order.shape}")
        x = take(x, order)
    if scalar is not None:
        dtype = _dtypes.default_for(_dtypes.scalar_type(v))
        return as_scalar(_search_scalar(x, scalar, dtype, side == "right"))
    return as_scalar(_search_array(x, values[0], side == "right"))


def ascends(edges: Array, given: Any, step: int = 1) -> bool:
    """Tell whether a vector never falls, read forwards or, with a `step` of -1, backwards.

    If it was `given` as data on the host, that is read, which spares a wait for the device.
    """
    is_listed = isinstance(given, list | tuple | range) and Array not in map(type, given)
    known: Any = np.asarray(given) if is_listed or isinstance(given, np.ndarray) else edges
    known = known[::step]
    return not (known[:-1] > known[1:]).any()


def digitize(x: Values, bins: Values, right: bool = False) -> Array:
    """Return the number of each value's bin. With `right`, a bin includes its greater edge.

    The edges `bins` rise or fall. If they are a clxp array, finding out which waits for the device.
    """
    values, edges = together(x, bins)
    if "c" in (values.dtype.kind, edges.dtype.kind):
        raise TypeError(f"digitize needs real numbers, got {values.dtype} and {edges.dtype}")
    if edges.ndim != 1:
        raise ValueError(f"digitize: bins must be one-dimensional, got shape {edges.shape}")
    if ascends(edges, bins):
        return as_scalar(_search_array(edges, values, not right))
    if not ascends(edges, bins, -1):
        raise ValueError("digitize: bins must be monotonically increasing or decreasing")
    return as_scalar(edges.size - _search_array(edges[::-1], values, not right))
