"""Grids of coordinates and of indices."""

from __future__ import annotations

from typing import Literal

from clxp._conversion.operands import Values, together
from clxp._core.arguments import common_pool
from clxp._core.array import Array
from clxp._core.results import copy_of
from clxp._layout import check_shape, dense
from clxp._manipulation.views import broadcast_arrays, reshape

__all__ = ["meshgrid"]


def _along(x: Array, axis: int, ndim: int) -> Array:
    """Return the elements of `x` along one of `ndim` axes."""
    return reshape(x, (1,) * axis + (x.size,) + (1,) * (ndim - 1 - axis))


def meshgrid(
    *xi: Values, copy: bool = True, sparse: bool = False, indexing: Literal["xy", "ij"] = "xy"
) -> tuple[Array, ...]:
    """Return coordinate grids from vectors. With `"xy"` the first two axes are swapped.

    Without `copy`, a grid that repeats its vector is read-only.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"indexing must be 'xy' or 'ij', got {indexing!r}")
    vectors, axes = together(*xi), list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    grids = tuple([_along(x, axis, len(axes)) for x, axis in zip(vectors, axes, strict=True)])
    if not sparse:
        check_shape(tuple([vectors[axis].size for axis in axes]))
        grids = broadcast_arrays(*grids)
    if not copy or not grids:
        return grids
    pool = common_pool(vectors)
    return tuple([copy_of(grid, layout=dense(grid.shape), pool=pool) for grid in grids])
