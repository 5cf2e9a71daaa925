"""Repeating and rotating elements. The results stay pending."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray_in
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import pool_of
from clxp._core.array import Array, view_of, wrap
from clxp._core.replay import replayed
from clxp._core.results import assembled, constant, copy_of, counting, fixed_copy
from clxp._elementwise.selection import where
from clxp._indexing.gather_scatter import search
from clxp._indexing.key import integers_for
from clxp._indexing.take import source_for, take_in_bounds
from clxp._layout import (
    Axes,
    Layout,
    Shape,
    ShapeLike,
    as_axis,
    as_index,
    as_indices,
    as_shape,
    check_shape,
    dense,
)
from clxp._manipulation.views import broadcast_to, reshape, with_axis
from clxp._planner.boxes import restricted
from clxp._runtime.backend import Pool
from clxp._statistics.cumulative import cumulative_sum
from clxp._statistics.reductions import min as least

__all__ = ["repeat", "resize", "roll", "tile"]


def _walked(x: Array, loops: Sequence[tuple[int, int]], shape: Shape) -> Array:
    """Return, in `shape`, the elements that nested loops of these lengths and strides meet."""
    lengths = tuple([length for length, _ in loops if length != 1])
    strides = tuple([stride for length, stride in loops if length != 1])
    layout = dense(check_shape(shape))
    walk = view_of(x, Layout(lengths, strides, x._layout.offset))
    return view_of(copy_of(walk, layout=dense(lengths)), layout)


def tile(A: Values, reps: ShapeLike) -> Array:
    """Return the whole of `A` repeated along each axis."""
    shape, strides, _ = (x := array_of(A))._layout
    counts = as_indices(reps, "reps")
    if min(counts, default=0) < 0:
        raise ValueError(f"reps must not be negative, got {counts}")
    counts = (1,) * (x.ndim - len(counts)) + counts
    axes = [(1, 0)] * (len(counts) - x.ndim) + list(zip(shape, strides, strict=True))
    pairs = list(zip(counts, axes, strict=True))
    loops = [loop for count, own in pairs for loop in ((count, 0), own)]
    return _walked(x, loops, tuple([count * length for count, (length, _) in pairs]))


def cycled(values: Array, length: int) -> Array:
    """Return, for reading only, a vector of the elements over and over. There must be one."""
    vector = reshape(values, (-1,))
    if vector.size == 1:
        return broadcast_to(vector, (length,))
    return (vector if vector.size >= length else tile(vector, -(-length // vector.size)))[:length]


def resize(a: Values, new_shape: ShapeLike) -> Array:
    """Return a new array that is filled with the elements over and over, or with zeros if none."""
    x, shape = array_of(a), as_shape(new_shape)
    if not x.size:
        return constant(0, x.dtype, dense(shape), pool_of(x))
    return reshape(cycled(x, prod(shape)), shape, copy=True)


def runs_of(counts: Array | NDArray[Any], pool: Pool) -> tuple[Array, Array]:
    """Lay runs of these lengths end to end. Return the run of each place, and where each ends."""
    if isinstance(counts, Array):
        counts = fixed_copy(counts, _dtypes.int64)
        ends = cumulative_sum(counts)
        # One read-back brings the total, or else the news of a negative count or of an overflow.
        total = int(where((least(counts) < 0) | (least(ends) < 0), -1, ends[-1]))
    else:
        counts = counts.astype(_dtypes.int64)
        sums = counts.cumsum()
        total = -1 if min(counts.min(), sums.min()) < 0 else int(sums[-1])
        ends = asarray_in(pool, sums)
    if total < 0:
        raise ValueError("repeats must not be negative, and their sum must fit int64")
    return search(ends, counting(total, pool), right=True), ends


def repeat(a: Values, repeats: Values, axis: SupportsIndex | None = None) -> Array:
    """Return each element repeated along `axis`, or in the flattened array."""
    x, axis = with_axis(source_for(repeats, a), axis)
    if type(repeats) is not int:
        counts = integers_for("repeats", x, repeats)
        if counts.shape not in ((), (1,), (x.shape[axis],)):
            raise ValueError(f"repeats of shape {counts.shape} do not fit {x.shape[axis]} elements")
        if counts.size > 1:
            return take_in_bounds(x, runs_of(counts, pool_of(x))[0], axis)
        repeats = counts.item() if counts.size else 0
    count = as_index(repeats, "repeats")
    if count < 0:
        raise ValueError(f"repeats must not be negative, got {count}")
    loops = list(zip(x.shape, x._layout.strides, strict=True))
    loops.insert(axis + 1, (count, 0))
    return _walked(x, loops, (*x.shape[:axis], x.shape[axis] * count, *x.shape[axis + 1 :]))


def roll(a: Values, shift: Axes, axis: Axes | None = None) -> Array:
    """Shift elements along axes, or in the flattened array. Those that fall off come round."""
    x = array_of(a)
    if type(shift) is int and type(axis) is int:
        return replayed(_rolled, (x,), shift, axis)
    shifts = as_indices(int(shift) if isinstance(shift, float | np.floating) else shift, "shift")
    if axis is None:
        return reshape(roll(reshape(x, (-1,)), shifts, axis=0), x.shape)
    return replayed(_rolled, (x,), shifts, as_indices(axis, "axis"))


def _rolled(x: Array, shift: Axes, given: Axes) -> Array:
    shifts = as_indices(shift, "shift")
    axes = [as_axis(axis, x.ndim) for axis in as_indices(given, "axis")]
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"roll needs one shift per axis, got shift {shifts} and axis {given}")
    totals = [0] * x.ndim
    for number in range(max(len(shifts), len(axes)) if shifts and axes else 0):
        totals[axes[number % len(axes)]] += shifts[number % len(shifts)]
    layout = dense(x.shape, x._layout.order())
    # Along each axis: the length of each run of elements, where it starts, and where it goes.
    runs = [
        [(length - step, 0, step), (step, length - step, 0)]
        for total, length in zip(totals, x.shape, strict=True)
        for step in [total % (length or 1)]
    ]
    parts = []
    for box in product(*[[run for run in own if run[0]] for own in runs]):
        source = restricted(x._layout, tuple([(start, length) for length, start, _ in box]))
        region = restricted(layout, tuple([(start, length) for length, _, start in box]))
        parts.append((region, wrap(x._storage, source)))
    return assembled(x.dtype, layout, pool_of(x), parts)
