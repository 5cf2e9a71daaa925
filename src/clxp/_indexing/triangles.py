"""The triangles of matrices."""

from __future__ import annotations

from typing import SupportsIndex

from clxp._conversion.operands import Values, array_of
from clxp._core.arguments import pool_of
from clxp._core.array import Array
from clxp._core.results import positions
from clxp._elementwise.selection import where
from clxp._layout import Layout, as_index, dense
from clxp._manipulation.views import broadcast_to
from clxp._runtime.backend import Pool

__all__ = ["tril", "triu"]


def _triangle(layout: Layout, k: SupportsIndex, pool: Pool, *, lower: bool) -> Array:
    """Tell which elements of a matrix lie on diagonal `k`, or on one side of it."""
    rows, columns = layout.shape
    diagonals, chosen = positions((-1, 1), layout, pool), max(-rows, min(as_index(k, "k"), columns))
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
