"""Checking that indices are within bounds, and noting on the way whether they can repeat.

Each element of a check has an int64 of faults: bit 0 if an index is out of bounds, and the lowest
bit of a later byte, one for each vector, if that vector may repeat.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from clxp._codegen.operations import Cost, ElementwiseOp, Loop
from clxp._conversion.asarray import asarray_in
from clxp._core.arguments import pool_of
from clxp._core.array import Array, Operand, view_of, wrap
from clxp._core.results import copy_of, positions, result, source_of
from clxp._core.storage import item, make_repeatable, upload
from clxp._dtypes import SIGNED, int64
from clxp._indexing.gather_scatter import faults_of_vector, raise_flags
from clxp._indexing.indices import Index, out_of_bounds
from clxp._indexing.versions import Version, VersionCache, version_of
from clxp._layout import Layout, Shape, broadcast, broadcast_shapes, dense
from clxp._runtime.backend import Pool
from clxp._runtime.lock import locked
from clxp._statistics import reductions

# `a` has the faults so far, and the index `b` must lie from `c` to before `d`.
_WITH_BOUNDS: Final = "a | ((b < c) | (b >= d) ? N(1) : N(0))"
_FAULTS: Final = ElementwiseOp("faults", 4, {SIGNED: _WITH_BOUNDS}, family=None)
# `b` has the number `e` in its vector, and the fault `h` unless that runs `f`, `g` and so on.
_OFF_STEP: Final = "b != WRAP(UNSIGNED(f) + UNSIGNED(e) * (UNSIGNED(g) - UNSIGNED(f)))"
_FAULTS_OF_RANGE: Final = ElementwiseOp(
    "faults_of_range",
    8,
    {SIGNED: f"{_WITH_BOUNDS} | ((b < N(0)) | (f == g) | ({_OFF_STEP}) ? h : N(0))"},
    family=None,
)

_OUTSIDE: Final = 1
_MOST_VECTORS: Final = 7
# A kernel recomputes a range of this many operations where it is read, and stores a longer one.
_RANGE_OPERATIONS: Final = 3
# Arrays that broadcast to more elements than this, and than they have, are checked one by one.
_MOST_BROADCAST: Final = 1 << 20
# Most vectors that do not increase show it this early.
_FIRST_FEW: Final = 64


class _Facts(NamedTuple):
    #: The shortest axis that the indices are known to fit.
    length: int
    distinct: bool


_passed: Final = VersionCache[_Facts](256)


class _Doubtful(NamedTuple):
    """An array under check: its number among the key's, and its fault if it may repeat."""

    number: int
    axis: int
    version: Version | None
    repeats: int


def _is_range(x: Array) -> bool:
    """Tell whether `x` is pending, and takes only a few cheap steps from its positions."""
    node = x._storage.node
    for _ in range(_RANGE_OPERATIONS):
        loop = node.operation
        if not isinstance(loop, Loop) or loop.cost > Cost.CHEAP or len(node.sources) > 1:
            return False
        if not node.sources:
            return True
        node = node.sources[0]
    return False


def _with_faults(
    so_far: Operand, x: Array, length: int, shape: Shape, repeats: int
) -> tuple[Array, int]:
    """Return the faults with those of `x` added, and `repeats` if they tell whether it does.

    Reading an element's neighbour would have the planner store most pending arrays. So those are
    only tested for counting from zero, or for equal steps if they cost next to nothing.
    """
    # A uint64 beyond the range of int64 turns negative.
    lowest, (own, strides, offset) = -length if x.dtype.kind == "i" else 0, x._layout
    op, operands = _FAULTS, [so_far, x, lowest, length]
    step = strides[own.index(x.size)] if x.size in own and x.size > 1 else 0
    if step and repeats and x._storage.node.operation is None:
        window = view_of(x, broadcast(x._layout, shape))
        return faults_of_vector(window, so_far, lowest, length, step, repeats), repeats
    if step and repeats:
        numbers = positions(tuple([int(n > 1) for n in own]), dense(own), pool_of(x))
        starts: list[Operand] = [0, 1]
        if _is_range(x):
            starts = [view_of(x, Layout((), (), at)) for at in (offset, offset + step)]
        op, operands = _FAULTS_OF_RANGE, [*operands, numbers, *starts, repeats]
    else:
        repeats = 0
    inputs = [source_of(operand, int64) for operand in operands]
    return result(op.loops[int64], inputs, dense(shape), pool_of(x)), repeats


