"""Other ways to read an array's memory: as another dtype, by field, or with any strides."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np

from clxp._conversion.byte_views import Region, can_view, gathered, native, viewed, words
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import chosen_dtype, pool_of, require_writable
from clxp._core.array import Array, alike, view_of, viewable, wrap
from clxp._core.results import assign, uninitialised
from clxp._dtypes import DTypeLike
from clxp._layout import Layout, ShapeLike, as_index, as_indices, as_shape, check_shape, dense
from clxp._runtime.lock import LOCK

__all__ = ["as_strided"]


def _region_of(x: Array) -> Region:
    return Region(x.dtype, x.shape, x.strides, x._layout.offset * x.itemsize)


def _resized(x: Array, region: Region) -> Region:
    """Return `region` with its last axis cut into elements of another size than those of `x`."""
    old, new = x.itemsize, region.dtype.itemsize
    change = f"cannot view {x.dtype} as {region.dtype}"
    if not x.ndim:
        raise ValueError(f"{change}: a 0-d array keeps its item size")
    if x.size and x.shape[-1] != 1 and x.strides[-1] != old:
        raise ValueError(f"{change}: the last axis must be contiguous; copy the array first")
    if new < old and old % new:
        raise ValueError(f"{change}: {new} bytes do not divide an item's {old}")
    length, left = divmod(x.shape[-1] * old, new)
    if left:
        raise ValueError(f"{change}: {new} bytes do not divide the last axis's {x.shape[-1] * old}")
    shape = check_shape((*x.shape[:-1], length))
    return region._replace(shape=shape, strides=(*x.strides[:-1], new))


def view(x: Array, dtype: DTypeLike | None) -> Array:
    """Return the bytes of `x` as `dtype`, under NumPy's rules."""
    if dtype is None:
        return view_of(x, x._layout)
    x, pool = view_of(x, x._layout), pool_of(x)
    wanted = chosen_dtype(dtype, x.dtype, pool)
    native(np.dtype(dtype))
    if wanted == x.dtype:
        return x
    region = _region_of(x)._replace(dtype=wanted)
    if wanted.itemsize != x.itemsize:
        region = _resized(x, region)
    with LOCK:
        if not can_view(x._storage.node, region):
            raise ValueError(
                f"cannot view {x.dtype} as {wanted}: its elements would not lie at multiples of "
                f"{wanted.itemsize} bytes; copy the array first"
            )
        return alike(x, viewed(x._storage.aliased().node, region, pool, x._writable))


def _field(x: Array, name: str) -> Region:
    fields = x.dtype.fields
    if fields is None:
        raise IndexError(f"an array of {x.dtype} has no fields, so {name!r} is not a valid index")
    if name not in fields:
        raise ValueError(f"no field of name {name!r}; the fields are {', '.join(map(str, fields))}")
    dtype, offset = fields[name][:2]
    inner: tuple[int, ...] = ()
    while dtype.subdtype:
        dtype, lengths = dtype.subdtype
        inner += lengths
    dtype = chosen_dtype(native(dtype), dtype, pool_of(x))
    strides = (*x.strides, *[stride * dtype.itemsize for stride in dense(inner).strides])
    return Region(dtype, check_shape((*x.shape, *inner)), strides, _region_of(x).offset + offset)


def field_view(x: Array, name: str) -> Array:
    """Return a field of a record array: a view, or a read-only copy if it is not aligned."""
    region = _field(x, name)
    with LOCK:
        node = x._storage.node
        if can_view(node, region):
            return viewed(node, region, node.pool, x._writable)
        copy = gathered(node, region, node.pool)
    return wrap(copy._storage, copy._layout, writable=False)


def assign_field(x: Array, name: str, value: Any) -> None:
    """Set a field of every record of `x`, broadcasting and casting `value`."""
    region, pool = _field(x, name), pool_of(x)
    require_writable(x)
    with LOCK:
        if can_view(x._storage.node, region):
            viewed(x._storage.node, region, pool, True)[...] = value
            return
        values = uninitialised(region.dtype, dense(region.shape), pool)
        values[...] = value
        target = words(x._storage.node, region, pool, True, region.grain())
        assign(target, words(values._storage.node, _region_of(values), pool, True, target.itemsize))


def as_strided(
    x: Values,
    shape: ShapeLike | None = None,
    strides: SupportsIndex | Sequence[SupportsIndex] | None = None,
    subok: bool = False,
    writeable: bool | None = None,
    *,
    offset: SupportsIndex = 0,
    check_bounds: bool | None = None,
) -> Array:
    """Return a view of the memory of `x` with any shape and strides, checked against its bounds.

    `strides` and `offset`, which starts at the first element of `x`, are in bytes. The bounds are
    those of the whole array that `x` is a view of, whatever `check_bounds` says. A view whose
    elements may overlap is read-only: `writeable=True` raises for it, and `writeable=False` makes
    any view so.
    """
    x = viewable(array_of(x))
    lengths = x.shape if shape is None else as_shape(shape)
    if strides is None:
        packed = [stride * x.itemsize for stride in dense(lengths).strides]
        strides = packed if x.flags.c_contiguous else x.strides
    steps = as_indices(strides, "strides")
    start, size = as_index(offset, "offset"), x.itemsize
    if len(steps) != len(lengths):
        raise ValueError(f"as_strided needs one stride for each axis of {lengths}, got {steps}")
    if any(number % size for number in (start, *steps)):
        raise ValueError(
            f"as_strided needs multiples of the item size, {size} bytes, "
            f"got strides {steps} and offset {start}"
        )
    region = Region(x.dtype, lengths, steps, _region_of(x).offset + start)
    layout, total = dense(lengths), x._storage.node.nbytes
    if 0 not in lengths:
        low, high = region.span()
        if low < 0 or high > total:
            raise ValueError(
                f"as_strided would reach bytes {low} to {high} of an array that has {total}"
            )
        # A stride that is never taken may be any number, and kernels take only those that fit.
        kept = [s // size if abs(s) <= total else 0 for s in steps]
        layout = Layout(lengths, tuple(kept), region.offset // size)
    overlaps = region.may_overlap_itself()
    if writeable and x._writable and overlaps:
        raise ValueError(f"shape {lengths} with strides {steps} may overlap, so is read-only")
    is_wanted = writeable is None or bool(writeable)
    return wrap(x._storage, layout, is_wanted and x._writable and not overlaps)
