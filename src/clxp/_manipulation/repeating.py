"""Repeating and rotating elements. The results stay pending."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import SupportsIndex

import numpy as np

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._conversion.nested import check_nesting
from clxp._core.arguments import common_pool, pool_of, require_array
from clxp._core.array import Array, view_of, wrap
from clxp._core.replay import replayed
from clxp._core.results import assembled, copy_of, counting, fixed_copy
from clxp._elementwise.selection import where
from clxp._indexing.gather_scatter import search
from clxp._indexing.take import take_in_bounds
from clxp._layout import (
    Axes,
    Layout,
    Shape,
    ShapeLike,
    as_axis,
    as_index,
    as_indices,
    check_shape,
    dense,
)
from clxp._manipulation.views import reshape
from clxp._planner.boxes import restricted
from clxp._statistics.cumulative import cumulative_sum
from clxp._statistics.reductions import min as least

__all__ = ["repeat", "roll", "tile"]


def _walked(x: Array, loops: Sequence[tuple[int, int]], shape: Shape) -> Array:
    """Return, in `shape`, the elements that nested loops of these lengths and strides meet."""
    lengths = tuple([length for length, _ in loops if length != 1])
    strides = tuple([stride for length, stride in loops if length != 1])
    layout = dense(check_shape(shape))
    walk = view_of(x, Layout(lengths, strides, x._layout.offset))
    return view_of(copy_of(walk, layout=dense(lengths)), layout)


def tile(x: Array, repetitions: ShapeLike, /) -> Array:
    """Return the whole of `x` repeated along each axis."""
    shape, strides, _ = require_array("tile", x)._layout
    counts = as_indices(repetitions, "repetitions")
    if min(counts, default=0) < 0:
        raise ValueError(f"repetitions must not be negative, got {counts}")
    counts = (1,) * (x.ndim - len(counts)) + counts
    axes = [(1, 0)] * (len(counts) - x.ndim) + list(zip(shape, strides, strict=True))
    pairs = list(zip(counts, axes, strict=True))
    loops = [loop for count, own in pairs for loop in ((count, 0), own)]
    return _walked(x, loops, tuple([count * length for count, (length, _) in pairs]))


def _repeat_unevenly(x: Array, counts: Array, axis: int) -> Array:
    if counts.shape != (x.shape[axis],):
        raise ValueError(f"repeats of shape {counts.shape} do not fit {x.shape[axis]} elements")
    if not counts.size:
        return copy_of(x)
    counts = fixed_copy(counts, _dtypes.int64)
    ends = cumulative_sum(counts)
    # One read-back brings the total, or else the news of a negative count or of an overflow.
    total = int(where((least(counts) < 0) | (least(ends) < 0), -1, ends[-1]))
    if total < 0:
        raise ValueError("repeats must not be negative, and their sum must fit int64")
    return take_in_bounds(x, search(ends, counting(total, pool_of(x)), right=True), axis)


def repeat(x: Array, repeats: int | Array, /, *, axis: SupportsIndex | None = None) -> Array:
    """Return each element repeated along `axis`, or in the flattened array."""
    require_array("repeat", x)
    if axis is None or not x.ndim:
        x = reshape(x, (-1,))
    axis = as_axis(0 if axis is None else axis, x.ndim)
    if isinstance(repeats, list | tuple | range | np.ndarray):
        check_nesting(repeats)
        repeats = asarray(repeats, dtype=None if np.size(repeats) else int, device=x.device)
    if isinstance(repeats, Array):
        common_pool([x, repeats])
        if repeats.dtype.kind not in "biu":
            raise TypeError(f"repeats must be integers, got {repeats.dtype}")
        if repeats.shape not in ((), (1,)):
            return _repeat_unevenly(x, repeats, axis)
        repeats = repeats.item()
    count = as_index(repeats, "repeats")
    if count < 0:
        raise ValueError(f"repeats must not be negative, got {count}")
    loops = list(zip(x.shape, x._layout.strides, strict=True))
    loops.insert(axis + 1, (count, 0))
    return _walked(x, loops, (*x.shape[:axis], x.shape[axis] * count, *x.shape[axis + 1 :]))


def roll(x: Array, /, shift: Axes, *, axis: Axes | None = None) -> Array:
    """Shift elements along axes, or in the flattened array. Those that fall off come round."""
    if type(x) is Array and type(shift) is int and type(axis) is int:
        return replayed(_rolled, (x,), shift, axis)
    require_array("roll", x)
    shifts = as_indices(shift, "shift")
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
