"""Rearrangements that give views, and so move no data."""

from __future__ import annotations

from math import prod
from typing import SupportsIndex

from clxp import _layout
from clxp._core.arguments import require_array
from clxp._core.array import Array, view_of, viewable, wrap
from clxp._core.results import copy_of
from clxp._layout import (
    Axes,
    Layout,
    Shape,
    ShapeLike,
    as_axes,
    as_axis,
    as_indices,
    as_shape,
    broadcast,
    check_shape,
    dense,
    reshaped,
)

__all__ = [
    "broadcast_arrays",
    "broadcast_shapes",
    "broadcast_to",
    "expand_dims",
    "flip",
    "matrix_transpose",
    "moveaxis",
    "permute_dims",
    "reshape",
    "squeeze",
    "unstack",
]


def reshape(x: Array, /, shape: ShapeLike, *, copy: bool | None = None) -> Array:
    """Return the elements in C order under a new shape, as a view if the strides allow.

    One length may be -1, and is then inferred.
    """
    size = require_array("reshape", x).size
    asked = lengths = as_indices(shape, "shape")
    if lengths.count(-1) > 1:
        raise ValueError(f"reshape can infer only one length, got shape {asked}")
    if -1 in lengths and (known := -prod(lengths)) > 0:
        lengths = tuple([size // known if length == -1 else length for length in lengths])
    if -1 in lengths or prod(check_shape(lengths)) != size:
        raise ValueError(f"cannot reshape an array of shape {x.shape} to {asked}")
    layout = None if copy else reshaped(x._layout, lengths)
    if layout is not None:
        return view_of(x, layout)
    if copy is not None and not copy:
        raise ValueError(f"reshaping strides {x.strides} to {lengths} needs a copy: copy=False")
    return view_of(copy_of(x, layout=dense(x.shape)), dense(lengths))


def permute_dims(x: Array, /, axes: Axes) -> Array:
    """Return a view whose axis i is axis `axes[i]` of `x`."""
    order = as_axes(as_indices(axes, "axes"), require_array("permute_dims", x).ndim)
    if len(order) != x.ndim:
        raise ValueError(f"axes {axes} are no permutation of the {x.ndim} axes of the array")
    return view_of(x, x._layout.permuted(order))


def matrix_transpose(x: Array, /) -> Array:
    """Return a view with the last two axes swapped."""
    ndim = require_array("matrix_transpose", x).ndim
    if ndim < 2:
        raise ValueError(f"a matrix transpose needs at least 2 dimensions, got shape {x.shape}")
    return view_of(x, x._layout.permuted((*range(ndim - 2), ndim - 1, ndim - 2)))


def broadcast_to(x: Array, /, shape: ShapeLike) -> Array:
    """Return a read-only view of `x` stretched to `shape`."""
    x = viewable(require_array("broadcast_to", x))
    layout = broadcast(x._layout, as_shape(shape))
    return wrap(x._storage, layout, writable=False)


def broadcast_shapes(*shapes: ShapeLike) -> Shape:
    """Return the shape to which all of `shapes` broadcast."""
    return _layout.broadcast_shapes(map(as_shape, shapes))


def broadcast_arrays(*arrays: Array) -> tuple[Array, ...]:
    """Return views of the arrays in their common shape. Those that are stretched are read-only."""
    shape = _layout.broadcast_shapes(require_array("broadcast_arrays", x).shape for x in arrays)
    return tuple(
        [
            (x[...] if x._is_scalar else x) if x.shape == shape else broadcast_to(x, shape)
            for x in arrays
        ]
    )


def moveaxis(x: Array, source: Axes, destination: Axes, /) -> Array:
    """Return a view with some axes at new positions, and the others in their old order."""
    ndim = require_array("moveaxis", x).ndim
    moved = as_axes(as_indices(source, "source"), ndim)
    places = as_axes(as_indices(destination, "destination"), ndim)
    if len(moved) != len(places):
        raise ValueError(f"moveaxis needs one destination per source, got {source}, {destination}")
    order = [axis for axis in range(ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return view_of(x, x._layout.permuted(order))


def unstack(x: Array, /, *, axis: SupportsIndex = 0) -> tuple[Array, ...]:
    """Return a view of each slice along `axis`, or the scalars of a vector."""
    rows = moveaxis(require_array("unstack", x), as_axis(axis, x.ndim), 0)
    slices = [rows[index] for index in range(len(rows))]
    # Scalars are copies, so a write that is meant for `x` must raise.
    return tuple([s if s.ndim else wrap(s._storage, s._layout, False, True) for s in slices])


def expand_dims(x: Array, /, axis: Axes = 0) -> Array:
    """Return a view with new axes of length one, at these positions of the result."""
    added = as_indices(axis, "axis")
    ndim = require_array("expand_dims", x).ndim + len(added)
    shape, strides = list(x.shape), list(x._layout.strides)
    for position in sorted(as_axes(added, ndim)):
        following = position < len(shape)
        strides.insert(position, strides[position] * shape[position] if following else 1)
        shape.insert(position, 1)
    return view_of(x, Layout(check_shape(tuple(shape)), tuple(strides), x._layout.offset))


def squeeze(x: Array, /, axis: Axes) -> Array:
    """Return a view without the given axes, which must have length one."""
    removed = as_axes(as_indices(axis, "axis"), require_array("squeeze", x).ndim)
    for position in removed:
        if x.shape[position] != 1:
            raise ValueError(
                f"cannot squeeze axis {position} of shape {x.shape}: its length is not 1"
            )
    return view_of(x, x._layout.permuted([a for a in range(x.ndim) if a not in removed]))


def flip(x: Array, /, *, axis: Axes | None = None) -> Array:
    """Return a view with the given axes, or all, reversed."""
    shape, old, offset = require_array("flip", x)._layout
    strides = list(old)
    for position in as_axes(axis, len(shape)):
        offset += max(shape[position] - 1, 0) * strides[position]
        strides[position] *= -1
    return view_of(x, Layout(shape, tuple(strides), offset)) if shape else x[()]
