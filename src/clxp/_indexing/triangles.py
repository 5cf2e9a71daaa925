"""The triangles of matrices, and their indices."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, SupportsIndex

import numpy as np

from clxp._conversion.asarray import asarray_in
from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import check_fits, chosen_dtype, pool_of
from clxp._core.array import Array
from clxp._core.results import cast, constant, counting, positions
from clxp._dtypes import DTypeLike, int64
from clxp._elementwise.selection import where
from clxp._indexing.bounds import note_within
from clxp._indexing.indices import unravelled
from clxp._indexing.masks import true_positions
from clxp._indexing.take import take_in_bounds
from clxp._layout import Layout, Shape, as_index, as_shape, dense
from clxp._manipulation.repeating import runs_of
from clxp._manipulation.shapes import pool_for, shape
from clxp._manipulation.views import broadcast_to
from clxp._runtime.backend import Pool

__all__ = [
    "mask_indices",
    "tri",
    "tril",
    "tril_indices",
    "tril_indices_from",
    "triu",
    "triu_indices",
    "triu_indices_from",
]


def _number(k: SupportsIndex, rows: int, columns: int) -> int:
    """Return the number of a diagonal, brought to within one step of the matrix."""
    whole = math.floor(k) if isinstance(k, float | np.floating) else as_index(k, "k")
    return max(-rows, min(whole, columns))


def _sides(rows: SupportsIndex, columns: SupportsIndex | None) -> Shape:
    """A negative length counts as zero."""
    given = rows, rows if columns is None else columns
    return as_shape([max(as_index(length, "the length of a side"), 0) for length in given])


def _triangle(layout: Layout, k: SupportsIndex, pool: Pool, *, lower: bool) -> Array:
    """Tell which elements of a matrix lie on diagonal `k`, or on one side of it."""
    diagonals, chosen = positions((-1, 1), layout, pool), _number(k, *layout.shape)
    return diagonals <= chosen if lower else diagonals >= chosen


def _kept(function: str, x: Array, k: SupportsIndex, *, lower: bool) -> Array:
    if not x.ndim:
        raise TypeError(f"{function} needs at least one dimension, got a 0-d array")
    x = broadcast_to(x, x.shape * 2) if x.ndim == 1 else x
    matrix = x._layout.permuted((-2, -1))
    inside = _triangle(dense(matrix.shape, matrix.order()), k, pool_of(x), lower=lower)
    return where(inside, x, False)


def tril(m: Values, k: SupportsIndex = 0) -> Array:
    """Return a copy of each matrix with zeros above diagonal `k`. A vector is each of its rows."""
    return _kept("tril", array_of(m), k, lower=True)


def triu(m: Values, k: SupportsIndex = 0) -> Array:
    """Return a copy of each matrix with zeros below diagonal `k`. A vector is each of its rows."""
    return _kept("triu", array_of(m), k, lower=False)


def tri(
    N: SupportsIndex,
    M: SupportsIndex | None = None,
    k: SupportsIndex = 0,
    dtype: DTypeLike | None = float,
    *,
    like: Array | None = None,
) -> Array:
    """Return a matrix with ones on and below diagonal `k`, on the device of `like` if given."""
    layout, pool = dense(_sides(N, M)), pool_for(like)
    wanted = chosen_dtype(dtype, np.dtype(float), pool)
    check_fits(layout, wanted, pool)
    return cast(_triangle(layout, k, pool, lower=True), wanted)


def _indices(sides: Shape, k: SupportsIndex, pool: Pool, *, lower: bool) -> tuple[Array, Array]:
    """The host knows how many elements each row has, so nothing is read back."""
    if len(sides) != 2:
        raise ValueError(f"the indices of a triangle are those of a matrix, got shape {sides}")
    height, width = sides
    if not height:
        return counting(0, pool), counting(0, pool)
    check_fits(dense((height,)), int64, pool)
    left = (np.arange(height) + _number(k, height, width) + lower).clip(0, width)
    counts = left if lower else width - left
    rows, ends = runs_of(counts, pool)
    # The last element of a row is in column `width - 1`, or else its first in column 0.
    origins = ends - (asarray_in(pool, counts) if lower else width)
    columns = counting(rows.size, pool) - take_in_bounds(origins, rows, 0)
    note_within(rows, height, distinct=False)
    note_within(columns, width, distinct=False)
    return rows, columns


def tril_indices(
    n: SupportsIndex, k: SupportsIndex = 0, m: SupportsIndex | None = None
) -> tuple[Array, Array]:
    """Return the rows and the columns on and below diagonal `k` of an `n` by `m` matrix."""
    return _indices(_sides(n, m), k, pool_for(), lower=True)


def triu_indices(
    n: SupportsIndex, k: SupportsIndex = 0, m: SupportsIndex | None = None
) -> tuple[Array, Array]:
    """Return the rows and the columns on and above diagonal `k` of an `n` by `m` matrix."""
    return _indices(_sides(n, m), k, pool_for(), lower=False)


def tril_indices_from(arr: Values, k: SupportsIndex = 0) -> tuple[Array, Array]:
    """Return `tril_indices` for the shape of a matrix, on its device."""
    return _indices(shape(arr), k, pool_for(arr), lower=True)


def triu_indices_from(arr: Values, k: SupportsIndex = 0) -> tuple[Array, Array]:
    """Return `triu_indices` for the shape of a matrix, on its device."""
    return _indices(shape(arr), k, pool_for(arr), lower=False)


def mask_indices(
    n: SupportsIndex, mask_func: Callable[[Array, Any], Values], k: Any = 0
) -> tuple[Array, ...]:
    """Return the indices at which `mask_func(ones((n, n), int), k)` is not zero."""
    mask = array_of(mask_func(constant(1, int64, dense(as_shape((n, n))), pool_for()), k))
    return tuple(unravelled(true_positions(mask), mask.shape))
