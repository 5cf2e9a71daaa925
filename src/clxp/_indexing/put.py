"""NumPy's functions that write at indices or under a mask.

Where indices repeat, the last one in C order wins. Nothing is written unless all are in range.
"""

from __future__ import annotations

from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import NDArray

from clxp import _dtypes
from clxp._conversion.asarray import asarray
from clxp._conversion.operands import Values, beside, on_host
from clxp._core.arguments import pool_of, require_array, require_writable
from clxp._core.array import Array, view_of
from clxp._core.results import cast, constant, counting
from clxp._dtypes import Casting, bool_, int32, int64
from clxp._elementwise.selection import maximum, where as chosen_of
from clxp._indexing.advanced import without_leading_ones
from clxp._indexing.bounds import checked
from clxp._indexing.gather_scatter import scatter
from clxp._indexing.indices import Mode, confined, distance_of
from clxp._indexing.key import holds_arrays, indices_for, integers_for
from clxp._indexing.take import take_in_bounds
from clxp._layout import as_axis, dense, reshaped
from clxp._manipulation.repeating import cycled
from clxp._manipulation.views import broadcast_to, reshape
from clxp._statistics import reductions
from clxp._statistics.cumulative import cumulative_sum

__all__ = ["copyto", "place", "put", "put_along_axis", "putmask"]

#: Indices on the host are checked there, without waiting for the device.
_Indices: TypeAlias = "Array | NDArray[Any]"


def _target(function: str, x: Array) -> Array:
    require_writable(require_array(function, x))
    return x


def values_for(x: Array, given: Values) -> Array:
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
    indices, values = integers_for("the indices of put", _target("put", a), ind), values_for(a, v)
    if axis is not None:
        axis = as_axis(axis, a.ndim)
        a[(*[slice(None)] * axis, confined("put", indices, a.shape[axis], mode), ...)] = values
        return
    indices, values = confined("put", indices.reshape(-1), a.size, mode), _vector(values)
    if not indices.size or not values.size:
        return
    _write_flat(a, indices, cycled(values, indices.size))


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
    places, given = indices_for(_target(function, arr), indices), values_for(arr, values)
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


def _mask_over(function: str, x: Array, mask: Values) -> Array:
    """Return a mask of the size of `x` as bools in its shape."""
    given = beside(_target(function, x), mask)
    if given.size != x.size:
        raise ValueError(
            f"{function} needs a mask of the size of shape {x.shape}, got {given.shape}"
        )
    return reshape(cast(given, bool_), x.shape)


def _whole_values(function: str, x: Array, given: Values) -> Array:
    """Like `values_for`, but an array must keep its imaginary part, as NumPy demands here."""
    is_scalar = type(given) is Array and given._is_scalar
    if isinstance(given, Array | np.ndarray) and not is_scalar:
        _dtypes.refuse_dropping_imaginary(function, given.dtype, x.dtype)
    return values_for(x, given)


def place(arr: Array, mask: Values, vals: Values) -> None:
    """Write `vals` in turn, repeated as needed, where `mask` is true. Both count in C order.

    The mask has the size of `arr`. This does not wait for the device.
    """
    chosen, values = _mask_over("place", arr, mask), _vector(_whole_values("place", arr, vals))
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


def putmask(a: Array, /, mask: Values, values: Values) -> None:
    """Where `mask` is true, write what `values`, repeated to the size of `a`, has at that place."""
    chosen, given = _mask_over("putmask", a, mask), _whole_values("putmask", a, values)
    if given.size:
        chosen_of(chosen, reshape(cycled(given, a.size), a.shape), a, out=a)


def copyto(dst: Array, src: Values, casting: Casting = "same_kind", where: Values = True) -> None:
    """Write `src`, broadcast, to the elements of `dst` that `where` picks."""
    dtype = _target("copyto", dst).dtype
    if type(src) in _dtypes.PYTHON_SCALARS:
        own = dtype if dtype.names else _dtypes.promote((dtype,), (type(src),))
    else:
        # Data on the host is judged and cast there, before a device can narrow it.
        src = beside(dst, src) if holds_arrays(src) else on_host(src)
        own = src.dtype
    _dtypes.check_casting("copyto", own, dtype, casting)
    if where is True:
        dst[...] = src
        return
    mask = beside(dst, where)
    if mask.dtype != bool_ and hasattr(where, "dtype"):
        raise TypeError(f"copyto: where must be of dtype bool, got {mask.dtype}")
    values: Any = without_leading_ones(values_for(dst, src), dst.ndim)
    mask, values = broadcast_to(cast(mask, bool_), dst.shape), broadcast_to(values, dst.shape)
    chosen_of(mask, values, dst, out=dst)
