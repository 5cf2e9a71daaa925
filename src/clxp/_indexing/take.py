"""Taking elements along one axis."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, SupportsIndex

from numpy.typing import NDArray

from clxp._conversion.operands import Values, array_of, beside
from clxp._core.array import Array, view_of
from clxp._core.results import deliver
from clxp._indexing.bounds import checked
from clxp._indexing.gather_scatter import gather_at
from clxp._indexing.indices import Index, Mode, confined
from clxp._indexing.key import indices_for, integers_for
from clxp._layout import Layout, as_axis, broadcast, broadcast_shapes, check_shape
from clxp._manipulation.views import with_axis

__all__ = ["take", "take_along_axis"]


def source_for(indices: object, a: Values) -> Array:
    """Return `a` as an array. Data on the host goes to the device of the indices."""
    return beside(indices, a) if type(a) is not Array and type(indices) is Array else array_of(a)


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
    a: Values,
    indices: Values,
    axis: SupportsIndex | None = None,
    out: Array | None = None,
    mode: Mode = "raise",
) -> Array:
    """Return the slices at `indices` along `axis`, or those elements of the flattened array.

    `mode` is as for `put`.
    """
    x, along = with_axis(source_for(indices, a), axis)
    given = integers_for("the indices of take", x, indices)
    check_shape(x.shape[:along] + given.shape + x.shape[along + 1 :])  # Before all are read.
    taken = _in_bounds("take", x, given, along, mode, lambda own: _taken(x, own[0], along))
    return deliver("take", taken, out, unsafe=True)


def take_along_axis(
    arr: Values, indices: Values, axis: SupportsIndex | None = -1, *, mode: Mode = "raise"
) -> Array:
    """Return elements picked along `axis` by `indices`, whose other axes broadcast with `arr`'s.

    `axis=None` means the flattened array. `mode` is as for `put`.
    """
    x = source_for(indices, arr)
    x, axis = with_axis(x, None) if axis is None else (x, as_axis(axis, x.ndim))
    given, (shape, strides, offset) = indices_for(x, indices), x._layout
    if given.dtype.kind not in "iu":
        raise IndexError(f"take_along_axis needs indices of an integer dtype, got {given.dtype}")
    if given.ndim != x.ndim:
        raise ValueError(
            f"take_along_axis needs indices with the axes of {shape}, got {given.shape}"
        )
    first = Layout((*shape[:axis], 1, *shape[axis + 1 :]), strides, offset)
    if any(
        1 not in pair and pair[0] != pair[1] for pair in zip(first.shape, given.shape, strict=True)
    ):
        raise IndexError(f"indices of shape {given.shape} do not fit {shape} along axis {axis}")
    picked = broadcast_shapes([first.shape, given.shape])
    window = view_of(x, broadcast(first, picked))
    return _in_bounds("take_along_axis", x, given, axis, mode, partial(gather_at, window))
