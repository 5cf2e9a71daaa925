"""Arrays of indices: checking them, and turning them into distances."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from operator import add
from typing import Any, Final, Literal, NamedTuple, TypeAlias

from numpy.typing import NDArray

from clxp._codegen.operations import ElementwiseOp, Result
from clxp._conversion.asarray import asarray_in
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import positions, result, source_of
from clxp._dtypes import SIGNED, bool_, int64, uint64
from clxp._elementwise.logic import logical_or
from clxp._elementwise.selection import clip
from clxp._indexing import bounds_cache
from clxp._indexing.gather_scatter import compress
from clxp._layout import Shape, dense
from clxp._runtime.backend import Pool
from clxp._statistics import reductions

Mode: TypeAlias = Literal["raise", "wrap", "clip"]

_OUTSIDE: Final = ElementwiseOp(
    "outside", 3, {SIGNED: "TRUTH((a < b) | (a >= c))"}, result=Result.BOOL
)
_DISTANCE: Final = ElementwiseOp("distance", 3, {SIGNED: "(a < N(0) ? a + b : a) * c"})


class Index(NamedTuple):
    """Indices along an axis of this length and stride. Negative ones count from its end."""

    values: Array
    length: int
    stride: int


def out_of_bounds(index: int, axis: int, length: int) -> IndexError:
    return IndexError(f"index {index} is out of bounds for axis {axis} of length {length}")


def _apply(op: ElementwiseOp, values: Array, *numbers: int) -> Array:
    inputs = [source_of(values, int64), *numbers]
    return result(op.loops[int64], inputs, dense(values.shape), pool_of(values))


def confined(
    function: str, indices: Array | NDArray[Any], length: int, mode: Mode
) -> Array | NDArray[Any]:
    """Return the indices as `mode` brings them into range. Those of "raise" are still unchecked."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{function}: mode must be 'raise', 'wrap' or 'clip', got {mode!r}")
    if indices.size and not length:
        raise IndexError(f"{function} cannot index an axis of length 0")
    if (mode == "raise" and indices.dtype != bool_) or not indices.size:
        return indices
    wide = indices if indices.dtype == uint64 else indices.astype(int64)
    if mode == "clip":
        return clip(wide, 0, length - 1) if isinstance(wide, Array) else wide.clip(0, length - 1)
    return wide % length if mode == "wrap" else wide


def checked(
    indices: Sequence[tuple[Array | NDArray[Any], int]], shape: Shape, pool: Pool
) -> list[Array]:
    """Return private copies of indices along axes of `shape`, if all are within bounds.

    Indices on the device cost one read-back between them, unless they have passed before.
    """
    copies, doubtful, flags = [], [], []
    for values, axis in indices:
        length = shape[axis]
        if isinstance(values, Array):
            copy, version = bounds_cache.versioned_copy(values)
            if not bounds_cache.has_passed(version, length):
                # A uint64 beyond the range of int64 turns negative.
                lowest = -length if values.dtype.kind == "i" else 0
                flags.append(reductions.any(_apply(_OUTSIDE, copy, lowest, length)))
                doubtful.append((copy, axis, version))
        else:
            if values.size:
                _require_within(int(values.min()), int(values.max()), axis, length)
            copy = asarray_in(pool, values, int64)
        copies.append(copy)
    if flags and bool(reduce(logical_or, flags)):
        for copy, axis, _ in doubtful:
            low, high = int(reductions.min(copy)), int(reductions.max(copy))
            _require_within(low, high, axis, shape[axis])
    for _, axis, version in doubtful:
        bounds_cache.note_passed(version, shape[axis])
    return copies


def _require_within(low: int, high: int, axis: int, length: int) -> None:
    if low < -length or high >= length:
        raise out_of_bounds(high if high >= length else low, axis, length)


def distance_of(indices: Sequence[Index]) -> Array:
    """Return how far from the first element the indices, broadcast together, lead."""
    return reduce(add, [_apply(_DISTANCE, *index) for index in indices])


def true_indices(mask: Array) -> list[Array]:
    """Return, for each axis, the indices of the true elements in C order."""
    layout = dense(mask.shape)
    flat = compress(mask, positions(layout.strides, layout, pool_of(mask)))
    indices = []
    for length in reversed(mask.shape[1:]):
        outer = flat // length
        indices.append(flat - outer * length)
        flat = outer
    return [flat, *reversed(indices)]
