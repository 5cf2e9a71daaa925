"""Sorting by several keys, as complex numbers and the rows of a matrix need."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Final

from clxp._core.arguments import pool_of
from clxp._core.array import Array, view_of
from clxp._core.results import cast, constant, counting
from clxp._dtypes import int64, uint8
from clxp._elementwise.complex_parts import imag_values, real_values
from clxp._elementwise.floating import isnan
from clxp._indexing.gather_scatter import gather_at, scatter
from clxp._indexing.indices import Index
from clxp._layout import Layout, dense
from clxp._manipulation.joining import concat
from clxp._sorting.rows import sort_last_axis
from clxp._statistics.cumulative import cumulative_sum

# Merging keys in pairs sorts twice as much, but in few launches.
_MOST_SORTED_IN_TURN: Final = 8
_RANK_BITS: Final = 31


def _row_starts(x: Array) -> Array:
    shape, strides, offset = x._layout
    return view_of(x, Layout(shape, (*strides[:-1], 0), offset))


def reordered(x: Array, order: Array) -> Array:
    """Return each row of `x` in its `order`, which has the same shape and is within bounds."""
    return gather_at(_row_starts(x), [Index(order, x.shape[-1], x._layout.strides[-1])])


def _real_keys(key: Array, descending: bool) -> Iterator[tuple[Array, bool]]:
    if key.dtype.kind != "c":
        yield key, descending
        return
    reals, imaginaries = real_values(key), imag_values(key)
    yield from ((imaginaries, descending), (reals, descending))
    # NumPy puts numbers first, then those whose imaginary part is NaN, their real part, and both.
    yield cast(isnan(reals), uint8) * 2 + cast(isnan(imaginaries), uint8), False


def lexical_order(keys: Sequence[Array], descending: bool = False) -> Array:
    """Return the positions that sort the last axis of like arrays. The last key counts most."""
    (first, backwards), *others = [real for key in keys for real in _real_keys(key, descending)]
    (order,) = sort_last_axis(first, backwards, values=False, positions=True)
    for key, backwards in others:
        (step,) = sort_last_axis(reordered(key, order), backwards, values=False, positions=True)
        order = reordered(order, step)
    return order


def in_order(x: Array, descending: bool = False, *, values: bool, positions: bool) -> list[Array]:
    """Do what `sort_last_axis` does, for complex numbers too."""
    if x.dtype.kind != "c":
        return sort_last_axis(x, descending, values=values, positions=positions)
    order = lexical_order([x], descending)
    return ([reordered(x, order)] if values else []) + [order] * positions


def differ(before: Array, after: Array, *, equal_nan: bool) -> Array:
    """Tell which sorted elements are not equal to those before them."""
    if equal_nan and before.dtype.kind in "fc":
        return (before != after) & ~isnan(before)
    return before != after


def _ranks(keys: Array) -> Array:
    """Return, for each element of a matrix, how many distinct values of its row are less."""
    ordered, origins = in_order(keys, values=True, positions=True)
    rises = differ(ordered[:, :-1], ordered[:, 1:], equal_nan=True)
    ranks = constant(0, int64, dense(keys.shape), pool_of(keys))
    scatter(_row_starts(ranks)[:, 1:], origins[:, 1:], cumulative_sum(rises, axis=1))
    return ranks


def order_of_rows(matrix: Array) -> Array:
    """Return the positions that sort the rows of a matrix. The first column counts most."""
    if not matrix.size or len(matrix) == 1:
        return counting(len(matrix), pool_of(matrix))
    keys = matrix.mT
    while len(keys) > _MOST_SORTED_IN_TURN and len(matrix) <= 1 << _RANK_BITS:
        ranks, paired = _ranks(keys), len(keys) // 2 * 2
        keys = concat([ranks[:paired:2] << _RANK_BITS | ranks[1:paired:2], ranks[paired:]])
    return lexical_order([keys[row] for row in reversed(range(len(keys)))])
