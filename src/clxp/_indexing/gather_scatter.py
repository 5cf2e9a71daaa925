"""Reads and writes at computed places: what all indexing by arrays comes down to.

A window is a view, and a distance says how far from each of its elements the real one lies,
counted in elements of the storage. Nothing here checks bounds.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Final

from clxp import _dtypes
from clxp._codegen.operations import Cost, Loop, WindowOp
from clxp._core.arguments import common_pool, pool_of
from clxp._core.array import Array, Operand, view_of, wrap
from clxp._core.eager_writes import write_windowed
from clxp._core.graph import View
from clxp._core.results import constant, copy_of, counting, source_of, uninitialised
from clxp._core.storage import defer, make_repeatable
from clxp._dtypes import bool_, int32, int64
from clxp._indexing.facts import operands_of
from clxp._indexing.indices import DISTANCE, Index, distance_of, open_axes, position_of
from clxp._indexing.substitution import GATHER, is_worth_substituting, substituted
from clxp._layout import Layout, Shape, broadcast, broadcast_shapes, dense
from clxp._manipulation.views import reshape
from clxp._sorting.rows import sort_last_axis

_SEARCH: Final = WindowOp("search", (None, int64, bool_), int64, cost=Cost.HEAVY)
_SCATTER: Final = WindowOp("scatter", (int64, None, bool_), writes=True)
_RAISE: Final = WindowOp("raise", (int64, None, bool_), writes=True)
# These take one or two indices, each with its axis's length and stride, in place of a distance.
_ONE, _TWO = DISTANCE.format(*"bcd"), f"{DISTANCE.format(*'bcd')} + {DISTANCE.format(*'efg')}"
_GATHERS: Final = {
    1: WindowOp("gather_1", (int64,) * 3, call=f"NAME(window_gather)(a, {_ONE})"),
    2: WindowOp("gather_2", (int64,) * 6, call=f"NAME(window_gather)(a, {_TWO})"),
}
_PUT: Final = "NAME(window_scatter)(a, {}, {}, (VECTOR(uchar))1)"
_SCATTERS: Final = {
    1: WindowOp("scatter_1", (*(int64,) * 3, None), writes=True, call=_PUT.format(_ONE, "e")),
    2: WindowOp("scatter_2", (*(int64,) * 6, None), writes=True, call=_PUT.format(_TWO, "h")),
}
# Its few loads hit the cache, so it is better repeated along a short row than stored.
_LISTED: Final = WindowOp("listed", (int64, int64), int64, cost=Cost.CHEAP)

# Repeated places are found with a table of all places, unless that is far larger than the indices.
_TABLE_PER_INDEX: Final = 16
_SMALL_TABLE: Final = 1 << 16
# The most operations of a value that are searched for what it depends on.
_MOST_FOLLOWED: Final = 64


def _read(op: WindowOp, window: Array, *operands: Operand) -> Array:
    loop, layout = op.loops[window.dtype], dense(window.shape)
    pool = common_pool([window, *[x for x in operands if isinstance(x, Array)]])
    if not layout.size:
        return uninitialised(loop.output, layout, pool)
    inputs = list(map(source_of, operands, loop.inputs[1:]))
    return wrap(
        defer(loop, (View(window._storage.node, window._layout), *inputs), layout, pool), layout
    )


def _write(op: WindowOp, window: Array, *operands: Operand) -> None:
    loop = op.loops[window.dtype]
    inputs = list(map(source_of, operands, loop.inputs[1:]))
    if window.size:
        write_windowed(window._storage, window._layout, loop, inputs)


def start_of(x: Array, shape: Shape, shift: int = 0) -> Array:
    """Return the window of `shape` that stays at the first element of `x`, moved by `shift`."""
    return view_of(x, Layout(shape, (0,) * len(shape), x._layout.offset + shift))


def gather(window: Array, distance: Array) -> Array:
    """Return the elements at `distance`, which broadcasts to the window's shape."""
    computed = substituted(window, distance)
    return _read(GATHER, window, distance) if computed is None else computed


def scatter(window: Array, distance: Operand, value: Operand, keep: Operand = True) -> None:
    """Write `value` at `distance` where `keep` holds. No place may get two different values."""
    _write(_SCATTER, window, distance, value, keep)


def scatter_greatest(window: Array, distance: Operand, value: Operand, keep: Operand) -> None:
    """Raise the int32 at `distance` to `value`, where `keep` holds."""
    _write(_RAISE, window, distance, value, keep)


def search(ordered: Array, values: Array, *, right: bool) -> Array:
    """Count the elements of a sorted vector that precede each value, or do not follow it."""
    if not ordered.size:
        return constant(0, int64, dense(values.shape), common_pool([ordered, values]))
    dtype = _dtypes.computed_in(_dtypes.require_numbers("searching", ordered.dtype))
    if ordered._layout.strides != (1,) or ordered.dtype != dtype:
        ordered = copy_of(ordered, dtype, dense(ordered.shape))
    return _read(_SEARCH, start_of(ordered, values.shape), values, ordered.size, right)


