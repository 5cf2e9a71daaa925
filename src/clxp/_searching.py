"""Finding elements."""

from __future__ import annotations

from typing import Literal

from clxp import _dtypes
from clxp._core.arguments import common_pool, pool_of, require_array
from clxp._core.array import Array, as_scalar
from clxp._core.results import cast, constant
from clxp._dtypes import DType
from clxp._indexing.bounds import note_within
from clxp._indexing.gather_scatter import search
from clxp._indexing.indices import unravelled
from clxp._indexing.masks import true_positions
from clxp._indexing.take import take
from clxp._layout import dense

__all__ = ["nonzero", "searchsorted"]


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """Return, for each axis, the indices of the elements that are not zero, in C order."""
    if not require_array("nonzero", x).ndim:
        raise ValueError("nonzero needs at least one dimension, got a 0-d array")
    found = unravelled(true_positions(x), x.shape)
    for indices, length in zip(found, x.shape, strict=True):
        note_within(indices, length, distinct=x.ndim == 1)
    return tuple(found)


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
    _dtypes.require_order("searchsorted", dtype)
    ordered, values = cast(ordered, dtype), cast(values, dtype)
    return search(ordered, values, right=right)


def searchsorted(
    x1: Array,
    x2: Array | float,
    /,
    *,
    side: Literal["left", "right"] = "left",
    sorter: Array | None = None,
) -> Array:
    """Return where each of `x2` would go in the sorted vector `x1`, or in `x1[sorter]`."""
    if require_array("searchsorted", x1).ndim != 1:
        raise ValueError(f"searchsorted searches a one-dimensional array, got shape {x1.shape}")
    if side not in ("left", "right"):
        raise ValueError(f"side must be 'left' or 'right', got {side!r}")
    if sorter is not None:
        ordered = take(x1, sorter)
        if ordered.shape != x1.shape:
            raise ValueError(f"sorter must have shape {x1.shape}, got {ordered.shape}")
        x1 = ordered
    if (scalar := _dtypes.python_scalar(x2)) is not None:
        dtype = _dtypes.default_for(_dtypes.scalar_type(x2))
        return as_scalar(_search_scalar(x1, scalar, dtype, side == "right"))
    return as_scalar(_search_array(x1, require_array("searchsorted", x2), side == "right"))
