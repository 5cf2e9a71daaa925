"""Rearrangements that give views, and so move no data."""

from __future__ import annotations

from math import prod
from typing import SupportsIndex

from clxp import _layout
from clxp._conversion.operands import Values, array_of, together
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
    "ravel",
    "reshape",
    "squeeze",
    "transpose",
    "unstack",
]


def order_letter(x: Array, order: str | None, valid: str) -> str:
    """Return one of the `valid` orders in upper case, with "A" decided by the layout of `x`."""
    letter = "C" if order is None else str(order).upper()
    if letter not in tuple(valid):
        raise ValueError(f"order must be one of {', '.join(map(repr, valid))}, got {order!r}")
    return letter if letter != "A" else "F" if x.flags.fnc else "C"


def reshape(
    a: Values, /, shape: ShapeLike, order: str | None = "C", *, copy: bool | None = None
) -> Array:
    """Return the elements, read and placed in `order`, under a new shape: a view if possible.

    One length may be -1, and is then inferred.
    """
    x = array_of(a)
    if order != "C" and order_letter(x, order, "CFA") == "F":
        return transpose(reshape(transpose(x), as_indices(shape, "shape")[::-1], copy=copy))
    size = x.size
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


def ravel(a: Values, order: str | None = "C") -> Array:
    """Return a contiguous vector of the elements, as a view if they are contiguous already."""
    x = array_of(a)
    if (letter := order_letter(x, order, "CFAK")) != "C":
        x = transpose(x, x._layout.order() if letter == "K" else None)
    return reshape(x, (-1,), copy=None if x.flags.c_contiguous else True)


def with_axis(x: Array, axis: SupportsIndex | None) -> tuple[Array, int]:
    """Return `x` and its axis from zero. For None, and if it is 0-d, `x` becomes a vector."""
    if axis is None or not x.ndim:
        x = reshape(x, (-1,))
    return x, as_axis(0 if axis is None else axis, x.ndim)


def sliced(x: Array, axis: int, start: int | None, stop: int | None = None) -> Array:
    """Return the view `start:stop` along one axis."""
    return x[(*[slice(None)] * axis, slice(start, stop))]


def transpose(a: Values, axes: Axes | None = None) -> Array:
    """Return a view whose axis i is axis `axes[i]` of `a`. By default the axes are reversed."""
    x = array_of(a)
    order = range(x.ndim)[::-1] if axes is None else as_axes(as_indices(axes, "axes"), x.ndim)
    if len(order) != x.ndim:
        raise ValueError(f"axes {axes} are no permutation of the {x.ndim} axes of the array")
    return view_of(x, x._layout.permuted(order))


permute_dims = transpose


def matrix_transpose(x: Values, /) -> Array:
    """Return a view with the last two axes swapped."""
    ndim = (x := array_of(x)).ndim
    if ndim < 2:
        raise ValueError(f"a matrix transpose needs at least 2 dimensions, got shape {x.shape}")
    return view_of(x, x._layout.permuted((*range(ndim - 2), ndim - 1, ndim - 2)))


def broadcast_to(array: Values, shape: ShapeLike, subok: bool = False) -> Array:
    """Return a read-only view of `array` stretched to `shape`."""
    x = viewable(array_of(array))
    layout = broadcast(x._layout, as_shape(shape))
    return wrap(x._storage, layout, writable=False)


def broadcast_shapes(*shapes: ShapeLike) -> Shape:
    """Return the shape to which all of `shapes` broadcast."""
    return _layout.broadcast_shapes(map(as_shape, shapes))


def broadcast_arrays(*args: Values, subok: bool = False) -> tuple[Array, ...]:
    """Return views of the arrays in their common shape. Those that are stretched are read-only."""
    arrays = together(*args)
    shape = _layout.broadcast_shapes(x.shape for x in arrays)
    return tuple(
        [
            (x[...] if x._is_scalar else x) if x.shape == shape else broadcast_to(x, shape)
            for x in arrays
        ]
    )


def moveaxis(a: Values, source: Axes, destination: Axes) -> Array:
    """Return a view with some axes at new positions, and the others in their old order."""
    ndim = (x := array_of(a)).ndim
    moved = as_axes(as_indices(source, "source"), ndim)
    places = as_axes(as_indices(destination, "destination"), ndim)
    if len(moved) != len(places):
        raise ValueError(f"moveaxis needs one destination per source, got {source}, {destination}")
    order = [axis for axis in range(ndim) if axis not in moved]
    for place, axis in sorted(zip(places, moved, strict=True)):
        order.insert(place, axis)
    return view_of(x, x._layout.permuted(order))


def unstack(x: Values, /, *, axis: SupportsIndex = 0) -> tuple[Array, ...]:
    """Return a view of each slice along `axis`, or the scalars of a vector."""
    x = array_of(x)
    rows = moveaxis(x, as_axis(axis, x.ndim), 0)
    slices = [rows[index] for index in range(len(rows))]
    # Scalars are copies, so a write that is meant for `x` must raise.
    return tuple([s if s.ndim else wrap(s._storage, s._layout, False, True) for s in slices])


def expand_dims(a: Values, axis: Axes = 0) -> Array:
    """Return a view with new axes of length one, at these positions of the result."""
    added = as_indices(axis, "axis")
    ndim = (x := array_of(a)).ndim + len(added)
    shape, strides = list(x.shape), list(x._layout.strides)
    for position in sorted(as_axes(added, ndim)):
        following = position < len(shape)
        strides.insert(position, strides[position] * shape[position] if following else 1)
        shape.insert(position, 1)
    return view_of(x, Layout(check_shape(tuple(shape)), tuple(strides), x._layout.offset))


def squeeze(a: Values, axis: Axes | None = None) -> Array:
    """Return a view without the given axes of length one, by default without all of them."""
    x = array_of(a)
    if axis is None or (not x.ndim and axis in (0, -1)):
        axis = [position for position, length in enumerate(x.shape) if length == 1]
    removed = as_axes(as_indices(axis, "axis"), x.ndim)
    for position in removed:
        if x.shape[position] != 1:
            raise ValueError(
                f"cannot squeeze axis {position} of shape {x.shape}: its length is not 1"
            )
    return view_of(x, x._layout.permuted([n for n in range(x.ndim) if n not in removed]))


def flip(m: Values, axis: Axes | None = None) -> Array:
    """Return a view with the given axes, or all, reversed."""
    shape, old, offset = (x := array_of(m))._layout
    strides = list(old)
    for position in as_axes(axis, len(shape)):
        offset += max(shape[position] - 1, 0) * strides[position]
        strides[position] *= -1
    return view_of(x, Layout(shape, tuple(strides), offset)) if shape else x[()]
