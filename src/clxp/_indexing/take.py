"""Taking elements along one axis."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from clxp._core.arguments import common_pool, not_an_array, require_array
from clxp._core.array import Array, as_scalar, view_of
from clxp._dtypes import UnsupportedError
from clxp._indexing.bounds import checked
from clxp._indexing.gather_scatter import gather_at
from clxp._indexing.indices import Index, Mode, confined
from clxp._indexing.key import index_array
from clxp._layout import Layout, as_axis, broadcast, broadcast_shapes, check_shape

__all__ = ["take", "take_along_axis"]


def _integers(function: str, x: Array, given: Any) -> Array | NDArray[Any]:
    indices = given if isinstance(given, Array | np.ndarray) else index_array(given)
    if indices.dtype.kind == "O":
        raise not_an_array(function, given, "an array of integers")
    if indices.dtype.kind not in "iu":
        # NumPy casts bools, and lists of floats.
        raise UnsupportedError(f"{function} needs indices of an integer dtype, got {indices.dtype}")
    if isinstance(indices, Array):
        common_pool([x, indices])
    return indices


def _taken(x: Array, index: Index, axis: int) -> Array:
    (shape, strides, offset), after = x._layout, slice(axis + 1, None)
    window = Layout(
        check_shape(shape[:axis] + index.values.shape + shape[after]),
        strides[:axis] + (0,) * index.values.ndim + strides[after],
        offset,
    )
    return gather_at(view_of(x, window), [index], len(shape[after]))


def take_in_bounds(x: Array, indices: Array, axis: int) -> Array:
    return _taken(x, Index(indices, x.shape[axis], x._layout.strides[axis]), axis)


def _in_bounds(
    function: str,
    x: Array,
    indices: Array | NDArray[Any],
    axis: int,
    mode: Mode,
    use: Callable[[list[Index]], Array],
) -> Array:
    if mode != "raise":
        indices = confined(function, indices, x.shape[axis], mode)
        if isinstance(indices, Array):
            return use([Index(indices, x.shape[axis], x._layout.strides[axis])])
    return checked([(indices, axis)], x._layout, x, use)


def take(
    x: Array, indices: Array, /, *, axis: SupportsIndex | None = None, mode: Mode = "raise"
) -> Array:
    """Return the slices of `x` at `indices` along `axis`, which only a vector may leave out.

    `mode` is as for `put`.
    """
    if require_array("take", x).ndim != 1 and axis is None:
        raise ValueError(f"take needs an axis for an array of shape {x.shape}")
    axis = as_axis(0 if axis is None else axis, x.ndim)
    given = _integers("take", x, indices)
    check_shape(x.shape[:axis] + given.shape + x.shape[axis + 1 :])  # Before all are read.
    return as_scalar(_in_bounds("take", x, given, axis, mode, lambda own: _taken(x, own[0], axis)))


def take_along_axis(
    x: Array, indices: Array, /, *, axis: SupportsIndex = -1, mode: Mode = "raise"
) -> Array:
    """Return elements picked along `axis` by `indices`, whose other axes broadcast with `x`'s.

    `mode` is as for `put`.
    """
    axis = as_axis(axis, require_array("take_along_axis", x).ndim)
    given, (shape, strides, offset) = _integers("take_along_axis", x, indices), x._layout
    if given.ndim != x.ndim:
        raise ValueError(
            f"take_along_axis needs indices with the axes of {shape}, got {given.shape}"
        )
    first = Layout((*shape[:axis], 1, *shape[axis + 1 :]), strides, offset)
    picked = broadcast_shapes([first.shape, given.shape])
    window = view_of(x, broadcast(first, picked))
    return _in_bounds("take_along_axis", x, given, axis, mode, partial(gather_at, window))
