"""Combining terms with the elements at their places: scatter-add, and its kin.

Few places get a private table for each work-item, and the tables are reduced. A GPU adds into more
in fixed point. Otherwise the terms are sorted by place. The order depends only on the device, the
kernel style, the shapes and the places, so the same call always gives the same bits. Places outside
the bins are dropped.
"""

from __future__ import annotations

from typing import Final

from clxp import _dtypes
from clxp._core.arguments import common_pool, pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import assign, cast, constant, copy_of, uninitialised
from clxp._core.storage import buffers_of
from clxp._dtypes import bool_, int32, int64, uint16, uint32
from clxp._elementwise.complex_parts import from_parts, imag_values, real_values
from clxp._elementwise.selection import maximum, minimum, where
from clxp._indexing import combine_kernels as kernels, fixed_point_kernels
from clxp._indexing.combine_kernels import Combination, Work
from clxp._indexing.gather_scatter import gather, scatter
from clxp._indexing.indices import distance_of, indices_at
from clxp._indexing.take import take_in_bounds
from clxp._layout import Layout, dense
from clxp._manipulation.views import reshape
from clxp._sorting.rows import sort_last_axis
from clxp._statistics import reductions

_ADD: Final = Combination("add")
# Sorting a place takes about as long as passing over this many elements of a table.
_CELLS_PER_PLACE: Final = 8
_FEW_CELLS: Final = 1 << 16


def as_places(places: Array, bins: int) -> Array:
    """Return a vector of integers as contiguous int32 or int64."""
    narrow = places.itemsize <= 4 and bins <= _dtypes.bounds(int32)[1]
    places = cast(places, int32 if narrow else int64)
    return places if places._layout.strides == (1,) else copy_of(places, layout=dense(places.shape))


def _from_tables(
    how: Combination, places: Array, lowest: int, terms: Array, layout: Layout
) -> Array:
    pool, (_, bins, width) = common_pool([places, terms]), layout.shape
    places = as_places(places, bins)
    work = Work(how, terms.dtype, places.dtype, places.size, width, bins)
    memory = uninitialised(terms.dtype, dense((layout.span()[1] + 1,)), pool)
    with buffers_of(places._storage, terms._storage, memory._storage) as buffers:
        offset = places._layout.offset
        kernels.fill_tables(pool.backend, work, buffers, offset, lowest, terms._layout, layout)
    tables = view_of(memory, layout)
    if how.operation == "add":
        return reductions.sum(tables, axis=0, dtype=terms.dtype)
    return (reductions.min if how.operation == "minimum" else reductions.max)(tables, axis=0)


def _in_fixed_point(places: Array, terms: Array, bins: int, copies: int) -> Array:
    if terms.dtype.kind == "c":
        reals, imaginaries = (
            _in_fixed_point(places, part(terms), bins, copies)
            for part in (real_values, imag_values)
        )
        return from_parts(reals, imaginaries, terms.dtype)
    pool, (size, width), places = common_pool([places, terms]), terms.shape, as_places(places, bins)
    memory = constant(
        0, int64, dense((fixed_point_kernels.zeros_needed(copies, bins * width),)), pool
    )
    totals = uninitialised(terms.dtype, dense((bins, width)), pool)
    work = Work(_ADD, terms.dtype, places.dtype, size, width, bins)
    with buffers_of(places._storage, terms._storage, memory._storage, totals._storage) as buffers:
        offset = places._layout.offset
        fixed_point_kernels.add_by_place(pool.backend, work, copies, buffers, offset, terms._layout)
    return totals


def _totals(
    how: Combination, places: Array, terms: Array, bins: int, lowest: int = 0
) -> Array | None:
    """Return what the terms of each bin and column come to, or None if they are better sorted."""
    backend, (size, width) = pool_of(terms).backend, terms.shape
    if layout := kernels.private_tables(backend, size, width, bins):
        return _from_tables(how, places, lowest, terms, layout)
    assert not lowest
    copies = how == _ADD and fixed_point_kernels.copies_for(backend, size, width, bins)
    return _in_fixed_point(places, terms, bins, copies) if copies else None


def _combine_in_runs(
    how: Combination, row: Array, axes: Layout, places: Array, terms: Array
) -> None:
    pool, (size, width), bins = common_pool([row, places, terms]), terms.shape, axes.size
    key = next(dtype for dtype in (uint16, uint32, int64) if bins <= _dtypes.bounds(dtype)[1])
    wide = cast(places, int64)
    keys = cast(where((wide >= 0) & (wide < bins), wide, bins), key)
    ordered, origins = sort_last_axis(keys, values=True, positions=True)
    shape, strides, offset = row._layout
    window = view_of(row, Layout((size, *shape), (0, *strides), offset))
    distance = distance_of(indices_at(minimum(cast(ordered, int64), bins - 1), axes))
    distance = reshape(distance, (size,) + (1,) * row.ndim)
    totals = cast(gather(window, distance), terms.dtype)
    heads = uninitialised(bool_, dense(distance.shape), pool)
    runs = take_in_bounds(terms, origins, 0)
    with buffers_of(ordered._storage, runs._storage, totals._storage, heads._storage) as buffers:
        kernels.combine_runs(pool.backend, Work(how, terms.dtype, key, size, width, bins), buffers)
    scatter(window, distance, cast(totals, row.dtype), heads)


def combine_at(how: Combination, row: Array, axes: Layout, places: Array, terms: Array) -> None:
    """Combine each row of the matrix `terms`, in their dtype, with a target's row at its place.

    `row` is the target's first row, of any shape. `axes` leads from there to the others, and
    `places` counts those in C order. Nothing is empty.
    """
    (size, width), bins, totals = terms.shape, axes.size, None
    # Tables know no order of terms, which decides between two complex NaNs.
    has_order = how.through is not None or (how != _ADD and terms.dtype.kind == "c")
    if not has_order and bins * width <= size * (_CELLS_PER_PLACE + width) + _FEW_CELLS:
        # Places that have yet to be stored may as well be narrow.
        narrows = places._storage.node.operation is not None and bins <= _dtypes.bounds(int32)[1]
        totals = _totals(how, cast(places, int32) if narrows else places, terms, bins)
    if totals is None:
        _combine_in_runs(how, row, axes, places, terms)
        return
    shape, strides, offset = row._layout
    target = view_of(row, Layout(axes.shape + shape, axes.strides + strides, offset))
    totals = reshape(totals, target.shape)
    if how == _ADD:
        # Adding an empty sum would turn -0 into +0.
        assign(target, cast(target, terms.dtype) - (0 - totals))
    else:
        extreme = minimum if how.operation == "minimum" else maximum
        assign(target, extreme(cast(target, terms.dtype), totals))


def sums_by_place(places: Array, terms: Array, bins: int, lowest: int = 0) -> Array:
    """Return the sum of the terms at each of `bins` places. Both are vectors, and not empty.

    Only CPU-style kernels can start from a `lowest` place.
    """
    pool, column = common_pool([places, terms]), reshape(terms, (-1, 1))
    if (totals := _totals(_ADD, places, column, bins, lowest)) is not None:
        return reshape(totals, (bins,))
    sums = constant(0, terms.dtype, dense((bins,)), pool)
    _combine_in_runs(_ADD, view_of(sums, dense(())), sums._layout, places, column)
    return sums
