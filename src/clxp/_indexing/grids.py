"""Grids of coordinates and of indices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Final, Literal, SupportsIndex

import numpy as np

from clxp import _dtypes
from clxp._conversion.operands import Values, together
from clxp._core.arguments import chosen_dtype, common_pool
from clxp._core.array import Array
from clxp._core.results import cast, constant, copy_of, counting
from clxp._dtypes import DTypeLike, int64
from clxp._indexing.masks import true_positions
from clxp._layout import as_shape, check_shape, dense
from clxp._manipulation.joining import stack
from clxp._manipulation.shapes import pool_for
from clxp._manipulation.views import broadcast_arrays, reshape

__all__ = ["indices", "ix_", "meshgrid", "mgrid", "ogrid"]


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


def _open(vectors: Sequence[Array]) -> tuple[Array, ...]:
    return tuple([_along(x, axis, len(vectors)) for axis, x in enumerate(vectors)])


def _filled(vectors: Sequence[Array]) -> Array:
    return stack(broadcast_arrays(*_open(vectors)))


def indices(
    dimensions: Sequence[SupportsIndex], dtype: DTypeLike | None = int, sparse: bool = False
) -> Any:
    """Return a stacked grid of indices for each axis, or if `sparse` a tuple that broadcasts."""
    pool = pool_for()
    wanted = chosen_dtype(dtype, _dtypes.float64, pool)
    vectors = [cast(counting(length, pool), wanted) for length in as_shape(dimensions)]
    if sparse:
        return _open(vectors)
    return _filled(vectors) if vectors else constant(0, wanted, dense((0,)), pool)


def ix_(*args: Values) -> tuple[Array, ...]:
    """Return indices that pick every combination of the entries of vectors, or of masks."""
    vectors = together(*args)
    for axis, (x, given) in enumerate(zip(vectors, args, strict=True)):
        if x.ndim != 1:
            raise ValueError(f"ix_ needs one-dimensional arrays, got shape {x.shape}")
        if x.dtype == _dtypes.bool_:
            vectors[axis] = true_positions(x)
        elif not x.size and not hasattr(given, "dtype"):
            vectors[axis] = cast(x, int64)
    return _open(vectors)


def _bounds(entry: Any) -> tuple[Any, Any, Any, bool]:
    """Return a slice's start, stop and step, and whether the step is a number of points."""
    if not isinstance(entry, slice) or entry.stop is None:
        raise TypeError(f"a grid needs slices that have a stop, got {entry!r}")
    step = 1 if entry.step is None else entry.step
    counts = isinstance(step, complex | np.complexfloating)
    return (
        0 if entry.start is None else entry.start,
        entry.stop,
        abs(step) if counts else step,
        counts,
    )


def _spanned(entries: Sequence[Any]) -> list[Array]:
    """Return the points of each slice, all in one dtype."""
    bounds = [*map(_bounds, entries)]
    numbers = [number for own in bounds for number in own[:3]]
    pool = pool_for(*numbers)
    dtypes = tuple([x.dtype for x in numbers if type(x) is Array])
    kinds = [_dtypes.scalar_type(x) for x in numbers if type(x) is not Array]
    dtype = _dtypes.common(dtypes, pool.has_float64, (int, *kinds))
    vectors = []
    for start, stop, step, counts in bounds:
        length = int(step) if counts else max(math.ceil(float((stop - start) / step)), 0)
        if counts:
            step = (stop - start) / (length - 1) if length > 1 else 0
        vectors.append(cast(cast(counting(length, pool), dtype) * step + start, dtype))
    return vectors


class _Grid:
    __slots__ = ("_is_open",)

    def __init__(self, *, is_open: bool) -> None:
        self._is_open = is_open

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if not isinstance(key, tuple):
            return _spanned([key])[0]
        return _open(_spanned(key)) if self._is_open else _filled(_spanned(key))


mgrid: Final = _Grid(is_open=False)
"""`mgrid[0:4, 0:1:5j]` stacks a grid for each slice. `5j` means 5 points, the stop included."""

ogrid: Final = _Grid(is_open=True)
"""Like `mgrid`, but gives a tuple of arrays that broadcast to the grids."""