@locked
def _prepared(
    arrays: Sequence[tuple[int, Array, int]], layout: Layout, found: dict[int, Index]
) -> tuple[list[_Doubtful], list[Array]]:
    """Put a copy of each array in `found`. Return those that need a check, and their faults."""
    unknown = []
    for number, x, axis in arrays:
        version, length = version_of(x), layout.shape[axis]
        facts = _passed.get(version)
        has_passed = not x.size or (facts is not None and facts.length <= length)
        if not has_passed:
            make_repeatable(x._storage)
        copy = copy_of(x, layout=dense(x.shape))
        found[number] = Index(copy, length, layout.strides[axis], bool(facts and facts.distinct))
        if not has_passed:
            # A costly value that has a reader besides its check would be stored.
            is_at_hand = version and (x._storage.node.operation is None or _is_range(x))
            unknown.append((number, x if is_at_hand else copy, axis, version))
    if not unknown:
        return [], []
    shape = broadcast_shapes([x.shape for _, x, _, _ in unknown])
    apart = prod(shape) > max(_MOST_BROADCAST, sum([x.size for _, x, _, _ in unknown]))
    doubtful: list[_Doubtful] = []
    faults: list[Array] = []
    for turn, (number, x, axis, version) in enumerate(unknown, 1):
        so_far = faults.pop() if faults and not apart else 0
        bit = 1 << 8 * turn if turn <= _MOST_VECTORS else 0
        own, bit = _with_faults(so_far, x, layout.shape[axis], x.shape if apart else shape, bit)
        faults.append(own)
        doubtful.append(_Doubtful(number, axis, version, bit))
    return doubtful, faults


def _raised(faults: list[Array], pool: Pool) -> int:
    """Return all the faults that any element has."""
    flags = wrap(upload(np.zeros(1, int64), dense(()), pool), dense(()))
    while faults:
        raise_flags(flags, faults.pop())
    return int(item(flags._storage, 0))


def _require_within(low: int, high: int, axis: int, length: int) -> None:
    if low < -length or high >= length:
        raise out_of_bounds(high if high >= length else low, axis, length)


def _increases(vector: NDArray[Any]) -> bool:
    return bool((vector[1:] > vector[:-1]).all())


def _from_host(values: NDArray[Any], axis: int, layout: Layout, pool: Pool) -> Index:
    length, distinct = layout.shape[axis], False
    if values.size:
        flat = values.reshape(-1) if values.size in values.shape else None
        if flat is not None and _increases(flat[:_FIRST_FEW]) and _increases(flat):
            low, high = int(flat[0]), int(flat[-1])
            distinct = high - low < length
        else:
            low, high = int(values.min()), int(values.max())
        _require_within(low, high, axis, length)
    return Index(asarray_in(pool, values, int64), length, layout.strides[axis], distinct)


def checked(
    indices: Sequence[tuple[Array | NDArray[Any], int]], layout: Layout, pool: Pool
) -> list[Index]:
    """Return private copies of indices along axes of `layout`, if all are within bounds.

    They broadcast together. Those on the device cost one launch and one read-back between them,
    unless they have passed before.
    """
    found: dict[int, Index] = {}
    arrays = []
    for number, (values, axis) in enumerate(indices):
        if isinstance(values, Array):
            arrays.append((number, values, axis))
        else:
            found[number] = _from_host(values, axis, layout, pool)
    doubtful, faults = _prepared(arrays, layout, found)
    raised = _raised(faults, pool) if faults else 0
    if raised & _OUTSIDE:
        for number, axis, _, _ in doubtful:
            copy, length = found[number][:2]
            _require_within(int(reductions.min(copy)), int(reductions.max(copy)), axis, length)
    for number, _, version, repeats in doubtful:
        if repeats and not raised & repeats:
            found[number] = found[number]._replace(distinct=True)
        _passed.put(version, _Facts(found[number].length, found[number].distinct))
    return [found[number] for number in range(len(indices))]


@locked
def note_within(indices: Array, length: int, *, distinct: bool) -> None:
    """Spare indices their check, if they were made to lie from 0 to before `length`."""
    _passed.put(version_of(indices), _Facts(length, distinct))
