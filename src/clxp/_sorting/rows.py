"""Sorting real numbers along the last axis, on which all other sorts are built."""

from __future__ import annotations

from clxp import _dtypes
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.calls import launched
from clxp._core.results import copy_of, uninitialised
from clxp._layout import dense
from clxp._sorting.sort_kernels import plan_sort, position_dtype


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
