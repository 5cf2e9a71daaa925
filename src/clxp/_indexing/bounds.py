"""Checking that indices are within bounds, and noting on the way what spares later work.

A check raises flags, which are the bytes of one int64. The first two hold for all its arrays, and
each array has three more, which it shares with every second one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from math import prod
from operator import or_
from typing import Any, Final, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from clxp._codegen.operations import ElementwiseOp, WindowOp
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.evaluate import evaluate
from clxp._core.graph import Node, Operand, Storage, View, pending_node
from clxp._core.results import copy_of
from clxp._core.storage import item, make_repeatable, upload
from clxp._dtypes import SIGNED, int64, uint64
from clxp._indexing.facts import Facts, facts_of, note
from clxp._indexing.indices import Index, out_of_bounds
from clxp._indexing.uploads import uploaded
from clxp._indexing.versions import Version, version_of
from clxp._layout import Layout, broadcast, broadcast_shapes, dense
from clxp._runtime.backend import Pool
from clxp._runtime.lock import locked
from clxp._statistics import reductions

_T = TypeVar("_T")

_OUTSIDE, _NEGATIVE = 1, 1 << 8
# An array may not increase from zero or more on. It has an axis's last index, or the one before.
_UNORDERED, _LAST, _NEXT_TO_LAST = 1, 1 << 8, 1 << 16
_SHIFTS: Final = 16, 40


def _with_flags(so_far: str, index: str, before: str, length: str, shift: str) -> str:
    """Return C for the flags of an index and of the one before it."""
    low, high = f"min({index}, {before})", f"max({index}, {before})"
    shared = {_OUTSIDE: f"({low} < -{length}) | ({high} >= {length})", _NEGATIVE: f"{low} < N(0)"}
    own = {
        _UNORDERED: f"({before} < N(0)) | ({index} <= {before})",
        _LAST: f"{high} >= {length} - N(1)",
        _NEXT_TO_LAST: f"{high} >= {length} - N(2)",
    }
    terms = [f"({test} ? N({flag}) : N(0))" for flag, test in shared.items()]
    terms += [f"({test} ? N({flag}) << {shift} : N(0))" for flag, test in own.items()]
    return " | ".join([so_far, *terms])


_FLAGS: Final = ElementwiseOp("flags", 5, {SIGNED: _with_flags(*"abcde")}, family=None)
_CHECK: Final = WindowOp(
    "check", (int64,) * 5, writes=True, call=f"NAME(window_flag)(a, {_with_flags(*'bcdef')})"
)

# Arrays that broadcast to more elements than this, and than they have, are checked one by one.
_MOST_BROADCAST: Final = 1 << 20
# Most vectors that do not increase show it this early.
_FIRST_FEW: Final = 64
_ONE: Final = dense(())


class _Doubtful(NamedTuple):
    """An array under check, with the place of its own flags."""

    values: Array
    axis: int
    length: int
    shift: int
    version: Version | None


class _Check(NamedTuple):
    arrays: list[_Doubtful]
    flags: Storage


def _neighbours(x: Array) -> tuple[Layout, Layout] | None:
    """Return a vector without its first element, and without its last, if it is stored.

    Reading an element's neighbour would have the planner store most pending arrays.
    """
    (shape, strides, offset), size = x._layout, x.size
    if x._storage.node.operation is not None or size == 1 or size not in shape:
        return None
    shorter = tuple([max(length - 1, 1) for length in shape])
    first = Layout(shorter, strides, offset)
    return Layout(shorter, strides, offset + strides[shape.index(size)]), first


def _checking(flags: Storage, group: list[tuple[_Doubtful, Layout, Layout]], pool: Pool) -> Node:
    """Return what raises the flags of some arrays, each of which it reads through two layouts."""
    layout = dense(broadcast_shapes([own.shape for _, own, _ in group]))
    operands: list[Operand] = [0]
    for number, ((x, _, length, shift, _), own, before) in enumerate(group):
        if number:
            operands = [pending_node(_FLAGS.loops[int64], operands, layout, pool)]
        operands += (x._storage, own), (x._storage, before), length, shift
    window = View(flags.node, broadcast(_ONE, layout.shape))
    return pending_node(_CHECK.loops[int64], [window, *operands], layout, pool)


def _started(doubtful: list[_Doubtful], pool: Pool) -> _Check:
    vectors, others, known = [], [], 0
    for array in doubtful:
        if pair := _neighbours(array.values):
            vectors.append((array, *pair))
        else:
            others.append((array, array.values._layout, array.values._layout))
            known |= _UNORDERED << array.shift  # This spares all work-items their write.
    groups = [group for group in (vectors, others) if group]
    size = prod(broadcast_shapes([array.values.shape for array in doubtful]))
    if size > _MOST_BROADCAST and size > sum([array.values.size for array in doubtful]):
        groups = [[one] for one in vectors + others]
    flags = upload(np.array(known, int64), _ONE, pool)
    for group in groups:
        evaluate(_checking(flags, group, pool))
    return _Check(doubtful, flags)


def _require_within(low: int, high: int, axis: int, length: int) -> None:
    if low < -length or high >= length:
        raise out_of_bounds(high if high >= length else low, axis, length)


def _finish(check: _Check) -> None:
    """Wait for a check, and note what it found."""
    raised = item(check.flags, 0)
    for x, axis, length, _, _ in check.arrays:
        # A uint64 beyond the range of int64 has turned negative.
        if raised & _OUTSIDE or (raised & _NEGATIVE and x.dtype == uint64):
            _require_within(int(reductions.min(x)), int(reductions.max(x)), axis, length)
    for _, _, length, shift, version in check.arrays:
        own = raised >> shift
        low = -length if raised & _NEGATIVE and own & _UNORDERED else 0
        high = length - (1 if own & _LAST else 2 if own & _NEXT_TO_LAST else 3)
        note(version, Facts(low, high, not own & _UNORDERED))


def within(x: Array, length: int, stride: int) -> Index | None:
    """Return `x` as indices, if it is known to fit an axis."""
    if not x.size:
        return Index(x, length, stride)
    (low, high, distinct, _), steps = facts_of(x)
    if low < -length or high >= length:
        return None
    return Index(x, length, stride, distinct and high - low < length, steps if low >= 0 else None)


@locked
def _used_or_started(
    arrays: list[tuple[Array, int]], layout: Layout, pool: Pool, use: Callable[[list[Index]], _T]
) -> _T | _Check:
    found, doubtful = [], list[_Doubtful]()
    for number, (x, axis) in enumerate(arrays):
        length = layout.shape[axis]
        if x._storage.node.exports:
            arrays[number] = (x := copy_of(x)), axis
        if index := within(x, length, layout.strides[axis]):
            found.append(index)
        else:
            make_repeatable(x._storage)
            doubtful.append(_Doubtful(x, axis, length, _SHIFTS[len(doubtful) % 2], version_of(x)))
    return _started(doubtful, pool) if doubtful else use(found)


def _increases(vector: NDArray[Any]) -> bool:
    return bool((vector[1:] > vector[:-1]).all())


def _from_host(values: NDArray[Any], axis: int, length: int, indexed: Array) -> Array:
    x, values = uploaded(values, int64, indexed)
    if not within(x, length, 0):
        flat = values.reshape(-1) if values.size in values.shape else None
        if flat is not None and _increases(flat[:_FIRST_FEW]) and _increases(flat):
            facts = Facts(int(flat[0]), int(flat[-1]), distinct=True)
        else:
            facts = Facts(int(values.min()), int(values.max()))
        _require_within(facts.low, facts.high, axis, length)
        note(version_of(x), facts)
    return x


def checked(
    indices: Sequence[tuple[Array | NDArray[Any], int]],
    layout: Layout,
    indexed: Array,
    use: Callable[[list[Index]], _T],
) -> _T:
    """Call `use` with indices along axes of `layout`, a view of `indexed`, if all are in bounds.

    They broadcast together, and those in doubt cost one read-back between them. `use` has the
    lock, so that no other thread changes them before its nodes are made.
    """
    arrays = [
        (x if isinstance(x, Array) else _from_host(x, axis, layout.shape[axis], indexed), axis)
        for x, axis in indices
    ]
    pool, is_first = pool_of(indexed), True
    while isinstance(outcome := _used_or_started(arrays, layout, pool, use), _Check):
        _finish(outcome)
        if not is_first:  # Another thread writes to them.
            arrays = [(copy_of(x), axis) for x, axis in arrays]
        is_first = False
    return outcome


@locked
def note_within(indices: Array, length: int, *, distinct: bool) -> None:
    """Spare indices their check, if they were made to lie from 0 to before `length`."""
    note(version_of(indices), Facts(0, length - 1, distinct))


@locked
def _is_known_between(x: Array, low: int, stop: int) -> bool:
    facts, _ = facts_of(x)
    return not x._storage.node.exports and low <= facts.low and facts.high < stop


def all_between(*ranges: tuple[Array | NDArray[Any], int, int]) -> bool:
    """Tell whether each array's integers lie from its `low` to before its `stop`.

    It waits for the device at most once, and not for what is known already.
    """
    strays = [
        ((x < low) | (x >= stop)).any()
        for x, low, stop in ranges
        if x.size and not (isinstance(x, Array) and _is_known_between(x, low, stop))
    ]
    return not reduce(or_, strays, False)
