"""Differences between neighbours."""

from __future__ import annotations

from typing import SupportsIndex

from clxp import _dtypes
from clxp._conversion.operands import Values, together
from clxp._core.array import Array
from clxp._layout import as_axis, as_index
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to, reshape

__all__ = ["diff", "ediff1d"]


def _edge(x: Array, edge: Array, axis: int) -> Array:
    """Return what is put at one end of `x`. A single value fills a whole slice."""
    return edge if edge.ndim else broadcast_to(edge, (*x.shape[:axis], 1, *x.shape[axis + 1 :]))


def diff(
    a: Values,
    n: SupportsIndex = 1,
    axis: SupportsIndex = -1,
    prepend: Values | None = None,
    append: Values | None = None,
) -> Array:
    """Return `a[i + 1] - a[i]` along `axis`, `n` times over. Bools give whether they differ.

    With `n=0` the ends are still added, as the standard says.
    """
    pieces = together(*[piece for piece in (prepend, a, append) if piece is not None])
    x, times = pieces[prepend is not None], as_index(n, "n")
    if times < 0:
        raise ValueError(f"n must not be negative, got {times}")
    if not times and len(pieces) == 1:
        return x
    axis = as_axis(axis, x.ndim)
    if len(pieces) > 1:
        x = concat([_edge(x, piece, axis) for piece in pieces], axis)
    before = (slice(None),) * axis
    for _ in range(min(times, x.shape[axis] + 1)):
        later, earlier = x[(*before, slice(1, None))], x[(*before, slice(-1))]
        x = later != earlier if x.dtype == _dtypes.bool_ else later - earlier
    return x


def ediff1d(ary: Values, to_end: Values | None = None, to_begin: Values | None = None) -> Array:
    """Return the differences of the flattened array, between `to_begin` and `to_end`."""
    given = together(*[piece for piece in (to_begin, ary, to_end) if piece is not None])
    pieces, middle = [reshape(piece, (-1,)) for piece in given], int(to_begin is not None)
    x = pieces[middle]
    pieces[middle] = x[1:] - x[:-1]
    for piece in pieces:
        _dtypes.check_casting("ediff1d", piece.dtype, x.dtype, "same_kind")
    return concat(pieces, dtype=x.dtype) if len(pieces) > 1 else pieces[0]
