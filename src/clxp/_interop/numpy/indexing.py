"""Overrides of the NumPy functions that select, compare, sort and search."""

from __future__ import annotations

from typing import Any

from clxp import _dtypes
from clxp._core.array import Array
from clxp._data_types import functions as data_types
from clxp._indexing import put, take
from clxp._interop.numpy.overrides import (
    array,
    arrays,
    deliver,
    flat,
    implements,
    lenient,
    supported,
)
from clxp._layout import as_shape, dense
from clxp._manipulation import differences
from clxp._statistics import reductions


@implements("extract")
def _extract(condition: Any, arr: Any) -> Array:
    return put.extract(condition, arr if isinstance(arr, int | float | complex) else array(arr))


@implements("diff")
def _diff(a: Array, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Array:
    if n == 0 and prepend is None and append is None:
        return array(a)
    before, after = [None if end is None else arrays(a, end)[1] for end in (prepend, append)]
    return differences.diff(a, axis=axis, n=n, prepend=before, append=after)


@implements("take")
def _take(a: Array, indices: Any, axis: Any = None, out: Any = None, mode: Any = "raise") -> Array:
    supported(mode in ("raise", "wrap", "clip"), f"mode={mode!r}")
    axis = lenient(a, axis)
    return deliver(take.take(flat(a) if axis is None else a, indices, axis=axis, mode=mode), out)


@implements("take_along_axis")
def _take_along_axis(arr: Array, indices: Any, axis: Any = -1) -> Array:
    return take.take_along_axis(flat(arr) if axis is None else arr, indices, axis=axis or 0)


@implements("unravel_index")
def _unravel_index(indices: Array, shape: Any) -> tuple[Array, ...]:
    supported(array(indices).dtype.kind in _dtypes.INTEGRAL, "indices that are no integers")
    layout, places = dense(as_shape(shape)), data_types.astype(indices, _dtypes.int64, copy=False)
    if reductions.any((places < 0) | (places >= layout.size)):
        raise ValueError(f"an index is out of bounds for shape {layout.shape}")
    return tuple([places // step % n for n, step in zip(*layout[:2], strict=True)])


@implements("ravel_multi_index")
def _ravel_multi_index(multi_index: Any, dims: Any) -> Array:
    layout, indices = dense(as_shape(dims)), arrays(*multi_index)
    supported(len(indices) == len(layout.shape), "another number of indices than of axes")
    total: Any = 0
    outside: Any = False
    for index, length, step in zip(indices, *layout[:2], strict=True):
        supported(index.dtype.kind in _dtypes.INTEGRAL, "indices that are no integers")
        outside = outside | (index < 0) | (index >= length)
        total = total + data_types.astype(index, _dtypes.int64, copy=False) * step
    if reductions.any(outside):
        raise ValueError(f"an index is out of bounds for shape {layout.shape}")
    return array(total)
