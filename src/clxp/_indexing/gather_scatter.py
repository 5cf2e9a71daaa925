"""Reads and writes at computed places: what all indexing by arrays comes down to.

A window is a view, and a distance says how far from each of its elements the real one lies,
counted in elements of the storage. Nothing here checks bounds.
"""

from __future__ import annotations

from typing import Final

from clxp import _dtypes
from clxp._codegen.operations import Cost, WindowOp
from clxp._core.arguments import common_pool, pool_of
from clxp._core.array import Array, Operand, view_of, wrap
from clxp._core.eager_writes import write_windowed
from clxp._core.graph import View
from clxp._core.results import constant, copy_of, counting, source_of, uninitialised
from clxp._core.storage import defer
from clxp._dtypes import bool_, int32, int64
from clxp._indexing.substitution import GATHER, substituted
from clxp._layout import Layout, Shape, dense
from clxp._manipulation.views import reshape
from clxp._sorting.sorts import sort_last_axis

_SEARCH: Final = WindowOp("search", (None, int64, bool_), int64, cost=Cost.HEAVY)
_SCATTER: Final = WindowOp("scatter", (int64, None, bool_), writes=True)
_RAISE: Final = WindowOp("raise", (int64, None, bool_), writes=True)
_FLAG: Final = WindowOp("flag", (None,), writes=True)
_CHECK: Final = WindowOp("check", (int64,) * 6, int64)
# Its few loads hit the cache, so it is better repeated along a short row than stored.
_LISTED: Final = WindowOp("listed", (int64, int64), int64, cost=Cost.CHEAP)

# Repeated places are found with a table of all places, unless that is far larger than the indices.
_TABLE_PER_INDEX: Final = 16
_SMALL_TABLE: Final = 1 << 16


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


def scatter(window: Array, distance: Array, value: Operand, keep: Operand = True) -> None:
    """Write `value` at `distance` where `keep` holds. No place may get two different values."""
    _write(_SCATTER, window, distance, value, keep)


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


def faults_of_vector(
    window: Array, so_far: Operand, lowest: int, length: int, step: int, repeats: int
) -> Array:
    """Return the faults that `bounds` describes, for a stored vector of indices `step` apart."""
    return _read(_CHECK, window, so_far, lowest, length, window._layout.offset, step, repeats)


def raise_flags(flags: Array, raised: Array) -> None:
    """Set to one each byte of `flags`, a single int64, that is one in any element of `raised`."""
    _write(_FLAG, start_of(flags, raised.shape), raised)


def is_last_occurrence(places: Array, bound: int) -> Array:
    """Tell which of `places`, all from 0 to before `bound`, do not come up again in C order."""
    flat, pool = reshape(places, (-1,)), pool_of(places)
    if bound <= _TABLE_PER_INDEX * flat.size + _SMALL_TABLE and flat.size < 2**31:
        table = start_of(uninitialised(int32, dense((bound,)), pool), flat.shape)
        turns = copy_of(counting(flat.size, pool), int32)
        scatter(table, flat, 0)
        _write(_RAISE, table, flat, turns, True)
        return reshape(gather(table, flat) == turns, places.shape)
    ordered, origins = sort_last_axis(flat, values=True, positions=True)
    last = constant(True, _dtypes.bool_, dense(flat.shape), pool)
    scatter(start_of(last, (flat.size - 1,)), origins[:-1], False, ordered[:-1] == ordered[1:])
    return reshape(last, places.shape)
