"""Sorting. It is always stable, the two zeros tie, and NaN comes last in either direction."""

from __future__ import annotations

from typing import SupportsIndex

from clxp import _dtypes
from clxp._core.arguments import pool_of, require_array
from clxp._core.array import Array, view_of
from clxp._core.calls import launched
from clxp._core.replay import replayed
from clxp._core.results import copy_of, uninitialised
from clxp._layout import as_axis, as_index, dense
from clxp._manipulation.views import moveaxis
from clxp._sorting.sort_kernels import plan_sort, position_dtype

__all__ = ["argsort", "sort"]


def sort_last_axis(
    x: Array, descending: bool = False, *, values: bool, positions: bool
) -> list[Array]:
    """Return the sorted values, their former positions as unsigned integers, or both."""
    if _dtypes.require_numbers("sorting", x.dtype) == _dtypes.float16:
        wide = copy_of(x, _dtypes.float32, dense(x.shape))
        found = sort_last_axis(wide, descending, values=values, positions=positions)
        return [copy_of(found[0], x.dtype), *found[1:]] if values else found
    dtypes = [x.dtype] * values + [position_dtype(x.shape[-1])] * positions
    layout = dense(x.shape)
    if not x.size:
        return [uninitialised(dtype, layout, pool_of(x)) for dtype in dtypes]
    # A copy spells True in one way only, which memory from elsewhere may not.
    if x.dtype == _dtypes.bool_ or not x._layout.is_contiguous(range(x.ndim)):
        x = copy_of(x, layout=layout)
    results = [(dtype, layout) for dtype in dtypes]
    return launched("sort", plan_sort, [x], results, x.dtype, bool(descending), values, positions)


def _along(x: Array, function: str, axis: int, descending: bool, values: bool) -> Array:
    _dtypes.require_order(function, x.dtype)
    axis = as_axis(axis, x.ndim)
    # The other axes go in memory order, so a row that is contiguous needs no copy.
    order = [*[other for other in x._layout.order() if other != axis], axis]
    rows = view_of(x, x._layout.permuted(order))
    (found,) = sort_last_axis(rows, descending, values=values, positions=not values)
    found = moveaxis(found, tuple(range(x.ndim)), tuple(order))
    if values and found._layout.is_contiguous(x._layout.order()):
        return found
    return copy_of(found, x.dtype if values else _dtypes.int64, dense(x.shape, x._layout.order()))


def sort(
    x: Array, /, *, axis: SupportsIndex = -1, descending: bool = False, stable: bool = True
) -> Array:
    """Return a sorted copy. Ties keep their order, and NaN comes last in either direction."""
    x = require_array("sort", x)
    return replayed(_along, (x,), "sort", as_index(axis, "axis"), bool(descending), True)


def argsort(
    x: Array, /, *, axis: SupportsIndex = -1, descending: bool = False, stable: bool = True
) -> Array:
    """Return the indices that would sort `x`, in the order that `sort` gives."""
    x = require_array("argsort", x)
    return replayed(_along, (x,), "argsort", as_index(axis, "axis"), bool(descending), False)
