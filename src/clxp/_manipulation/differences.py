"""Differences between neighbours."""

from __future__ import annotations

from typing import SupportsIndex

from clxp import _dtypes
from clxp._core.arguments import pool_of, require_array
from clxp._core.array import Array, Operand
from clxp._core.results import constant, copy_of
from clxp._layout import as_axis, as_index, dense
from clxp._manipulation.joining import concat
from clxp._manipulation.views import broadcast_to

__all__ = ["diff"]


def _edge(x: Array, value: Operand, axis: int) -> Array:
    """Return what is put at one end of `x`. A single value fills a whole slice."""
    if (scalar := _dtypes.python_scalar(value)) is not None:
        dtype = _dtypes.narrow(
            _dtypes.default_for(_dtypes.scalar_type(value)), x.device.has_float64
        )
        value = constant(scalar, dtype, dense(()), pool_of(x))
    edge = require_array("diff", value)
    return edge if edge.ndim else broadcast_to(edge, (*x.shape[:axis], 1, *x.shape[axis + 1 :]))


def diff(
    x: Array,
    /,
    *,
    axis: SupportsIndex = -1,
    n: SupportsIndex = 1,
    prepend: Operand | None = None,
    append: Operand | None = None,
) -> Array:
    """Return `x[i + 1] - x[i]` along `axis`, `n` times over. Bools give whether they differ."""
    axis, times = as_axis(axis, require_array("diff", x).ndim), as_index(n, "n")
    if times < 0:
        raise ValueError(f"n must not be negative, got {times}")
    pieces = [_edge(x, piece, axis) for piece in (prepend, x, append) if piece is not None]
    x = concat(pieces, axis=axis) if len(pieces) > 1 else copy_of(x) if not times else x
    before = (slice(None),) * axis
    for _ in range(min(times, x.shape[axis] + 1)):
        later, earlier = x[(*before, slice(1, None))], x[(*before, slice(-1))]
        x = later != earlier if x.dtype == _dtypes.bool_ else later - earlier
    return x