def listed(window: Array, lists: int, shift: int) -> Array:
    """Return the positions of a mask's true elements, from the memory that `masks` fills."""
    return _read(_LISTED, window, lists, shift)


def with_trailing(x: Array, axes: int) -> Array:
    """Return `x` with more axes, of length one, at its end."""
    if not axes:
        return x
    shape, strides, offset = x._layout
    return wrap(x._storage, Layout(shape + (1,) * axes, strides + (0,) * axes, offset))


def _without_steps(
    window: Array, indices: Sequence[Index], after: int
) -> tuple[Array, list[Index]]:
    """Return a window that takes the steps of evenly spaced indices itself, and the others."""
    (shape, strides, offset), others = window._layout, []
    for index in indices:
        if index.steps is None or pool_of(index.values) is not pool_of(window):
            others.append(index)
            continue
        moved = [*strides]
        for axis, step in enumerate(reversed(index.steps.strides), after + 1):
            moved[-axis] += step * index.stride
        strides, offset = tuple(moved), offset + index.steps.offset * index.stride
        window = wrap(window._storage, Layout(shape, strides, offset))
    return window, others


def _operands(indices: Sequence[Index], after: int) -> list[Operand]:
    return [own for i in indices for own in (with_trailing(i.values, after), i.length, i.stride)]


def gather_at(window: Array, indices: Sequence[Index], after: int = 0) -> Array:
    """Return the elements at indices whose axes come before the window's last `after` ones."""
    window, indices = _without_steps(window, indices, after)
    if not indices:
        return copy_of(window, layout=dense(window.shape))
    if len(indices) not in _GATHERS or is_worth_substituting(window):
        return gather(window, with_trailing(distance_of(indices), after))
    return _read(_GATHERS[len(indices)], window, *_operands(indices, after))


def _follows_places(
    value: Array, shape: Shape, indices: Sequence[Index], after: int, axes: set[int]
) -> bool:
    """Tell whether `value` varies along `axes` only by what it has gathered at these indices.

    So it is in `a[i] *= 2`. Indices that repeat then all bring the same value.
    """
    keys = {
        (i.values._storage.node, broadcast(with_trailing(i.values, after)._layout, shape), i.length)
        for i in indices
    }

    def varies(view: Layout | None) -> bool:
        return view is not None and any(view.strides[axis - after] for axis in axes)

    left = [(value._storage.node, broadcast(value._layout, shape))]
    for node, view in left:
        if not varies(view):
            continue
        loop = node.operation
        if type(loop) is not Loop or view != node.layout or len(left) > _MOST_FOLLOWED:
            return False
        operands = [*operands_of(node)]
        for place, (source, own, _) in enumerate(operands):
            if own is None or not varies(own):
                continue
            if source is None or place < loop.op.windows:
                return False
            if (
                loop.op not in _GATHERS.values()
                or (source, own, operands[place + 1][2]) not in keys
            ):
                left.append((source, own))
    return True


def scatter_at(window: Array, indices: Sequence[Index], after: int, value: Operand) -> None:
    """Write what `gather_at` reads. Where indices repeat, the last one in C order wins."""
    keep: Array | None = None
    if isinstance(value, Array):
        axes = open_axes(indices, broadcast_shapes([index.values.shape for index in indices]))
        if axes and not _follows_places(value, window.shape, indices, after, axes):
            places = position_of(indices)
            make_repeatable(places._storage)
            keep = is_last_occurrence(places, prod([index.length for index in indices]))
    window, indices = _without_steps(window, indices, after)
    if keep is None and len(indices) in _SCATTERS:
        _write(_SCATTERS[len(indices)], window, *_operands(indices, after), value)
    else:
        distance = with_trailing(distance_of(indices), after) if indices else 0
        scatter(window, distance, value, True if keep is None else with_trailing(keep, after))


def is_last_occurrence(places: Array, bound: int) -> Array:
    """Tell which of `places`, all from 0 to before `bound`, do not come up again in C order."""
    flat, pool = reshape(places, (-1,)), pool_of(places)
    if bound <= _TABLE_PER_INDEX * flat.size + _SMALL_TABLE and flat.size < 2**31:
        table = start_of(uninitialised(int32, dense((bound,)), pool), flat.shape)
        turns = copy_of(counting(flat.size, pool), int32)
        scatter(table, flat, 0)
        scatter_greatest(table, flat, turns, True)
        return reshape(gather(table, flat) == turns, places.shape)
    ordered, origins = sort_last_axis(flat, values=True, positions=True)
    last = constant(True, _dtypes.bool_, dense(flat.shape), pool)
    scatter(start_of(last, (flat.size - 1,)), origins[:-1], False, ordered[:-1] == ordered[1:])
    return reshape(last, places.shape)
