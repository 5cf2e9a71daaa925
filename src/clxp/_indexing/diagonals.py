"""Reading, writing and indexing diagonals."""

from __future__ import annotations

from typing import SupportsIndex

from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import check_fits, pool_of, require_array, require_writable
from clxp._core.array import Array, view_of, wrap
from clxp._core.results import constant, counting
from clxp._indexing.iterators import flatiter
from clxp._layout import Layout, Shape, as_axes, as_index, check_shape, dense
from clxp._manipulation.shapes import pool_for, shape
from clxp._manipulation.views import reshape

__all__ = ["diag", "diag_indices", "diag_indices_from", "diagflat", "diagonal", "fill_diagonal"]


def _diagonal(layout: Layout, k: int, down: int, across: int) -> Layout:
    """Return diagonal `k` of two axes, after the other axes."""
    lengths, strides, start = layout
    others = layout.permuted([axis for axis in range(len(lengths)) if axis not in (down, across)])
    top, left = max(-k, 0), max(k, 0)
    length = max(min(lengths[down] - top, lengths[across] - left), 0)
    start += (top * strides[down] + left * strides[across]) * bool(length)
    return Layout(
        (*others.shape, length), (*others.strides, strides[down] + strides[across]), start
    )


def diagonal(
    a: Values, offset: SupportsIndex = 0, axis1: SupportsIndex = 0, axis2: SupportsIndex = 1
) -> Array:
    """Return a read-only view of a diagonal of two axes, along a new last axis."""
    if (x := array_of(a)).ndim < 2:
        raise ValueError(f"diagonal needs at least 2 dimensions, got shape {x.shape}")
    layout = _diagonal(x._layout, as_index(offset, "offset"), *as_axes((axis1, axis2), x.ndim))
    return wrap(x._storage, layout, writable=False)


def diag(v: Values, k: SupportsIndex = 0) -> Array:
    """Return diagonal `k` of a matrix as a read-only view, or a matrix that has a vector there."""
    x, number = array_of(v), as_index(k, "k")
    if x.ndim == 2:
        return diagonal(x, number)
    if x.ndim != 1:
        raise ValueError(f"diag needs 1 or 2 dimensions, got shape {x.shape}")
    layout = dense(check_shape((x.size + abs(number),) * 2))
    check_fits(layout, x.dtype, pool_of(x))
    matrix = constant(0, x.dtype, layout, pool_of(x))
    view_of(matrix, _diagonal(layout, number, 0, 1))[...] = x
    return matrix


def diagflat(v: Values, k: SupportsIndex = 0) -> Array:
    """Return a matrix that has the flattened array on diagonal `k`."""
    return diag(reshape(v, (-1,)), k)


def _require_cube(function: str, lengths: Shape) -> None:
    if len(lengths) < 2 or len(set(lengths)) > 1:
        raise ValueError(f"{function} needs 2 or more axes of one length, got shape {lengths}")


def fill_diagonal(a: Array, val: Values, wrap: bool = False) -> None:
    """Write `val`, repeated as needed, to the elements whose indices are all equal.

    With `wrap`, the diagonal of a tall matrix starts again, one row after it has ended.
    """
    require_writable(require_array("fill_diagonal", a))
    lengths, strides, offset = a._layout
    if a.ndim != 2:
        _require_cube("fill_diagonal", lengths)
    if wrap and lengths[0] > lengths[1]:
        flatiter(a)[:: lengths[1] + 1] = val
    else:
        flatiter(view_of(a, Layout((min(lengths),), (sum(strides),), offset)))[...] = val


def diag_indices(n: SupportsIndex, ndim: SupportsIndex = 2) -> tuple[Array, ...]:
    """Return the indices of the main diagonal of an array with `ndim` axes of length `n`."""
    return (counting(max(as_index(n, "n"), 0), pool_for()),) * as_index(ndim, "ndim")


def diag_indices_from(arr: Values) -> tuple[Array, ...]:
    """Return `diag_indices` for the shape of an array, on its device."""
    _require_cube("diag_indices_from", lengths := shape(arr))
    return (counting(lengths[0], pool_for(arr)),) * len(lengths)
