"""Putting slices into an array, and leaving them out."""

from __future__ import annotations

from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from clxp._conversion.asarray import on_device
from clxp._conversion.operands import Values, array_of
from clxp._conversion.to_numpy import asnumpy
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import cast, constant, counting, fixed_copy, uninitialised
from clxp._dtypes import bool_, int64
from clxp._elementwise.selection import where
from clxp._indexing.advanced import without_leading_ones
from clxp._indexing.bounds import all_between, note_within
from clxp._indexing.gather_scatter import search
from clxp._indexing.key import indices_for
from clxp._indexing.masks import true_positions
from clxp._indexing.put import values_for
from clxp._indexing.take import source_for, take_in_bounds
from clxp._layout import Axes, Shape, as_axes, as_axis, dense
from clxp._manipulation.axes import at_least
from clxp._manipulation.joining import concat, stack
from clxp._manipulation.views import broadcast_to, moveaxis, sliced, with_axis
from clxp._sorting.rows import sort_last_axis
from clxp._statistics import reductions

__all__ = ["delete", "insert", "trim_zeros"]


def _along(x: Array, axis: SupportsIndex | None) -> tuple[Array, int]:
    return with_axis(x, None) if axis is None else (x, as_axis(axis, x.ndim))


def _places(function: str, x: Array, axis: int, obj: Any) -> Array | NDArray[Any]:
    """Return a slice, indices or a mask as an array of integers or bools."""
    if isinstance(obj, slice):
        return np.arange(*obj.indices(x.shape[axis]))
    places = indices_for(x, obj)
    if places.dtype.kind not in "biu":
        raise IndexError(f"{function} needs a slice, integers or bools, got {places.dtype}")
    return places


def _require_between(places: Array | NDArray[Any], axis: int, length: int, stop: int) -> None:
    if not all_between((places, -length, stop)):
        stray = int(places.max() if places.max() >= stop else places.min())
        raise IndexError(f"index {stray} is out of bounds for axis {axis} of length {length}")


def _with_length(x: Array, axis: int, length: int) -> Shape:
    return (*x.shape[:axis], length, *x.shape[axis + 1 :])


def delete(arr: Values, obj: Values | slice, axis: SupportsIndex | None = None) -> Array:
    """Return a copy without the slices that indices, a slice or a mask pick along `axis`."""
    x, axis = _along(source_for(obj, arr), axis)
    gone, length, pool = _places("delete", x, axis, obj), x.shape[axis], pool_of(x)
    if gone.dtype == bool_:
        if gone.shape != (length,):
            raise ValueError(f"delete needs a mask of shape ({length},), got {gone.shape}")
        gone = gone if isinstance(gone, Array) else np.flatnonzero(gone)
    elif isinstance(gone, Array) and gone.size == 1:
        gone = asnumpy(gone)
    if isinstance(gone, Array):
        kept = constant(True, bool_, dense((length,)), pool)
        kept[gone] = False
        return take_in_bounds(x, true_positions(kept), axis)
    _require_between(gone, axis, length, length)
    gone = np.sort(gone.astype(int64) % (length or 1), None)
    gone = gone[np.diff(gone, prepend=-1) > 0]  # `np.unique` hashes, which is far slower.
    first = int(gone[0]) if gone.size else 0
    if not gone.size or gone[-1] - first < gone.size:
        return concat([sliced(x, axis, 0, first), sliced(x, axis, first + gone.size)], axis)
    # A slice of the result lies as much further on in `x` as there are gaps before it.
    places, gaps = counting(length - gone.size, pool), on_device(gone - np.arange(gone.size), pool)
    return take_in_bounds(x, places + search(gaps, places, right=True), axis)


def _fitted(values: Array, shape: Shape) -> Array:
    return broadcast_to(without_leading_ones(values, len(shape)), shape)


def _inserted_at_many(x: Array, axis: int, places: Array, values: Array) -> Array:
    length, count, pool = x.shape[axis], places.size, pool_of(x)
    values = _fitted(values, _with_length(x, axis, count))
    places = cast(places, int64)
    places = fixed_copy(where(places < 0, places + length, places))
    ordered, origins = sort_last_axis(places, values=True, positions=True)
    old = counting(length, pool)
    result = uninitialised(x.dtype, dense(_with_length(x, axis, length + count)), pool)
    for targets, source in (
        (old + search(ordered, old, right=True), x),
        (ordered + counting(count, pool), take_in_bounds(values, origins, axis)),
    ):
        note_within(targets, length + count, distinct=True)
        result[(*[slice(None)] * axis, targets)] = source
    return result


def insert(
    arr: Values, obj: Values | slice, values: Values, axis: SupportsIndex | None = None
) -> Array:
    """Return a copy with `values`, in the dtype of `arr`, before the given indices along `axis`."""
    x, axis = _along(source_for(values if type(values) is Array else obj, arr), axis)
    places, length, new = _places("insert", x, axis, obj), x.shape[axis], values_for(x, values)
    if places.ndim > 1 or (places.dtype == bool_ and not places.ndim):
        raise ValueError(f"insert needs an index, or a vector of them, got shape {places.shape}")
    if places.dtype == bool_:
        places = true_positions(places) if isinstance(places, Array) else np.flatnonzero(places)
    if isinstance(places, Array) and places.size == 1:
        places = asnumpy(places)
    _require_between(places, axis, length, length + 1)
    if places.size > 1:
        return _inserted_at_many(x, axis, on_device(places, pool_of(x)), new)
    # At one place go any number of slices. For a plain index they lie along the first axis.
    new = at_least(x.ndim, new)
    new = new if places.ndim else moveaxis(new, 0, axis)
    place, count = (places.item(), new.shape[axis]) if places.size else (0, 0)
    new = _fitted(new, _with_length(x, axis, count))
    return concat([sliced(x, axis, 0, place), new, sliced(x, axis, place)], axis)


def trim_zeros(filt: Any, trim: str = "fb", axis: Axes | None = None) -> Any:
    """Return a view without the zeros at the front ("f") and at the back ("b") of some axes.

    A flat list or tuple gives a slice of itself.
    """
    x, ends = array_of(filt), trim.lower()
    if ends not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim must be 'f', 'b' or 'fb', got {trim!r}")
    if not (axes := as_axes(axis, x.ndim)):
        return filt
    found: Any = [(0, 0, 0)] * len(axes)
    if x.size:
        counts = []
        for own in axes:
            used = reductions.any(x, axis=tuple([n for n in range(x.ndim) if n != own]))
            front, back = reductions.argmax(used), reductions.argmax(used[::-1])
            counts.append(stack([reductions.any(used), front, back]))
        found = stack(counts).tolist()
    key = [slice(None)] * x.ndim
    for own, (has_any, front, back) in zip(axes, found, strict=True):
        stop = x.shape[own] - back * ("b" in ends) if has_any else 0
        key[own] = slice(front * ("f" in ends), stop)
    return filt[key[0]] if x.ndim == 1 and isinstance(filt, list | tuple) else x[tuple(key)]
