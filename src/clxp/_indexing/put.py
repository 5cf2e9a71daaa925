"""NumPy's functions that write at indices or under a mask, and `extract`.

Where indices repeat, the last one in C order wins. Nothing is written unless all are in range.
"""

from __future__ import annotations

from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._conversion.operands import Values, beside, together
from clxp._core.arguments import common_pool, pool_of, require_array, require_writable
from clxp._core.array import Array, view_of
from clxp._core.results import cast, constant, counting
from clxp._dtypes import bool_, int32, int64
from clxp._elementwise.selection import maximum
from clxp._indexing.bounds import checked
from clxp._indexing.gather_scatter import scatter
from clxp._indexing.indices import Mode, confined, distance_of, out_of_bounds
from clxp._indexing.key import index_array
from clxp._indexing.masks import compress
from clxp._indexing.take import take_in_bounds
from clxp._layout import as_axis, dense, reshaped
from clxp._manipulation.views import reshape
from clxp._statistics import reductions
from clxp._statistics.cumulative import cumulative_sum

__all__ = ["extract", "place", "put", "put_along_axis"]

#: Indices on the host are checked there, without waiting for the device.
_Indices: TypeAlias = "Array | NDArray[Any]"


def _target(function: str, x: Array) -> Array:
    require_writable(require_array(function, x))
    return x


def _indices(x: Array, given: Values) -> _Indices:
    indices = given if isinstance(given, Array | np.ndarray) else index_array(given)
    if isinstance(indices, Array):
        common_pool([x, indices])
    return indices


def _values(x: Array, given: Values) -> Array:
    """Return `given` in the dtype and on the device of `x`."""
    if isinstance(given, Array):
        return cast(beside(x, given), x.dtype)
    return asarray(given, dtype=x.dtype, device=x.device)


def _vector(x: Array) -> Array:
    return reshape(x, (-1,))


def _write_flat(x: Array, indices: _Indices, values: Array) -> None:
    """Do `x.flat[indices] = values` for a vector of indices, whatever the strides of `x`."""
    flat = reshaped(x._layout, (x.size,))
    if flat is not None:
        view_of(x, flat)[indices] = values
        return
    whole, steps = dense((x.size,)), dense(x.shape).strides
    places = checked([(indices, 0)], whole, x, distance_of)
    x[tuple([places // step % n for n, step in zip(x.shape, steps, strict=True)])] = values


def put(
    a: Array, ind: Values, v: Values, mode: Mode = "raise", *, axis: SupportsIndex | None = None
) -> None:
    """Write `v`, repeated as needed, at the indices `ind` of the flattened array.

    With `axis`, write the slices that `take` reads, and broadcast `v` to them. An index out of
    range is an `IndexError`, unless `mode` is `"wrap"` (modulo the length) or `"clip"` (to the
    first or last element, so that negative indices mean the first).
    """
    indices, values = _indices(_target("put", a), ind), _values(a, v)
    if indices.dtype.kind not in "biu":
        raise TypeError(f"put needs indices of an integer dtype, got {indices.dtype}")
    if axis is not None:
        axis = as_axis(axis, a.ndim)
        a[(*[slice(None)] * axis, confined("put", indices, a.shape[axis], mode), ...)] = values
        return
    indices, values = confined("put", indices.reshape(-1), a.size, mode), _vector(values)
    if not indices.size or not values.size:
        return
    if 1 < values.size < indices.size:
        values = take_in_bounds(values, counting(indices.size, pool_of(values)) % values.size, 0)
    _write_flat(a, indices, values[: indices.size])


def put_along_axis(
    arr: Array,
    indices: Values,
    values: Values,
    axis: SupportsIndex | None = -1,
    *,
    mode: Mode = "raise",
) -> None:
    """Write `values`, broadcast, to the elements that `take_along_axis` reads.

    `axis=None` means the flattened array. `mode` is as for `put`.
    """
    function = "put_along_axis"
    places, given = _indices(_target(function, arr), indices), _values(arr, values)
    if places.dtype.kind not in _dtypes.INTEGRAL:
        raise IndexError(f"{function} needs indices of an integer dtype, got {places.dtype}")
    shape = (arr.size,) if axis is None else arr.shape
    along = as_axis(0 if axis is None else axis, len(shape))
    if places.ndim != len(shape):
        raise ValueError(f"{function} needs indices with the axes of {shape}, got {places.shape}")
    places = confined(function, places, shape[along], mode)
    if axis is None:
        _write_flat(arr, places, given)
        return
    key: list[_Indices] = [
        reshape(counting(length, pool_of(arr)), (length,) + (1,) * (arr.ndim - 1 - other))
        for other, length in enumerate(shape)
    ]
    key[along] = places
    arr[tuple(key)] = given


def place(arr: Array, mask: Values, vals: Values) -> None:
    """Write `vals` in turn, repeated as needed, where `mask` is true. Both count in C order.

    The mask has the size of `arr`. This does not wait for the device.
    """
    given, values = beside(_target("place", arr), mask), _vector(_values(arr, vals))
    if given.size != arr.size:
        raise ValueError(f"place needs a mask of the size of shape {arr.shape}, got {given.shape}")
    chosen = reshape(cast(given, bool_), arr.shape)
    if not values.size:
        if reductions.any(chosen):
            raise ValueError("place cannot insert from an empty array")
        return
    if values.size == 1:
        values = reshape(values, ())
    else:
        counter = int32 if max(arr.size, values.size) < 2**31 else int64
        turns = maximum(cumulative_sum(_vector(chosen), dtype=counter) - 1, 0)
        turns = turns % values.size if values.size < arr.size else turns
        values = reshape(take_in_bounds(values, turns, 0), arr.shape)
    scatter(arr, constant(0, int64, dense(()), pool_of(arr)), values, chosen)


def extract(condition: Values, arr: Values) -> Array:
    """Return a vector of the elements where `condition` is true, with both arrays flattened.

    The length of the result depends on the condition, so this waits for the device.
    """
    mask, x = together(condition, arr)
    if mask.shape != x.shape:
        mask, x = _vector(mask), _vector(x)
        if mask.size > x.size and reductions.any(beyond := cast(mask[x.size :], bool_)):
            raise out_of_bounds(x.size + int(reductions.argmax(beyond)), 0, x.size)
        mask, x = mask[: x.size], x[: mask.size]
    return compress(mask, x)
