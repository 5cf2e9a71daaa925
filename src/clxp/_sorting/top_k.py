"""The greatest or least few elements of each row, found without sorting long rows."""

from __future__ import annotations

from math import isqrt, prod
from typing import Final, Literal, NamedTuple, SupportsIndex

from clxp._codegen.operations import ReductionOp
from clxp._conversion.operands import require_ordered
from clxp._core.arguments import pool_of, require_array
from clxp._core.array import Array, view_of
from clxp._core.results import copy_of, counting, uninitialised
from clxp._dtypes import int64
from clxp._indexing.gather_scatter import gather
from clxp._layout import Layout, as_axis, as_index, dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to, moveaxis, reshape
from clxp._sorting.rows import sort_last_axis
from clxp._statistics import reductions
from clxp._statistics.folds import Reduction

__all__ = ["top_k"]

_FIRST_IN_ORDER: Final = {
    False: ReductionOp("least_number", "_sorting/first_in_order.cl", fields=1),
    True: ReductionOp(
        "greatest_number", "_sorting/first_in_order.cl", fields=1, defines=("GREATEST",)
    ),
}

# Discarding blocks takes more launches than a sort, which it must make up for by sorting less.
_LEAST_BLOCK: Final = 4
_LEAST_ELEMENTS: Final = 1 << 14


class TopKResult(NamedTuple):
    values: Array
    indices: Array


def _picked(rows: Array, places: Array) -> Array:
    """Return `rows[r, places[r, c]]` for all `r` and `c`."""
    _, (down, across), offset = rows._layout
    return gather(view_of(rows, Layout(places.shape, (down, 0), offset)), places * across)


def _leading(rows: Array, k: int, largest: bool) -> Array:
    """Return the places of the first `k` elements of each row in a stable sort."""
    (origins,) = sort_last_axis(rows, largest, values=False, positions=True)
    return copy_of(origins[:, :k], int64)


def _best(blocks: Array, largest: bool) -> Array:
    """Return the element that sorting puts first along the last axis."""
    if blocks.dtype.kind != "f":
        return (reductions.max if largest else reductions.min)(blocks, axis=-1)
    call = Reduction("top_k", blocks, -1, keepdims=False, out=None)
    return call.extremum(_FIRST_IN_ORDER[largest])


def _places(rows: Array, k: int, largest: bool) -> Array:
    """Return what `_leading` does, but sort only about `2 * sqrt(k * length)` elements per row.

    The first `k` elements lie in the `k` blocks whose best elements come first, or in the tail that
    fills no block. The candidates keep their order, so ties end as in a sort of the whole row.
    """
    (height, length), pool = rows.shape, pool_of(rows)
    block = 1 << isqrt(length // k).bit_length() - 1
    if block < _LEAST_BLOCK or rows.size < _LEAST_ELEMENTS:
        return _leading(rows, k, largest)
    covered = length - length % block
    best = _best(reshape(rows[:, :covered], (height, -1, block)), largest)
    (winners,) = sort_last_axis(_leading(best, k, largest), values=True, positions=False)
    candidates = reshape(winners[:, :, None] * block + counting(block, pool), (height, -1))
    if covered < length:
        tail = counting(length - covered, pool) + covered
        candidates = concat([candidates, broadcast_to(tail, (height, tail.size))], axis=1)
    return _picked(candidates, _leading(_picked(rows, candidates), k, largest))


def top_k(
    x: Array,
    k: SupportsIndex,
    /,
    *,
    axis: SupportsIndex | None = -1,
    mode: Literal["largest", "smallest"] = "largest",
) -> TopKResult:
    """Return the `k` largest or smallest `values` along `axis`, best first, and their `indices`.

    Of equal values the earliest comes first, and NaN comes last in both modes. `axis=None` searches
    the flattened array.
    """
    require_ordered("top_k", require_array("top_k", x))
    if mode not in ("largest", "smallest"):
        raise ValueError(f"top_k: mode must be 'largest' or 'smallest', got {mode!r}")
    if axis is None:
        x, axis = reshape(x, (-1,)), 0
    axis, count = as_axis(axis, x.ndim), as_index(k, "k")
    moved = moveaxis(x, axis, -1)
    *others, length = moved.shape
    if not 0 <= count <= length:
        raise ValueError(f"top_k: k must be from 0 to the axis's length, {length}, got {count}")
    layout = dense((*others, count))
    if layout.size:
        rows = reshape(moved, (prod(others), length))
        places = _places(rows, count, mode == "largest")
        found = [reshape(part, layout.shape) for part in (_picked(rows, places), places)]
    else:
        found = [uninitialised(dtype, layout, pool_of(x)) for dtype in (x.dtype, int64)]
    return TopKResult(*[moveaxis(part, -1, axis) for part in found])
